"""Runs as lanes: one run's functions, vmapped and compiled once for each shape group."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt32

from tunescape.generate.batched import ppo
from tunescape.generate.batched.environments import Environment
from tunescape.generate.batched.evaluation import mean_returns

Seeds = UInt32[Array, " lane"]
_START, _TRAIN, _EVALUATE = range(3)
_GROUPS_KEPT = 8

_environment = functools.cache(Environment)


def algorithm_for(shape: Mapping[str, Any]) -> ppo.PPO:
    environment = _environment(shape["environment"], shape["suite"], shape["float64"])
    agent = ppo.Agent(environment, shape["n_envs"], shape["hidden_size"], shape["activation"])
    return ppo.PPO(
        agent,
        shape["n_steps"],
        shape["update_epochs"],
        shape["minibatch_size"],
        shape["normalize_observations"],
    )


def train(
    shape: Mapping[str, Any], traced: Mapping[str, Sequence[Any]], seeds: Sequence[int]
) -> Iterator[tuple[int, Float[np.ndarray, " lane"]]]:
    """Yields at each checkpoint the steps that a run took to reach it, and the mean returns."""
    algorithm = algorithm_for(shape)
    hyperparameters = ppo.Hyperparameters(
        **{k: jnp.asarray(np.array(v)) for k, v in traced.items()}
    )
    lane_seeds = np.array(seeds, np.uint32)
    # ARLBench rounds up to whole rollouts between checkpoints, so runs exceed `total_steps`.
    rollout = shape["n_envs"] * shape["n_steps"]
    n_iterations = math.ceil(shape["total_steps"] / (shape["n_checkpoints"] * rollout))

    start, evaluate = agent_programs(algorithm.agent, shape["n_eval_episodes"])
    state = start(lane_seeds)
    for checkpoint in range(shape["n_checkpoints"]):
        first = checkpoint * n_iterations
        state = training_program(algorithm)(state, hyperparameters, lane_seeds, first, n_iterations)
        yield n_iterations * rollout, np.asarray(evaluate(state, lane_seeds, checkpoint))


def bytes_per_run(shape: Mapping[str, Any]) -> int:
    """An estimate from above, without compiling."""
    algorithm = algorithm_for(shape)
    state = jax.eval_shape(lambda: algorithm.agent.start(_key(0, _START)))
    learner, episodes = (
        sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(part)) for part in state
    )
    n_samples = max(shape["n_envs"] * shape["n_steps"], shape["n_eval_episodes"])
    per_sample = 4 * episodes // shape["n_envs"] + 4 * (2 * shape["hidden_size"] + 32)
    return (
        3 * learner + n_samples * per_sample + shape["minibatch_size"] * 32 * shape["hidden_size"]
    )


@functools.lru_cache(_GROUPS_KEPT)
def training_program(algorithm: ppo.PPO) -> Any:
    def advance(
        state: ppo.State, hyperparameters: ppo.Hyperparameters, seed: Array, first: int, count: int
    ) -> ppo.State:
        def iterate(iteration: Array, state: ppo.State) -> ppo.State:
            return algorithm.iterate(state, hyperparameters, _key(seed, _TRAIN, iteration))

        return jax.lax.fori_loop(first, first + count, iterate, state)

    # The loop's bounds stay unbatched: a batched loop would copy its whole state every time.
    return _compiled(jax.vmap(advance, in_axes=(0, 0, 0, None, None)), donate_argnums=0)


@functools.lru_cache(_GROUPS_KEPT)
def agent_programs(agent: ppo.Agent, n_episodes: int) -> tuple[Any, Any]:
    def start(seed: Array) -> ppo.State:
        return agent.start(_key(seed, _START))

    def evaluate(states: ppo.State, seeds: Seeds, checkpoint: int) -> Float[Array, " lane"]:
        keys = jax.vmap(lambda seed: _key(seed, _EVALUATE, checkpoint))(seeds)
        return mean_returns(agent.environment, agent.best_action, states.learner, keys, n_episodes)

    return _compiled(jax.vmap(start)), _compiled(evaluate)


def _key(seed: Any, purpose: int, count: Any = 0) -> Array:
    """From the seed alone, never the lane. Threefry, the default, is a slow loop on a CPU."""
    key = jax.random.key(seed, impl="philox4x32")
    return jax.random.fold_in(jax.random.fold_in(key, purpose), count)


def _compiled(function: Callable[..., Any], **options: Any) -> Any:
    # XLA otherwise uses half of an AVX-512 register. Other devices ignore the option.
    return jax.jit(function, compiler_options={"xla_cpu_prefer_vector_width": 512}, **options)
