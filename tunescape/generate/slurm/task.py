"""What one task of an array does on its compute node."""

import logging
import math
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from submitit.helpers import Checkpointable

from tunescape.errors import TunescapeError
from tunescape.generate.engines import Engine
from tunescape.generate.groups import Group, shape_groups
from tunescape.generate.local.devices import Device, find_cores, find_gpus
from tunescape.generate.local.scheduler import Scheduler
from tunescape.generate.slurm.arrays import Array
from tunescape.generate.slurm.profile import Slurm
from tunescape.landscapes import files
from tunescape.landscapes.store import Store


@contextmanager
def as_a_job(array: Array, index: int) -> Iterator[None]:
    """Logs, ends when cancelled, and records the cause of a failure for `status`."""
    log = logging.getLogger("tunescape")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    # SIGTERM also announces a preemption, which must be left to end in a requeue.
    signal.signal(signal.SIGTERM, lambda *_: array.is_cancelled() and sys.exit(1))
    try:
        yield
    except Exception as error:
        array.record_error(index, " ".join(str(error).split()) or type(error).__name__)
        raise


@dataclass
class ArrayTask(Checkpointable):
    """submitit requeues it as it is: all that it has done is in the store."""

    landscape: Path
    design: str
    array_folder: Path
    engine: Engine
    profile: Slurm
    _started: float = math.inf
    _at_start: tuple[int, float] | None = None

    def __call__(self, index: int) -> None:
        self._started = time.monotonic()
        with as_a_job(Array(self.array_folder), index):
            self._train(index)

    def checkpoint(self, index: int) -> Any:
        """submitit calls this when the time is up, or the task is preempted."""
        used_its_time = time.monotonic() - self._started > 0.75 * 60 * self.profile.minutes
        if used_its_time and self._at_start == self._saved(self._groups(index)):
            raise TunescapeError(
                "a whole time limit passed and nothing was saved; raise launcher.minutes"
            )
        return super().checkpoint(index)

    def _train(self, index: int) -> None:
        store, groups = Store(self.landscape), self._groups(index)
        self._at_start = self._saved(groups)
        with Scheduler(store, groups, self.engine, self._devices()) as scheduler:
            scheduler.train(show_progress=True)
        store.pool.compact()

    def _groups(self, index: int) -> list[Group]:
        store = Store(self.landscape)
        task = store.task()
        design = store.designs.read(self.design, task)
        if not self.engine.origin.items() <= design.source.items():
            raise TunescapeError("tunescape was upgraded after this task was submitted")
        claims = Array(self.array_folder).claims
        claimed = design.marks(claims[claims["task"] == index])
        if not claimed.any():
            raise TunescapeError(f"{self.array_folder} no longer says which runs this task has")
        return shape_groups(design, store.landscape(task, design), store.snapshots.runs(), claimed)

    def _saved(self, groups: list[Group]) -> tuple[int, float]:
        """Changes with every result and every snapshot of the task's own runs."""
        snapshots, newest = Store(self.landscape).snapshots, 0.0
        for group in groups:
            for row, seed, _ in group.pending[group.pending[:, 2] == 1]:
                with files.unless_vanished():
                    written = snapshots.path(group.traced.index[row], seed).stat().st_mtime
                    newest = max(newest, written)
        return sum(len(group.pending) for group in groups), newest

    def _devices(self) -> list[Device]:
        if not self.profile.gpus:
            return find_cores(self.profile.cpus)
        if gpus := find_gpus(self.engine.python):
            return gpus[:1]
        seen = [f"{n}={os.environ.get(n, '')}" for n in ("CUDA_VISIBLE_DEVICES", "JAX_PLATFORMS")]
        raise TunescapeError(
            f"the task was granted a GPU, but the JAX of {self.engine.python} sees none "
            f"({', '.join(seen)}); install it with CUDA, or set launcher.gpus=0"
        )
