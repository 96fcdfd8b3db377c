"""The mean returns of many runs' deterministic policies.

Episodes differ twentyfold in length, within a run and between runs. So the device plays only
unfinished ones, in teams that share a policy, and the teams are made up afresh every few steps.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Key

from tunescape.generate.batched.environments import Environment, Episodes

_TEAM_SIZE = 16
_STEPS_PER_ROUND = 25
_CPU_TEAMS, _GPU_TEAMS = 4, 8192  # as many as keep the device busy


class _Play(NamedTuple):
    episodes: Episodes
    time: Int[Array, " episode"]
    running: Bool[Array, " episode"]
    returns: Float[Array, " episode"]


def mean_returns(
    environment: Environment,
    act: Callable[[Any, Array], Array],
    policies: Any,
    keys: Key[Array, " lane"],
    n_episodes: int,
) -> Float[Array, " lane"]:
    """Undiscounted, over `n_episodes` of `act(policy, observations)` for each lane's policy."""

    def start(key: Array) -> tuple[_Play, Key[Array, " episode"]]:
        reset_keys, step_keys = jax.random.split(key, (2, n_episodes))
        zeros = jnp.zeros(n_episodes)
        play = _Play(environment.reset(reset_keys), zeros.astype(int), zeros == 0, zeros)
        return play, step_keys

    def play_team(policy: Any, keys: Key[Array, " episode"], team: _Play) -> _Play:
        def step(_: int, play: _Play) -> _Play:
            # An episode's draws follow its own clock, so they do not depend on when it is played.
            step_keys = jax.vmap(jax.random.fold_in)(keys, play.time)
            actions = act(policy, play.episodes.observation)
            episodes, reward, done = environment.step(step_keys, play.episodes, actions)
            returns = play.returns + jnp.where(play.running, reward, 0)
            return _Play(episodes, play.time + 1, play.running & ~done, returns)

        return jax.lax.fori_loop(0, _STEPS_PER_ROUND, step, team)

    def play_round(everyone: _Play) -> _Play:
        lanes, members = teams(everyone.running)
        seats = (lanes[:, None], ..., members)

        def seated(leaf: Array) -> Array:
            return jnp.moveaxis(leaf.at[seats].get(mode="clip"), 1, -1)

        def returned(leaf: Array, update: Array) -> Array:
            return leaf.at[seats].set(jnp.moveaxis(update, -1, 1), mode="drop")

        played = jax.vmap(play_team)(
            jax.tree.map(lambda leaf: leaf[lanes], policies),
            *jax.tree.map(seated, (step_keys, everyone)),
        )
        return jax.tree.map(returned, everyone, played)

    everyone, step_keys = jax.vmap(start)(keys)
    everyone = jax.lax.while_loop(lambda play: play.running.any(), play_round, everyone)
    return everyone.returns.mean(axis=1)


def teams(
    running: Bool[Array, "lane episode"],
) -> tuple[Int[Array, " team"], Int[Array, "team member"]]:
    """Every lane's first team, then every second, while there is room. Gaps point past the end."""
    n_lanes, n_episodes = running.shape
    size = _TEAM_SIZE * math.ceil(n_episodes / _TEAM_SIZE)
    queues = jax.vmap(lambda row: jnp.flatnonzero(row, size=size, fill_value=n_episodes))(running)
    waiting = queues.reshape(n_lanes, -1, _TEAM_SIZE).swapaxes(0, 1).reshape(-1, _TEAM_SIZE)
    room = _CPU_TEAMS if jax.default_backend() == "cpu" else _GPU_TEAMS
    _, chosen = jax.lax.top_k((waiting[:, 0] < n_episodes).astype(int), min(room, len(waiting)))
    return chosen % n_lanes, waiting[chosen]
