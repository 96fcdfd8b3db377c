"""Generating a landscape: choose a design, then train the runs that the store lacks."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape.errors import TunescapeError
from tunescape.generate import batched
from tunescape.generate.batched.groups import check_supported, shape_groups
from tunescape.generate.batched.scheduler import Scheduler
from tunescape.landscapes import configurations, designs, spaces
from tunescape.landscapes.arlbench import read_configs
from tunescape.landscapes.designs import DEFAULT_DESIGN, Design
from tunescape.landscapes.landscape import Landscape, Status
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.settings import AMOUNT, COUNT, FLAG, NATURAL
from tunescape.landscapes.store import Store
from tunescape.landscapes.tasks import Task, as_task

DEFAULT_N_CONFIGS = 256
log = logging.getLogger(__name__)


def generate(
    task: str | Task,
    out: str | Path,
    *,
    n_configs: int | None = None,
    n_seeds: int = 10,
    configs: str | Path | pd.DataFrame | None = None,
    space: str | Path | ConfigurationSpace | None = None,
    sampler_seed: int = 0,
    design: str = DEFAULT_DESIGN,
    lanes: int | None = None,
    snapshot_seconds: float = 60,
    workers: int | None = None,
    dry_run: bool = False,
    progress: bool = True,
) -> Landscape:
    """Train `n_configs` configurations with seeds 0 to `n_seeds` - 1 into the folder `out`.

    Runs that the folder already holds are not trained again, so the same call resumes, extends and
    retries. If any run fails, the others are finished and stored before the error is raised.

    Args:
        task: A task's name, or what `tunescape.load_task` returns.
        n_configs: By default 256, or as many as `configs` has.
        configs: Configurations to train first, a column per hyperparameter. The rest are sampled.
        space: A space's name, its file, or a ConfigSpace. By default the task's.
        design: The name under which the folder keeps this list of runs.
        lanes: How many runs a core or GPU trains at once. By default chosen from the device.
        snapshot_seconds: A checkpoint saves its runs' state if that keeps this much work.
        workers: The most cores or GPUs to use. By default all.
        dry_run: Return the landscape as it stands, and write nothing.
    """
    task = as_task(task)
    check_supported(task)
    lanes, workers = _optional_count(lanes, "lanes"), _optional_count(workers, "workers")
    snapshot_seconds = AMOUNT.legal(snapshot_seconds, "snapshot_seconds")
    wanted = _design(
        task,
        spaces.load_space(space, task),
        None if configs is None else read_configs(configs, task),
        _optional_count(n_configs, "n_configs"),
        COUNT.legal(n_seeds, "n_seeds"),
        NATURAL.legal(sampler_seed, "sampler_seed"),
    )
    store = Store(out)
    store.check(task, design, wanted)
    before = store.landscape(task, wanted)
    groups = shape_groups(wanted, before, store.snapshots.runs())
    n_pending = sum(len(group.pending) for group in groups)
    plan = f"{before}; {n_pending} runs to train, in {len(groups)} shape groups"
    if FLAG.legal(dry_run, "dry_run"):
        log.info(plan)
        return before

    scheduler = Scheduler(groups, store.snapshots, snapshot_seconds, lanes, workers)
    with scheduler:  # which may still refuse the task
        store.register(task, design, wanted)
        log.info(plan)
        for runs in scheduler.train(progress):
            store.add(runs)
    store.pool.compact()

    after = store.landscape(task, wanted)
    _mention_other_runs(store, design, after)
    errors = after.errors[after.status == Status.FAILED]
    if len(errors):
        raise TunescapeError(
            f"{len(errors)} runs failed, and are tried again next time: {errors[0]}"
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


def _optional_count(value: Any, name: str) -> int | None:
    return None if value is None else COUNT.legal(value, name)


def _design(
    task: Task,
    space: ConfigurationSpace,
    given: pd.DataFrame | None,
    n_configs: int | None,
    n_seeds: int,
    sampler_seed: int,
) -> Design:
    """The given configurations, and then the sample's from the same position on."""
    n_given = 0 if given is None else len(given)
    n_configs = n_configs or n_given or DEFAULT_N_CONFIGS
    designs.check_size(n_configs, n_seeds, len(task.budgets))
    parts = [] if given is None else [given.head(n_configs)]
    if n_configs > n_given:
        parts.append(sample(space, n_configs, sampler_seed).iloc[n_given:])
    if given is not None and (lacking := [name for name in space if name not in given]):
        baseline = ", ".join(f"{name}={task.baseline[name]}" for name in lacking)
        log.info("the given configurations take the baseline values %s", baseline)

    names = {name for part in parts for name in part}
    for name in sorted(names & task.protocol.keys()):
        log.info("the configurations set %s, so task.%s is not used", name, name)
    table = pd.concat([configurations.completed(p, task, names) for p in parts], ignore_index=True)
    origin = {"engine": batched.NAME, "revision": batched.REVISION}
    return Design(
        configs=table,
        identities=designs.identities(table, task, origin),
        seeds=list(range(n_seeds)),
        budgets=task.budgets,
        serialized_space=spaces.covering(space, table, task).to_serialized_dict(),
        source=origin
        | {"given configurations": min(n_given, n_configs), "sampler_seed": sampler_seed},
    )
