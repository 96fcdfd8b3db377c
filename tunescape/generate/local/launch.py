"""Training the runs that a design lacks, here and now."""

import logging

from tunescape.errors import TunescapeError
from tunescape.generate.engines import Engine
from tunescape.generate.groups import shape_groups
from tunescape.generate.local.crew import kept_crew
from tunescape.generate.local.devices import find_devices
from tunescape.generate.local.scheduler import Scheduler
from tunescape.landscapes.designs import Design
from tunescape.landscapes.landscape import Landscape, Status
from tunescape.landscapes.store import Store
from tunescape.landscapes.tasks import Task
from tunescape.wording import counted

log = logging.getLogger(__name__)


def train(
    store: Store,
    task: Task,
    name: str,
    design: Design,
    engine: Engine,
    workers: int | None,
    dry_run: bool,
    progress: bool,
) -> Landscape:
    before = store.landscape(task, design)
    groups = shape_groups(design, before, store.snapshots.runs())
    n_pending = sum(len(group.pending) for group in groups)
    work = f"{counted(n_pending, 'run')} to train, in {counted(len(groups), 'shape group')}"
    plan = f"{before}; {work}"
    if dry_run:
        log.info(plan)
        return before

    with kept_crew() as crew:
        devices = []
        if groups:
            engine = engine.prepared(for_gpus=False)
            asked = engine.python, workers
            devices = crew.devices[asked] = crew.devices.get(asked) or find_devices(*asked)
        with Scheduler(store, groups, engine, devices, crew) as scheduler:  # may refuse the task
            store.register(task, name, design)
            log.info(plan)
            scheduler.train(progress)
    store.pool.compact()

    after = store.landscape(task, design) if groups else before
    _mention_other_runs(store, name, after)
    errors = after.errors[after.status == Status.FAILED]
    if len(errors):
        raise TunescapeError(
            f"{counted(len(errors), 'run')} failed, to be tried again next time: {errors[0]}"
        )
    return after


def _mention_other_runs(store: Store, design: str, asked_for: Landscape) -> None:
    """A design keeps the most configurations and the most seeds that any command gave it."""
    whole = store.designs.read(design, asked_for.task)
    shape = (len(whole.identities), len(whole.seeds))
    if shape != asked_for.status.shape:
        n_missing = store.landscape(asked_for.task, whole).counts()[Status.MISSING]
        message = "design %s has n_configs=%d n_seeds=%d in all, with %d runs missing"
        log.info(message, design, *shape, n_missing)
