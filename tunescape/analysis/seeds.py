"""95% intervals over seeds. With one seed, or a surrogate, there are none."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from tunescape.analysis.objective import Floats

N_RESAMPLES = 1000


def mean_columns(name: str, runs: Floats, prefix: str = "") -> dict[str, Floats]:
    """The mean over the last axis, with Student's interval."""
    n_seeds, mean = runs.shape[-1], runs.mean(axis=-1)
    if n_seeds < 2:
        return {name: mean}
    half = stats.t.ppf(0.975, n_seeds - 1) * runs.std(axis=-1, ddof=1) / np.sqrt(n_seeds)
    return {name: mean, f"{prefix}low": mean - half, f"{prefix}high": mean + half}


def bootstrap_columns(
    name: str, statistic: Callable[[Floats], Floats], n_seeds: int, prefix: str = ""
) -> dict[str, Floats]:
    """`statistic` maps weights of the seeds, [draw, seed], to [draw, row]."""
    columns = {name: statistic(np.full((1, n_seeds), 1 / n_seeds))[0]}
    if n_seeds > 1:
        weights = resampled(n_seeds)
        several = (weights > 0).sum(axis=1) > 1  # one seed alone shows no noise
        low, high = np.quantile(statistic(weights[several]), [0.025, 0.975], axis=0)
        columns |= {f"{prefix}low": low, f"{prefix}high": high}
    return columns


def resampled(n_seeds: int) -> Floats:
    """[resample, seed]: each seed's share of the draws."""
    even = np.full(n_seeds, 1 / n_seeds)
    return np.random.default_rng(0).multinomial(n_seeds, even, N_RESAMPLES) / n_seeds


def across_seeds(products: Floats, weights: Floats) -> Floats:
    """[draw, row]: the mean of `products`, [row, seed, seed], over pairs of different seeds.

    Different seeds have independent noise, so it drops out of their product. With one seed there
    is no such pair, and its own product stands.
    """
    n_seeds = weights.shape[1]
    pairs = weights[:, :, None] * weights[:, None] * (1 - np.eye(n_seeds) * (n_seeds > 1))
    pairs = pairs.reshape(len(weights), -1)
    return pairs @ products.reshape(len(products), -1).T / pairs.sum(axis=1, keepdims=True)


def shares(amounts: Floats, totals: Floats) -> Floats:
    """0 where the total is 0, or no more than rounding leaves of it."""
    return np.divide(amounts, totals, out=np.zeros_like(amounts), where=totals > 1e-24)
