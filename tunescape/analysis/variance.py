"""Functional ANOVA of any objective over the whole space, by Sobol's method.

Two quasi-random samples are mixed, a hyperparameter at a time (Saltelli 2002). Two rows that share
only some values have the variance that those values explain as their covariance.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from scipy.stats import qmc

from tunescape.analysis import seeds
from tunescape.analysis.objective import Objective, check_size, evaluate
from tunescape.analysis.ranking import largest_first
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.sampling import at_shares
from tunescape.landscapes.settings import Setting

_N_SAMPLES = Setting(int, low=2)


class Decomposition(NamedTuple):
    """Shares of the variance of the score."""

    effects: pd.DataFrame  # by hyperparameter: `importance` alone, and `total` with interactions
    pairs: pd.DataFrame  # by pair: what the two explain beyond what each does alone


def fanova(
    objective: Objective, space: ConfigurationSpace, n_samples: int = 4096, seed: int = 0
) -> Decomposition:
    """`n_samples` is rounded up to a power of two, and asks for 2 x hyperparameters + 2 times that.

    With scores by seed, the variance of seed noise is left out.
    """
    names, power = list(space), (_N_SAMPLES.legal(n_samples, "n_samples") - 1).bit_length()
    check_size(2**power * (2 * len(names) + 2), "lower n_samples")
    shares = qmc.Sobol(2 * len(names), seed=seed).random_base2(power)
    first, second = np.hsplit(shares, 2)
    swapped = np.eye(len(names), dtype=bool)[:, None]
    mixed = [
        first[None],
        second[None],
        np.where(swapped, second, first),
        np.where(swapped, first, second),
    ]
    table = at_shares(space, np.concatenate(mixed).reshape(-1, len(names)))
    scores = evaluate(objective, space, table)
    n_seeds = scores.shape[1]
    scores = (scores - scores.mean(axis=0)).reshape(-1, 2**power, n_seeds)
    (a, b), a_but, b_but = np.split(scores, [2, 2 + len(names)])

    def product(left: Floats, right: Floats) -> Floats:
        return left.mT @ right / 2**power

    # Each is made of differences, so a hyperparameter without effect gets exactly 0.
    a_change, b_change = a_but - a, b_but - b
    variance = product(a - b, a - b)[None] / 2
    alone = -product(a_change, b_change) / 2
    total = (product(a_change, a_change) + product(b_change, b_change)) / 4
    pairs = list(combinations(range(len(names)), 2))
    crossed = [
        product(a_change[i], b_change[j]) + product(a_change[j], b_change[i]) for i, j in pairs
    ]
    together = np.array(crossed) / 2

    def columns(name: str, part: Floats, prefix: str = "") -> dict[str, Floats]:
        def share(weights: Floats) -> Floats:
            whole = seeds.across_seeds(variance, weights)
            return seeds.shares(seeds.across_seeds(part, weights), whole).clip(0, 1)

        return seeds.share_columns(name, share, n_seeds, prefix)

    effects = columns("importance", alone) | columns("total", total, "total_")
    named = pd.Index(list(combinations(names, 2)), tupleize_cols=False, name="pair")
    return Decomposition(
        largest_first(pd.DataFrame(effects, pd.Index(names, name="hyperparameter"))),
        largest_first(pd.DataFrame(columns("importance", together), named)),
    )
