"""envpool's Lunar Lander and ours behind one interface, and playing episodes in either."""

import functools
import pickle
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np

from benchmarks.lunar_lander.policies import Policy
from benchmarks.peers import FOLDER, interpreter
from tunescape.generate.batched.distributions import Gaussian
from tunescape.generate.batched.environments import Environment, Episodes, Step
from tunescape.generate.batched.lanes import compiled, random_key

_SERVER = FOLDER / "envpool_server.py"


class Simulator(Protocol):
    observation: np.ndarray  # [feature, env]

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rewards and dones, which mean nothing for environments that are not `running`."""
        ...


class Envpool:
    def __init__(self, server: Any) -> None:
        self._server = server
        self.observation = np.array(pickle.load(self._server.stdout), np.float32).T
        self.seconds = 0.0  # spent inside envpool's `step`

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ids = np.flatnonzero(running)
        pickle.dump((ids.tolist(), actions.T[ids].tolist()), self._server.stdin)
        self._server.stdin.flush()
        reward, done = np.zeros(len(running), np.float32), np.zeros_like(running)
        self.observation = self.observation.copy()
        self.observation.T[ids], reward[ids], done[ids], seconds = pickle.load(self._server.stdout)
        self.seconds += seconds
        return reward, done


@contextmanager
def envpool(task: str, n_envs: int, seed: int) -> Iterator[Envpool]:
    command = [str(part) for part in (interpreter("arlbench"), _SERVER, task, n_envs, seed)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield Envpool(server)


class Ours:
    def __init__(self, task: str, n_envs: int, seed: int) -> None:
        reset, self._step = _compiled(task, n_envs)
        self._key, reset_key = jax.random.split(random_key(seed))
        self.episodes = reset(reset_key)
        self.observation = np.asarray(self.episodes.observation)

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._key, key = jax.random.split(self._key)
        self.episodes, reward, done = self._step(key, self.episodes, actions)
        self.observation = np.asarray(self.episodes.observation)
        return np.asarray(reward), np.asarray(done)


def step_plainly(landers: Environment, keys: Any, episodes: Episodes, actions: Any) -> Step:
    """Take continuous actions as plain points, which the engine holds in its Gaussian's form."""
    if actions.ndim == 2:
        actions = Gaussian.exactly(actions)
    return landers.step(keys, episodes, actions)


@functools.cache
def _compiled(task: str, n_envs: int) -> tuple[Callable, Callable]:
    batch = Environment(task)
    return (
        compiled(lambda key: batch.reset(jax.random.split(key, n_envs))),
        compiled(lambda key, *args: step_plainly(batch, jax.random.split(key, n_envs), *args)),
    )


class Recording(NamedTuple):
    """One episode of each environment. Past its length, rewards are zero and the rest is junk."""

    observations: np.ndarray  # [step + 1, feature, episode]
    actions: np.ndarray  # [step, (component,) episode]
    rewards: np.ndarray  # [step, episode]
    lengths: np.ndarray  # [episode]


def play(simulator: Simulator, policy: Policy) -> Recording:
    observations, actions, rewards = [simulator.observation], [], []
    running = np.ones(simulator.observation.shape[1], bool)
    lengths = np.zeros(len(running), int)
    while running.any():
        actions.append(np.asarray(policy.act(simulator.observation)))
        reward, done = simulator.step(actions[-1], running)
        observations.append(simulator.observation)
        rewards.append(np.where(running, reward, 0))
        lengths += running
        running &= ~done
    return Recording(np.stack(observations), np.stack(actions), np.stack(rewards), lengths)
