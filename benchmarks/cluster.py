"""Seconds to plan 2048 x 30 runs for SLURM, and for `status` when half of them are stored.

It submits held jobs, which never start, and cancels them. The stored returns are random numbers.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from tunescape.generate import Slurm, cancel, generate
from tunescape.landscapes.pool import Runs
from tunescape.landscapes.store import Store

TASK, N_CONFIGS, N_SEEDS = "box2d_lunar_lander_dqn", 2048, 30


def row(what, *words):
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "tunescape", *words], capture_output=True, check=True)
        seconds.append(time.perf_counter() - start)
    return {"Command": what, "Seconds, median of 5": f"{np.median(seconds):.2f}"}


def store_seeds(out, seeds):
    store, random = Store(out), np.random.default_rng(0)
    identities = store.designs.read("sample", store.task()).identities
    done, errors = np.full(N_CONFIGS, "done"), [None] * N_CONFIGS
    for seed in seeds:
        returns = random.normal(size=(N_CONFIGS, 10))
        store.add(
            Runs(identities, np.full(N_CONFIGS, seed), done, returns, errors, 1024, "GPU", "", 1)
        )


def rows(out, profile):
    sweep = [f"task={TASK}", f"n_configs={N_CONFIGS}", f"n_seeds={N_SEEDS}", f"out={out}"]
    yield row(
        "`generate launcher=slurm dry_run=true`",
        "generate",
        *sweep,
        "launcher=slurm",
        "dry_run=true",
    )
    generate(TASK, out, n_configs=N_CONFIGS, n_seeds=N_SEEDS, launcher=profile)
    try:
        store_seeds(out, range(N_SEEDS // 2))
        yield row("`status`, half done and half queued", "status", f"landscape={out}")
        store_seeds(out, range(N_SEEDS // 2, N_SEEDS))
        yield row("`status`, all done", "status", f"landscape={out}")
    finally:
        cancel(out)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("profile", nargs="?", type=Path)
    site = Slurm.load(arguments.parse_args().profile)
    site.sbatch["hold"] = True
    with tempfile.TemporaryDirectory() as scratch:
        print_table(rows(scratch, site))
