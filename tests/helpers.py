"""A landscape whose runs are real but take milliseconds, and ways to look into its folder."""

import sys
import time

import numpy as np
import pandas as pd
from jaxlib.version import __version_info__ as jaxlib_version

import tunescape
from tunescape.generate import generate

# Pendulum's returns are real numbers, so two runs agree only if they are the same run.
PROTOCOL = {
    "total_steps": 2048,
    "n_checkpoints": 2,
    "n_steps": 16,
    "update_epochs": 2,
    "hidden_size": 8,
    "n_eval_episodes": 8,
}
TINY = tunescape.load_task("cc_pendulum_ppo", **PROTOCOL)
N_CONFIGS, N_SEEDS = 10, 3
HAS_OLDER_EMITTERS = jaxlib_version < (0, 11)  # XLA aborts on a flag that it does not know


def generate_tiny(out, **options):
    """On one core unless told otherwise, since starting workers is most of the tests' time."""
    size = {"n_configs": N_CONFIGS, "n_seeds": N_SEEDS}
    return generate(TINY, out, **size | ({} if "launcher" in options else {"workers": 1}) | options)


def tiny_arguments(out, **changes):
    keys = {"task": TINY.name, "n_configs": N_CONFIGS, "n_seeds": N_SEEDS, "out": out}
    keys |= {f"task.{field}": value for field, value in PROTOCOL.items()} | changes
    keys = keys if "launcher" in keys else {"launcher.workers": 1} | keys
    return ["generate", *(f"{key}={value}" for key, value in keys.items())]


def tiny_command(out, **changes):
    return [sys.executable, "-m", "tunescape", *tiny_arguments(out, **changes)]


def command(name, **keys):
    return [sys.executable, "-m", "tunescape", name, *(f"{k}={v}" for k, v in keys.items())]


def by_lane(shape, n_lanes, **changes):
    return {name: np.resize(value, n_lanes) for name, value in (shape | changes).items()}


def wait_for(condition, pause=0.01):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return result


def parts(folder):
    return sorted(folder.glob("pool/part-*.parquet"))


def stored_rows(folder):
    """Every row of every part, read with nothing of tunescape's."""
    return pd.concat(map(pd.read_parquet, parts(folder)), ignore_index=True)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
