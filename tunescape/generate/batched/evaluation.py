"""The mean return of a deterministic policy."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from tunescape.generate.batched.environments import Environment, Episodes

_STRAGGLER_SHARE = 8


class _Play(NamedTuple):
    episodes: Episodes
    running: Bool[Array, " episode"]
    returns: Float[Array, " episode"]


def mean_return(
    environment: Environment, act: Callable[[Array], Array], n_episodes: int, key: Array
) -> Float[Array, ""]:
    """Play `n_episodes` at once, undiscounted.

    A few long episodes would keep all the finished ones stepping, so once seven in eight have
    ended, the rest go on in a batch of their own.
    """

    def play(start: _Play, key: Array, leave_running: int) -> _Play:
        def step(carry: tuple[_Play, Array]) -> tuple[_Play, Array]:
            (episodes, running, returns), key = carry
            keys = jax.random.split(key, len(running) + 1)
            episodes, reward, done = environment.step(keys[1:], episodes, act(episodes.observation))
            return _Play(episodes, running & ~done, returns + jnp.where(running, reward, 0)), keys[
                0
            ]

        def unfinished(carry: tuple[_Play, Array]) -> Array:
            return carry[0].running.sum() > leave_running

        return jax.lax.while_loop(unfinished, step, (start, key))[0]

    reset_key, crowd_key, straggler_key = jax.random.split(key, 3)
    n_stragglers = max(1, n_episodes // _STRAGGLER_SHARE)
    episodes = environment.reset(jax.random.split(reset_key, n_episodes))
    start = _Play(episodes, jnp.ones(n_episodes, bool), jnp.zeros(n_episodes))
    crowd = play(start, crowd_key, leave_running=n_stragglers)

    _, last = jax.lax.top_k(crowd.running.astype(jnp.int32), n_stragglers)
    stragglers = play(jax.tree.map(lambda leaf: leaf[..., last], crowd), straggler_key, 0)
    return crowd.returns.at[last].set(stragglers.returns).mean()
