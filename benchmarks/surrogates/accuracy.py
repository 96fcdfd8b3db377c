"""`auto` beside the paper's tuned forest, and `sample` beside noise of constant variance.

Both models are fitted on the same five outer folds, with every choice made inside the training
part. The forest's predictions take half an hour, so they are kept; a landscape that the file
lacks is computed and added.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import tunescape
from benchmarks.common import parser, print_checks, print_table
from tunescape import surrogates
from tunescape.surrogates.examples import cross_validation
from tunescape.surrogates.metrics import measure, noise_limit

KEPT = Path(__file__).with_name("forest_predictions.csv")
N_DRAWS = 500


def outer_fits(landscape, **options):
    """Each outer fold's test rows, with the training part and its surrogate."""
    for split in cross_validation(len(landscape.configs), 5, seed=0):
        training = landscape.select(split.training)
        yield split.test, training, surrogates.fit(training, progress=False, **options)


def forest_predictions(landscape):
    kept = pd.read_csv(KEPT)
    if landscape.task.name not in kept:
        predicted = pd.Series(np.nan, landscape.configs.index, name=landscape.task.name)
        for test, _, forest in outer_fits(landscape, model="rf", n_repeats=1):
            predicted[test] = forest.predict(landscape.configs.iloc[test])
        kept = kept.join(predicted, how="outer")
        kept.to_csv(KEPT, index=False, float_format="%.8g")
    return kept[landscape.task.name].dropna().to_numpy()


def crps(draws, runs):
    """The mean continuous ranked probability score, from [config, draw] and [config, seed]."""
    draws, count = np.sort(draws), draws.shape[1]
    spread = draws @ (2 * np.arange(count) - count + 1) / count**2
    return np.nanmean(abs(draws[:, None] - runs[..., None]).mean(axis=2) - spread[:, None])


def coverage(draws, runs):
    """Of the central 90%: with ties shared out, with ties counted in, and the ties alone.

    A run that equals many draws has a range of ranks, and counts by the part that lies inside.
    """
    below, upto = (
        f(draws[:, None], runs[..., None]).mean(axis=2) for f in (np.less, np.less_equal)
    )
    overlap = (upto.clip(0.05, 0.95) - below.clip(0.05, 0.95)) / (upto - below).clip(1e-12)
    shared = np.where(upto > below, overlap, (below >= 0.05) & (below <= 0.95))
    low, high = np.quantile(draws, [0.05, 0.95], axis=1)[..., None]
    inside, tied = (runs >= low) & (runs <= high), (runs == low) | (runs == high)
    return shared.mean(), inside.mean(), tied.mean()


def measured(landscape):
    scores, runs = landscape.scores().to_numpy(), landscape.run_scores()
    predicted = np.empty(len(scores))
    draws, constant = np.empty((2, len(scores), N_DRAWS))
    normal = stats.norm.ppf((np.arange(N_DRAWS) + 0.5) / N_DRAWS)
    for test, training, auto in outer_fits(landscape):
        predicted[test] = auto.predict(landscape.configs.iloc[test])
        draws[test] = auto.sample(landscape.configs.iloc[test], N_DRAWS, seed=0)
        # The peer gets the variance of held-out errors, and stays within the observed scores.
        seen = training.run_scores()[auto.quality.positions]
        spread = np.sqrt(np.nanmean((seen - auto.quality.predicted[:, None]) ** 2))
        constant[test] = (predicted[test, None] + spread * normal).clip(seen.min(), seen.max())
    found = {
        "forest": measure(scores, forest_predictions(landscape)),
        "auto": measure(scores, predicted),
        "limit": noise_limit(runs),
    }
    row = {f"{k} {m}": getattr(v, m) for m in ("tau", "rmse", "top_rmse") for k, v in found.items()}
    row |= dict(zip(["covered", "with ties", "ties"], coverage(draws, runs), strict=True))
    return row | {"crps ratio": crps(draws, runs) / crps(constant, runs)}


def checks(table):
    middle = table.median()
    ratios = {
        "ratio of medians": middle["auto rmse"] / middle["forest rmse"],
        "median of ratios": (table["auto rmse"] / table["forest rmse"]).median(),
    }
    gains = {
        "difference of medians": middle["auto tau"] - middle["forest tau"],
        "median of differences": (table["auto tau"] - table["forest tau"]).median(),
    }
    for name, ratio in ratios.items():
        yield {"Check": f"RMSE, {name}", "Found": f"{ratio:.3f}", "Wanted": "0.80"}, ratio <= 0.8
    for name, gain in gains.items():
        yield {"Check": f"tau, {name}", "Found": f"{gain:+.4f}", "Wanted": "+0.10"}, gain >= 0.1
    least, most = table["covered"].min(), table["covered"].max()
    row = {"Check": "coverage", "Found": f"{least:.1%} to {most:.1%}", "Wanted": "85 to 95%"}
    yield row, least >= 0.85 and most <= 0.95
    wins = (table["crps ratio"] < 1).sum()
    row = {"Check": "better CRPS", "Found": f"{wins} of {len(table)}", "Wanted": "three quarters"}
    yield row, wins >= 0.75 * len(table)


def main():
    paths = sorted(parser(__doc__).parse_args().published.glob("*.csv*"))
    landscapes = map(tunescape.load, paths)
    table = pd.DataFrame({each.task.name: measured(each) for each in landscapes}).T
    shown = pd.concat([table, table.median().to_frame("median").T]).map("{:.3f}".format)
    print_table(shown.reset_index(names="Landscape").to_dict("records"))
    return print_checks(checks(table))


if __name__ == "__main__":
    sys.exit(main())
