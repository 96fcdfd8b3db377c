"""ARLBench's landscapes and optimiser runs, in each spelling that it has published."""

import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tunescape import configs
from tunescape.errors import InputError
from tunescape.landscapes import configurations, settings
from tunescape.landscapes.arlbench import (
    OPTIMIZER_SEED,
    RESULT_COLUMNS,
    axis,
    differ,
    distinct_configs,
    respelled,
)
from tunescape.landscapes.designs import check_size
from tunescape.landscapes.importers import assembly
from tunescape.landscapes.importers.options import MINIMIZE, Options
from tunescape.landscapes.landscape import Landscape, Status, status_of
from tunescape.landscapes.scale import Scale, looks_negated
from tunescape.landscapes.tables import Table, plain
from tunescape.landscapes.tasks import Task, as_task

OPTIMIZERS = ("rs", "smac_mf", "smac", "pbt")
UNKNOWN_OPTIMIZER = "unknown"
_STEP = "optimization_step"
log = logging.getLogger(__name__)


def recognises(table: Table, path: Path, options: Options) -> bool:
    """With score=, a table is the user's own, unless its task is clearly one of ARLBench's."""
    names = set(respelled(table).cells)
    if options.score is None:
        return "run_id" in names and bool(names & {"budget", "performance"})
    has_task = _tasks_named_by(options.name or path.name)
    return plain(options.score) == "performance" and "run_id" in names and bool(has_task)


def read(table: Table, path: Path, options: Options) -> Landscape:
    table = respelled(table)
    of_optimizer = OPTIMIZER_SEED in table.cells
    more = ("budget", "optimizer_seed") if of_optimizer else ()
    options.allow("this ARLBench file", "task", "score", "direction", *more)
    for name in RESULT_COLUMNS:
        if name not in table.cells and not (of_optimizer and name == "budget"):
            raise InputError(
                f"{path} has no column {name}; if it is not in ARLBench's layout, add score=COLUMN"
            )
    task = as_task(options.task or _task_of(table, path))
    if "environment" in table.cells:
        table = _rows_of(task, table)
    performance = assembly.without_placeholders(table.numbers("performance"))
    if options.direction == MINIMIZE:
        performance = -performance
    elif not options.direction and looks_negated(performance, task.protocol["environment"]):
        log.warning("%s seems to hold negated returns; if so, add direction=minimize", path)
    if not of_optimizer:
        return _landscape(table, task, performance)
    optimizer = _optimizer_of(path)
    if optimizer == "pbt":
        log.warning(
            "a PBT trial continues from others' weights, so its return is not its own alone"
        )
    return replace(_optimizer_runs(table, task, performance, options), optimizer=optimizer)


def _optimizer_of(path: Path) -> str:
    """ARLBench, and so the cache, keeps each optimiser's files in a folder of its name."""
    if (folder := plain(path.absolute().parent.name)) in OPTIMIZERS:
        return folder
    words = re.sub(r"\W", "_", f"_{path.name.lower()}_")
    return next((name for name in OPTIMIZERS if f"_{name}_" in words), UNKNOWN_OPTIMIZER)


def _landscape(table: Table, task: Task, performance: np.ndarray) -> Landscape:
    config_table, config_at = distinct_configs(table, task)
    (seeds, seed_at), (budgets, budget_at) = axis(table, "seed"), axis(table, "budget")
    shape = (len(config_table), len(seeds), len(budgets))
    check_size(*shape)
    task = _with_budgets(task, budgets, table.source)

    returns, present = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
    cell = (config_at, seed_at, budget_at)
    returns[cell], present[cell] = performance, True
    clashes = differ(returns[cell], performance)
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
        serialized_space=_space(config_table, task),
        configs=config_table,
        seeds=seeds,
        budgets=budgets,
        returns=returns,
        status=np.where(cut_short, Status.FAILED, status),
        errors=np.where(cut_short, np.array("the imported file lacks some budgets", object), None),  # type: ignore[call-overload]
        scale=Scale.of(task, returns),
    )


def _optimizer_runs(
    table: Table, task: Task, performance: np.ndarray, options: Options
) -> Landscape:
    """A configuration for each trial: one optimiser seed after another, each in its own order."""
    keys = pd.DataFrame({"search": pd.factorize(axis(table, OPTIMIZER_SEED)[1])[0]})
    if _STEP in table.cells:
        keys[_STEP] = configurations.legal_column(table, _STEP, settings.AMOUNT)
    keys["id"] = axis(table, "run_id")[1]
    trial = keys.groupby(list(keys)).ngroup().to_numpy()
    cells = table.cells.drop(columns=[OPTIMIZER_SEED, _STEP], errors="ignore").assign(run_id=trial)
    config_table, _ = distinct_configs(replace(table, cells=cells), task)

    budget: Any = task.protocol["total_steps"]
    if "budget" in table.cells:  # Hyperband divides budgets, which leaves fractions of a step
        budget = configurations.legal_column(table, "budget", settings.AMOUNT).round()
    seed = configurations.legal_column(table, "seed", settings.NATURAL)
    rows = assembly.results(trial, performance, seed, budget).set_axis(table.cells.index)
    if options.optimizer_seed is not None:
        searches = table.numbers(OPTIMIZER_SEED)
        rows = rows[searches == options.optimizer_seed]
        if rows.empty:
            known = ", ".join(f"{seed:g}" for seed in np.unique(searches))
            raise InputError(f"{table.source}: optimizer_seed must be one of {known}")
    rows = rows.drop_duplicates()
    clashes = rows.duplicated(["config", "seed", "budget"])
    if clashes.any():
        where = table.where(clashes.idxmax(), "performance")
        raise InputError(f"{where}: another row has this trial, seed and budget")

    searched = assembly.Searched(config_table, _space(config_table, task))
    rows = _trials_at(options.budget, rows, table.source)
    landscape = assembly.assemble(task, searched, rows, table.source, options.budget)
    return replace(landscape, task=_with_budgets(task, landscape.budgets, table.source))


def _trials_at(wanted: float | None, rows: pd.DataFrame, source: str) -> pd.DataFrame:
    """Returns after different amounts of training are not comparable, so one budget is taken."""
    budgets = np.unique(rows["budget"])
    budget = budgets[-1] if wanted is None else assembly.budget_among(budgets, wanted, source)
    kept = rows[rows["config"].isin(rows["config"][rows["budget"] == budget])]
    if wanted is None and len(kept) < len(rows):
        log.warning(
            "%s: %d of %d trials have the full budget and are read; for others add budget=%s",
            *(source, kept["config"].nunique(), rows["config"].nunique()),
            " or ".join(f"{other:.0f}" for other in budgets[:-1]),
        )
    return kept


def _space(config_table: pd.DataFrame, task: Task) -> dict[str, Any]:
    from tunescape.landscapes.spaces import covering, load_space  # ConfigSpace is slow to import

    return covering(load_space(None, task), config_table, task).to_serialized_dict()


def _with_budgets(task: Task, budgets: np.ndarray, source: str) -> Task:
    changes = {"space": task.space, "total_steps": budgets[-1], "n_checkpoints": len(budgets)}
    try:
        return Task.from_config(task.name, task.protocol | changes)
    except InputError as error:
        raise InputError(
            f"{source}, column budget must count environment steps: {error}"
        ) from error


def _tasks_named_by(text: str) -> list[str]:
    return [name for name in configs.options("task") if name in text.lower()]


def _task_of(table: Table, path: Path) -> str:
    """From the file's name, or else from its environment and its algorithm's hyperparameters."""
    named = _tasks_named_by(path.name)
    if not named and "environment" in table.cells:
        columns = set(table.cells) - {*RESULT_COLUMNS, "environment", OPTIMIZER_SEED, _STEP}
        algorithms = tuple(
            name
            for name in settings.ALGORITHM.choices
            if columns <= {*settings.hyperparameters(name)}
        )
        environments = table.cells["environment"].unique()
        named = [
            name
            for name in configs.options("task")
            if name.endswith(algorithms) and not name.startswith("gymnax")
            if _is_of(as_task(name), environments).any()
        ]
    if len(named) != 1:
        raise InputError(
            f"the name of {path} does not tell its task; add task=NAME, or if the results are not "
            "ARLBench's, score=performance and direction="
        )
    return named[0]


def _is_of(task: Task, environments: Any) -> np.ndarray:
    names = {task.name, task.name.rpartition("_")[0], plain(task.protocol["environment"])}
    return np.array([plain(environment) in names for environment in environments])


def _rows_of(task: Task, table: Table) -> Table:
    codes, environments = pd.factorize(table.cells["environment"], use_na_sentinel=False)
    own = _is_of(task, environments) | (len(environments) == 1)
    if not own.any():
        found = ", ".join(map(str, environments))
        raise InputError(f"{table.source} has no rows of {task.name}, only of {found}")
    return replace(table, cells=table.cells[own[codes]].drop(columns="environment"))
