"""Finding the landscapes that studies are given, and telling what kind each is."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import tunescape
from tunescape.errors import InputError
from tunescape.landscapes.designs import TRUTH_PREFIX
from tunescape.landscapes.importers import formats
from tunescape.landscapes.importers.arlbench import UNKNOWN_OPTIMIZER
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.spaces import load_space
from tunescape.landscapes.store import Store
from tunescape.surrogates import storage
from tunescape.workflows.studies.units import UNITS

_OPTIMIZERS = ("rs", "random", "smac", "smac_mf", "tpe", "gp", "pbt")
_MAKE_ONE = (
    "make one with `tunescape generate task=cc_acrobot_ppo out=runs/acrobot` or "
    "`tunescape import path=FILE out=DIR`"
)
log = logging.getLogger(__name__)


@dataclass(eq=False)
class Entry:
    name: str
    landscape: Landscape
    optimizer: str | None = None  # that chose its configurations, if they are no random sample
    folder: Path | None = None

    @property
    def task(self) -> str:
        return self.landscape.task.name

    @property
    def suite(self) -> str:
        task = self.landscape.task
        return "ARLBench" if task.trainable else task.protocol["source"]

    @cached_property
    def is_reduced(self) -> bool:
        task = self.landscape.task
        return task.trainable and set(self.landscape.space) < set(load_space(None, task))


@dataclass
class Data:
    entries: list[Entry] = field(default_factory=list)
    yahpo: Path | None = None  # the folder of YAHPO Gym's LCBench model

    @classmethod
    def found(cls, sources: Iterable[str | Path]) -> "Data":
        """Each source is what `tunescape.load` reads, or a folder to search for such."""
        data = cls()
        for source in sources:
            path = Path(source).expanduser()
            if _is_collection(path):
                data._search(path)
            elif path.is_file():
                try:
                    data.entries += _entries(path)
                except InputError as error:  # data= takes none of the options that it may name
                    raise InputError(
                        f"{error}; options go to `tunescape import path={path} out=DIR`"
                    ) from error
            elif path.exists() or formats.is_public_name(source):
                data.entries += _entries(source)
            else:
                raise InputError(f"{path} does not exist, so it is no landscape; {_MAKE_ONE}")
        if not data.entries:
            raise InputError(f"data= holds no landscape; {_MAKE_ONE}")
        names = [entry.name for entry in data.entries]
        for index, entry in enumerate(data.entries):
            if repeats := names[:index].count(entry.name):
                entry.name += f" ({repeats + 1})"
        return data

    def samples(self, *suites: str) -> list[Entry]:
        """The landscapes of whole spaces that no optimiser chose, of these suites or of any."""
        wanted = [entry for entry in self.entries if entry.suite in suites or not suites]
        return [entry for entry in wanted if not entry.optimizer and not entry.is_reduced]

    def searches(self) -> dict[str, list[Entry]]:
        """Optimisers' runs in whole spaces, by task."""
        runs = [entry for entry in self.entries if entry.optimizer and not entry.is_reduced]
        return {each.task: [run for run in runs if run.task == each.task] for each in runs}

    def _search(self, folder: Path) -> None:
        if any((folder / name).exists() for name in (UNITS, storage.FILE)):
            return  # our own output
        if (folder / "model.onnx").is_file():
            self.yahpo = folder if folder.name == "lcbench" else self.yahpo
            return
        for path in sorted([*formats.sources_in(folder), *folder.glob("[!.]*/")]):
            if path != folder and _is_collection(path):
                self._search(path)
            else:
                try:
                    self.entries += _entries(path)
                except InputError as error:
                    log.warning("left out: %s", error)


def _is_collection(path: Path) -> bool:
    return path.is_dir() and not Store(path).exists()


def _entries(source: str | Path) -> Iterator[Entry]:
    store = Store(source)
    if not store.exists():
        landscape = tunescape.load(source)
        label = " ".join(filter(None, [landscape.task.name, landscape.optimizer]))
        yield Entry(label, landscape, landscape.optimizer)
        return
    for name in store.designs.names():
        if not name.startswith(TRUTH_PREFIX):
            landscape = store.load(name)
            optimizer = landscape.optimizer
            if optimizer in (None, UNKNOWN_OPTIMIZER) and name in _OPTIMIZERS:
                optimizer = name
            label = store.folder.resolve().name + f" {name}" * (name != "sample")
            yield Entry(label, landscape, optimizer, store.folder)
