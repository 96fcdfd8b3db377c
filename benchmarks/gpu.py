"""On one GPU: a short fidelity check, runs per second by lane count, and the full landscape's time.

Each part is cut off when its share of eight minutes is spent. Given few `--lanes`, a CPU will do.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import time
from functools import partial

import numpy as np
import psutil

from benchmarks import fidelity
from benchmarks.common import (
    FULL_LANDSCAPE,
    as_a_worker,
    batch_sizes,
    group_of,
    middle_group,
    parser,
    print_checks,
    print_table,
    published_subset,
    shape_and_traced,
)
from benchmarks.peers import REJAX_PPO, ppo_runs, tenth_of

FIDELITY_SECONDS, ALL_SECONDS = 200, 470
LANES = {"ppo": [512, 2048, 8192], "dqn": [512, 2048, 6144], "sac": [64, 256, 1024]}
# Lunar Lander SAC is too long for eight minutes: it is timed on short checkpoints, and checked on
# Pendulum.
MOST_SAC_STEPS, SHORT_SAC_TASK = 50_000, "cc_pendulum_sac"


def by(deadline, what, function, *arguments):
    """The result, or None. A process of its own can be stopped, and gives the GPU's memory back."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(function, arguments).get(max(0, deadline - time.monotonic()))
        except Exception as error:
            print(f"{what}: {type(error).__name__} {str(error)[:200]}", flush=True)
            for child in psutil.Process().children():
                for worker in child.children():
                    worker.kill()
            return None


def check_fidelity(folder, task, n_configs):
    group = middle_group(published_subset(folder, task, 256))
    return fidelity.check(group.select(range(min(n_configs, len(group.configs)))), n_seeds=3)


def time_lanes(folder, task, batch_size, n_lanes):
    """The device, seconds to compile, and runs per second, from the first two checkpoints."""
    import jax

    from tunescape.generate.batched import lanes

    group = group_of(published_subset(folder, task, 256), batch_size)
    shape, traced = shape_and_traced(group, n_lanes)
    most_steps = MOST_SAC_STEPS if shape["algorithm"] == "sac" else shape["total_steps"]
    share = min(1, most_steps / shape["total_steps"])
    shape["total_steps"] = min(most_steps, shape["total_steps"])
    traced["learning_starts"] = [0] * n_lanes
    checkpoints, seconds = lanes.train(shape, traced, range(n_lanes)), []
    for _ in range(2):
        start = time.perf_counter()
        next(checkpoints)
        seconds.append(time.perf_counter() - start)
    tool = f"tunescape on {jax.devices()[0].device_kind}"
    return timing(tool, batch_size, n_lanes, *seconds, share / shape["n_checkpoints"])


def time_rejax(python, folder, task, batch_size, n_lanes):
    """As `time_lanes`, from two batches that each train for one checkpoint."""
    runs = ppo_runs(group_of(published_subset(folder, task, 256), batch_size), n_seeds=1)
    runs = [tenth_of(runs[i % len(runs)]) | {"seed": i, "lanes": n_lanes} for i in range(n_lanes)]
    output = subprocess.check_output(
        [python, REJAX_PPO],
        input=json.dumps(2 * runs),
        env=os.environ | {"PYTHONPATH": ""},  # a worker's would hide the gymnax that rejax needs
        text=True,
    )
    first, *_, last = json.loads(output)
    seconds = (run["seconds"] * n_lanes for run in (first, last))
    return timing(f"rejax on {last['device']}", batch_size, n_lanes, *seconds, share=0.1)


def timing(tool, batch_size, n_lanes, first_seconds, seconds, share):
    """Both times are for `share` of a run, and the first includes compiling."""
    return {
        "Tool": tool,
        "Batch": batch_size,
        "Lanes": n_lanes,
        "Compiling, s": round(max(0, first_seconds - seconds)),
        "Runs a second": float(f"{n_lanes * share / seconds:.3g}"),
    }


def main():
    start = time.monotonic()
    os.environ |= as_a_worker()
    arguments = parser(__doc__)
    arguments.add_argument("--task", default="cc_acrobot_ppo")
    arguments.add_argument("--configs", type=int, default=64, help="for the fidelity check")
    arguments.add_argument("--lanes", type=int, nargs="+")
    arguments.add_argument(
        "--quick", action="store_true", help="only the middle batch size, and no fidelity check"
    )
    arguments.add_argument("--rejax", metavar="PYTHON", help="one that has rejax, to time it too")
    given = arguments.parse_args()
    if given.rejax and not (given.task.startswith("cc_") and given.task.endswith("_ppo")):
        arguments.error("rejax is timed on classic-control PPO only")
    published = published_subset(given.published, given.task, 256)
    algorithm = published.task.protocol["algorithm"]
    small, middle, large = np.sort(batch_sizes(published.configs).unique()).tolist()

    failed = 0
    if not given.quick:
        task = SHORT_SAC_TASK if algorithm == "sac" else given.task
        subset = (given.published, task, given.configs)
        checked = by(start + FIDELITY_SECONDS, "fidelity", check_fidelity, *subset)
        failed = print_checks([checked]) if checked else 1

    def measure(size, n_lanes, timer=time_lanes):
        work = (given.published, given.task, size, n_lanes)
        return by(start + ALL_SECONDS, f"batch {size} on {n_lanes} lanes", timer, *work)

    widths = given.lanes or LANES[algorithm]
    rows = [row for n in widths if (row := measure(middle, n))]
    if not rows:
        return "nothing could be timed"
    best = max(rows, key=lambda row: row["Runs a second"])
    sizes = () if given.quick else (small, large)
    others = [row for size in sizes if (row := measure(size, best["Lanes"]))]
    peer = partial(time_rejax, given.rejax)
    theirs = [row for n in widths if given.rejax and (row := measure(middle, n, peer))]
    print_table(rows + others + theirs)
    groups, n_groups = [best, *others], 3 if algorithm == "ppo" else 6
    seconds = [n_groups * g["Compiling, s"] + FULL_LANDSCAPE / g["Runs a second"] for g in groups]
    print(
        f"Projected for 2048 x 30 on {best['Lanes']} lanes, from {len(groups)} of 3 batch "
        f"sizes: {np.mean(seconds) / 3600:.2f} hours"
    )
    return "rejax could not be timed" if given.rejax and not theirs else failed


if __name__ == "__main__":
    sys.exit(main())
