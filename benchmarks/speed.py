"""Time tunescape and its peers on the same published configurations and the same cores.

Every tool starts from nothing: imports and compilation are timed. A peer has one pinned process on
each core and is charged only for the time that those work; tunescape for every core throughout.
ARLBench, as `engine=arlbench`, compiles anew for every run, so it trains only the first seed.
A further row takes each configuration's median run, which from three seeds on compiles nothing.
"""

import json
import math
import os
import queue
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

import tunescape
from benchmarks.common import parser, print_table, published_subset
from benchmarks.peers import REJAX_PPO, interpreter, ppo_runs, tenth_of
from tunescape.landscapes.store import Store

CORES = sorted(os.sched_getaffinity(0))
WIDE_VECTORS = "--xla_cpu_prefer_vector_width=512"


def time_engine(engine, published, changes, n_seeds, most_seconds=None):
    """Core-seconds in all, those of each finished run by its configuration, and final returns."""
    with tempfile.TemporaryDirectory() as scratch:
        configs, out = Path(scratch, "configs.csv"), Path(scratch, "landscape")
        published.configs.to_csv(configs, index=False)
        keys = {"task": published.task.name, "configs": configs, "n_seeds": n_seeds, "out": out}
        words = [f"{key}={value}" for key, value in (keys | {"engine": engine}).items()]
        start = time.perf_counter()
        with suppress(subprocess.TimeoutExpired):  # the workers end with their scheduler
            subprocess.run(
                [sys.executable, "-m", "tunescape", "generate", *words, *changes],
                env=os.environ | {"XDG_CACHE_HOME": scratch, "JAX_PLATFORMS": "cpu"},
                stdout=subprocess.DEVNULL,
                check=True,
                timeout=most_seconds,
            )
        seconds, runs = (time.perf_counter() - start) * len(CORES), Store(out).pool.read().runs()
        working = runs.to_pandas().set_index("identity")["seconds"]
        print(f"{engine}: {working.min():.1f} to {working.max():.1f} s a run", file=sys.stderr)
        return seconds, working, tunescape.load(out).returns[:, :, -1].ravel()


def time_arlbench(published, changes, minutes):
    interpreter("arlbench")  # installing is not timed
    seconds, working, finals = time_engine("arlbench", published, changes, 1, 60 * minutes)
    print("ARLBench, seconds of each run:", sorted(working.round()), file=sys.stderr)
    n_left = len(finals) - len(working)
    if not n_left:
        return "ARLBench", working.sum(), finals
    # A core rests only once no run waits, so those of unfinished runs were busy throughout.
    least = max(working.sum(), seconds * min(1, n_left / len(CORES)))
    return f"ARLBench, at least ({n_left} unfinished)", least, finals


def run_rejax(jobs):
    """Each job is a process's runs and XLA flags. Gives the seconds and results of each."""
    command = [interpreter("rejax"), REJAX_PPO]
    free_cores = queue.SimpleQueue()
    for core in CORES:
        free_cores.put(core)

    def run(job):
        runs, flags = job
        core, start = free_cores.get(), time.perf_counter()
        try:
            output = subprocess.check_output(
                ["taskset", "-c", str(core), *command],
                input=json.dumps(runs),
                env=os.environ | {"XLA_FLAGS": flags},
                text=True,
            )
        finally:
            free_cores.put(core)
        seconds = time.perf_counter() - start
        print(f"rejax: {len(runs)} runs in {seconds:.0f} s", file=sys.stderr, flush=True)
        return seconds, json.loads(output)

    with ThreadPoolExecutor(len(CORES)) as threads:
        return list(threads.map(run, jobs))


def time_rejax(runs):
    """Its lane count and XLA flags are the best by a compiled tenth of a run, and the padding."""
    short = tenth_of(runs[len(runs) // 2])
    settings = [(lanes, flags) for lanes in (2, 4, 8, 16) for flags in ("", WIDE_VECTORS)]
    trials = run_rejax([([short | {"lanes": n}] * 2 * n, flags) for n, flags in settings])
    seconds = {key: trial[-1]["seconds"] for key, (_, trial) in zip(settings, trials, strict=True)}
    print("rejax, seconds for a tenth of a run:", seconds, file=sys.stderr)
    return time_rejax_at(runs, *min(settings, key=lambda key: seconds[key] * padded(runs, key[0])))


def padded(runs, lanes):
    """How many runs rejax trains, since it fills up the last batch of each core's groups."""
    shares = np.array_split([run["minibatch_size"] for run in runs], len(CORES))
    return sum(lanes * math.ceil(n / lanes) for share in shares for n in Counter(share).values())


def time_rejax_at(runs, lanes, flags):
    shares = np.array_split([run | {"lanes": lanes} for run in runs], len(CORES))
    name = f"rejax, {lanes} lanes{', 512-bit vectors' if flags else ''}"
    seconds, results = zip(*run_rejax([(list(runs), flags) for runs in shares]), strict=True)
    return name, sum(seconds), [run["returns"][-1] for share in results for run in share]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--task", default="cc_acrobot_ppo")
    arguments.add_argument("--configs", type=int, default=32)
    arguments.add_argument("--seeds", type=int, default=4)
    arguments.add_argument(
        "--peers", nargs="*", choices=["arlbench", "rejax"], default=["arlbench"]
    )
    arguments.add_argument("--shorten", nargs="+", default=[], metavar="task.FIELD=VALUE")
    arguments.add_argument(
        "--minutes", type=float, default=24 * 60, help="stop ARLBench then, for a lower bound"
    )
    given = arguments.parse_args()
    if "rejax" in given.peers and (given.shorten or not given.task.endswith("_ppo")):
        arguments.error("rejax is timed on whole PPO runs only")
    published = published_subset(given.published, given.task, given.configs)

    seconds, working, finals = time_engine("batched", published, given.shorten, given.seeds)
    typical = working.groupby(level=0).transform("median").sum()
    timings = [("tunescape", seconds, finals), ("its median runs", typical, finals)]
    print(f"tunescape: {seconds:.0f} core-seconds", file=sys.stderr, flush=True)
    if "arlbench" in given.peers:
        timings.append(time_arlbench(published, given.shorten, given.minutes))
    if "rejax" in given.peers:
        timings.append(time_rejax(ppo_runs(published, given.seeds)))
    per_run = [seconds / len(finals) for _, seconds, finals in timings]
    print_table(
        [
            {
                "Tool": name,
                "Runs": len(finals),
                "Core-seconds a run": f"{seconds:.2f}",
                "Against tunescape": f"{seconds / per_run[0]:.2f}x",
                "Median final return": f"{np.nanmedian(finals):.0f}",
            }
            for (name, _, finals), seconds in zip(timings, per_run, strict=True)
        ]
    )


if __name__ == "__main__":
    main()
