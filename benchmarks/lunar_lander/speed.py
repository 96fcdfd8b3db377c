"""Steps per second under the heuristic, here and in envpool, with one process on each core.

Both sides play whole episodes and reset them. envpool is timed inside its `step` alone, at the
number of environments that suits it best. The time here includes the policy and the random draws.
"""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from benchmarks.common import print_checks
from benchmarks.lunar_lander.policies import CONTINUOUS, DISCRETE
from benchmarks.lunar_lander.simulators import envpool, step_plainly
from tunescape.generate.batched import lanes
from tunescape.generate.batched.environments import Environment, Episodes
from tunescape.generate.lunar_lander import continuous_heuristic, discrete_heuristic

REQUIRED_SPEEDUP = 15
HEURISTICS = {DISCRETE: discrete_heuristic, CONTINUOUS: continuous_heuristic}

ENVPOOL_BATCHES = (1, 8, 32)
MIN_ENVPOOL_STEPS = 48_000
MIN_ENVPOOL_STEPS_PER_ENV = 1500  # several episodes, since a step's cost grows during one

OUR_BATCH = 64  # a core's four runs of 16 environments
OUR_ROLLOUTS, ROLLOUT_STEPS = 32, 1024


def envpool_rate(task: str, n_envs: int, seed: int, wait_for_others: Callable) -> float:
    act, everyone = jax.jit(HEURISTICS[task]), np.ones(n_envs, bool)
    n_steps = max(MIN_ENVPOOL_STEPS // n_envs, MIN_ENVPOOL_STEPS_PER_ENV)
    with envpool(task, n_envs, seed * n_envs) as simulator:
        act(simulator.observation)
        wait_for_others()
        for _ in range(n_steps):
            simulator.step(np.asarray(act(simulator.observation)), everyone)
    return n_steps * n_envs / simulator.seconds


def our_rate(task: str, n_envs: int, seed: int, wait_for_others: Callable) -> float:
    landers, act = Environment(task), HEURISTICS[task]

    def rollout(episodes: Episodes, key: jax.Array) -> tuple[Episodes, jax.Array]:
        def step(episodes: Episodes, inputs: tuple) -> tuple[Episodes, jax.Array]:
            count, keys = inputs
            result = step_plainly(landers, keys, episodes, act(episodes.observation))
            return restart(result, count + 1), result.reward

        reset_key, step_key = jax.random.split(key)
        restart = landers.restarter(reset_key, ROLLOUT_STEPS, n_envs)
        keys = jax.random.split(step_key, (ROLLOUT_STEPS, n_envs))
        return jax.lax.scan(step, episodes, (np.arange(ROLLOUT_STEPS), keys))

    def run(keys: jax.Array) -> jax.Array:
        return jax.lax.scan(rollout, landers.reset(jax.random.split(keys[0], n_envs)), keys[1:])[1]

    keys = jax.random.split(lanes.random_key(seed), 1 + OUR_ROLLOUTS)
    compiled = lanes.compiled(run).lower(keys).compile()
    wait_for_others()
    started = time.perf_counter()
    rewards = compiled(keys).block_until_ready()
    return rewards.size / (time.perf_counter() - started)


def on_every_core(rate: Callable[..., float], task: str, n_envs: int) -> float:
    """The sum of `rate` over processes that run at the same time, each pinned to a core."""
    cores = os.sched_getaffinity(0)
    context = multiprocessing.get_context("spawn")
    barrier, rates = context.Barrier(len(cores)), context.SimpleQueue()
    workers = []
    for seed, core in enumerate(cores):
        workers.append(
            context.Process(target=_work, args=(rate, task, n_envs, seed, barrier, rates))
        )
        os.sched_setaffinity(0, {core})  # inherited, so that it binds every thread of the worker
        workers[-1].start()
    os.sched_setaffinity(0, cores)
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        sys.exit("A worker failed")
    return sum(rates.get() for _ in workers)


def _work(rate: Callable, task: str, n_envs: int, seed: int, barrier: Any, rates: Any) -> None:
    try:
        rates.put(rate(task, n_envs, seed, barrier.wait))
    except BaseException:
        barrier.abort()  # or the others would wait for ever
        raise


def compare(task: str) -> tuple[dict[str, str], bool]:
    theirs = {n_envs: on_every_core(envpool_rate, task, n_envs) for n_envs in ENVPOOL_BATCHES}
    best = max(theirs, key=theirs.get)
    ours = on_every_core(our_rate, task, OUR_BATCH)
    row = {
        "Task": task,
        "Steps a second": f"{ours:,.0f}",
        "envpool (its best batch)": f"{theirs[best]:,.0f} ({best})",
        "Ratio": f"{ours / theirs[best]:.0f}x",
    }
    return row, ours >= REQUIRED_SPEEDUP * theirs[best]


def main() -> int:
    return print_checks(map(compare, HEURISTICS))


if __name__ == "__main__":
    sys.exit(main())
