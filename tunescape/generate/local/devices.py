"""The cores or GPUs to train on, and how many lanes each should have."""

import json
import math
import os
import platform
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import joblib
import numpy as np
import psutil

from tunescape.errors import InputError, TunescapeError

# A batch is what an interruption loses, so it stays short even where memory allows more.
MOST_GPU_LANES = 8192
CORE = "core"  # how the kind of a CPU device ends
USABLE_SHARE = 0.75  # of the memory that cores share
_WORKER_BYTES = 2**30
_GPU_PROBE = """
import importlib.util, json
gpus = []
if importlib.util.find_spec("jax_plugins"):
    import jax
    gpus = [device for device in jax.devices() if device.platform == "gpu"]
print(json.dumps([(gpu.device_kind, gpu.memory_stats()["bytes_limit"]) for gpu in gpus]))
"""


@dataclass(frozen=True)
class Device:
    kind: str
    memory: int = field(compare=False)  # bytes that its lanes may fill
    environment: dict[str, str]  # confines a worker to it
    cores: list[int] = field(default_factory=list)  # its share of this process's; none for a GPU

    @property
    def is_gpu(self) -> bool:
        return not self.cores


def find_devices(python: str, most: int | None = None) -> list[Device]:
    """Every GPU that `python`'s JAX can see or, without one, every core that we may use."""
    return find_gpus(python)[:most] or find_cores(most)


def find_cores(most: int | None = None) -> list[Device]:
    memory, granted = psutil.virtual_memory(), _granted_by_slurm()
    n_fitting = min(memory.available, granted) // _WORKER_BYTES
    count = max(1, min(joblib.cpu_count(), n_fitting, most or sys.maxsize))
    share = int(USABLE_SHARE * min(memory.total, granted)) // count
    # Rounding follows the instruction set, so that is what a run records.
    vectors = np.show_config("dicts")["SIMD Extensions"].get("found", [])[-1:]
    kind = " ".join([platform.machine(), *vectors, CORE])
    allowed = sorted(os.sched_getaffinity(0) if sys.platform == "linux" else range(count))
    return [Device(kind, share, {"JAX_PLATFORMS": "cpu"}, allowed[i::count]) for i in range(count)]


def find_gpus(python: str) -> list[Device]:
    if os.environ.get("JAX_PLATFORMS") == "cpu":
        return []
    probe = subprocess.run(
        [python, "-c", _GPU_PROBE],
        cwd="/",  # so that nothing is imported from the working folder
        env=os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
        capture_output=True,
        text=True,
    )
    if probe.returncode:
        cause = probe.stderr.strip().rpartition("\n")[2]
        raise TunescapeError(f"JAX cannot start its GPUs ({cause}); JAX_PLATFORMS=cpu uses the CPU")
    return gpu_devices(json.loads(probe.stdout.splitlines()[-1]))


def gpu_devices(found: list[tuple[str, int]]) -> list[Device]:
    """JAX numbers GPUs within CUDA_VISIBLE_DEVICES, which a scheduler may have set."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else [str(index) for index in range(len(found))]
    return [
        Device(kind, memory, {"JAX_PLATFORMS": "cuda", "CUDA_VISIBLE_DEVICES": name.strip()})
        for (kind, memory), name in zip(found, names, strict=False)
    ]


def with_room_for(devices: list[Device], bytes_per_run: int) -> list[Device]:
    """The devices that can each hold a run. Cores share their memory, so fewer have more."""
    if not devices[0].is_gpu:
        shared = sum(device.memory for device in devices)
        count = max(1, min(len(devices), shared // bytes_per_run))
        devices = [replace(device, memory=shared // count) for device in devices[:count]]
    if roomy := [device for device in devices if device.memory >= bytes_per_run]:
        return roomy
    raise InputError(
        f"one run needs {bytes_per_run / 1e9:,.1f} GB of memory, and at most "
        f"{max(device.memory for device in devices) / 1e9:,.1f} GB can be had here; lower "
        "buffer_size, hidden_size or the batch size"
    )


def core_lanes(shape: Mapping[str, Any]) -> int:
    """As many as stay in a core's cache; more are no faster.

    It does not depend on the work, so on a CPU a result does not depend on what else was asked for.
    """
    if shape["algorithm"] == "dqn" and shape["environment"] == "LunarLander-v2":
        return 8  # a core steps 64 landers in the time of one, and each run has only four
    return 1 if shape["algorithm"] == "sac" else 4


def choose_lanes(
    devices: list[Device], shape: Mapping[str, Any], bytes_per_run: int, n_runs: int
) -> int:
    """The width for a group of `n_runs`, finished or not, so that resuming keeps the width."""
    fitting = min(device.memory for device in devices) // bytes_per_run
    if not devices[0].is_gpu:
        return min(core_lanes(shape), fitting)
    n_rounds = math.ceil(n_runs / (len(devices) * min(MOST_GPU_LANES, fitting)))
    return math.ceil(n_runs / (len(devices) * n_rounds))


def _granted_by_slurm() -> int:
    """The memory of the job that this process is in, if any. SLURM's 0 means all."""
    per_node, per_cpu, n_cpus = (
        int(os.environ.get(f"SLURM_{name}", 0))
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    return (per_node or per_cpu * n_cpus) * 2**20 or sys.maxsize
