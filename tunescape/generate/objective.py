"""Real training as an objective, through the store."""

import datetime
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from tunescape.generate.engines import Engine
from tunescape.generate.estimates import seconds_per_run
from tunescape.generate.groups import shape_groups
from tunescape.generate.local.devices import find_devices
from tunescape.generate.slurm.profile import Slurm
from tunescape.generate.sweep import launch
from tunescape.landscapes import configurations, designs
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.designs import Design
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.store import Store
from tunescape.wording import counted


@dataclass(eq=False)
class Training:
    """Maps configurations to their runs' scores, [config, seed], and blocks while they train.

    Every configuration that it is asked for joins one design. Stored runs are never trained again,
    so asking the same questions again replays an analysis up to where it stopped.
    """

    store: Store
    like: Landscape  # gives the task, the space and the scale
    metric: str
    design: str
    source: dict[str, Any]
    n_seeds: int
    engine: Engine
    cluster: Slurm | None = None
    workers: int | None = None
    progress: bool = True
    _asked: list[pd.DataFrame] = field(default_factory=list)

    def __call__(self, configs: pd.DataFrame) -> Floats:
        wanted = self._design([*self._asked, configs])
        self.store.check(self.like.task, self.design, wanted)
        scores = self._stored(wanted)
        if np.isnan(scores).any() or not self._is_registered(wanted):
            waiting = self.cluster and replace(self.cluster, wait=True)
            where = self.store, self.like.task, self.design
            launch(*where, wanted, self.engine, waiting, self.workers, progress=self.progress)
            scores = self._stored(wanted)
        self._asked.append(configs)
        return scores[-len(configs) :]

    def rehearse(
        self, analyse: Callable[[Any], Any], guess: Callable[[pd.DataFrame], Floats]
    ) -> "Cost":
        """What an analysis would train, with `guess` in place of each score that is not stored."""
        asked = []

        def objective(configs: pd.DataFrame) -> Floats:
            asked.append(configs)
            stored = self._stored(self._design([configs]))
            lacking = np.isnan(stored)
            return np.where(lacking, guess(configs)[:, None], stored) if lacking.any() else stored

        analyse(objective)
        return self.cost(asked)

    def cost(self, rounds: list[pd.DataFrame]) -> "Cost":
        # The landscape's own configurations come along, since their runs have been timed.
        task, design = self.like.task, self._design([*rounds, self.like.configs])
        asked = set(design.identities[: sum(map(len, rounds))])
        among = np.isin(design.identities, list(asked))[:, None].repeat(self.n_seeds, axis=1)
        groups = shape_groups(design, self.store.landscape(task, design), set(), among)
        if self.cluster:
            on_gpu, n_devices, given = bool(self.cluster.gpus), None, self.cluster.run_seconds
        else:
            devices = find_devices(sys.executable, self.workers) if groups else []
            on_gpu, n_devices, given = any(d.is_gpu for d in devices), len(devices), None
        stored = self.store.pool.read().runs().drop_columns("returns").to_pandas()
        estimates = [seconds_per_run(each, self.engine, on_gpu, stored, given) for each in groups]
        counts = [len(group.pending) for group in groups]
        return Cost(
            n_runs=len(asked) * self.n_seeds,
            n_missing=sum(counts),
            n_rounds=len(rounds),
            seconds=sum(n * seconds for n, (seconds, _) in zip(counts, estimates, strict=True)),
            sources=sorted({source for _, source in estimates}),
            device="GPU" if on_gpu else "core",
            n_devices=n_devices,
        )

    def _design(self, parts: list[pd.DataFrame]) -> Design:
        task = self.like.task
        designs.check_size(sum(map(len, parts)), self.n_seeds, len(task.budgets))
        table = pd.concat([configurations.typed(part, task) for part in parts], ignore_index=True)
        space, origin = self.like.serialized_space, self.engine.origin
        return Design.to_train(table, task, self.n_seeds, space, origin, self.source)

    def _stored(self, design: Design) -> Floats:
        landscape = self.store.landscape(self.like.task, design)
        return landscape.with_scale(self.like.scale).run_scores(self.metric)

    def _is_registered(self, design: Design) -> bool:
        if not self.store.designs.has(self.design):
            return False
        stored = self.store.designs.read(self.design, self.like.task)
        return (
            len(stored.identities) >= len(design.identities) and len(stored.seeds) >= self.n_seeds
        )


@dataclass(frozen=True)
class Cost:
    n_runs: int
    n_missing: int
    n_rounds: int
    seconds: float  # of one device
    sources: list[str]
    device: str
    n_devices: int | None  # unknown on a cluster

    def __str__(self) -> str:
        rounds = f" in {self.n_rounds} rounds" if self.n_rounds > 1 else ""
        runs = counted(self.n_runs, "run")
        line = f"real training: {runs}{rounds}, {self.n_missing:,} of them not stored"
        if not self.n_missing:
            return line
        if self.n_devices:
            clock = datetime.timedelta(seconds=round(self.seconds / self.n_devices))
            time = f"{clock} on {counted(self.n_devices, self.device)}"
        else:
            time = f"{self.seconds / 3600:,.1f} {self.device} hours"
        return f"{line}; about {time} besides start-up, from {' and '.join(self.sources)}"
