"""gymnax environments, stepped many at a time."""

from typing import Any, NamedTuple

import gymnax
import jax
import jax.numpy as jnp
from gymnax.environments import spaces
from jaxtyping import Array, Bool, Float, Key

from tunescape.errors import InputError, unknown
from tunescape.generate.batched.distributions import Categorical, Distribution, Gaussian


class Episodes(NamedTuple):
    """Episodes under way. Every leaf has the episode as its last axis."""

    observation: Float[Array, "feature episode"]
    state: Any

    def restarted(self, done: Bool[Array, " episode"], fresh: "Episodes") -> "Episodes":
        return jax.tree.map(lambda new, old: jnp.where(done, new, old), fresh, self)


class Environment:
    """One gymnax environment with flat observations, and with resets left to the caller.

    gymnax's own `step` draws a reset on every call. Callers draw theirs in bulk, or need none.
    """

    def __init__(self, name: str) -> None:
        if name not in gymnax.registered_envs:
            raise unknown("gymnax environment", name, gymnax.registered_envs)
        self._env, self._params = gymnax.make(name)
        self.actions = _distribution(name, self._env.action_space(self._params))

    def reset(self, keys: Key[Array, " episode"]) -> Episodes:
        def reset_one(key: Array) -> Episodes:
            return _episode(*self._env.reset_env(key, self._params))

        return jax.vmap(reset_one, out_axes=-1)(keys)

    def step(
        self, keys: Key[Array, " episode"], episodes: Episodes, actions: Array
    ) -> tuple[Episodes, Float[Array, " episode"], Bool[Array, " episode"]]:
        """The episodes one step on, their rewards, and which have ended or run out of time."""

        def step_one(key: Array, before: Episodes, action: Array) -> tuple[Episodes, Array, Array]:
            observation, state, reward, terminated, _ = self._env.step_env(
                key, before.state, self.actions.for_environment(action), self._params
            )
            done = jnp.logical_or(terminated, self._env.is_truncated(state, self._params))
            return _episode(observation, state), jnp.float32(reward).reshape(()), done.reshape(())

        return jax.vmap(step_one, in_axes=(0, -1, -1), out_axes=-1)(keys, episodes, actions)


def _episode(observation: Any, state: Any) -> Episodes:
    features = [jnp.ravel(part) for part in jax.tree.leaves(observation)]
    return Episodes(jnp.concatenate(features, dtype=jnp.float32), state)


def _distribution(name: str, space: spaces.Space) -> Distribution:
    if isinstance(space, spaces.Discrete):
        return Categorical(int(space.n))
    if isinstance(space, spaces.Box):
        return Gaussian(space)
    raise InputError(f"{name} has {type(space).__name__} actions; only Discrete and Box can train")
