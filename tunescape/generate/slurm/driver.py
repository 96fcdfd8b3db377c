"""A small job that submits round after round, so that nothing has to run on the login node."""

import copy
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from submitit.helpers import Checkpointable

from tunescape.generate.slurm.arrays import Array
from tunescape.generate.slurm.jobs import Jobs
from tunescape.generate.slurm.profile import Slurm
from tunescape.generate.slurm.sbatch import Submitter
from tunescape.generate.slurm.task import as_a_job

_MEMORY_GB = 4
_MOST_REQUEUES = 1000
_OF_THE_TRAINING_ALONE = ("gpu", "gres", "mem", "exclusive")
log = logging.getLogger(__name__)


@dataclass
class Driver(Checkpointable):
    """submitit requeues it as it is, and the work replays from the store."""

    work: Callable[[], Any]
    array_folder: Path

    def __call__(self, index: int) -> None:
        with as_a_job(Array(self.array_folder), index):
            print(copy.deepcopy(self.work)())  # a requeue must start from the first question


def drive(landscape: Path, name: str, work: Callable[[], Any], profile: Slurm) -> None:
    """Submit `work`, unless a driver of this name is still in the queue."""
    jobs = Jobs(landscape)
    if jobs.trouble:
        raise jobs.trouble
    if any(job.array.drives == name for job in jobs.live):
        log.info("its driver job is still in the queue")
        return
    array = Array.new(landscape)
    submitter = Submitter(array, 1, _small(profile), after=[])
    Submitter(array, 1, profile, after=[]).check()
    submitter.check()
    array.claim_nothing(drives=name)
    job_id = submitter.send(Driver(work, array.folder))
    log.info("submitted the driver job %s, with its log in %s", job_id, array.folder)


def _small(profile: Slurm) -> Slurm:
    sbatch = {k: v for k, v in profile.sbatch.items() if not k.startswith(_OF_THE_TRAINING_ALONE)}
    return replace(
        profile,
        partition=profile.driver_partition or profile.partition,
        constraint=None,
        gpus=0,
        cpus=1,
        memory_gb=min(_MEMORY_GB, profile.memory_gb or _MEMORY_GB),
        max_requeues=_MOST_REQUEUES,
        sbatch=sbatch,
    )
