"""Local parameter importance (Biedenkapp et al. 2018)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape.analysis import seeds
from tunescape.analysis.objective import Config, Objective, active, evaluate, filled, grid
from tunescape.analysis.ranking import largest_first
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.settings import Setting

_N_POINTS = Setting(int, low=2, high=10_000)


def lpi(
    objective: Objective, space: ConfigurationSpace, config: Config, n_points: int = 100
) -> pd.DataFrame:
    """Each hyperparameter's share of the variance that changing one at a time causes.

    Scores by seed also give `corrected`, the share without the variance of seed noise, and
    intervals for both.
    """
    return lpis(objective, space, [config], n_points)[0]


def lpis(
    objective: Objective, space: ConfigurationSpace, configs: Sequence[Config], n_points: int = 100
) -> list[pd.DataFrame]:
    """`lpi` at each configuration, from one call of the objective."""
    n_points = _N_POINTS.legal(n_points, "n_points")
    rows, owners = [], []
    for index, config in enumerate(configs):
        centre = filled(space, config)
        for name in active(space, config):
            values = grid(space[name], n_points)
            rows += [centre | {name: value} for value in values]
            owners += [(index, name)] * len(values)
    scores = pd.DataFrame(evaluate(objective, space, pd.DataFrame(rows), distinct=False))
    n_seeds = scores.shape[1]
    covariances = np.zeros((len(configs), len(space), n_seeds, n_seeds))
    for (index, name), line in scores.groupby(pd.Series(owners)):
        covariances[index, space.index_of[name]] = np.cov(line.T, bias=True)
    return [_table(each, list(space)) for each in covariances]


def _table(covariances: Floats, names: list[str]) -> pd.DataFrame:
    """From each hyperparameter's covariances between seeds, along its neighbours."""
    n_seeds = covariances.shape[1]

    def signal(weights: Floats) -> Floats:
        return seeds.across_seeds(covariances, weights)

    def variance_of_means(weights: Floats) -> Floats:
        own = weights @ np.diagonal(covariances, axis1=1, axis2=2).T
        return (own + (n_seeds - 1) * signal(weights)) / n_seeds

    def normalised(variances: Floats) -> Floats:
        return seeds.shares(variances.clip(0), variances.clip(0).sum(axis=1, keepdims=True))

    columns = seeds.share_columns(
        "importance", lambda weights: normalised(variance_of_means(weights)), n_seeds
    )
    if n_seeds > 1:
        columns |= seeds.share_columns(
            "corrected", lambda weights: normalised(signal(weights)), n_seeds, "corrected_"
        )
    table = pd.DataFrame(columns, pd.Index(names, name="hyperparameter"))
    table["variance"] = covariances.mean(axis=(1, 2))
    return largest_first(table)
