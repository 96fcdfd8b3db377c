"""ARLBench's CSV layout: a row for each configuration, seed and checkpoint."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tunescape import configs
from tunescape.errors import InputError
from tunescape.landscapes import configurations
from tunescape.landscapes.designs import check_size
from tunescape.landscapes.files import replacing
from tunescape.landscapes.landscape import Landscape, Status, has_result, status_of
from tunescape.landscapes.scale import Scale
from tunescape.landscapes.settings import NATURAL
from tunescape.landscapes.tables import Table, read_table
from tunescape.landscapes.tasks import Task, as_task

_SPELLINGS = {"config_id": "run_id", "training_steps": "budget"}
_RESULT_COLUMNS = ("run_id", "budget", "performance", "seed")
_OPTIMIZER_COLUMNS = {"optimisation_seed", "optimization_seed"}
_CRASH_PLACEHOLDER = sys.float_info.min  # would beat every real return on Pendulum
_ROWS_PER_WRITE = 100_000


def read_landscape(path: Path, task: str | Task | None = None) -> Landscape:
    """The file's landscape. Budgets come from the file, the task from its name unless given."""
    from tunescape.landscapes.spaces import covering, load_space  # ConfigSpace is slow to import

    table = _respelled(read_table(path, [*_RESULT_COLUMNS, *_SPELLINGS]))
    for name in _RESULT_COLUMNS:
        if name not in table.cells:
            raise InputError(f"{path} has no column {name}")
    task = as_task(task or _task_named_by(path))
    config_table, config_at = _distinct_configs(table, task)
    (seeds, seed_at), (budgets, budget_at) = _axis(table, "seed"), _axis(table, "budget")
    shape = (len(config_table), len(seeds), len(budgets))
    check_size(*shape)
    task = _with_budgets(task, budgets, path)

    performance = _performance(table)
    returns, present = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
    cell = (config_at, seed_at, budget_at)
    returns[cell], present[cell] = performance, True
    clashes = _differ(returns[cell], performance)
    if clashes.any():
        where = table.where(table.first_row(clashes), "performance")
        raise InputError(
            f"{where}: another row has this run_id, seed and budget, with another value"
        )

    if not present.all(axis=-1).any():
        rarest = np.bincount(budget_at).argmin()
        where = table.where(table.first_row(budget_at == rarest), "budget")
        raise InputError(f"{where}: no run has every budget, and {budgets[rarest]} is the rarest")

    cut_short = present.any(axis=-1) & ~present.all(axis=-1)
    status = np.where(present.any(axis=-1), status_of(returns), Status.MISSING)
    return Landscape(
        task=task,
        serialized_space=covering(load_space(None, task), config_table, task).to_serialized_dict(),
        configs=config_table,
        seeds=seeds,
        budgets=budgets,
        returns=returns,
        status=np.where(cut_short, Status.FAILED, status),
        errors=np.where(cut_short, np.array("the imported file lacks some budgets", object), None),  # type: ignore[call-overload]
        scale=Scale.fit(returns, task.protocol["environment"]),
    )


def read_configs(source: str | Path | pd.DataFrame, task: Task) -> pd.DataFrame:
    """A user's configurations: a row each, or those of a whole landscape in ARLBench's layout."""
    if isinstance(source, pd.DataFrame):
        table = _respelled(Table.from_frame(source, "configs"))
    elif isinstance(source, str | Path):
        table = _respelled(read_table(Path(source).expanduser(), task.hyperparameters))
    else:
        raise InputError(f"configs must be a file or a DataFrame, not a {type(source).__name__}")
    if {"run_id", "performance"} <= set(table.cells):
        return _distinct_configs(table, task)[0]
    return configurations.from_table(table, task, ignored={"run_id", "score"})


def export(landscape: Landscape, out: str | Path) -> None:
    """Write the runs that are done or have diverged as CSV, compressed if `out` ends in .gz."""
    out = Path(out).expanduser()
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is not a regular file; name a file to write")
    if not has_result(landscape.status).any():
        raise InputError("the landscape has no finished runs to export")
    hyperparameters = {
        f"hp_config.{name}": pa.array(
            [None if pd.isna(v) else str(v) for v in column.tolist()], "str"
        )
        for name, column in landscape.configs.items()
    }
    header = ["run_id", "budget", "performance", *hyperparameters, "seed"]
    finished = np.broadcast_to(has_result(landscape.status)[..., None], landscape.returns.shape)
    cells = np.flatnonzero(finished)
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with replacing(out.resolve()) as draft, pa.output_stream(draft) as stream:
        stream.write(",".join(header).encode() + b"\n")
        for start in range(0, len(cells), _ROWS_PER_WRITE):
            cell = np.unravel_index(cells[start : start + _ROWS_PER_WRITE], finished.shape)
            columns = [
                cell[0],
                landscape.budgets[cell[2]],
                pa.array(landscape.returns[cell], from_pandas=True),
                *(values.take(cell[0]) for values in hyperparameters.values()),
                landscape.seeds[cell[1]],
            ]
            pyarrow.csv.write_csv(pa.table(columns, header), stream, options)


def _task_named_by(path: Path) -> str:
    named = [name for name in configs.options("task") if name in path.name.lower()]
    if len(named) != 1:
        raise InputError(f"the name of {path} does not tell its task; add task=NAME")
    return named[0]


def _with_budgets(task: Task, budgets: np.ndarray, path: Path) -> Task:
    changes = {"space": task.space, "total_steps": budgets[-1], "n_checkpoints": len(budgets)}
    try:
        return Task.from_config(task.name, task.protocol | changes)
    except InputError as error:
        raise InputError(f"{path}, column budget must count environment steps: {error}") from error


def _respelled(table: Table) -> Table:
    if _OPTIMIZER_COLUMNS & set(table.cells):
        raise InputError(f"{table.source} holds an optimiser's runs, not a landscape")
    spellings = {old: new for old, new in _SPELLINGS.items() if new not in table.cells}
    return replace(table, cells=table.cells.rename(columns=spellings))


def _axis(table: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A column's distinct whole numbers in rising order, and each row's position among them."""
    values = configurations.legal_column(table, name, NATURAL).astype(np.int64)
    return np.unique(values, return_inverse=True)


def _distinct_configs(table: Table, task: Task) -> tuple[pd.DataFrame, np.ndarray]:
    """The configurations in the order of their ids, and each row's position among them."""
    rows = configurations.from_table(table, task, ignored=set(_RESULT_COLUMNS))
    _, position = _axis(table, "run_id")
    _, first = np.unique(position, return_index=True)
    for name in rows:
        values = rows[name].to_numpy(float, na_value=np.nan)
        changed = _differ(values[first][position], values)
        if changed.any():
            where = table.where(table.first_row(changed), name)
            raise InputError(f"{where}: an earlier row gives this run_id another value")
    return rows.iloc[first].reset_index(drop=True), position


def _performance(table: Table) -> np.ndarray:
    codes, values = table.distinct("performance")
    for code, value in enumerate(values):
        if isinstance(value, str | bool):
            where = table.where(table.first_row(codes == code), "performance")
            raise InputError(f"{where} must be a number or empty, not {value!r}")
    returns = np.array(values, dtype=float)[codes]
    crashed = np.isclose(returns, _CRASH_PLACEHOLDER, rtol=0.1, atol=0)
    return np.where(np.isfinite(returns) & ~crashed, returns, np.nan)


def _differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Beyond the rounding of a file's last digits."""
    return ~np.isclose(first, second, rtol=1e-9, atol=0, equal_nan=True)
