"""How a landscape's scores are spread, and how noisy they are."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tunescape.errors import InputError
from tunescape.landscapes.arrays import Floats, n_scored
from tunescape.landscapes.landscape import Landscape

_ROWS_AT_A_TIME, _N_RESAMPLES = 4096, 1000


def scores_of(landscape: Landscape, metric: str) -> pd.Series:
    scores = landscape.scores(metric)
    if scores.empty:
        raise InputError("the landscape has no finished runs")
    return scores


def distribution(landscape: Landscape, metric: str = "final") -> pd.Series:
    """Quantiles of the configurations' scores. `spread` is the share of the scale they cover."""
    scores = scores_of(landscape, metric)
    summary = scores.describe([0.1, 0.25, 0.5, 0.75, 0.9])
    return pd.concat([summary, pd.Series({"spread": np.ptp(scores)})]).rename(metric)


def bootstrap_intervals(landscape: Landscape, metric: str = "final") -> pd.DataFrame:
    """Each configuration's mean with its 95% percentile interval. With one run it has none."""
    scores = scores_of(landscape, metric)
    runs = np.sort(landscape.run_scores(metric)[scores.index])  # NaN sorts last
    counts = n_scored(runs)
    bounds = np.full((len(runs), 2), np.nan)
    for count in np.unique(counts[counts > 1]):
        rows, even = np.flatnonzero(counts == count), np.full(count, 1 / count)
        weights = np.random.default_rng(0).multinomial(count, even, _N_RESAMPLES).T / count
        for part in np.array_split(rows, -(-len(rows) // _ROWS_AT_A_TIME)):
            bounds[part] = np.quantile(runs[part, :count] @ weights, [0.025, 0.975], axis=1).T
    low, high = bounds.T
    return scores.to_frame("score").assign(low=low, high=high, width=high - low)


def levene(landscape: Landscape, metric: str = "final") -> pd.DataFrame:
    """Levene's test, about medians, of equal variance between the seeds of every configuration.

    It is done again without the configurations whose runs all have the least or all the greatest
    score. Two runs are equally far from their median, so a configuration needs three.
    """
    runs = landscape.run_scores(metric)[scores_of(landscape, metric).index]
    stuck = (np.nanmax(runs, axis=1) == np.nanmin(runs)) | (
        np.nanmin(runs, axis=1) == np.nanmax(runs)
    )
    enough = n_scored(runs) > 2
    rows = {"all": _levene(runs[enough]), "not at the bounds": _levene(runs[enough & ~stuck])}
    return pd.DataFrame(rows.values(), list(rows), ["configurations", "statistic", "p"])


def mann_whitney(first: Any, second: Any) -> pd.Series:
    """The two-sided test. `effect` is the chance that a first value exceeds a second."""
    samples = [pd.Series(np.ravel(values), dtype=float).dropna() for values in (first, second)]
    if any(sample.empty for sample in samples):
        raise InputError("the Mann-Whitney test needs values on both sides")
    u, p = stats.mannwhitneyu(*samples)
    return pd.Series({"u": u, "p": p, "effect": u / (len(samples[0]) * len(samples[1]))})


def _levene(runs: Floats) -> tuple[int, float, float]:
    if len(runs) < 2:
        return len(runs), np.nan, np.nan
    # SciPy's takes an argument for each configuration, and seconds for thousands of those.
    counts = n_scored(runs)
    distances = abs(runs - np.nanmedian(runs, axis=1, keepdims=True))
    means = np.nanmean(distances, axis=1)
    between = counts @ (means - np.average(means, weights=counts)) ** 2
    within = np.nansum((distances - means[:, None]) ** 2)
    freedoms = len(runs) - 1, counts.sum() - len(runs)
    with np.errstate(invalid="ignore", divide="ignore"):  # no run differs from its fellows
        statistic = float(between / freedoms[0] / (within / freedoms[1]))
    return len(runs), statistic, stats.f.sf(statistic, *freedoms)
