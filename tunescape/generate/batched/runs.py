"""What the lanes need from an algorithm."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import jax
from jaxtyping import Array

from tunescape.generate.batched.environments import Environment, Episodes

LANE_AXIS = "lane"


class State(NamedTuple):
    """All that a run carries from one checkpoint to the next."""

    learner: Any
    episodes: Episodes
    replay: Any = None


@dataclass(frozen=True)
class Agent(ABC):
    """The networks and their environment: all that starting and evaluating a run depend on."""

    environment: Environment
    n_envs: int
    hidden_size: int
    activation: str

    @abstractmethod
    def start(self, key: Array) -> State: ...

    @abstractmethod
    def best_action(self, learner: Any, observation: Array) -> Array: ...


class Algorithm(Protocol):
    """Static: each field shapes an array or a loop, so each combination is compiled once."""

    @property
    def agent(self) -> Agent: ...
    @property
    def steps_per_iteration(self) -> int: ...
    def __hash__(self) -> int: ...
    def empty_replay(self, episodes: Episodes) -> Any: ...
    def iterate(self, state: State, hyperparameters: Any, key: Array, count: Array) -> State: ...


def n_bytes(tree: Any) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))
