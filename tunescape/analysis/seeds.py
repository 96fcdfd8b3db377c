"""95% intervals over seeds. With one seed, or a surrogate, there are none."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from tunescape.landscapes.arrays import Floats

FEWEST_FOR_SHARES = 3  # leaving one out must leave a pair


def mean_columns(name: str, runs: Floats, prefix: str = "") -> dict[str, Floats]:
    """The mean over the last axis, with Student's interval."""
    n_seeds, mean = runs.shape[-1], runs.mean(axis=-1)
    if n_seeds < 2:
        return {name: mean}
    half = _student(n_seeds) * runs.std(axis=-1, ddof=1) / np.sqrt(n_seeds)
    return {name: mean, f"{prefix}low": mean - half, f"{prefix}high": mean + half}


def share_columns(
    name: str, share: Callable[[Floats], Floats], n_seeds: int, prefix: str = ""
) -> dict[str, Floats]:
    """`share` maps weights of the seeds, [draw, seed], to [draw, row].

    The interval is the jackknife's. A bootstrap's is far too narrow at five seeds.
    """
    value = share(np.full((1, n_seeds), 1 / n_seeds))[0]
    if n_seeds < FEWEST_FOR_SHARES:
        return {name: value}
    without_one = share((1 - np.eye(n_seeds)) / (n_seeds - 1))
    half = _student(n_seeds) * without_one.std(axis=0) * np.sqrt(n_seeds - 1)
    low, high = np.clip([value - half, value + half], 0, 1)
    return {name: value, f"{prefix}low": low, f"{prefix}high": high}


def _student(n_seeds: int) -> float:
    return stats.t.ppf(0.975, n_seeds - 1)


def across_seeds(products: Floats, weights: Floats) -> Floats:
    """[draw, row]: the mean of `products`, [row, seed, seed], over pairs of different seeds.

    Different seeds have independent noise, so it drops out of their product. With one seed there
    is no such pair, and its own product stands.
    """
    n_seeds = weights.shape[1]
    pairs = weights[:, :, None] * weights[:, None] * (1 - np.eye(n_seeds) * (n_seeds > 1))
    pairs = pairs.reshape(len(weights), -1)
    return pairs @ products.reshape(-1, n_seeds**2).T / pairs.sum(axis=1, keepdims=True)


def shares(amounts: Floats, totals: Floats) -> Floats:
    """0 where the total is 0, or no more than rounding leaves of it."""
    return np.divide(amounts, totals, out=np.zeros_like(amounts), where=totals > 1e-24)
