"""The type of returns, scores and features, which every layer passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def n_scored(runs: Floats) -> NDArray[np.intp]:
    """How many of each configuration's runs, [config, run], have a score."""
    return np.count_nonzero(~np.isnan(runs), axis=1)
