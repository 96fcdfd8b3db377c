"""Tunability (Probst et al. 2019): what tuning a model for each landscape gains."""

from collections.abc import Sequence

import numpy as np

from tunescape.errors import InputError, unknown
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.settings import COUNT
from tunescape.surrogates import search
from tunescape.surrogates.examples import Floats, cross_validation
from tunescape.surrogates.fitting import examples_for
from tunescape.surrogates.regressors import N_TRIALS, random_settings


def tunability(
    landscapes: Sequence[Landscape],
    model: str = "rf",
    metric: str = "final",
    *,
    n_trials: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> float:
    """The mean change in test RMSE from the one best trial overall to each landscape's own best.

    It is 0 or negative, as in the paper's Table 8. Every landscape gets the same trials.
    """
    if model not in N_TRIALS:
        raise unknown("tunable model", model, N_TRIALS)
    if len(landscapes) < 2:
        raise InputError("tunability needs at least two landscapes")
    size = COUNT.optional(n_trials, "n_trials") or N_TRIALS[model]
    trials, errors = random_settings(model, size, seed), []
    for examples in [examples_for(landscape, model, metric) for landscape in landscapes]:
        splits = cross_validation(len(examples), 10, seed, validation=True)
        errors.append(search.errors(model, trials, examples, splits, seed, workers, progress))
    return gain(np.array(errors)[..., 1].mean(axis=2))


def gain(errors: Floats) -> float:
    """The paper's equation 2, from errors by [landscape, trial]."""
    return float(errors.min(axis=1).mean() - errors.mean(axis=0).min())
