"""Real training for a workflow: how it is run, and what it will cost."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tunescape.errors import InputError
from tunescape.generate.engines import Engine
from tunescape.generate.local.crew import kept_crew
from tunescape.generate.objective import Cost, Training
from tunescape.generate.slurm.driver import drive
from tunescape.generate.slurm.profile import Slurm
from tunescape.generate.sweep import chosen_cluster, chosen_engine
from tunescape.landscapes.designs import TRUTH_PREFIX, digest
from tunescape.landscapes.settings import COUNT, FLAG
from tunescape.landscapes.store import Store
from tunescape.workflows.results import Result
from tunescape.workflows.subject import Subject

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runner:
    """How real runs are trained. The fields are those of `generate`.

    Args:
        n_seeds: By default as many as the landscape has.
        engine: By default the one that made the landscape, so that its runs are reused.
        launcher: On SLURM a driver job does the work, unless the profile has `wait`.
        dry_run: Say what would be trained, and stop.
    """

    n_seeds: int | None = None
    engine: str | Engine | None = None
    launcher: str | Slurm = "local"
    workers: int | None = None
    dry_run: bool = False
    progress: bool = True

    def training(self, subject: Subject, design: str | None, **source: Any) -> Training:
        """Without a `design`, the runs get one that is named after all of `source`."""
        landscape = subject.landscape
        if not landscape.task.trainable:
            raise InputError(
                f"{landscape.task.name} is imported data, which tunescape cannot train; "
                "a surrogate from `fit` can stand in for it"
            )
        if subject.folder is None:
            raise InputError("real runs are stored in a landscape's folder; `import` makes one")
        store = Store(subject.folder)
        engine = chosen_engine(self.engine or _maker(store, subject), lanes=None)
        engine.check_supported(landscape.task)
        if landscape.budgets[-1] != landscape.task.budgets[-1]:
            raise InputError("the landscape's runs have another length than its task trains for")
        n_seeds = COUNT.optional(self.n_seeds, "n_seeds") or len(landscape.seeds)
        if design is None:
            # All that decides which configurations are asked for, since a design can only grow.
            deciding = [source, subject.metric, n_seeds, engine.origin, vars(landscape.scale)]
            code = digest([*deciding, landscape.serialized_space])[:8]
            design = f"{TRUTH_PREFIX}{source['method']}-{code}"
            source = {"method": source["method"]}
        return Training(
            store=store,
            like=landscape,
            metric=subject.metric,
            design=design,
            source=source,
            n_seeds=n_seeds,
            engine=engine,
            cluster=chosen_cluster(self.launcher, self.workers),
            workers=COUNT.optional(self.workers, "workers"),
            progress=self.progress,
        )

    def run(self, training: Training, cost: Cost, work: Callable[[], Result]) -> Result | None:
        """None if nothing was done yet: in a dry run, or once a driver job has the work."""
        log.info(cost)
        if FLAG.legal(self.dry_run, "dry_run"):
            return None
        if not (cost.n_missing and training.cluster and not training.cluster.wait):
            with kept_crew():
                return work()
        drive(training.store.folder, training.design, work, training.cluster)
        log.info("`tunescape wait` blocks until it ends; this command then prints the result")
        return None


def _maker(store: Store, subject: Subject) -> str:
    first = str(subject.design).partition("+")[0]
    return store.designs.read(first, subject.landscape.task).source.get("engine", "batched")
