"""Generating a landscape: choose a design, then train the runs that the store lacks."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape.errors import InputError, unknown
from tunescape.generate.arlbench.engine import Arlbench
from tunescape.generate.batched.engine import Batched
from tunescape.generate.engines import Engine
from tunescape.generate.local.launch import train
from tunescape.generate.slurm.jobs import Jobs
from tunescape.generate.slurm.profile import Slurm
from tunescape.generate.slurm.submission import submit
from tunescape.landscapes import configurations, designs, spaces
from tunescape.landscapes.arlbench import read_configs
from tunescape.landscapes.designs import DEFAULT_DESIGN, Design
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.settings import COUNT, FLAG, NATURAL
from tunescape.landscapes.store import Store
from tunescape.landscapes.tasks import Task, as_task

DEFAULT_N_CONFIGS = 256
ENGINES: dict[str, Any] = {"batched": Batched, "arlbench": Arlbench}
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
    engine: str | Engine = "batched",
    launcher: str | Slurm = "local",
    lanes: int | None = None,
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
        engine: "batched" or "arlbench", or a `Batched` or an `Arlbench` with options.
        launcher: "local", "slurm", or a `Slurm` profile. Those submit the runs and return.
        lanes: Short for `engine=Batched(lanes=...)`.
        workers: The most cores or GPUs of this machine to use. By default all.
        dry_run: Return the landscape as it stands, and write nothing.
    """
    task = as_task(task)
    if not task.trainable:
        raise InputError(f"{task.name} is imported data, which tunescape cannot train")
    engine, cluster = chosen_engine(engine, lanes), chosen_cluster(launcher, workers)
    engine.check_supported(task)
    workers, dry_run = COUNT.optional(workers, "workers"), FLAG.legal(dry_run, "dry_run")
    wanted = _design(
        task,
        spaces.load_space(space, task),
        None if configs is None else read_configs(configs, task),
        COUNT.optional(n_configs, "n_configs"),
        COUNT.legal(n_seeds, "n_seeds"),
        NATURAL.legal(sampler_seed, "sampler_seed"),
        engine.origin,
    )
    store = Store(out)
    store.check(task, design, wanted)
    return launch(store, task, design, wanted, engine, cluster, workers, dry_run, progress)


def launch(
    store: Store,
    task: Task,
    name: str,
    design: Design,
    engine: Engine,
    cluster: Slurm | None,
    workers: int | None,
    dry_run: bool = False,
    progress: bool = True,
) -> Landscape:
    if cluster:
        return submit(store, task, name, design, engine, cluster, dry_run, progress)
    if n_queued := design.marks(Jobs(store.folder).live_claims()).sum():
        log.warning("SLURM has %d of these runs too; `tunescape cancel` ends its tasks", n_queued)
    return train(store, task, name, design, engine, workers, dry_run, progress)


def chosen_engine(engine: str | Engine, lanes: int | None) -> Engine:
    if isinstance(engine, str) and engine in ENGINES:
        engine = ENGINES[engine]()
    if not isinstance(engine, Batched | Arlbench):
        raise unknown("engine", engine, ENGINES)
    if lanes is None:
        return engine
    if not isinstance(engine, Batched):
        raise InputError("only the batched engine has lanes")
    return replace(engine, lanes=lanes)


def chosen_cluster(launcher: str | Slurm, workers: int | None) -> Slurm | None:
    if launcher == "local":
        return None
    if launcher != "slurm" and not isinstance(launcher, Slurm):
        raise unknown("launcher", launcher, ["local", "slurm"])
    if workers is not None:
        raise InputError("workers is for the local launcher; a SLURM profile has max_jobs and cpus")
    return launcher if isinstance(launcher, Slurm) else Slurm()


def _design(
    task: Task,
    space: ConfigurationSpace,
    given: pd.DataFrame | None,
    n_configs: int | None,
    n_seeds: int,
    sampler_seed: int,
    origin: dict[str, Any],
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
    widened = spaces.covering(space, table, task).to_serialized_dict()
    source = {"given configurations": min(n_given, n_configs), "sampler_seed": sampler_seed}
    return Design.to_train(table, task, n_seeds, widened, origin, source)
