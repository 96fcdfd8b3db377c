"""The space that a table of configurations suggests: types, ranges, scales and conditions."""

import logging
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes import spaces
from tunescape.landscapes.importers.assembly import Searched
from tunescape.landscapes.importers.given_spaces import fitted, of_one_kind
from tunescape.landscapes.spaces import Definition

_LEAST_LOG_RATIO = 8
_LEAST_ORDINAL_RATIO = 100
_MOST_LEVELS = 50
log = logging.getLogger(__name__)


def numeric(lower: float, upper: float, log: bool = False) -> Definition:
    """A range, of whole numbers if its bounds are ints."""
    kind = "uniform_int" if isinstance(lower, int) and isinstance(upper, int) else "uniform_float"
    return {"type": kind, "lower": lower, "upper": upper, "log": log}


def inferred(
    configs: pd.DataFrame,
    source: object,
    known: Mapping[str, Definition] | None = None,
    real: Collection[str] = (),
) -> Searched:
    """Columns that never vary are left out. `known` has the definitions that need no guess.

    The `real` columns are ranges of real numbers, even if all their values are whole.
    """
    varied = [name for name in configs if configs[name].nunique(dropna=False) > 1]
    varied = [name for name in varied if configs[name].notna().any()]
    if not varied:
        raise InputError(f"{source} has no hyperparameter that takes more than one value")
    configs = configs[varied].copy()
    entries = {
        name: (known or {}).get(name) or _definition(configs[name], name in real) for name in varied
    }
    conditions = []
    for name in sorted(varied, key=lambda name: configs[name].isna().sum()):
        if configs[name].notna().all():
            continue
        if condition := _condition(name, configs, entries):
            conditions.append(condition)
        elif isinstance(entries[name].get("choices", [0])[0], str):
            configs[name] = configs[name].fillna("none")
            entries[name] = _definition(configs[name])
        else:
            switch = f"{name}_is_set"
            log.warning(
                "%s: no column explains the gaps in %s, so %s is added", source, name, switch
            )
            configs[switch] = configs[name].notna()
            entries[switch] = _definition(configs[switch])
            conditions.append({"type": "EQ", "child": name, "parent": switch, "value": True})
    named = [entry | {"name": name} for name, entry in entries.items()]
    return fitted({"hyperparameters": named, "conditions": conditions}, configs, source)


def _definition(column: pd.Series, real: bool = False) -> Definition:
    values = column.dropna().drop_duplicates().tolist()
    if not of_one_kind(values):
        values = [f"{v:.15g}" if isinstance(v, float) else str(v) for v in values]
    values = sorted(set(values))
    if isinstance(values[0], str | bool):
        return {"type": "categorical", "choices": values}
    if not real and all(value % 1 == 0 and abs(value) < 2**53 for value in values):
        values = list(map(int, values))
    else:
        values = list(map(float, values))
    if len(values) == 1:
        return {"type": "constant", "value": values[0]}
    decades = values[0] == 0 and values[-1] >= _LEAST_ORDINAL_RATIO * values[1]
    if decades and len(values) <= _MOST_LEVELS and _is_log(np.array(values[1:])):
        return {"type": "ordinal", "sequence": values}  # a log scale has no place for the 0
    return spaces.stretched(numeric(values[0], values[-1], _is_log(np.array(values))), [])


def _is_log(values: np.ndarray) -> bool:
    """Do the sorted values lie more evenly on a log scale?"""
    if values[0] <= 0 or values[-1] < _LEAST_LOG_RATIO * values[0]:
        return False

    def unevenness(points: np.ndarray) -> float:
        shares = (points - points[0]) / (points[-1] - points[0])
        return np.abs(shares - np.linspace(0, 1, len(points))).mean()

    return bool(unevenness(np.log(values)) <= unevenness(values))


def _condition(
    name: str, configs: pd.DataFrame, entries: dict[str, Definition]
) -> dict[str, Any] | None:
    """The simplest rule on one other column that says exactly where `name` has a value."""
    active = configs[name].notna()
    for parent in sorted(entries.keys() - {name}, key=lambda n: (configs[n].nunique(), n)):
        column = configs[parent]
        on, off = column[active], column[~active].dropna()
        # A parent is set in more rows than its child, so no two explain each other.
        if on.isna().any() or off.empty:
            continue
        rule = {"child": name, "parent": parent}
        choices = entries[parent].get("choices", [])
        values = [choice for choice in choices if (on == choice).any()]
        if values and on.isin(values).all() and not off.isin(values).any():
            if len(values) == 1:
                return rule | {"type": "EQ", "value": values[0]}
            return rule | {"type": "IN", "values": values}
        if entries[parent]["type"] == "uniform_int" and column.nunique() <= len(column) / 2:
            if off.max() < on.min():
                return rule | {"type": "GT", "value": int(off.max())}
            if on.max() < off.min():
                return rule | {"type": "LT", "value": int(off.min())}
    return None
