"""A study's work, in units whose results are kept. So studies resume, and share what they can."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from tunescape import __version__
from tunescape.errors import InputError
from tunescape.landscapes import files, parquet
from tunescape.landscapes.designs import digest
from tunescape.landscapes.landscape import Landscape

UNITS = ".units"
log = logging.getLogger(__name__)


@dataclass(eq=False)
class Unit:
    function: Callable[..., pd.DataFrame]
    arguments: dict[str, Any]
    labels: dict[str, Any] = field(default_factory=dict)  # columns that its rows get

    @cached_property
    def key(self) -> str:
        return digest([__version__, self.function.__name__, _content(self.arguments)])


class UnfinishedError(Exception):
    """A study has asked for units that are yet to be done."""

    def __init__(self, units: list[Unit]) -> None:
        self.units = units


@dataclass(frozen=True)
class Shelf:
    out: Path

    def table(self, units: Sequence[Unit]) -> pd.DataFrame:
        """Every unit's rows with its labels. One that the data did not allow has none."""
        return self.tables([units])[0]

    def tables(self, groups: Sequence[Sequence[Unit]]) -> list[pd.DataFrame]:
        """What they lack is asked for all at once, so that one array on SLURM does it."""
        stored = {unit: self._read(unit) for units in groups for unit in units}
        if lacking := [unit for unit, found in stored.items() if not found]:
            raise UnfinishedError(lacking)
        return [_joined({unit: stored[unit] for unit in units}) for units in groups]

    def do(self, unit: Unit) -> None:
        if self._read(unit):  # a requeued task goes through its units again
            return
        try:
            table, refused = unit.function(**unit.arguments), None
        except InputError as error:
            table, refused = pd.DataFrame(), str(error)
        rows = pa.Table.from_pandas(table, preserve_index=False)
        with files.replacing(self._path(unit)) as draft:
            draft.write_bytes(parquet.to_bytes(rows, {"refused": refused}))

    def _path(self, unit: Unit) -> Path:
        return self.out / UNITS / f"{unit.key}.parquet"

    def _read(self, unit: Unit) -> tuple[pa.Table, dict[str, Any]] | None:
        try:
            return parquet.from_bytes(self._path(unit).read_bytes())
        except (FileNotFoundError, parquet.DamagedError):
            return None


def _joined(stored: dict[Unit, Any]) -> pd.DataFrame:
    parts = []
    for unit, (rows, note) in stored.items():
        if note["refused"]:
            log.warning("%s: %s", ", ".join(map(str, unit.labels.values())), note["refused"])
        else:
            table = rows.to_pandas()
            parts.append(table.assign(**unit.labels)[[*unit.labels, *table]])
    if not parts:
        raise InputError("none of the landscapes allows this study")
    return pd.concat(parts, ignore_index=True)


def _content(value: Any) -> Any:
    """What a result depends on, as JSON: a landscape's runs, and not where it came from."""
    if isinstance(value, Landscape):
        runs = hashlib.sha256(value.returns.tobytes() + value.status.astype("U8").tobytes())
        return [
            runs.hexdigest(),
            _content(value.configs),
            value.serialized_space,
            vars(value.scale),
        ]
    if isinstance(value, pd.DataFrame):
        return hashlib.sha256(value.to_csv().encode()).hexdigest()
    if isinstance(value, Path):
        return hashlib.sha256(value.read_bytes()).hexdigest()
    if isinstance(value, dict):
        return {key: _content(item) for key, item in value.items()}
    return value
