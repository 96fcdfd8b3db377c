"""A design: an ordered list of configurations and seeds, with its space and source."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from tunescape.errors import InputError, unknown
from tunescape.landscapes import configurations, files, parquet
from tunescape.landscapes.tasks import Task

DEFAULT_DESIGN = "sample"
TRUTH_PREFIX = "truth-"  # of the designs that check explanations, which are never the default
MOST_RETURNS = 50_000_000
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_PREFIX = "hp_config."  # an imported hyperparameter may have any name, `identity` too


@dataclass(frozen=True, eq=False)
class Design:
    configs: pd.DataFrame
    identities: list[str]  # one per configuration: what the pool knows its runs by
    seeds: list[int]
    budgets: list[int]
    serialized_space: dict[str, Any]
    source: dict[str, Any]

    @classmethod
    def to_train(
        cls,
        configs: pd.DataFrame,
        task: Task,
        n_seeds: int,
        serialized_space: dict[str, Any],
        origin: dict[str, Any],
        source: dict[str, Any],
    ) -> "Design":
        """With seeds from 0 on, for the engine of this `origin`."""
        names, seeds = identities(configs, task, origin), list(range(n_seeds))
        return cls(configs, names, seeds, task.budgets, serialized_space, origin | source)

    def marks(self, runs: pd.DataFrame) -> NDArray[np.bool_]:
        """[config, seed]: is the run among these identities and seeds?"""
        own = pd.MultiIndex.from_product([self.identities, self.seeds])
        given = pd.MultiIndex.from_frame(runs[["identity", "seed"]])
        return own.isin(given).reshape(len(self.identities), len(self.seeds))


def check_size(n_configs: int, n_seeds: int, n_checkpoints: int) -> None:
    if n_configs * n_seeds * n_checkpoints > MOST_RETURNS:
        raise InputError(
            f"{n_configs:,} configurations x {n_seeds:,} seeds x {n_checkpoints:,} checkpoints "
            f"is more than the limit of {MOST_RETURNS:,} returns"
        )


def identities(configs: pd.DataFrame, task: Task, origin: dict[str, Any]) -> list[str]:
    """A hash of each configuration's effective settings, and of what produces its runs.

    Floats count as float32, as they do in training, so a round trip through text changes nothing.
    """
    table = configurations.effective(configs, task)
    floats = table.select_dtypes(float).columns
    table[floats] = table[floats].astype(np.float32).astype(float) + 0.0  # -0.0 becomes 0.0
    names = sorted(table)
    columns = [table[name].to_numpy(object, na_value=None).tolist() for name in names]
    rows = (zip(names, row, strict=True) for row in zip(*columns, strict=True))
    active = ({name: value for name, value in row if value is not None} for row in rows)
    return [digest([origin, settings]) for settings in active]


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


class Designs:
    """A folder's designs. Each only grows, as numbered files of which the highest counts."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        return sorted({path.name.partition(".")[0] for path in self.folder.glob("[!.]*.parquet")})

    def has(self, name: str) -> bool:
        return bool(self._latest(name))

    def meant(self, name: str | None) -> str:
        """`name` if one is given, else the default or the only one."""
        names = [each for each in self.names() if not each.startswith(TRUTH_PREFIX)]
        if name is None and len(names) > 1 and DEFAULT_DESIGN not in names:
            names = [each for each in names if not self._is_a_search(each)] or names
        if name is None and len(names) > 1 and DEFAULT_DESIGN not in names:
            raise InputError(
                f"{self.folder.parent} has the designs {', '.join(names)}; add design=NAME"
            )
        return name or (names[0] if len(names) == 1 else DEFAULT_DESIGN)

    def read(self, name: str, task: Task) -> Design:
        number = self._latest(name)
        if not number:
            if not self.names():
                raise InputError(f"{self.folder.parent} has no runs yet; run its command again")
            raise unknown("design", name, self.names(), str(self.folder.parent))
        return self._read(name, number, task)

    def check(self, name: str, design: Design, task: Task) -> None:
        """Refuse a design that would take the place of a different one."""
        if number := self._latest(name):
            self._union(name, self._read(name, number, task), design)

    def extend(self, name: str, design: Design, task: Task) -> None:
        while True:
            if number := self._latest(name):
                stored = self._read(name, number, task)
                design = self._union(name, stored, design)
                if (design.identities, design.seeds) == (stored.identities, stored.seeds):
                    return
            if files.create(self._path(name, number + 1), _to_bytes(design, task)):
                return

    def _is_a_search(self, name: str) -> bool:
        return "optimizer" in self._stored(name, self._latest(name))[1]["source"]

    def _union(self, name: str, stored: Design, new: Design) -> Design:
        shared = [
            zip(stored.identities, new.identities, strict=False),
            zip(stored.seeds, new.seeds, strict=False),
        ]
        if any(first != second for pairs in shared for first, second in pairs):
            raise InputError(
                f"design {name!r} of {self.folder.parent} holds other runs "
                f"({', '.join(f'{key} {value}' for key, value in stored.source.items())}); "
                "add design=NAME to keep both, or choose another out="
            )
        longer = max(stored, new, key=lambda design: len(design.identities))
        union = replace(longer, seeds=max(stored.seeds, new.seeds, key=len))
        check_size(len(union.identities), len(union.seeds), len(union.budgets))
        return union

    def _path(self, name: str, number: int) -> Path:
        return self.folder / f"{name}.{number}.parquet"

    def _latest(self, name: str) -> int:
        if not _NAME.fullmatch(name):
            raise InputError(f"design must be lower-case letters, digits, - and _, not {name!r}")
        numbers = (path.name.split(".")[1] for path in self.folder.glob(f"{name}.*.parquet"))
        return max((int(number) for number in numbers if number.isdecimal()), default=0)

    def _stored(self, name: str, number: int) -> tuple[pa.Table, dict[str, Any]]:
        path = self._path(name, number)
        try:
            return parquet.from_bytes(path.read_bytes())
        except parquet.DamagedError as error:
            raise InputError(
                f"{path} is damaged; delete it and repeat the command that made it, which finds "
                "its runs in the pool"
            ) from error

    def _read(self, name: str, number: int, task: Task) -> Design:
        table, note = self._stored(name, number)
        configs = table.drop_columns("identity").to_pandas()
        if task.trainable:
            configs = configurations.typed(configs, task)
        else:
            configs = configs.rename(columns=lambda name: name.removeprefix(_PREFIX))
        return Design(configs, table["identity"].to_pylist(), **note)


def _to_bytes(design: Design, task: Task) -> bytes:
    configs = design.configs if task.trainable else design.configs.add_prefix(_PREFIX)
    table = pa.Table.from_pandas(configs.assign(identity=design.identities))
    fields = ("seeds", "budgets", "serialized_space", "source")
    return parquet.to_bytes(table, {field: getattr(design, field) for field in fields})
