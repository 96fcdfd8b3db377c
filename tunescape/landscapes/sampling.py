"""Random configurations."""

import zlib
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from ConfigSpace.hyperparameters import NumericalHyperparameter, UniformIntegerHyperparameter
from numpy.typing import NDArray

from tunescape.landscapes.spaces import choices


def sample(space: ConfigurationSpace, n_configs: int, seed: int) -> pd.DataFrame:
    """A value for every hyperparameter, active or not, in each of `n_configs` rows.

    Each hyperparameter has a random stream of its own and takes one number from it per row. So a
    larger sample begins with the smaller one, which ConfigSpace's own sampler does not promise.
    """
    columns = {}
    for name, hyperparameter in space.items():
        stream = np.random.Generator(np.random.PCG64([seed, zlib.crc32(name.encode())]))
        columns[name] = _quantiles(hyperparameter, stream.random(n_configs))
    return pd.DataFrame(columns)


def _quantiles(hyperparameter: Any, shares: NDArray[np.float64]) -> NDArray[Any]:
    if not isinstance(hyperparameter, NumericalHyperparameter):
        values = np.array(choices(hyperparameter))
        weights = np.cumsum(getattr(hyperparameter, "weights", None) or np.ones(len(values)))
        return values[np.searchsorted(weights / weights[-1], shares, side="right")]
    whole = isinstance(hyperparameter, UniformIntegerHyperparameter)
    lower, upper = hyperparameter.lower, hyperparameter.upper
    start, end = (lower - 0.5, upper + 0.5) if whole else (lower, upper)
    values = (
        start * (end / start) ** shares if hyperparameter.log else start + (end - start) * shares
    )
    return (values.round() if whole else values).clip(lower, upper)
