"""What one task of an array does on its compute node."""

import logging
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

from submitit.helpers import Checkpointable

from tunescape.errors import TunescapeError
from tunescape.generate.engines import Engine
from tunescape.generate.groups import shape_groups
from tunescape.generate.local.devices import Device, find_cores, find_gpus
from tunescape.generate.local.scheduler import Scheduler
from tunescape.generate.slurm.arrays import Array
from tunescape.generate.slurm.profile import Slurm
from tunescape.landscapes.store import Store


@dataclass
class ArrayTask(Checkpointable):
    """submitit requeues it as it is: all that it has done is in the store."""

    landscape: Path
    design: str
    array_folder: Path
    engine: Engine
    profile: Slurm

    def __call__(self, index: int) -> None:
        log = logging.getLogger("tunescape")
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
        array = Array(self.array_folder)
        # SIGTERM also announces a preemption, which must be left to end in a requeue.
        signal.signal(signal.SIGTERM, lambda *_: array.is_cancelled() and sys.exit(1))
        try:
            self._train(array, index)
        except Exception as error:
            array.record_error(index, " ".join(str(error).split()) or type(error).__name__)
            raise

    def _train(self, array: Array, index: int) -> None:
        store = Store(self.landscape)
        task = store.task()
        design = store.designs.read(self.design, task)
        if not self.engine.origin.items() <= design.source.items():
            raise TunescapeError("tunescape was upgraded after this task was submitted")
        claimed = design.marks(array.claims.query("task == @index"))
        if not claimed.any():
            raise TunescapeError(f"{array.folder} no longer says which runs this task has")
        landscape = store.landscape(task, design)
        groups = shape_groups(design, landscape, store.snapshots.runs(), among=claimed)
        with Scheduler(store, groups, self.engine, self._devices()) as scheduler:
            scheduler.train(show_progress=True)
        store.pool.compact()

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
