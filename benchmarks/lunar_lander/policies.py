"""The policies that both simulators are compared under."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from tunescape.generate.lunar_lander import continuous_heuristic, discrete_heuristic

DISCRETE = "LunarLander-v2"
CONTINUOUS = "LunarLanderContinuous-v2"
LAYERS = ("first", "second", "output")


class Policy(NamedTuple):
    name: str
    task: str
    act: Callable[[np.ndarray], Any]  # from [feature, env] to [(component,) env]


def fixed_policies(seed: int = 0) -> list[Policy]:
    random = np.random.default_rng(seed)

    def uniform(observation: np.ndarray) -> np.ndarray:
        return random.uniform(-1, 1, observation[:2].shape).astype(np.float32)

    return [
        Policy("discrete none", DISCRETE, lambda o: np.zeros(o.shape[1], np.int32)),
        Policy("discrete uniform", DISCRETE, lambda o: random.integers(0, 4, o.shape[1], np.int32)),
        Policy("discrete heuristic", DISCRETE, jax.jit(discrete_heuristic)),
        Policy("continuous none", CONTINUOUS, lambda o: np.zeros_like(o[:2])),
        Policy("continuous uniform", CONTINUOUS, uniform),
        Policy("continuous heuristic", CONTINUOUS, jax.jit(continuous_heuristic)),
    ]


def load_network(path: Path) -> Policy:
    """A tanh network, from the arrays `<layer>_weights` and `<layer>_bias` of each of `LAYERS`.

    With four outputs it takes the largest as a discrete action; with two it clips them.
    """
    with np.load(path) as arrays:
        *hidden, last = [
            (arrays[f"{n}_weights"], arrays[f"{n}_bias"].reshape(-1, 1)) for n in LAYERS
        ]

    def outputs(inputs: np.ndarray) -> np.ndarray:
        for weights, bias in hidden:
            inputs = np.tanh(weights @ inputs + bias)
        return last[0] @ inputs + last[1]

    if len(last[0]) == 4:
        return Policy(path.stem, DISCRETE, lambda o: outputs(o).argmax(axis=0).astype(np.int32))
    return Policy(path.stem, CONTINUOUS, lambda o: outputs(o).clip(-1, 1))
