"""Whole runs against the sum of their parts, each timed alone on one core once compiled.

The parts are bare gradient steps on one batch, environment steps under random actions, and the
evaluations of the same runs. The limit is the updates' arithmetic at the speed of large products.
Each shape group trains one batch of its published configurations, and SAC only for a few steps.
All are timed in turn at every checkpoint, so that a change in the machine's speed meets them alike.
"""

import functools
import sys
import time
from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.common import (
    HEADLINE_TASKS,
    batch_sizes,
    parser,
    print_table,
    published_subset,
    restart_as_a_cpu_worker,
    shape_and_traced,
)
from tunescape.generate.batched import algorithms, lanes, ppo
from tunescape.generate.batched.worker import set_up_jax
from tunescape.generate.local.devices import core_lanes
from tunescape.generate.schedule import block_length, run_length

N_ENVS, N_STEPS, N_UPDATES, N_PRODUCTS, PRODUCT_SIZE = 64, 1024, 64, 256, 256
SHORT_SAC = {"total_steps": 1920, "n_checkpoints": 3, "n_eval_episodes": 1}
PARTS = ("Updates", "Environment", "Evaluation")


def seconds(function, *arguments):
    start = time.process_time()
    result = jax.block_until_ready(function(*arguments))
    return time.process_time() - start, result


@functools.cache
def random_play(environment):
    def play(key):
        start_key, reset_key, action_key, key = jax.random.split(key, 4)
        restart = environment.restarter(reset_key, N_STEPS, N_ENVS)
        actions, keys = environment.actions, jax.random.split(key, (N_STEPS, N_ENVS))
        noise = actions.noise(action_key, (N_STEPS, actions.n_outputs, N_ENVS))
        indifferent = ppo.PolicyOutput(*jnp.zeros((2, actions.n_outputs, 1)))
        chosen = jax.vmap(lambda noise: actions.sample(indifferent, noise))(noise)

        def step(time, episodes):
            return restart(environment.step(keys[time], episodes, chosen[time]), time + 1)

        episodes = environment.reset(jax.random.split(start_key, N_ENVS))
        return jax.lax.fori_loop(0, N_STEPS, step, episodes)

    return lanes.compiled(play)


@lanes.compiled
def products(matrix):
    return jax.lax.fori_loop(0, N_PRODUCTS, lambda _, product: matrix @ product, matrix)


def bare_update(algorithm):
    """Functions that make one run's batch from its state, and take one gradient step on that."""
    agent, key = algorithm.agent, lanes.random_key(0)
    if isinstance(algorithm, ppo.PPO):

        def samples(state):
            columns = np.arange(algorithm.minibatch_size) % agent.n_envs
            observation = state.episodes.observation[:, columns]
            action = agent.best_action(state.learner, observation)
            return ppo.Samples(observation, action, *jax.random.normal(key, (3, len(columns))))

        return samples, algorithm.update

    def transitions(state):
        slots = np.arange(algorithm.batch_size) % state.replay.n_added
        batch = state.replay.fetch(slots, len(state.episodes.observation))
        return batch, 1.0, agent.update_noise(key, algorithm.batch_size)

    return transitions, lambda learner, batch, *rest: agent.update(learner, *batch, *rest)[0]


def n_updates(shape, traced):
    if shape["algorithm"] == "ppo":
        return run_length(shape) * shape["update_epochs"] / shape["minibatch_size"]
    n_learning = run_length(shape) - np.mean(traced["learning_starts"])
    return n_learning / block_length(shape) * shape["gradient_steps"]


def time_group(published):
    """Seconds for one run."""
    n_lanes = core_lanes(published.task.protocol)
    shape, traced = shape_and_traced(published, n_lanes)
    if shape["algorithm"] == "sac":
        shape, traced = shape | SHORT_SAC, traced | {"learning_starts": [0] * n_lanes}
    algorithm, seeds = algorithms.algorithm_for(shape), np.arange(n_lanes, dtype=np.uint32)
    hyperparameters = algorithms.hyperparameters_for(shape, traced)
    start, evaluate = lanes.agent_programs(algorithm.agent, shape["n_eval_episodes"])
    advance, play = lanes.training_program(algorithm), random_play(algorithm.agent.environment)
    make_batch, update = bare_update(algorithm)
    make_batches = jax.jit(jax.vmap(make_batch))

    @lanes.compiled
    @jax.vmap
    def updates(learner, *rest):
        return jax.lax.fori_loop(0, N_UPDATES, lambda _, learner: update(learner, *rest), learner)

    state = advance(lanes.with_replay(algorithm, start(seeds)), hyperparameters, seeds, 0, 0)
    inputs = (state.learner, make_batches(state), hyperparameters)
    matrix = jnp.full((PRODUCT_SIZE, PRODUCT_SIZE), 1 / PRODUCT_SIZE)
    compiling = [updates(*inputs), play(lanes.random_key(0)), products(matrix)]
    jax.block_until_ready([*compiling, evaluate(state.learner, seeds, 0)])
    flops = jax.jit(jax.vmap(update)).lower(*inputs).cost_analysis()["flops"]

    n_checkpoints, times = shape["n_checkpoints"], Counter()
    count = run_length(shape) // n_checkpoints // algorithm.steps_per_iteration
    updates_due = n_updates(shape, traced) / n_checkpoints / n_lanes
    for checkpoint in range(n_checkpoints):
        training, state = seconds(advance, state, hyperparameters, seeds, checkpoint * count, count)
        evaluation, _ = seconds(evaluate, state.learner, seeds, checkpoint)
        updating, _ = seconds(updates, state.learner, make_batches(state), hyperparameters)
        playing, _ = seconds(play, lanes.random_key(0, checkpoint))
        multiplying, _ = seconds(products, matrix)
        times["Updates"] += updates_due * updating / N_UPDATES
        times["Environment"] += count * algorithm.steps_per_iteration * playing / (N_STEPS * N_ENVS)
        times["Evaluation"] += evaluation / n_lanes
        times["Whole run"] += (training + evaluation) / n_lanes
        times["Limit"] += updates_due * flops * multiplying / (N_PRODUCTS * 2 * PRODUCT_SIZE**3)
    return times


def ratio(times):
    return times["Whole run"] / sum(times[part] for part in PARTS)


def row(published):
    """The mean over shape groups."""
    configs, groups = published.configs, []
    kinds = [batch_sizes(configs), *configs.filter(["buffer_prio_sampling"])]
    for kind, members in configs.groupby(kinds):
        groups.append(time_group(published.select(members.index)))
        print(kind, f"{ratio(groups[-1]):.2f}x", file=sys.stderr)
    is_short = published.task.protocol["algorithm"] == "sac"
    total, ratios = sum(groups, Counter()), sorted(map(ratio, groups))
    return {
        "Task": f"`{published.task.name}`" + f", {SHORT_SAC['total_steps']:,} steps" * is_short,
        **{f"{part}, s": f"{total[part] / len(groups):.2f}" for part in (*PARTS, "Whole run")},
        "Against its parts (groups)": f"{ratio(total):.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})",
        "Updates against the limit": f"{total['Updates'] / total['Limit']:.2f}x",
    }


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--tasks", nargs="+", default=HEADLINE_TASKS)
    given = arguments.parse_args()
    restart_as_a_cpu_worker()
    set_up_jax()
    print_table(row(published_subset(given.published, task, 256)) for task in given.tasks)


if __name__ == "__main__":
    main()
