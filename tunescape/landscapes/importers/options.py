"""What a user may say about a file of results, from Python or as the command line's text."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from tunescape.errors import InputError, unknown
from tunescape.landscapes.tables import plain
from tunescape.landscapes.tasks import Task

MAXIMIZE, MINIMIZE = "maximize", "minimize"
LAST = math.inf  # as a budget: wherever each run ends
_DIRECTIONS = dict.fromkeys([MAXIMIZE, "maximise", "max", "higher"], MAXIMIZE)
_DIRECTIONS |= dict.fromkeys([MINIMIZE, "minimise", "min", "lower"], MINIMIZE)


@dataclass(frozen=True)
class Options:
    """`tunescape.load` describes each."""

    task: str | Task | None = None
    score: str | None = None
    direction: str | None = None
    space: Any = None
    hyperparameters: list[str] | None = None
    ignore: list[str] | None = None
    columns: list[str] | None = None
    seed_column: str | None = None
    budget_column: str | None = None
    placeholder: list[float] | None = None  # a NaN says that there is no other
    floor: float | None = None
    budget: float | None = None
    optimizer_seed: float | None = None
    part: str | None = None

    @classmethod
    def of(cls, **given: Any) -> "Options":
        known = [field.name for field in fields(cls)]
        for key in given.keys() - set(known):
            raise unknown("option", key, known)
        return cls(**{key: _parsed(key, v) for key, v in given.items() if v is not None})

    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]

    def allow(self, kind: str, *keys: str) -> None:
        """An option that would have no effect is refused."""
        for key in self.given():
            if key not in keys:
                raise InputError(f"{key}= is not for {kind}, whose options are {', '.join(keys)}")
        if self.budget == LAST and "budget_column" not in keys:
            raise InputError(f"budget=last is for your own table; give {kind} a number")

    @property
    def name(self) -> str | None:
        return self.task.name if isinstance(self.task, Task) else self.task


def chosen(wanted: str | None, names: Collection[str], key: str, source: object) -> str:
    """The one of `names` that the option `key` asks for, in any letter case, or the only one."""
    if not names:
        raise InputError(f"{source} holds no results")
    if wanted is None:
        if len(names) > 1:
            raise InputError(f"{source} holds several; add {key}= with one of {' '.join(names)}")
        return next(iter(names))
    for name in names:
        if name == wanted or (wanted not in names and plain(name) == plain(wanted)):
            return name
    raise unknown(key, wanted, names, str(source))


def _parsed(key: str, value: Any) -> Any:
    if key == "direction":
        if plain(value) not in _DIRECTIONS:
            raise InputError(f"direction must be {MAXIMIZE} or {MINIMIZE}, not {value!r}")
        return _DIRECTIONS[plain(value)]
    if key in ("hyperparameters", "ignore", "columns"):
        names = value.strip("[]").split(",") if isinstance(value, str) else value
        if not isinstance(names, Collection):
            raise InputError(f"{key} must be a list of names, not {value!r}")
        return [plain(name) for name in names]
    if key == "placeholder":
        items = value.strip("[]").split(",") if isinstance(value, str) else np.ravel(value).tolist()
        return [math.nan if plain(item) == "none" else _number(key, item) for item in items]
    if key == "budget" and plain(value) == "last":
        return LAST
    if key in ("floor", "budget", "optimizer_seed"):
        return _number(key, value)
    return value if key == "space" or isinstance(value, Task) else str(value)


def _number(key: str, value: Any) -> float:
    with suppress(ValueError, TypeError):
        if math.isfinite(number := float(value)):
            return number
    raise InputError(f"{key} must be a number, not {value!r}")
