"""Jobs that do not train: a driver that submits round after round, and the studies' work."""

import copy
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from submitit.helpers import Checkpointable

from tunescape.generate.slurm import commands
from tunescape.generate.slurm.arrays import Array
from tunescape.generate.slurm.jobs import Jobs
from tunescape.generate.slurm.profile import Slurm
from tunescape.generate.slurm.sbatch import Submitter
from tunescape.generate.slurm.task import as_a_job
from tunescape.generate.slurm.watching import wait_for_drivers

Work = Callable[[], Any]

_MEMORY_GB = 4
_MOST_TASKS, _MOST_REQUEUES = 64, 100
_OF_THE_TRAINING_ALONE = ("gpu", "gres", "mem", "exclusive")
log = logging.getLogger(__name__)


@dataclass
class Driver(Checkpointable):
    """submitit requeues it as it is, and the work replays from the store."""

    works: Sequence[Work]  # one for each task
    array_folder: Path

    def __call__(self, index: int) -> None:
        with as_a_job(Array(self.array_folder), index):
            print(copy.deepcopy(self.works[index])())  # a requeue starts from the first question


def drive(landscape: Path, name: str, work: Work, profile: Slurm) -> None:
    """Submit `work` as a small job, which trains by submitting arrays of this profile."""
    Submitter(Array.new(landscape), 1, profile, after=[]).check()
    memory_gb = min(_MEMORY_GB, profile.memory_gb or _MEMORY_GB)
    _submit(landscape, name, [work], replace(_on_cores(profile), cpus=1, memory_gb=memory_gb))


def spread(folder: Path, name: str, works: Sequence[Work], profile: Slurm, progress: bool) -> bool:
    """Deal works out to an array's tasks, which run them on their cores. True once all are done."""
    limits = [profile.max_jobs, profile.max_array_size or commands.largest_array(), _MOST_TASKS]
    count = min(-(-len(works) // profile.cpus), *filter(None, limits))
    shares = [partial(_on_each_core, works[task::count], profile.cpus) for task in range(count)]
    _submit(folder, name, shares, _on_cores(profile))
    if profile.wait:
        wait_for_drivers(folder, progress)
    return profile.wait


def _on_each_core(works: Sequence[Work], n_cores: int) -> str:
    return f"{len(Parallel(n_cores)(delayed(work)() for work in works))} done"


def _submit(folder: Path, name: str, works: Sequence[Work], profile: Slurm) -> None:
    jobs = Jobs(folder)
    if jobs.trouble:
        raise jobs.trouble
    if any(job.array.drives == name for job in jobs.live):
        log.info("nothing was submitted: a job for %s is still in the queue", name)
        return
    array = Array.new(folder)
    submitter = Submitter(array, len(works), profile, after=[])
    submitter.check()
    array.claim_nothing(name, len(works))
    job_id = submitter.send(Driver(works, array.folder))
    log.info("submitted job %s for %s, with its logs in %s", job_id, name, array.folder)


def _on_cores(profile: Slurm) -> Slurm:
    sbatch = {k: v for k, v in profile.sbatch.items() if not k.startswith(_OF_THE_TRAINING_ALONE)}
    return replace(
        profile,
        partition=profile.driver_partition or profile.partition,
        constraint=None,
        gpus=0,
        memory_gb=max(profile.memory_gb or _MEMORY_GB, profile.cpus),
        max_requeues=_MOST_REQUEUES,
        sbatch=sbatch,
    )
