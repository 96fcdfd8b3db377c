"""Peak memory while generating, and the time to load, as the number of runs grows tenfold.

The runs are real but a few steps long, so that 61,440 of them take minutes.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from benchmarks.common import print_table

SHORT_RUNS = [
    "task=cc_cartpole_ppo",
    "task.total_steps=80",
    "task.n_steps=1",
    "task.update_epochs=1",
    "task.n_eval_episodes=1",
    "task.hidden_size=8",
    "n_seeds=30",
]
LOAD = """
import sys, time
start = time.perf_counter()
from tunescape import load
imported = time.perf_counter()
load(sys.argv[1])
print(time.perf_counter() - imported, imported - start)
"""


def peak_megabytes(command):
    """Of the command's own process, and of its largest worker."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    own = worker = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            own = max(own, process.memory_info().rss)
            worker = max([worker, *(child.memory_info().rss for child in process.children())])
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return own // 2**20, worker // 2**20


def measure(n_configs):
    with tempfile.TemporaryDirectory() as out:
        arguments = [*SHORT_RUNS, f"n_configs={n_configs}", f"out={out}"]
        own, worker = peak_megabytes([sys.executable, "-m", "tunescape", "generate", *arguments])
        load, imports = map(
            float, subprocess.check_output([sys.executable, "-c", LOAD, out]).split()
        )
    return {
        "Runs": f"{n_configs} x 30",
        "Main process, MB": own,
        "A worker, MB": worker,
        "Load, s": f"{load:.2f}",
        "Imports before it, s": f"{imports:.2f}",
    }


if __name__ == "__main__":
    measure(2)  # so that both sizes find the programs compiled
    print_table([measure(205), measure(2048)])
