"""DQN's whole runs against the sum of their parts, each timed alone on one core once compiled.

The parts are bare gradient steps on one batch, environment steps under random actions, and the
evaluations of the same runs. Each shape group trains one batch of its published configurations.
"""

import functools
import os
import sys
import time

import jax
import numpy as np

import tunescape
from benchmarks.common import as_a_worker, parser, print_table, published_subset, shape_and_traced
from tunescape.generate.batched import algorithms, lanes
from tunescape.generate.batched.worker import set_up_jax
from tunescape.generate.local.devices import core_lanes

TASK, N_ENVS, N_UPDATES = "box2d_lunar_lander_dqn", 64, 500
N_LANES = core_lanes(tunescape.load_task(TASK).protocol)


def seconds(function, *arguments):
    start = time.perf_counter()
    result = jax.block_until_ready(function(*arguments))
    return time.perf_counter() - start, result


@functools.cache
def seconds_per_step(environment):
    def play(key):
        n_steps, (start_key, reset_key, key) = 2048, jax.random.split(key, 3)
        restart = environment.restarter(reset_key, n_steps, N_ENVS)
        actions = jax.random.randint(key, (n_steps, N_ENVS), 0, environment.actions.n_outputs)
        keys = jax.random.split(key, (n_steps, N_ENVS))

        def step(time, episodes):
            return restart(environment.step(keys[time], episodes, actions[time]), time + 1)

        episodes = environment.reset(jax.random.split(start_key, N_ENVS))
        return jax.lax.fori_loop(0, n_steps, step, episodes)

    program, key = lanes.compiled(play), lanes.random_key(0)
    return min(seconds(program, key)[0] for _ in range(4)) / (2048 * N_ENVS)


def seconds_per_update(algorithm, state, hyperparameters):
    def updates(state, hyperparameters):
        slots = jax.numpy.arange(algorithm.batch_size)
        batch = state.replay.fetch(slots, len(state.episodes.observation))

        def update(_, learner):
            return algorithm.agent.update(learner, batch, 1.0, None, hyperparameters)[0]

        return jax.lax.fori_loop(0, N_UPDATES, update, state.learner)

    program = lanes.compiled(jax.vmap(updates))
    return min(seconds(program, state, hyperparameters)[0] for _ in range(4)) / N_UPDATES / N_LANES


def time_group(published):
    """Seconds for one run."""
    shape, traced = shape_and_traced(published, N_LANES)
    algorithm, seeds = algorithms.algorithm_for(shape), np.arange(N_LANES, dtype=np.uint32)
    hyperparameters = algorithms.hyperparameters_for(shape, traced)
    start, evaluate = lanes.agent_programs(algorithm.agent, shape["n_eval_episodes"])
    advance = lanes.training_program(algorithm)
    state = advance(lanes.with_replay(algorithm, start(seeds)), hyperparameters, seeds, 0, 0)
    evaluate(state.learner, seeds, 0).block_until_ready()

    count = algorithm.run_length // shape["n_checkpoints"] // algorithm.steps_per_iteration
    training = evaluation = 0
    for checkpoint in range(shape["n_checkpoints"]):
        taken, state = seconds(advance, state, hyperparameters, seeds, checkpoint * count, count)
        training += taken / N_LANES
        evaluation += seconds(evaluate, state.learner, seeds, checkpoint)[0] / N_LANES
    n_learning = algorithm.run_length - np.mean(traced["learning_starts"])
    n_updates = n_learning / (shape["n_envs"] * shape["train_freq"]) * shape["gradient_steps"]
    return {
        "Updates": n_updates * seconds_per_update(algorithm, state, hyperparameters),
        "Environment": algorithm.run_length * seconds_per_step(algorithm.agent.environment),
        "Evaluation": evaluation,
        "Whole run": training + evaluation,
    }


def rows(published):
    def row(name, times):
        *parts, whole = times.values()
        cells = {f"{part}, s": f"{value:.2f}" for part, value in times.items()}
        return {"Batch": name, **cells, "Against its parts": f"{whole / sum(parts):.2f}x"}

    timed = []
    groups = published.configs.groupby(["buffer_batch_size", "buffer_prio_sampling"])
    for (size, prioritized), members in groups:
        timed.append(time_group(published.select(members.index)))
        yield row(f"{size}, {'prioritised' if prioritized else 'uniform'}", timed[-1])
    yield row("mean", {part: sum(t[part] for t in timed) / len(timed) for part in timed[0]})


def main():
    given = parser(__doc__).parse_args()
    os.environ["JAX_PLATFORMS"] = "cpu"
    if "PJRT_NPROC" not in os.environ:  # glibc reads its settings when a process starts
        os.execve(sys.executable, sys.orig_argv, os.environ | as_a_worker())
    set_up_jax()
    print_table(rows(published_subset(given.published, TASK, 256)))


if __name__ == "__main__":
    main()
