"""A landscape folder: a manifest, a pool of runs, and designs that name some of them."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tunescape.errors import InputError
from tunescape.landscapes import files
from tunescape.landscapes.designs import Design, Designs
from tunescape.landscapes.landscape import Landscape, Status
from tunescape.landscapes.pool import Pool, Runs
from tunescape.landscapes.scale import Scale
from tunescape.landscapes.snapshots import Snapshots
from tunescape.landscapes.tasks import Task

FORMAT = 1
RECORDED_FORMAT = 2  # only for results that cannot be trained, so older releases open the rest
log = logging.getLogger(__name__)


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self.pool = Pool(self.folder / "pool")
        self.designs = Designs(self.folder / "designs")
        self.snapshots = Snapshots(self.folder / "snapshots")
        self._manifest = self.folder / "landscape.json"

    def task(self) -> Task:
        if not self._manifest.is_file():
            raise InputError(f"{self.folder} is not a landscape: it has no {self._manifest.name}")
        try:
            manifest = json.loads(self._manifest.read_bytes())
            version = manifest["format"]
            if version == RECORDED_FORMAT:
                return Task(**manifest["task"], trainable=False)
            if version == FORMAT:
                task = manifest["task"]
                return Task.from_config(task["name"], task["protocol"] | {"space": task["space"]})
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self._manifest} is damaged; delete it and repeat the command that made it"
            ) from error
        raise InputError(
            f"{self.folder} has format {version}, not {FORMAT} or {RECORDED_FORMAT}; "
            "upgrade tunescape"
        )

    def exists(self) -> bool:
        return self._manifest.exists()

    def check(self, task: Task, name: str, design: Design) -> None:
        """Raise what `register` would, without writing anything."""
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file, not a folder")
        if self._manifest.exists():
            self._check_protocol(task)
        self.designs.check(name, design, task)

    def register(self, task: Task, name: str, design: Design) -> None:
        """Make the folder ready for a design's runs."""
        self.check(task, name, design)
        if not self._manifest.exists():
            manifest = {
                "format": FORMAT if task.trainable else RECORDED_FORMAT,
                "task": {"name": task.name, "space": task.space, "protocol": task.protocol},
            }
            files.create(self._manifest, f"{json.dumps(manifest, indent=2)}\n".encode())
        self._check_protocol(task)  # another process may have been first
        self.designs.extend(name, design, task)
        contents = self.pool.read()
        for part in sorted(contents.damaged):
            log.warning("%s is damaged, and set aside as %s", part, self.pool.set_aside(part))
        files.remove_abandoned_drafts(self.snapshots.folder)
        if self.snapshots.runs():  # a kill may have come between storing and discarding
            stored = contents.runs().select(["identity", "seed", "status"]).to_pydict()
            self._discard_snapshots(*stored.values())

    def add(self, runs: Runs) -> None:
        self.pool.add(runs)
        self._discard_snapshots(runs.identities, runs.seeds, runs.status)

    def load(self, name: str) -> Landscape:
        """One design, or several with + between their names."""
        if "+" in name:
            from tunescape.landscapes.combining import combined  # which imports ConfigSpace

            return combined([self.load(part) for part in name.split("+")])
        task = self.task()
        design = self.designs.read(name, task)
        contents = self.pool.read()
        for part in sorted(contents.damaged):
            log.warning("%s is damaged: its runs count as missing until they are redone", part)
        return _landscape(task, design, contents.runs())

    def read_designs(self, name: str | None) -> list[Design]:
        """Those that `load` would join."""
        task = self.task()
        return [self.designs.read(part, task) for part in self.designs.meant(name).split("+")]

    def landscape(self, task: Task, design: Design) -> Landscape:
        """What the pool holds of a design, whether or not that is registered."""
        return _landscape(task, design, self.pool.read().runs())

    def _discard_snapshots(self, *columns: Iterable[Any]) -> None:
        """From identities, seeds and statuses. A failed run keeps its snapshot for the next try."""
        rows = zip(*columns, strict=True)
        self.snapshots.discard((name, seed) for name, seed, end in rows if end != Status.FAILED)

    def _check_protocol(self, task: Task) -> None:
        own = self.task()
        stored = own.protocol
        if task.trainable and not own.trainable:
            raise InputError(
                f"{self.folder} holds imported results of {own.name}, which tunescape cannot "
                "train; choose another out="
            )
        for field, value in task.protocol.items():
            if stored.get(field) != value:
                raise InputError(
                    f"{self.folder} was made with another protocol: task.{field} is "
                    f"{stored.get(field)} there and {value} here; choose another out="
                )


def _landscape(task: Task, design: Design, runs: pa.Table) -> Landscape:
    configs = pa.array(design.identities, pa.string()).dictionary_encode()
    distinct, config_rows = configs.dictionary, configs.indices.to_numpy()
    row = pc.index_in(runs["identity"], distinct)
    column = pc.index_in(runs["seed"], pa.array(design.seeds))
    wanted = pc.and_(row.is_valid(), column.is_valid())
    at = row.filter(wanted).to_numpy(), column.filter(wanted).to_numpy()
    runs = runs.select(["returns", "status", "error"]).filter(wanted)

    shape = (len(distinct), len(design.seeds))
    returns = np.full((*shape, len(design.budgets)), np.nan)
    status = np.full(shape, Status.MISSING, dtype="U8")
    errors = np.full(shape, None)
    returns[at] = pc.list_flatten(runs["returns"]).to_numpy().reshape(-1, len(design.budgets))
    ends = runs["status"].combine_chunks().dictionary_encode()
    status[at] = np.array(ends.dictionary.to_pylist(), "U8")[ends.indices.to_numpy()]
    errors[at] = runs["error"].to_numpy()
    return Landscape(
        task=task,
        serialized_space=design.serialized_space,
        configs=design.configs,
        seeds=np.array(design.seeds),
        budgets=np.array(design.budgets),
        returns=returns[config_rows],
        status=status[config_rows],
        errors=errors[config_rows],
        scale=Scale.of(task, returns),
        optimizer=design.source.get("optimizer"),
    )
