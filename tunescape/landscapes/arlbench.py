"""ARLBench's CSV layout: a row for each configuration, seed and checkpoint."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes import configurations
from tunescape.landscapes.settings import NATURAL
from tunescape.landscapes.tables import Table, read_table
from tunescape.landscapes.tasks import Task

SPELLINGS = {
    "config_id": "run_id",
    "training_steps": "budget",
    "training_seed": "seed",
    "optimisation_seed": "optimization_seed",
    "optimisation_step": "optimization_step",
}
RESULT_COLUMNS = ("run_id", "budget", "performance", "seed")
OPTIMIZER_SEED = "optimization_seed"


def read_configs(source: str | Path | pd.DataFrame, task: Task) -> pd.DataFrame:
    """A user's configurations: a row each, or those of a whole landscape in ARLBench's layout."""
    if isinstance(source, pd.DataFrame):
        table = respelled(Table.from_frame(source, "configs"))
    elif isinstance(source, str | Path):
        table = respelled(read_table(Path(source).expanduser(), task.hyperparameters))
    else:
        raise InputError(f"configs must be a file or a DataFrame, not a {type(source).__name__}")
    if OPTIMIZER_SEED in table.cells:
        raise InputError(f"{table.source} holds an optimiser's runs; give its landscape's export")
    if {"run_id", "performance"} <= set(table.cells):
        return distinct_configs(table, task)[0]
    return configurations.from_table(table, task, ignored={"run_id", "score"})


def respelled(table: Table) -> Table:
    spellings = {old: new for old, new in SPELLINGS.items() if new not in table.cells}
    return replace(table, cells=table.cells.rename(columns=spellings))


def axis(table: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A column's distinct whole numbers in rising order, and each row's position among them."""
    values = configurations.legal_column(table, name, NATURAL).astype(np.int64)
    return np.unique(values, return_inverse=True)


def distinct_configs(table: Table, task: Task) -> tuple[pd.DataFrame, np.ndarray]:
    """The configurations in the order of their ids, and each row's position among them."""
    rows = configurations.from_table(table, task, ignored=set(RESULT_COLUMNS))
    _, position = axis(table, "run_id")
    _, first = np.unique(position, return_index=True)
    for name in rows:
        values = rows[name].to_numpy(float, na_value=np.nan)
        changed = differ(values[first][position], values)
        if changed.any():
            where = table.where(table.first_row(changed), name)
            raise InputError(f"{where}: an earlier row gives this run_id another value")
    return rows.iloc[first].reset_index(drop=True), position


def differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Beyond the rounding of a file's last digits."""
    return ~np.isclose(first, second, rtol=1e-9, atol=0, equal_nan=True)
