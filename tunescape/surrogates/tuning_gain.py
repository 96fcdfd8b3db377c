"""Tunability (Probst et al. 2019): what tuning a model for each landscape gains."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tunescape.errors import InputError, unknown
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.landscape import Landscape
from tunescape.surrogates.fitting import fit
from tunescape.surrogates.regressors import N_TRIALS


def tunability(landscapes: Sequence[Landscape], model: str = "rf", **options: Any) -> float:
    """The mean change in test RMSE from the one best trial overall to each landscape's own best.

    It is 0 or negative, as in the paper's Table 8. Every landscape gets the same trials, of
    one search with these `options` of `fit`.
    """
    if model not in N_TRIALS:
        raise unknown("tunable model", model, N_TRIALS)
    if len(landscapes) < 2:
        raise InputError("tunability needs at least two landscapes")
    fits = (fit(landscape, model, n_repeats=1, **options) for landscape in landscapes)
    return gain(np.array([each.searches[0]["trials_rmse"] for each in fits]))


def gain(errors: Floats) -> float:
    """The paper's equation 2, from errors by [landscape, trial]."""
    return float(errors.min(axis=1).mean() - errors.mean(axis=0).min())
