"""Random configurations."""

import zlib
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from ConfigSpace.hyperparameters import NumericalHyperparameter, UniformIntegerHyperparameter
from numpy.typing import NDArray

from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.spaces import choices


def sample(space: ConfigurationSpace, n_configs: int, seed: int) -> pd.DataFrame:
    """A value for every hyperparameter, active or not, in each of `n_configs` rows.

    Each hyperparameter has a random stream of its own and takes one number from it per row. So a
    larger sample begins with the smaller one, which ConfigSpace's own sampler does not promise.
    """
    streams = (np.random.PCG64([seed, zlib.crc32(name.encode())]) for name in space)
    shares = [np.random.Generator(stream).random(n_configs) for stream in streams]
    return at_shares(space, np.column_stack(shares))


def at_shares(space: ConfigurationSpace, shares: Floats) -> pd.DataFrame:
    """The values at these quantiles, [row, hyperparameter], of the space's distribution."""
    columns = zip(space.items(), shares.T, strict=True)
    return pd.DataFrame({name: _quantiles(item, column) for (name, item), column in columns})


def _quantiles(hyperparameter: Any, shares: Floats) -> NDArray[Any]:
    if not isinstance(hyperparameter, NumericalHyperparameter):
        values = pd.Series(choices(hyperparameter)).to_numpy()  # of mixed types, each keeps its own
        weights = np.cumsum(getattr(hyperparameter, "weights", None) or np.ones(len(values)))
        return values[np.searchsorted(weights / weights[-1], shares, side="right")]
    whole = isinstance(hyperparameter, UniformIntegerHyperparameter)
    lower, upper = hyperparameter.lower, hyperparameter.upper
    start, end = (lower - 0.5, upper + 0.5) if whole else (lower, upper)
    values = (
        start * (end / start) ** shares if hyperparameter.log else start + (end - start) * shares
    )
    return (values.round() if whole else values).clip(lower, upper)
