"""Runs as lanes in the tests' own process, without workers or a store."""

import jax
import numpy as np

import tunescape
from tests.helpers import HAS_OLDER_EMITTERS, by_lane
from tunescape.generate.batched import lanes
from tunescape.generate.batched.algorithms import algorithm_for, hyperparameters_for
from tunescape.generate.schedule import run_length

KEY = lanes.random_key(0)
# For a test that depends on what the compiler makes: conftest.py chooses the quicker, older ones.
USUAL_EMITTERS = {"xla_cpu_use_fusion_emitters": True} if HAS_OLDER_EMITTERS else {}


def shape_of(task, **changes):
    shape = tunescape.load_task(task).baseline | changes
    return {"capacity": min(shape.get("buffer_size", 0), run_length(shape))} | shape


def curves(shape, seeds, resumer=None, **changes):
    """[lane, checkpoint]"""
    checkpoints = lanes.train(shape, by_lane(shape, len(seeds), **changes), seeds, resumer)
    return np.array([returns for _, returns in checkpoints]).T


def programs(shape, n_lanes, **changes):
    """The programs that start, train and evaluate, each with arguments that hold no numbers."""
    algorithm, seeds = algorithm_for(shape), np.zeros(n_lanes, np.uint32)
    hyperparameters = hyperparameters_for(shape, by_lane(shape, n_lanes, **changes))
    start, evaluate = lanes.agent_programs(algorithm.agent, shape["n_eval_episodes"])
    state = lanes.with_replay.eval_shape(algorithm, start.eval_shape(seeds))
    return [
        (start, (seeds,)),
        (lanes.training_program(algorithm), (state, hyperparameters, seeds, 0, 1)),
        (evaluate, (state.learner, seeds, 0)),
    ]


def states(shape, n_lanes, **changes):
    """The lanes' state at the start and after each iteration, all on seed 0."""
    algorithm, seeds = algorithm_for(shape), np.zeros(n_lanes, np.uint32)
    hyperparameters = hyperparameters_for(shape, by_lane(shape, n_lanes, **changes))
    start, _ = lanes.agent_programs(algorithm.agent, shape["n_eval_episodes"])
    state = lanes.with_replay(algorithm, start(seeds))
    for iteration in range(run_length(shape) // algorithm.steps_per_iteration):
        yield jax.tree.map(np.array, state)
        state = lanes.training_program(algorithm)(state, hyperparameters, seeds, iteration, 1)
    yield jax.tree.map(np.array, state)
