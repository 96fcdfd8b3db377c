"""Waiting for a landscape's jobs, and cancelling them."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

from tunescape.errors import InputError, TunescapeError
from tunescape.generate.slurm import commands
from tunescape.generate.slurm.arrays import Array
from tunescape.generate.slurm.jobs import Jobs
from tunescape.generate.slurm.report import driver_lines, report, with_log
from tunescape.landscapes.designs import Design
from tunescape.landscapes.landscape import Landscape, Status
from tunescape.landscapes.store import Store

_LONGEST_PAUSE_SECONDS = 30  # squeue burdens a controller that everyone shares
_MOST_SILENT_SECONDS = 600
log = logging.getLogger(__name__)


def wait(landscape: str | Path, design: str | None = None, progress: bool = True) -> Landscape:
    """Block until no driver job or run of the design is in the queue. Raises if any has failed."""
    store = Store(landscape)
    design = store.designs.meant(design)
    wait_for_drivers(store.folder, progress)
    for each in store.read_designs(design):
        wait_for(store, each, progress)
    return store.load(design)


def wait_for(store: Store, design: Design, progress: bool) -> None:
    for jobs in _looks(store.folder):
        found = report(jobs, store, design)
        if not found.n_live:
            break
        if progress:
            log.info(found.queue)
    landscape = store.landscape(store.task(), design)
    counts = landscape.counts()
    if n_lacking := counts[Status.FAILED] + counts[Status.MISSING]:
        errors = [with_log(e, found.logs.get(e)) for e in landscape.errors.ravel().tolist() if e]
        otherwise = "they were cancelled" if found.n_cancelled else "they are not in the queue"
        raise TunescapeError(
            f"{n_lacking} runs have no result, and `generate` submits them again: "
            f"{[*found.failed_tasks, *errors, otherwise][0]}"
        )


def cancel(landscape: str | Path) -> int:
    """End all of a landscape's tasks, and give their number. Results and snapshots stay."""
    store = Store(landscape)
    store.task()  # refuses what is no landscape
    jobs = Jobs(store.folder)
    if jobs.trouble:
        raise jobs.trouble
    for array in Array.all_of(store.folder):
        if array.was_moved:
            message = (
                "tasks that were submitted for %s are left alone; `scancel --name=%s` ends them"
            )
            log.warning(message, Path(array.note["folder"]).parents[1], array.job_name)
    for job in jobs.drivers():
        if job.has_failed:  # so that `wait` and `status` stop reporting it
            job.array.mark_cancelled()
    if jobs.live:
        for array in {job.array for job in jobs.live}:
            array.mark_cancelled()
        commands.run("scancel", *jobs.live_job_ids())
        # Until they have left the queue, a new submission would count on them.
        cancelled = set(jobs.live_job_ids())
        after = next(
            now for now in _looks(store.folder) if cancelled.isdisjoint(now.live_job_ids())
        )
        if after.live and any(job.array.drives for job in jobs.live):  # its last submission
            return len(jobs.live) + cancel(landscape)
    return len(jobs.live)


def wait_for_drivers(folder: Path, progress: bool) -> None:
    awaited: set[Array] = set()
    for jobs in _looks(folder):
        live = {job.array for job in jobs.drivers() if job.is_live}
        if not live:
            break
        if progress and live - awaited:
            log.info(driver_lines(jobs)[-1])
        awaited |= live
    if any(array.is_cancelled() for array in awaited):
        raise TunescapeError("a driver job was cancelled")
    if failures := driver_lines(jobs):
        raise TunescapeError(f"{failures[0]}; its command tries again")


def _looks(folder: Path) -> Iterator[Jobs]:
    """At the queue, ever more seldom. A controller that is busy for a while is waited for."""
    pause, last_heard = 0.5, time.monotonic()
    while True:
        jobs = Jobs(folder)
        if not jobs.trouble:
            last_heard = time.monotonic()
            yield jobs
        elif (
            isinstance(jobs.trouble, InputError)
            or time.monotonic() - last_heard > _MOST_SILENT_SECONDS
        ):
            raise jobs.trouble
        time.sleep(pause)
        pause = min(1.3 * pause, _LONGEST_PAUSE_SECONDS)
