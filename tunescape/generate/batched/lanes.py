"""Runs as lanes: one run's functions, vmapped and compiled once for each shape group."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float, UInt32

from tunescape.generate.batched.algorithms import algorithm_for, hyperparameters_for
from tunescape.generate.batched.evaluation import mean_returns
from tunescape.generate.batched.resuming import Resumer
from tunescape.generate.batched.runs import LANE_AXIS, Agent, Algorithm, State
from tunescape.generate.schedule import run_length

Seeds = UInt32[Array, " lane"]
_START, _TRAIN, _EVALUATE = range(3)
_GROUPS_KEPT = 8


def train(
    shape: Mapping[str, Any],
    traced: Mapping[str, Sequence[Any]],
    seeds: Sequence[int],
    resumer: Resumer | None = None,
) -> Iterator[tuple[int, Float[np.ndarray, " lane"]]]:
    """Yields at each checkpoint the steps that a run just took to reach it, and the returns."""
    algorithm, hyperparameters = algorithm_for(shape), hyperparameters_for(shape, traced)
    lane_seeds = np.array(seeds, np.uint32)
    n_steps = run_length(shape) // shape["n_checkpoints"]
    n_iterations = n_steps // algorithm.steps_per_iteration
    advance = training_program(algorithm)
    start, evaluate = agent_programs(algorithm.agent, shape["n_eval_episodes"])

    state = with_replay(algorithm, start(lane_seeds))
    returns = np.full((len(seeds), shape["n_checkpoints"]), np.nan)
    resumer = resumer or Resumer()
    n_skipped = resumer.recall(state, returns)
    for checkpoint in range(shape["n_checkpoints"]):
        if checkpoint < n_skipped:
            yield 0, returns[:, checkpoint]
            continue
        state = resumer.restore(state, checkpoint)
        first = checkpoint * n_iterations
        state = advance(state, hyperparameters, lane_seeds, first, n_iterations)
        resumer.record(state, returns, checkpoint, evaluate(state.learner, lane_seeds, checkpoint))
        yield n_steps, returns[:, checkpoint]


@functools.partial(jax.jit, static_argnums=0, donate_argnums=1)
def with_replay(algorithm: Algorithm, states: State) -> State:
    """Apart from `start`, which is slow to compile and so is shared by the groups."""
    return states._replace(replay=jax.vmap(algorithm.empty_replay)(states.episodes))


@functools.lru_cache(_GROUPS_KEPT)
def training_program(algorithm: Algorithm) -> Any:
    def advance(state: State, hyperparameters: Any, seed: Array, first: int, count: int) -> State:
        def iterate(iteration: Array, state: State) -> State:
            key = random_key(seed, _TRAIN, iteration)
            return algorithm.iterate(state, hyperparameters, key, iteration)

        return jax.lax.fori_loop(first, first + count, iterate, state)

    # The loop's bounds stay unbatched: a batched loop would copy its whole state every time.
    lanes = jax.vmap(advance, in_axes=(0, 0, 0, None, None), axis_name=LANE_AXIS)
    return compiled(lanes, donate_argnums=0)


@functools.lru_cache(_GROUPS_KEPT)
def agent_programs(agent: Agent, n_episodes: int) -> tuple[Any, Any]:
    def start(seed: Array) -> State:
        return agent.start(random_key(seed, _START, 0))

    def evaluate(learners: Any, seeds: Seeds, checkpoint: int) -> Float[Array, " lane"]:
        keys = jax.vmap(lambda seed: random_key(seed, _EVALUATE, checkpoint))(seeds)
        return mean_returns(agent.environment, agent.best_action, learners, keys, n_episodes)

    return compiled(jax.vmap(start)), compiled(evaluate)


def random_key(seed: Any, *path: Any) -> Array:
    """From the seed alone, never the lane. Threefry, the default, is a slow loop on a CPU."""
    return functools.reduce(jax.random.fold_in, path, jax.random.key(seed, impl="philox4x32"))


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    # XLA otherwise uses half of an AVX-512 register. Other devices ignore the option.
    return jax.jit(function, compiler_options={"xla_cpu_prefer_vector_width": 512}, **options)
