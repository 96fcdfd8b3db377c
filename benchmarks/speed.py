"""Time tunescape and its peers on the same published configurations and the same cores.

Every tool starts from nothing: imports and compilation are timed. A peer has one pinned process on
each core and is charged only for the time that those run; tunescape for every core throughout.
ARLBench compiles anew for every run, so it trains only the first seed.
"""

import json
import os
import queue
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import tunescape
from benchmarks.common import parser, print_table, published_subset
from benchmarks.peers import FOLDER, interpreter

CORES = sorted(os.sched_getaffinity(0))
WIDE_VECTORS = "--xla_cpu_prefer_vector_width=512"


def time_tunescape(published, n_seeds):
    with tempfile.TemporaryDirectory() as scratch:
        configs, out = Path(scratch, "configs.csv"), Path(scratch, "landscape")
        published.configs.to_csv(configs, index=False)
        arguments = [f"task={published.task.name}", f"configs={configs}", f"n_seeds={n_seeds}"]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "tunescape", "generate", *arguments, f"out={out}"],
            env=os.environ | {"XDG_CACHE_HOME": scratch, "JAX_PLATFORMS": "cpu"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        seconds = (time.perf_counter() - start) * len(CORES)
        return seconds, tunescape.load(out).returns[:, :, -1].ravel()


def run_peer(peer, jobs):
    """Each job is a process's runs and XLA flags. Gives the seconds and results of each."""
    command = [interpreter(peer), FOLDER / f"{peer}_ppo.py"]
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
        print(f"{peer}: {len(runs)} runs in {seconds:.0f} s", file=sys.stderr, flush=True)
        return seconds, json.loads(output)

    with ThreadPoolExecutor(len(CORES)) as threads:
        return list(threads.map(run, jobs))


def time_peer(peer, shares, flags=""):
    seconds, results = zip(*run_peer(peer, [(list(runs), flags) for runs in shares]), strict=True)
    return sum(seconds), [run["returns"][-1] for share in results for run in share]


def first_seeds(runs):
    return [run for run in runs if run["seed"] == 0]


def time_arlbench(runs):
    shares = [[run] for run in first_seeds(runs)]
    return "ARLBench, a process for each run", *time_peer("arlbench", shares)


def time_looped_arlbench(runs):
    name = "ARLBench, all runs looped in one process a core"
    return name, *time_peer("arlbench", np.array_split(first_seeds(runs), len(CORES)))


def time_rejax(runs):
    """Its lane count and XLA flags are the best on a tenth of a run, once compiled."""
    short = runs[len(runs) // 2] | {"total_steps": runs[0]["total_steps"] // 10, "n_checkpoints": 1}
    settings = [(lanes, flags) for lanes in (2, 4, 8, 16) for flags in ("", WIDE_VECTORS)]
    trials = run_peer("rejax", [([short | {"lanes": n}] * 2 * n, flags) for n, flags in settings])
    seconds = {key: trial[-1]["seconds"] for key, (_, trial) in zip(settings, trials, strict=True)}
    print("rejax, seconds for a tenth of a run:", seconds, file=sys.stderr)
    # Wider batches pad more, which the trial does not show, so they must be clearly faster.
    close = [key for key in settings if seconds[key] <= 1.02 * min(seconds.values())]
    return time_rejax_at(runs, *min(close, key=lambda key: (key[0], seconds[key])))


def time_rejax_at(runs, lanes, flags):
    shares = np.array_split([run | {"lanes": lanes} for run in runs], len(CORES))
    name = f"rejax, {lanes} lanes{', 512-bit vectors' if flags else ''}"
    return name, *time_peer("rejax", shares, flags)


PEERS = {"arlbench": time_arlbench, "arlbench-looped": time_looped_arlbench, "rejax": time_rejax}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--task", default="cc_acrobot_ppo")
    arguments.add_argument("--configs", type=int, default=32)
    arguments.add_argument("--seeds", type=int, default=4)
    arguments.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    given = arguments.parse_args()
    published = published_subset(given.published, given.task, given.configs)
    configs = published.configs.sort_values("minibatch_size").to_dict("records")
    protocol, seeds = published.task.protocol, range(given.seeds)
    runs = [protocol | config | {"seed": seed} for config in configs for seed in seeds]

    timings = [("tunescape", *time_tunescape(published, given.seeds))]
    for peer in given.peers:
        print("timed:", timings[-1][:2], file=sys.stderr, flush=True)
        timings.append(PEERS[peer](runs))
    per_run = [seconds / len(finals) for _, seconds, finals in timings]
    print_table(
        [
            {
                "Tool": name,
                "Runs": len(finals),
                "Core-seconds a run": f"{seconds:.2f}",
                "Against tunescape": f"{seconds / per_run[0]:.1f}x",
                "Median final return": f"{np.nanmedian(finals):.0f}",
            }
            for (name, _, finals), seconds in zip(timings, per_run, strict=True)
        ]
    )


if __name__ == "__main__":
    main()
