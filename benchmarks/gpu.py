"""On one GPU: a short fidelity check, runs per second by lane count, and the full landscape's time.

Each part is cut off when its share of eight minutes is spent. Given few `--lanes`, a CPU will do.
"""

import multiprocessing
import sys
import time

import numpy as np
import psutil

from benchmarks import fidelity
from benchmarks.common import parser, print_checks, print_table, published_subset
from tunescape.landscapes import configurations

FULL_LANDSCAPE = 2048 * 30
FIDELITY_SECONDS, ALL_SECONDS = 200, 470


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


def check_fidelity(folder, task, n_configs, minibatch_size):
    """On one shape group, since a GPU takes as long for a few lanes as for hundreds."""
    published = published_subset(folder, task, 256)
    group = np.flatnonzero(published.configs["minibatch_size"] == minibatch_size)
    return fidelity.check(published.select(group[:n_configs]), n_seeds=3)


def time_lanes(settings, minibatch_size, n_lanes):
    """The device, seconds to compile, and runs per second, from the first two checkpoints."""
    import jax

    from tunescape.generate.batched import lanes, ppo

    shape = settings.to_dict("records")[0] | {"minibatch_size": minibatch_size}
    traced = {name: np.resize(settings[name], n_lanes) for name in ppo.Hyperparameters._fields}
    checkpoints, seconds = lanes.train(shape, traced, range(n_lanes)), []
    for _ in range(2):
        start = time.perf_counter()
        next(checkpoints)
        seconds.append(time.perf_counter() - start)
    return {
        "Device": jax.devices()[0].device_kind,
        "Minibatch": minibatch_size,
        "Lanes": n_lanes,
        "Compiling, s": round(max(0, seconds[0] - seconds[1])),
        "Runs a second": round(n_lanes / (seconds[1] * shape["n_checkpoints"]), 3),
    }


def main():
    start = time.monotonic()
    arguments = parser(__doc__)
    arguments.add_argument("--task", default="cc_acrobot_ppo")
    arguments.add_argument("--configs", type=int, default=64, help="for the fidelity check")
    arguments.add_argument("--lanes", type=int, nargs="+", default=[512, 2048, 8192])
    given = arguments.parse_args()
    published = published_subset(given.published, given.task, 256)
    settings = configurations.effective(published.configs, published.task)
    small, middle, large = sorted(published.space["minibatch_size"].choices)

    subset = (given.published, given.task, given.configs, middle)
    checked = by(start + FIDELITY_SECONDS, "fidelity", check_fidelity, *subset)
    failed = print_checks([checked]) if checked else 1

    def measure(size, n_lanes):
        what = f"minibatch {size} on {n_lanes} lanes"
        return by(start + ALL_SECONDS, what, time_lanes, settings, size, n_lanes)

    rows = [row for n_lanes in given.lanes if (row := measure(middle, n_lanes))]
    if not rows:
        return "nothing could be timed"
    best = max(rows, key=lambda row: row["Runs a second"])
    others = [row for size in (small, large) if (row := measure(size, best["Lanes"]))]
    print_table(rows + others)
    groups = [best, *others]
    seconds = [3 * row["Compiling, s"] + FULL_LANDSCAPE / row["Runs a second"] for row in groups]
    print(
        f"Projected for 2048 x 30 on {best['Lanes']} lanes, from {len(groups)} of 3 minibatch "
        f"sizes: {np.mean(seconds) / 60:.0f} minutes"
    )
    return failed


if __name__ == "__main__":
    sys.exit(main())
