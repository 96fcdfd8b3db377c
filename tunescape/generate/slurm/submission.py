"""Submitting the runs that are neither done nor queued."""

import logging
import sys
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from tunescape.generate.engines import Engine
from tunescape.generate.groups import Group, shape_groups
from tunescape.generate.local.devices import USABLE_SHARE, find_cores
from tunescape.generate.local.scheduler import Scheduler
from tunescape.generate.slurm import commands, watching
from tunescape.generate.slurm.arrays import Array, n_tasks
from tunescape.generate.slurm.jobs import Jobs
from tunescape.generate.slurm.plan import Plan, pack
from tunescape.generate.slurm.profile import Slurm
from tunescape.generate.slurm.sbatch import Submitter
from tunescape.generate.slurm.task import ArrayTask
from tunescape.landscapes.designs import Design
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.store import Store
from tunescape.landscapes.tasks import Task
from tunescape.wording import counted

_USUAL_LARGEST_ARRAY = 1001
log = logging.getLogger(__name__)


def submit(
    store: Store,
    task: Task,
    name: str,
    design: Design,
    engine: Engine,
    profile: Slurm,
    dry_run: bool,
    progress: bool,
) -> Landscape:
    jobs = Jobs(store.folder)  # before the pool, or a task that ends in between would be redone
    if jobs.trouble and not dry_run:
        raise jobs.trouble
    landscape = store.landscape(task, design)
    queued = design.marks(jobs.live_claims())
    groups = shape_groups(design, landscape, store.snapshots.runs(), among=~queued)
    # An array's own cap does not count other arrays, so under a cap they take turns.
    after = jobs.live_job_ids(with_drivers=False) if profile.max_jobs else []
    arrays = []
    if groups:
        plan = pack(
            groups, engine, profile, store.pool.read().runs().drop_columns("returns").to_pandas()
        )
        arrays = list(_arrays(plan, profile.max_array_size or _largest_array(dry_run)))
        first = Submitter(Array.new(store.folder), n_tasks(arrays[0]), profile, after)
        if not dry_run:
            first.check()
            engine = engine.prepared(for_gpus=bool(profile.gpus))
            _check_runs(store, groups, engine, profile)
        _describe(plan, len(arrays), profile)
        if dry_run:
            log.info("\nThe first array's script:\n\n%s", first.script())
    else:
        log.info("nothing to submit: every run is done or queued")
    if dry_run:
        return landscape

    store.register(task, name, design)
    for runs in arrays:
        array = Array.new(store.folder)
        array.claim(runs, profile.n_devices, profile.max_jobs)
        work = ArrayTask(store.folder.resolve(), name, array.folder, engine, profile)
        job_id = Submitter(array, n_tasks(runs), profile, after).send(work)
        after = [job_id] if profile.max_jobs else []
        log.info("submitted job %s, with its logs in %s", job_id, array.folder)
    if not profile.wait:
        log.info("`tunescape status`, `wait` and `cancel` take landscape=%s", store.folder)
        return landscape
    watching.wait_for(store, design, progress)
    return store.landscape(task, design)


def _check_runs(store: Store, groups: list[Group], engine: Engine, profile: Slurm) -> None:
    """Have a worker here refuse what every task would. Only a task knows its GPU's memory."""
    gigabytes = None if profile.gpus else profile.memory_gb
    memory = int(USABLE_SHARE * 2**30 * gigabytes) if gigabytes else sys.maxsize
    with Scheduler(store, groups, engine, [replace(find_cores(1)[0], memory=memory)]):
        pass


def _largest_array(dry_run: bool) -> int:
    if not dry_run:
        commands.require("sbatch")
    return (not dry_run and commands.largest_array()) or _USUAL_LARGEST_ARRAY


def _arrays(plan: Plan, size: int) -> Iterator[pd.DataFrame]:
    for _, runs in plan.runs.groupby(plan.runs["task"] // size):
        yield runs.assign(task=runs["task"] % size)


def _describe(plan: Plan, n_arrays: int, profile: Slurm) -> None:
    seconds = plan.runs["seconds"].sum()
    hours = format(seconds / 3600, ",.1f" if seconds >= 3600 else ".3f")
    log.info(
        f"{counted(len(plan.runs), 'run')} to train, in {counted(plan.n_tasks, 'task')} of at "
        f"most {profile.minutes} minutes, in {counted(n_arrays, 'array')}: about {hours} "
        f"{'GPU' if profile.gpus else 'core'} hours, from {' and '.join(sorted(plan.sources))}"
    )
    if plan.longest_unsaved_seconds > 60 * profile.minutes:
        log.warning(
            "a run may need %.0f minutes before any of it is saved; if so, raise launcher.minutes",
            plan.longest_unsaved_seconds / 60,
        )
