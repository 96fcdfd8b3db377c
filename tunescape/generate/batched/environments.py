"""gymnax environments, stepped many at a time."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnax
import jax
import jax.numpy as jnp
from gymnax.environments import spaces
from jaxtyping import Array, Bool, Float, Key

from tunescape.errors import InputError, unknown
from tunescape.generate import lunar_lander
from tunescape.generate.batched.distributions import Categorical, Distribution, Gaussian

# No episode is shorter than this many steps, so one reset drawn for each such stretch is enough.
SHORTEST_EPISODE = {
    "Acrobot-v1": 16,
    "CartPole-v1": 4,
    "LunarLander-v2": 32,
    "LunarLanderContinuous-v2": 32,
    "MountainCar-v0": 32,
    "MountainCarContinuous-v0": 32,
    "Pendulum-v1": 200,
}


class Episodes(NamedTuple):
    """Episodes under way. Every leaf has the episode as its last axis."""

    observation: Float[Array, "feature episode"]
    state: Any


class Step(NamedTuple):
    episodes: Episodes
    reward: Float[Array, " episode"]
    done: Bool[Array, " episode"]  # ended, or out of time: ARLBench treats both as terminal


class Environment:
    """One gymnax environment with flat observations, and with resets left to the caller.

    gymnax's own `step` draws a reset on every call. Callers draw theirs in bulk, or need none.
    """

    def __init__(self, name: str, suite: str = "gymnax", float64: bool = False) -> None:
        lunar_lander.register()
        if name not in gymnax.registered_envs:
            raise unknown("gymnax environment", name, gymnax.registered_envs)
        self._env, self._params = gymnax.make(name)
        self._shortest_episode = SHORTEST_EPISODE.get(name, 1)
        # ARLBench throws away envpool's first observation, so an agent acts on the ended episode's.
        self._keeps_last_observation = suite == "envpool"
        self.actions = _distribution(name, self._env.action_space(self._params), float64)

    def reset(self, keys: Key[Array, " episode"]) -> Episodes:
        def reset_one(key: Array) -> Episodes:
            return _episode(*self._env.reset_env(key, self._params))

        return jax.vmap(reset_one, out_axes=-1)(keys)

    def most_resets(self, n_steps: int) -> int:
        return math.ceil(n_steps / self._shortest_episode)

    def restarter(self, key: Array, n_steps: int, n_envs: int) -> Callable[[Step, Any], Episodes]:
        """Draw the resets that `n_steps` can need. The result restarts what step 1 to n ended."""
        resets = jax.vmap(self.reset)(jax.random.split(key, (self.most_resets(n_steps), n_envs)))

        def restart(step: Step, time: Any) -> Episodes:
            stretch = jnp.maximum(time - 1, 0) // self._shortest_episode
            episodes = jax.tree.map(
                lambda new, old: jnp.where(step.done, new[stretch], old), resets, step.episodes
            )
            if self._keeps_last_observation:
                return episodes._replace(observation=step.episodes.observation)
            return episodes

        return restart

    def step(self, keys: Key[Array, " episode"], episodes: Episodes, actions: Array) -> Step:
        def step_one(key: Array, before: Episodes, action: Array) -> Step:
            observation, state, reward, terminated, _ = self._env.step_env(
                key, before.state, self.actions.for_environment(action), self._params
            )
            done = jnp.logical_or(terminated, self._env.is_truncated(state, self._params))
            reward = jnp.asarray(reward, jnp.float32)
            return Step(_episode(observation, state), reward.reshape(()), done.reshape(()))

        return jax.vmap(step_one, in_axes=(0, -1, -1), out_axes=-1)(keys, episodes, actions)


def _episode(observation: Any, state: Any) -> Episodes:
    features = [jnp.ravel(part) for part in jax.tree.leaves(observation)]
    # A reset's weak types become strong in a step, and each program would be compiled for both.
    state = jax.tree.map(lambda leaf: jnp.asarray(leaf, jnp.result_type(leaf)), state)
    return Episodes(jnp.concatenate(features, dtype=jnp.float32), state)


def _distribution(name: str, space: spaces.Space, float64: bool) -> Distribution:
    if isinstance(space, spaces.Discrete):
        return Categorical(int(space.n))
    if isinstance(space, spaces.Box):
        return Gaussian(space, float64)
    raise InputError(f"{name} has {type(space).__name__} actions; only Discrete and Box can train")
