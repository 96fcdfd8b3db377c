"""On one GPU: a short fidelity check, runs per second by lane count, and the full landscape's time.

It skips what would take it past eight minutes, and runs on a CPU too, given few `--lanes`.
"""

import sys
import time

import numpy as np

from benchmarks import fidelity
from benchmarks.common import parser, print_checks, print_table, published_subset
from tunescape.landscapes import configurations

FULL_LANDSCAPE = 2048 * 30
LAST_START_SECONDS = 360  # a timing that starts by then ends within the eight minutes


def time_lanes(published, minibatch_size, n_lanes):
    """Seconds to compile, and runs per second, from a run's first two checkpoints."""
    from tunescape.generate.batched import lanes, ppo

    settings = configurations.effective(published.configs, published.task)
    shape = settings.to_dict("records")[0] | {"minibatch_size": minibatch_size}
    traced = {name: np.resize(settings[name], n_lanes) for name in ppo.Hyperparameters._fields}
    checkpoints, seconds = lanes.train(shape, traced, range(n_lanes)), []
    for _ in range(2):
        start = time.perf_counter()
        next(checkpoints)
        seconds.append(time.perf_counter() - start)
    return seconds[0] - seconds[1], n_lanes / (seconds[1] * shape["n_checkpoints"])


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--task", default="cc_acrobot_ppo")
    arguments.add_argument("--configs", type=int, default=64, help="for the fidelity check")
    arguments.add_argument("--lanes", type=int, nargs="+", default=[512, 2048, 8192])
    given = arguments.parse_args()
    start = time.monotonic()
    failed = print_checks([fidelity.check(given.published, given.task, given.configs, n_seeds=3)])

    import jax  # only now, since it takes the memory that the workers needed

    published = published_subset(given.published, given.task, 256)
    small, middle, large = sorted(published.space["minibatch_size"].choices)
    timings = {}

    def measure(minibatch_size, n_lanes):
        if time.monotonic() - start > LAST_START_SECONDS:
            print(f"no time for minibatch {minibatch_size} on {n_lanes} lanes")
            return
        try:
            timings[minibatch_size, n_lanes] = time_lanes(published, minibatch_size, n_lanes)
        except jax.errors.JaxRuntimeError as error:
            print(f"{n_lanes} lanes: {str(error).splitlines()[0]}")

    for n_lanes in given.lanes:
        measure(middle, n_lanes)
    if not timings:
        return "nothing could be timed"
    _, best = max(timings, key=lambda key: timings[key][1])
    measure(small, best)
    measure(large, best)
    print_table(
        [
            {
                "Minibatch": size,
                "Lanes": n,
                "Compiling, s": f"{compiling:.0f}",
                "Runs a second": f"{rate:.2f}",
            }
            for (size, n), (compiling, rate) in timings.items()
        ]
    )
    groups = [timings.get((size, best), timings[middle, best]) for size in (small, middle, large)]
    minutes = sum(compiling + FULL_LANDSCAPE / 3 / rate for compiling, rate in groups) / 60
    device = jax.devices()[0].device_kind
    print(f"Projected for 2048 x 30 on {device} with {best} lanes: {minutes:.0f} minutes")
    return failed


if __name__ == "__main__":
    sys.exit(main())
