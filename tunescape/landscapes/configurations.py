"""Tables of configurations: checked, typed, and completed into all that a run needs."""

from typing import Any

import numpy as np
import pandas as pd

from tunescape.errors import InputError, unknown
from tunescape.landscapes.settings import Setting
from tunescape.landscapes.tables import Table
from tunescape.landscapes.tasks import Task

_DTYPES = {bool: "bool", int: "int64", float: "float64"}
_DTYPES_WITH_GAPS = _DTYPES | {int: "Int64"}


def legal_column(table: Table, name: str, setting: Setting, needed: Any = True) -> np.ndarray:
    """A column's values as floats. Where not `needed`, cells are not looked at and give NaN."""
    codes, values = table.distinct(name, whole=setting.kind is int)
    needed = np.broadcast_to(needed, codes.shape)
    legal = np.full(len(values), np.nan)
    first_uses = pd.Series(codes, table.cells.index)[needed].drop_duplicates()
    for row, code in first_uses.items():
        legal[code] = setting.legal(values[code], table.where(row, name))
    return np.where(needed, legal[codes], np.nan)


def from_table(table: Table, task: Task, ignored: set[str]) -> pd.DataFrame:
    """A configuration for each row. Every column but the `ignored` must be a hyperparameter."""
    names = [name for name in table.cells if name not in ignored]
    for name in names:
        if name not in task.hyperparameters:
            kind = f"{task.protocol['algorithm'].upper()} hyperparameter"
            raise unknown(kind, name, task.hyperparameters, table.source)
    if not names or table.cells.empty:
        raise InputError(f"{table.source} holds no configurations")
    columns: dict[str, np.ndarray] = {}
    for name in sorted(names, key=lambda name: bool(task.hyperparameters[name].switch)):
        setting = task.hyperparameters[name]
        columns[name] = legal_column(table, name, setting, needed=_active(name, columns, task))
    return typed(pd.DataFrame(columns), task)


def typed(configs: pd.DataFrame, task: Task) -> pd.DataFrame:
    """Columns in alphabetical order and of their own types, with inactive values removed."""
    columns = {}
    for name in sorted(configs.columns):
        setting = task.hyperparameters[name]
        active = np.broadcast_to(_active(name, configs, task), len(configs))
        dtypes = _DTYPES_WITH_GAPS if setting.switch else _DTYPES
        columns[name] = configs[name].astype(float).where(active).astype(dtypes[setting.kind])
    return pd.DataFrame(columns).reset_index(drop=True)


def completed(configs: pd.DataFrame, task: Task, names: Any) -> pd.DataFrame:
    """`configs` with the baseline value for each of `names` that it lacks."""
    lacking = {name: task.baseline[name] for name in names if name not in configs}
    return typed(configs.assign(**lacking), task)


def effective(configs: pd.DataFrame, task: Task) -> pd.DataFrame:
    """Every setting of each configuration's runs: the protocol, and all active hyperparameters."""
    fixed = {key: value for key, value in task.protocol.items() if key not in task.hyperparameters}
    return completed(configs, task, task.hyperparameters).assign(**fixed)


def _active(name: str, columns: Any, task: Task) -> Any:
    switch = task.hyperparameters[name].switch
    if switch is None:
        return True
    return np.asarray(columns[switch] if switch in columns else task.baseline[switch], dtype=bool)
