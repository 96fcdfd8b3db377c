"""The batched engine as a launcher sees it, without JAX."""

import os
import sys
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from tunescape.errors import InputError
from tunescape.landscapes.settings import AMOUNT, COUNT
from tunescape.landscapes.tasks import Task

COMMAND = [sys.executable, "-P", "-m", "tunescape.generate.batched.worker"]
_LUNAR_LANDERS = ("LunarLander-v2", "LunarLanderContinuous-v2")
_ONE_CORE = {
    # XLA's own threads make products this small slower.
    "PJRT_NPROC": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Each product allocates scratch space, which glibc would hand back to the kernel every time.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}


@dataclass
class Batched:
    """Trains many runs at once in each compiled program.

    Args:
        lanes: How many runs a core or GPU trains at once. By default chosen from the device.
        snapshot_seconds: A checkpoint saves its runs' state if that keeps this much work.
    """

    lanes: int | None = None
    snapshot_seconds: float = 60
    origin: ClassVar[dict[str, Any]] = {"engine": "batched", "revision": 1}

    def __post_init__(self) -> None:
        self.lanes = COUNT.optional(self.lanes, "lanes")
        self.snapshot_seconds = AMOUNT.legal(self.snapshot_seconds, "snapshot_seconds")

    @property
    def python(self) -> str:
        return sys.executable

    def check_supported(self, task: Task) -> None:
        suite, environment = task.protocol["suite"], task.protocol["environment"]
        if suite != "gymnax" and not (suite == "envpool" and environment in _LUNAR_LANDERS):
            raise InputError(
                f"the batched engine has Lunar Lander and gymnax's environments, but not "
                f"{environment}; add engine=arlbench"
            )

    def prepared(self, for_gpus: bool) -> Self:
        return self

    def worker(self, cores: list[int]) -> tuple[list[str], dict[str, str]]:
        search_path = os.pathsep.join(entry for entry in sys.path if isinstance(entry, str))
        return COMMAND, {"PYTHONPATH": search_path} | (_ONE_CORE if cores else {})
