"""A user's own table: a row for each result, of which only the score column need be named."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes.importers import columns, outcomes
from tunescape.landscapes.importers.assembly import assemble, results, without_placeholders
from tunescape.landscapes.importers.columns import column_of
from tunescape.landscapes.importers.given_spaces import fitted, names_in, read_space
from tunescape.landscapes.importers.inferred_spaces import inferred
from tunescape.landscapes.importers.options import Options
from tunescape.landscapes.landscape import Landscape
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
    named, seed, budget = roles.hyperparameters, roles.seed, roles.budget
    used = dict.fromkeys([score, seed, budget, *roles.states, *named.values()])
    table = replace(table, cells=table.cells[[name for name in used if name]])

    ended = outcomes.outcomes(table, score, roles.states).query("ended")
    if options.placeholder is None:
        outcomes.check_best(ended["value"], direction, table, score)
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
        ended["value"].mask(ended["value"] == options.placeholder),
        _axis(table, seed, whole=True) if seed else 0,
        _axis(table, budget, whole=False) if budget else 1,
        ended["error"].to_numpy(),
    )
    if np.isnan(without_placeholders(rows["value"].to_numpy())).all():
        raise InputError(f"{path} holds no run with a score in column {score}")
    rows = _repeats_apart(_shared_seeds(rows, table.source))
    configs = cells[~rows["config"].duplicated().to_numpy()]
    searched = inferred(configs, path) if space is None else fitted(space, configs, path)
    if options.floor is None:
        outcomes.check_worst(rows["value"], direction, table.source)
    name = options.name or path.name.partition(".")[0]
    task = Task.recorded(name, source, score, direction, floor=options.floor)
    return assemble(task, searched, rows, path, options.budget)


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
