"""The experiments of the supplement by Eggensperger et al. 2015."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.neighbors import NearestNeighbors

from tunescape import analysis, surrogates
from tunescape.landscapes.encoding import features
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.scale import Scale
from tunescape.report import figures
from tunescape.surrogates.comparison import REGRESSORS, Comparison
from tunescape.workflows.studies.lab import (
    GET_SEARCHES,
    PAPER_SIZE,
    Finding,
    Lab,
    Outcome,
    fitted,
    needing,
)
from tunescape.workflows.studies.units import Unit

_TREES = ["gb", "rf"]
_OPTIMIZERS = ("smac", "gp", "tpe")  # gp stands in for Spearmint
_REAL = "real"


def regressors(lab: Lab) -> Outcome:
    """The eight regressors under 5-fold cross-validation, with `auto` (Table B.1)."""
    size = 2 * PAPER_SIZE if lab.quick else None
    entries = lab.data.samples("HPOlib") or lab.samples()
    units = [
        Unit(
            cross_validated,
            {"landscape": lab.cut(entry.landscape, size)},
            {"landscape": entry.name},
        )
        for entry in entries
    ]
    return _compared(
        lab.shelf.table(units),
        {e.name: e.landscape.scale for e in entries},
        "Under cross-validation",
    )


def left_out(lab: Lab) -> Outcome:
    """Four regressors and `auto` with one optimiser left out (Table B.2, Figure B.1)."""
    searches = lab.data.searches().items()
    tasks = {task: runs for task, runs in searches if len({run.optimizer for run in runs}) > 1}
    units = [
        Unit(on_left_out, {"landscapes": {e.name: e.landscape for e in runs}}, {"landscape": task})
        for task, runs in needing(tasks, "two optimisers' runs on one task", GET_SEARCHES).items()
    ]
    scales = {task: runs[0].landscape.scale for task, runs in tasks.items()}
    return _compared(lab.shelf.table(units), scales, "With an optimiser left out")


def cross_validated(landscape: Landscape) -> pd.DataFrame:
    return surrogates.compare(
        landscape, [*REGRESSORS, "auto"], workers=1, progress=False
    ).predictions


def on_left_out(landscapes: dict[str, Landscape]) -> pd.DataFrame:
    names = ["gb", "rf", "gp", "knn", "auto"]
    return surrogates.leave_one_optimizer_out(
        landscapes, names, workers=1, progress=False
    ).predictions


def _compared(predictions: pd.DataFrame, scales: dict[str, Scale], setting: str) -> Outcome:
    """As in the supplement, errors are in each benchmark's own unit."""
    groups = dict(list(predictions.groupby("landscape", sort=False)))
    table = pd.concat({name: Comparison(rows).table for name, rows in groups.items()})
    table = table.rename_axis(["landscape", "regressor"])
    spans = pd.Series({name: scale.high - scale.low for name, scale in scales.items()})
    table["rmse"] *= spans[table.index.get_level_values(0)].to_numpy()
    errors = table["rmse"].unstack(sort=False).rename_axis(columns=None)
    n_won = errors.drop(columns="auto").idxmin(axis=1).isin(_TREES).sum()
    paper = f"{setting}, gradient boosting or the forest has the least RMSE"
    here = f"on {n_won} of {len(errors)}"
    return Outcome(
        {"RMSE": errors.reset_index(), "with paired tests": table.reset_index()},
        {
            name: partial(figures.predicted_against_true, rows, "regressor")
            for name, rows in groups.items()
        },
        [Finding(paper, here, "on three quarters", n_won >= 0.75 * len(errors))],
    )


def optimizers(lab: Lab) -> Outcome:
    """Optimisers on a grid benchmark, and on its surrogates (Table B.3, Figures B.2 to C.4)."""
    grids = [entry for entry in lab.data.samples() if _is_grid(entry.landscape)]
    command = "tunescape import path=hpo_rl_bench:Enduro-v0_PPO out=runs/enduro, or HPOlib's grids"
    needing(grids, "a benchmark that is a full grid", command)
    size = {"n_runs": 3, "n_trials": 24} if lab.quick else {"n_runs": 10, "n_trials": 100}
    protocols = {model: lab.protocol(model) for model in ("rf", "gp")}
    trials = lab.shelf.table(
        [
            Unit(
                searched,
                {"grid": e.landscape, "protocols": protocols} | size,
                {"landscape": e.name},
            )
            for e in (grids[:1] if lab.quick else grids)
        ]
    )
    keys = ["landscape", "benchmark", "optimizer"]
    ends = trials[trials["trial"] == size["n_trials"]]
    summary = ends.groupby(keys, sort=False).agg(
        best=("best", "mean"), spread=("best", "std"), truly=("true best", "mean")
    )
    runs = {key: rows.to_numpy() for key, rows in ends.groupby(keys)["best"]}
    leaders = summary.groupby(keys[:2])["best"].transform("idxmax")
    summary["p"] = [_unpaired_p_value(runs[key], runs[leader]) for key, leader in leaders.items()]

    means = summary["best"].unstack("benchmark")
    gaps = means.drop(columns=_REAL).sub(means[_REAL], axis=0).abs().mean()
    forest, process = (gaps[gaps.index.str.startswith(name)].mean() for name in ("rf", "gp"))
    paper = "Optimisers' results on a forest are nearer the real ones than those on a GP"
    finding = Finding(paper, f"off by {forest:.3f} and {process:.3f}", "less", forest < process)
    quartiles = trials.groupby([*keys, "trial"], sort=False)["best"].quantile([0.25, 0.5, 0.75])
    curves = quartiles.unstack().set_axis(["low", "best", "high"], axis=1).reset_index()
    drawn = {
        name: partial(figures.lines, rows, "trial", "best", "optimizer", "low", "high", "benchmark")
        for name, rows in curves.groupby("landscape")
    }
    chosen = trials[trials["benchmark"] != _REAL].rename(
        columns={"score": "predicted", "true": "score"}
    )
    drawn["chosen on surrogates"] = partial(figures.predicted_against_true, chosen, "benchmark")
    return Outcome({"best scores": summary.reset_index(), "trials": trials}, drawn, [finding])


def searched(
    grid: Landscape, protocols: dict[str, dict[str, Any]], n_runs: int, n_trials: int
) -> pd.DataFrame:
    """The real benchmark looks up the nearest point. Surrogates learn from the points it gave."""
    scores = grid.scores()
    lookup = NearestNeighbors(n_neighbors=1).fit(
        features(grid.space, grid.configs.iloc[scores.index])
    )

    def nearest(configs: pd.DataFrame) -> np.ndarray:
        return scores.index.to_numpy()[lookup.kneighbors(features(grid.space, configs))[1][:, 0]]

    def real(configs: pd.DataFrame) -> np.ndarray:
        return scores[nearest(configs)].to_numpy()

    def runs(benchmark: str, optimizer: str, objective: Any) -> pd.DataFrame:
        found = []
        for seed in range(n_runs):
            trials = analysis.optimize(objective, grid.space, optimizer, n_trials, seed=seed)
            own = pd.DataFrame({"point": nearest(trials), "score": trials["score"].to_numpy()})
            own["true"], own["best"] = real(trials), own["score"].cummax()
            # Of the configuration that leads by the benchmark's own scores.
            own["true best"] = own["true"].where(own["best"].diff() != 0).ffill()
            found.append(own.assign(run=seed, trial=own.index + 1))
        return pd.concat(found).assign(benchmark=benchmark, optimizer=optimizer)

    gathered = pd.concat(runs(_REAL, name, real) for name in (*_OPTIMIZERS, "random"))
    results = [gathered[gathered["optimizer"] != "random"]]
    for model, options in protocols.items():
        on_all = fitted(grid.select(gathered["point"].unique()), options)
        for name in _OPTIMIZERS:
            others = gathered.loc[gathered["optimizer"] != name, "point"].unique()
            results.append(runs(f"{model}, all data", name, on_all.predict))
            results.append(
                runs(f"{model}, left out", name, fitted(grid.select(others), options).predict)
            )
    return pd.concat(results, ignore_index=True)


def _is_grid(landscape: Landscape) -> bool:
    counts = landscape.configs.nunique().astype(float)
    return (counts > 1).sum() > 1 and len(landscape.configs) >= 0.95 * counts.prod()


def _unpaired_p_value(first: np.ndarray, second: np.ndarray) -> float:
    """Runs that all end on one point have no spread, which the test cannot divide by."""
    if np.ptp(first) == np.ptp(second) == 0:
        return float(first[0] == second[0])
    spreads = [(each.mean(), each.std(ddof=1), len(each)) for each in (first, second)]
    return float(stats.ttest_ind_from_stats(*spreads[0], *spreads[1]).pvalue)
