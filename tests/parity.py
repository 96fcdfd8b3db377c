"""Numbers that were recorded from the ARLBench release, in tunescape's layout."""

import json
from pathlib import Path

import jax
import numpy as np

from tests.training import shape_of
from tunescape.generate.batched.algorithms import HYPERPARAMETERS, algorithm_for

TOLERANCE = 1e-4


class Recording:
    def __init__(self, file, name, task):
        self.name, self._arrays = name, np.load(Path(__file__).parent / "data" / file)
        shape = shape_of(task) | json.loads(str(self["settings"])) | {"float64": False}
        self.algorithm, kind = algorithm_for(shape), HYPERPARAMETERS[shape["algorithm"]]
        self.hyperparameters = kind(*map(shape.get, kind._fields))

    def __getitem__(self, key):
        return self._arrays[f"{self.name}/{key}"]

    def layer(self, name):
        return {
            "weights": self[f"{name}/kernel"].swapaxes(-1, -2),
            "bias": self[f"{name}/bias"][..., None],
        }

    def network(self, prefix, layers):
        layers = [self.layer(f"{prefix}/{name}") for name in layers]
        return {"params": dict(zip(("first", "second", "output"), layers, strict=True))}


def relative_error(ours, theirs):
    """The largest of any array."""
    pairs = zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True)
    return np.max([np.linalg.norm(a - b) / (np.linalg.norm(b) + 1e-12) for a, b in pairs])
