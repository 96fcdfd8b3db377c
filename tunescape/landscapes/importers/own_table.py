"""A user's own table: a row for each result, of which only the score column need be named."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes.importers import columns, curves, outcomes
from tunescape.landscapes.importers.assembly import assemble, results
from tunescape.landscapes.importers.columns import column_of
from tunescape.landscapes.importers.given_spaces import fitted, names_in, read_space
from tunescape.landscapes.importers.inferred_spaces import inferred
from tunescape.landscapes.importers.options import LAST, Options
from tunescape.landscapes.importers.placeholders import screened
from tunescape.landscapes.landscape import Landscape, Status
from tunescape.landscapes.tables import Table
from tunescape.landscapes.tasks import Task

_OPTIONS = ("task", "score", "direction", "space", "hyperparameters", "ignore", "columns")
_OPTIONS_OF_RUNS = ("seed_column", "budget_column", "placeholder", "floor", "budget")
log = logging.getLogger(__name__)


def read(table: Table, path: Path, options: Options, source: str = "table") -> Landscape:
    options.allow("a table", *_OPTIONS, *_OPTIONS_OF_RUNS)
    if options.score is None:
        raise InputError(
            f"{path}: name the score column with score=; it has {', '.join(table.cells)}"
        )
    score = column_of(options.score, table)
    columns.refuse_summary(table)
    direction = options.direction or outcomes.direction_of(score, table.source)
    space = None if options.space is None else read_space(options.space)
    roles = columns.roles(table, score, options, None if space is None else names_in(space))
    named, budget = roles.hyperparameters, roles.budget
    optimizer = "optuna" if columns.tool_prefix(table) == columns.OPTUNA else None
    used = dict.fromkeys([score, *roles.seeds, budget, *roles.states, *named.values()])
    table = replace(table, cells=table.cells[[name for name in used if name]], score=score)

    ended = outcomes.outcomes(table, score, roles.states)
    ended = ended[ended["state"] != Status.MISSING]
    if len(ended) < len(table.cells):
        table = replace(table, cells=table.cells.loc[ended.index])
    may_mix = space is not None
    cells = pd.DataFrame(
        {name: columns.values_of(table, column, may_mix) for name, column in named.items()},
        ended.index,
        dtype=object,
    )
    if len(named) > 1 and (unset := cells.isna().all(axis=1)).any():
        raise InputError(f"{path}, row {unset.idxmax()} has no hyperparameter's value; delete it")
    rows = results(
        cells.groupby(list(cells), dropna=False, sort=False).ngroup().to_numpy(),
        ended["value"],
        _seeds(table, roles.seeds),
        _axis(table, budget, whole=False) if budget else 1,
        ended["error"].to_numpy(),
    )
    done = (ended["state"] == Status.DONE).to_numpy()
    blank = rows["value"].isna().to_numpy() & done
    rows = screened(
        rows, direction, options, path, lambda at: f"row {ended.index[at]}, column {score}", done
    )
    if rows["value"].isna().all():
        states = f", going by {', '.join(roles.states)}; see ignore=" if roles.states else ""
        raise InputError(f"{path} holds no run with a score in column {score}{states}")
    rows = _repeats_apart(_shared_seeds(rows, table.source))
    configs = cells[~rows["config"].duplicated().to_numpy()]
    if space is None:
        real = [name for name in named if columns.is_written_as_real(table, named[name])]
        searched = inferred(configs, path, real=real)
    else:
        searched = fitted(space, configs, path)
    name = options.name or path.name.partition(".")[0]
    task = Task.recorded(name, source, score, direction, floor=options.floor)
    rows, wanted = curves.without_unlogged(rows, blank), options.budget
    if wanted == LAST:
        rows, wanted = curves.last_rows(rows), None
    elif wanted is None and budget:
        curves.refuse_ragged(rows, table.source, budget)
    return replace(assemble(task, searched, rows, path, wanted), optimizer=optimizer)


def _seeds(table: Table, names: list[str]) -> np.ndarray | int:
    """With several columns, such as seed and fold, each combination counts as a seed."""
    varied = [name for name in names if table.cells[name].nunique(dropna=False) > 1] or names[:1]
    if len(varied) == 1 and columns.mostly_numbers(table, varied[0]):
        return _axis(table, varied[0], whole=True)
    return table.cells.groupby(varied, dropna=False).ngroup().to_numpy() if varied else 0


def _axis(table: Table, name: str, whole: bool) -> np.ndarray:
    values = table.numbers(name, whole)
    legal = (values >= 0) & (values < 2**53) & ((np.floor(values) == values) | (not whole))
    if not legal.all():
        raise InputError(
            f"{table.where(table.first_row(~legal), name)} must be a {'whole ' * whole}number, "
            "0 or more"
        )
    return values


def _shared_seeds(rows: pd.DataFrame, source: str) -> pd.DataFrame:
    """Seeds drawn anew for every run would leave nearly all of [config, seed] empty."""
    runs = rows[["config", "seed"]].drop_duplicates()
    most = runs["config"].value_counts().max()
    if runs["seed"].nunique() <= max(4 * most, len(runs) / 2):
        return rows
    log.info("%s: configurations share few seeds, so each one's are numbered from 0", source)
    return rows.assign(seed=rows.groupby("config")["seed"].rank(method="dense") - 1)


def _repeats_apart(rows: pd.DataFrame) -> pd.DataFrame:
    """A second result of one configuration, seed and budget is a configuration of its own."""
    repeat = rows.groupby(["config", "seed", "budget"]).cumcount()
    return rows.assign(config=rows.groupby([rows["config"], repeat], sort=False).ngroup())
