"""How well predictions match scores, and how well they could."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from tunescape.landscapes.arrays import Floats, n_scored
from tunescape.surrogates.examples import Rows

_NOISE_DRAWS = 20


class Metrics(NamedTuple):
    """A correlation is NaN where the scores or the predictions are all equal."""

    tau: float
    spearman: float
    rmse: float
    top_rmse: float  # over the best tenth of the configurations, by true score


def measure(scores: Floats, predicted: Floats, rows: Rows | slice = slice(None)) -> Metrics:
    """Over some `rows`, if given. The best tenth is always that of all scores."""
    top = np.zeros(len(scores), bool)
    top[np.argsort(-scores, kind="stable")[: math.ceil(len(scores) / 10)]] = True
    scores, predicted, top = scores[rows], predicted[rows], top[rows]
    ranked = np.ptp(scores) > 0 and np.ptp(predicted) > 0
    return Metrics(
        tau=float(stats.kendalltau(scores, predicted).statistic) if ranked else math.nan,
        spearman=float(np.corrcoef(stats.rankdata([scores, predicted], axis=1))[0, 1])
        if ranked
        else math.nan,
        rmse=rmse(scores, predicted),
        top_rmse=rmse(scores[top], predicted[top]) if top.any() else math.nan,
    )


def rmse(scores: Floats, predicted: Floats) -> float:
    return float(np.sqrt(np.mean((scores - predicted) ** 2)))


def noise_limit(runs: Floats) -> Metrics | None:
    """What a surrogate would reach if it knew each configuration's true mean, from [config, seed].

    The measured means stand in for the true ones, and resampled seeds for the measurement. A
    configuration with one run shows no noise, so is left out; None if that is most of them.
    """
    counts = n_scored(runs)
    if np.median(counts) < 2:
        return None
    runs, counts = np.sort(runs[counts > 1], axis=1), counts[counts > 1, None]  # NaN sorts last
    means = np.nanmean(runs, axis=1)
    stream, draws = np.random.default_rng(0), []
    # n - 1 draws from n runs vary as much as the mean of n new ones.
    drawn = np.arange(runs.shape[1]) < counts - 1
    for _ in range(_NOISE_DRAWS):
        resampled = np.take_along_axis(runs, stream.integers(counts, size=runs.shape), axis=1)
        draws.append(measure(resampled.mean(axis=1, where=drawn).round(12), means.round(12)))
    return Metrics(*np.median(draws, axis=0).tolist())
