"""How long a run takes one device. A wrong estimate costs requeues or short tasks, never runs."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tunescape.generate.engines import Engine
from tunescape.generate.groups import Group
from tunescape.generate.local.devices import CORE
from tunescape.generate.schedule import block_length, run_length

# The guesses. Those for a core are rounded from timings; that for a GPU is not measured.
_CORE_FLOPS = {"batched": 1e11, "arlbench": 5e10}
_STEP_SECONDS = {
    "batched": {"gymnax": 3e-7, "envpool": 7e-6},
    "arlbench": {"gymnax": 1e-6, "xland": 1e-5, "envpool": 4e-4, "brax": 1e-3},
}
_CORES_PER_GPU = 100
_ARLBENCH_COMPILE_SECONDS = 10
_EPISODE_STEPS = 300
_ATARI_PRODUCTS = 9e6  # in one pass through its network
# Fewer lanes leave a GPU idle, so their time says little about a full batch's.
_TELLING_GPU_LANES = 256


def seconds_per_run(
    group: Group, engine: Engine, on_gpu: bool, stored: pd.DataFrame, given: float | None
) -> tuple[float, str]:
    """The estimate, and where it comes from. `stored` has the pool's runs."""
    if given is not None:
        return given, "launcher.run_seconds"
    alike = stored[stored["identity"].isin(group.traced.index) & stored["seconds"].notna()]
    alike = alike[alike["device"].str.endswith(CORE) != on_gpu]
    if on_gpu:
        alike = alike[alike["lanes"] >= (engine.lanes or _TELLING_GPU_LANES)]
    if len(alike):
        return float(alike["seconds"].median()), "stored runs"
    return _guess(group.shape, engine.origin["engine"], on_gpu), "a rough guess"


def _guess(shape: Mapping[str, Any], engine: str, on_gpu: bool) -> float:
    n_steps, width = run_length(shape), shape["hidden_size"]
    if shape["algorithm"] == "ppo":
        n_passes = n_steps * (2 + 6 * shape["update_epochs"])
    else:
        n_updates = n_steps // block_length(shape) * shape["gradient_steps"]
        n_passes = (
            n_updates * shape["buffer_batch_size"] * (16 if shape["algorithm"] == "sac" else 4)
        )
    products = _ATARI_PRODUCTS if shape["environment"].endswith("-v5") else width * (width + 16)
    learning = 2 * products * n_passes / _CORE_FLOPS[engine]
    n_evaluated = shape["n_checkpoints"] * shape["n_eval_episodes"] * _EPISODE_STEPS
    playing = (n_steps + n_evaluated) * _STEP_SECONDS[engine][shape["suite"]]

    speedup = _CORES_PER_GPU if on_gpu else 1
    if engine == "batched":
        return (learning + playing) / speedup
    playing /= speedup if shape["suite"] == "brax" else 1  # only Brax has the width for a GPU
    return _ARLBENCH_COMPILE_SECONDS + learning / speedup + playing
