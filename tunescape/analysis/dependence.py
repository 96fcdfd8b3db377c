"""Partial dependence: the mean score at each value of one hyperparameter."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape.analysis.objective import Objective, check_size, evaluate, grid, valid, with_values
from tunescape.analysis.seeds import mean_columns
from tunescape.errors import unknown
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.settings import COUNT, Setting

_N_POINTS = Setting(int, low=2, high=10_000)
_SPARE = 32  # how many times more are drawn, to find those in which a hyperparameter is active


def partial_dependence(
    objective: Objective,
    space: ConfigurationSpace,
    names: Sequence[str] | None = None,
    n_points: int = 20,
    n_samples: int = 256,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each hyperparameter and value: the mean over random settings of the others.

    Only settings in which the hyperparameter is active count.
    """
    names = list(space) if names is None else [names] if isinstance(names, str) else list(names)
    for name in set(names) - set(space):
        raise unknown("hyperparameter", name, space)
    n_points, n_samples = _N_POINTS.legal(n_points, "n_points"), COUNT.legal(n_samples, "n_samples")
    check_size(n_samples * max(_SPARE, n_points * len(names)), "lower n_samples or n_points")
    drawn = sample(space, _SPARE * n_samples, seed)
    is_active = valid(space, drawn).notna()
    parts, points = [], []
    for name in names:
        others = drawn[is_active[name]].head(n_samples)
        for value in grid(space[name], n_points) if len(others) else []:
            parts.append(with_values(others, {name: value}))
            points.append((name, value))
    scores = evaluate(objective, space, pd.concat(parts))
    ends = np.cumsum([len(part) for part in parts])[:-1]
    means = np.array([part.mean(axis=0) for part in np.split(scores, ends)])
    table = pd.DataFrame(points, columns=["hyperparameter", "value"], dtype=object)
    return table.assign(**mean_columns("score", means))
