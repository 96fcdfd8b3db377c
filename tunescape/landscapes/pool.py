"""Every run that a folder holds, in Parquet parts that are written once and never changed."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tunescape.landscapes import files, parquet
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.landscape import Status

_SCHEMA = pa.schema(
    {
        "identity": pa.string(),  # the configuration's; with the seed, the run's
        "seed": pa.int64(),
        "status": pa.string(),
        "returns": pa.list_(pa.float64()),
        "error": pa.string(),
        "lanes": pa.int32(),
        "device": pa.string(),
        "versions": pa.string(),
        "stored_at": pa.float64(),
        "seconds": pa.float64(),  # of one device; a part may lack the column
    }
)
_PARTS = "part-*.parquet"
RUNS_IN_FULL_PART = 2048  # bounds what one damaged file can cost
MOST_SMALL_PARTS = 64
_SHORT_CHUNK = 256  # runs: Arrow works a chunk at a time, so shorter ones are worth joining


@dataclass(frozen=True)
class Runs:
    """Runs on their way into the pool."""

    identities: Sequence[str]
    seeds: NDArray[np.int64]
    status: NDArray[np.str_]
    returns: Floats  # [run, checkpoint]
    errors: Sequence[str | None]
    lanes: int | None = None
    device: str | None = None
    versions: str | None = None
    seconds: float | None = None


class _Part(NamedTuple):
    table: pa.Table
    supersedes: list[str]

    @classmethod
    def at(cls, path: Path) -> Self:
        table, note = parquet.from_bytes(path.read_bytes())
        return cls(table, note["supersedes"])


@dataclass
class Contents:
    """The pool's parts at one moment."""

    parts: dict[Path, pa.Table] = field(default_factory=dict)
    superseded: set[Path] = field(default_factory=set)
    damaged: set[Path] = field(default_factory=set)

    def runs(self) -> pa.Table:
        return _each_run_once(list(self.parts.values()))


class Pool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._n_added = 0
        self._known: dict[Path, _Part] = {}  # a part never changes, so it is read only once

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """A job that is handed a pool reads it for itself."""
        return Pool, (self.folder,)

    def add(self, runs: Runs) -> None:
        count = len(runs.seeds)
        shared = {name: getattr(runs, name) for name in ("lanes", "device", "versions", "seconds")}
        ends = np.arange(count + 1) * runs.returns.shape[-1]
        columns = {
            "identity": runs.identities,
            "seed": runs.seeds,
            "status": runs.status,
            "returns": pa.ListArray.from_arrays(ends, runs.returns.ravel()),
            "error": runs.errors,
            "stored_at": np.full(count, time.time()),
        }
        table = pa.table(
            columns | {name: [value] * count for name, value in shared.items()}, _SCHEMA
        )
        for start in range(0, count, RUNS_IN_FULL_PART):
            self._write(table.slice(start, RUNS_IN_FULL_PART), supersedes=[])
        self._n_added += 1
        if self._n_added % MOST_SMALL_PARTS == 0:
            self.compact()

    def read(self) -> Contents:
        contents, found = Contents(), {}
        seen: set[Path] = set()
        # Another process may compact meanwhile. It writes before it deletes, so a new listing
        # always shows where the runs of a vanished part have gone.
        while unseen := set(self.folder.glob(_PARTS)) - seen:
            seen |= unseen
            for path in sorted(unseen, key=str):
                try:
                    with files.unless_vanished():
                        found[path] = self._known.get(path) or _Part.at(path)
                except parquet.DamagedError:
                    contents.damaged.add(path)
        self._known = found
        contents.parts = {path: part.table for path, part in found.items()}
        replaced = {name for part in found.values() for name in part.supersedes}
        contents.superseded = {path for path in seen if path.name in replaced}
        contents.damaged -= contents.superseded
        contents.parts = {p: t for p, t in contents.parts.items() if p not in contents.superseded}
        return contents

    def compact(self) -> None:
        """Merge small parts once there are many, and clear away what a killed process left."""
        contents = self.read()
        leftovers = set(contents.superseded)
        small = [path for path, part in contents.parts.items() if len(part) < RUNS_IN_FULL_PART]
        while len(small) >= MOST_SMALL_PARTS:
            sizes = np.cumsum([len(contents.parts[path]) for path in small])
            count = np.searchsorted(sizes, RUNS_IN_FULL_PART) + 1
            merged, small = small[:count], small[count:]
            table = _each_run_once([contents.parts[path] for path in merged])
            self._write(table, supersedes=[path.name for path in merged])
            leftovers.update(merged)
        files.remove_abandoned_drafts(self.folder)
        for path in leftovers:
            with files.unless_vanished():
                path.unlink()

    def set_aside(self, part: Path) -> Path:
        target = self.folder.with_name("damaged") / part.name
        target.parent.mkdir(exist_ok=True)
        with files.unless_vanished():  # another process was first
            part.replace(target)
        return target

    def _write(self, table: pa.Table, supersedes: list[str]) -> None:
        with files.replacing(self.folder / _PARTS.replace("*", uuid.uuid4().hex)) as draft:
            draft.write_bytes(parquet.to_bytes(table, {"supersedes": supersedes}))


def _each_run_once(parts: list[pa.Table]) -> pa.Table:
    """Each run's first result, so that results never change; without one, its latest failure."""
    table = pa.concat_tables([_SCHEMA.empty_table(), *parts], promote_options="default")
    if len(table) < _SHORT_CHUNK * len(parts):
        table = table.combine_chunks()
    runs = table.select(["identity", "seed"]).to_pandas(strings_to_categorical=True)
    if not runs.duplicated().any():
        return table
    failed = pc.equal(table["status"], Status.FAILED.value).to_numpy()
    stored_at = table["stored_at"].to_numpy()
    order = np.lexsort((np.where(failed, -stored_at, stored_at), failed))
    return table.filter(~runs.iloc[order].duplicated().sort_index().to_numpy())
