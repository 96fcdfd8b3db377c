"""HyperSHAP beside the hypershap package, and the time and memory of every analysis."""

import tracemalloc
from functools import partial

import ConfigSpace as CS  # noqa: N817
from sklearn.ensemble import RandomForestRegressor

from benchmarks.common import parser, print_table, published_subset
from benchmarks.surrogates.speed import enlarged, timed
from tunescape import analysis, surrogates, workflows
from tunescape.landscapes.encoding import vectors
from tunescape.landscapes.sampling import sample
from tunescape.workflows.methods import METHODS


def beside_the_package(landscape, names, n_sources):
    """Both get one forest and the same sources, in a space of these unconditional `names`."""
    from hypershap import ExplanationTask, HyperSHAP

    space = CS.ConfigurationSpace()
    space.add([landscape.space[name] for name in names])
    forest = RandomForestRegressor(64, random_state=0)
    forest.fit(vectors(space, landscape.configs).T, landscape.scores())
    target, sources = landscape.best(1), sample(space, n_sources, seed=0)

    def objective(configs):
        return forest.predict(vectors(space, configs).T)

    ours, our_time = timed(partial(analysis.hypershap, objective, space, target, sources=sources))
    end, *starts = (
        CS.Configuration(space, vector=vector)
        for table in (target, sources)
        for vector in vectors(space, table).T
    )
    game = partial(
        HyperSHAP(ExplanationTask.from_base_model(space, forest)).ablation_multibaseline, end
    )
    moebius, their_time = timed(partial(game, starts, index="Moebius", order=len(space)))
    differences = [
        value - moebius[tuple(space.index_of[name] for name in coalition)]
        for coalition, value in ours.moebius["moebius"].items()
    ]
    few = analysis.hypershap(objective, space, target, sources=sources.head(2)).shapley["shapley"]
    shapley = game(starts[:2], index="SV", order=1)
    differences += [value - shapley[space.index_of[name],] for name, value in few.items()]
    return {"ours": our_time, "theirs": their_time, "difference": max(map(abs, differences))}


def package_row(landscape, n_sources):
    names = landscape.space.unconditional_hyperparameters
    found = beside_the_package(landscape, names, n_sources)
    return {
        "Hyperparameters": len(names),
        "hypershap, s": f"{found['theirs']:.1f}",
        "tunescape, s": f"{found['ours']:.2f}",
        "Ratio": f"{found['theirs'] / found['ours']:.0f}",
        "Largest difference": f"{found['difference']:.0e}",
    }


def cost(function):
    """Time, and then in a second call the most memory that it allocates."""
    seconds = timed(function)[1]
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.1f} s, {peak / 2**20:.0f} MB"


def analyses_row(landscape):
    """Without refits, and at the configuration with the most active hyperparameters."""
    fitted = {"surrogate": surrogates.fit(landscape, n_folds=3, progress=False), "n_refits": 0}
    fullest = int(landscape.configs.notna().sum(axis=1).idxmax())
    where = {
        "lpi": {"percentile": [0, 25, 50]},
        "ablation": {"percentile": [2, 13, 25, 38, 50, 63, 75, 99], "target": fullest},
        "hypershap": {"target": fullest},
    }
    row = {"Configurations": len(landscape.configs)}
    for name in METHODS:
        row[name] = cost(
            partial(workflows.explain, landscape, name, **fitted, **where.get(name, {}))
        )
    return row | {"describe": cost(partial(workflows.describe, landscape))}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=["package", "analyses"])
    arguments.add_argument("task")
    arguments.add_argument("sizes", type=int, nargs="+", help="sources, or configurations")
    options = arguments.parse_args()
    published = published_subset(options.published, options.task, 256)
    if options.part == "package":
        print_table(package_row(published, size) for size in options.sizes)
    else:
        print_table(analyses_row(enlarged(published, size, 30)) for size in options.sizes)


if __name__ == "__main__":
    main()
