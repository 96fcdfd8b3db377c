"""Steps per second under the heuristic, here and in envpool, with one process on each core.

Both sides play whole episodes and reset them. envpool is timed inside its `step` alone, at the
number of environments that suits it best. The time here includes the policy and the random draws.
"""

import argparse
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from benchmarks.lunar_lander.policies import CONTINUOUS, DISCRETE
from benchmarks.lunar_lander.simulators import environment, envpool, jit, new_key
from tunescape.generate.batched.environments import Episodes
from tunescape.generate.lunar_lander import continuous_heuristic, discrete_heuristic

REQUIRED_SPEEDUP = 10
HEURISTICS = {DISCRETE: discrete_heuristic, CONTINUOUS: continuous_heuristic}

ENVPOOL_BATCHES = (1, 8, 32, 128)
MIN_ENVPOOL_STEPS = 48_000
MIN_ENVPOOL_STEPS_PER_ENV = 1500  # several episodes, since a step's cost grows during one

ENVS_PER_RUN = 16
RUNS = (4, 8, 64)
OUR_STEPS = 2**21
STEPS_PER_RESET = 32  # no episode is shorter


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
    batch, act = environment(task), HEURISTICS[task]

    def reset(key: jax.Array) -> Episodes:
        return batch.reset(jax.random.split(key, ENVS_PER_RUN))

    def stretch(episodes: Episodes, key: jax.Array) -> tuple[Episodes, jax.Array]:
        def step(episodes: Episodes, keys: jax.Array) -> tuple[Episodes, jax.Array]:
            after, reward, done = batch.step(keys, episodes, act(episodes.observation))
            return after.restarted(done, fresh), reward

        reset_key, step_key = jax.random.split(key)
        fresh = reset(reset_key)
        keys = jax.random.split(step_key, (STEPS_PER_RESET, ENVS_PER_RUN))
        return jax.lax.scan(step, episodes, keys)

    def run(key: jax.Array) -> jax.Array:
        keys = jax.random.split(key, 1 + OUR_STEPS // n_envs // STEPS_PER_RESET)
        return jax.lax.scan(stretch, reset(keys[0]), keys[1:])[1]

    keys = jax.random.split(new_key(seed), n_envs // ENVS_PER_RUN)
    compiled = jit(jax.vmap(run)).lower(keys).compile()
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


def compare(task: str) -> bool:
    theirs = {n_envs: on_every_core(envpool_rate, task, n_envs) for n_envs in ENVPOOL_BATCHES}
    best = max(theirs.values())
    for n_envs, rate in theirs.items():
        print(f"| {task} | envpool | {n_envs} | {rate:,.0f} | {rate / best:.2f} | |", flush=True)
    results = []
    for n_runs in RUNS:
        rate = on_every_core(our_rate, task, n_runs * ENVS_PER_RUN)
        results.append(rate >= REQUIRED_SPEEDUP * best)
        cells = [task, "tunescape", f"{n_runs} x {ENVS_PER_RUN}", f"{rate:,.0f}"]
        cells += [f"{rate / best:.1f}", "pass" if results[-1] else "FAIL"]
        print("|", " | ".join(cells), "|", flush=True)
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=HEURISTICS, default=list(HEURISTICS))
    options = parser.parse_args()
    print(f"Cores: {len(os.sched_getaffinity(0))}\n")
    print("| Task | Simulator | Environments a core | Steps/s | Times envpool's best | Check |")
    print("|---" * 6 + "|")
    results = [compare(task) for task in options.tasks]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
