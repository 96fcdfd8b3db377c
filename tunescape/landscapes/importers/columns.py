"""Which columns of a user's table are hyperparameters, and what values those hold."""

import logging
import math
import re
from typing import Any, NamedTuple

import numpy as np

from tunescape.errors import InputError, unknown
from tunescape.landscapes.importers.options import Options
from tunescape.landscapes.importers.outcomes import MEASURES, STATE_COLUMNS
from tunescape.landscapes.tables import Table, plain

# Of Optuna's, scikit-learn's and Ray Tune's tables.
_PREFIXES = ("params_", "param_", "config/")
_SEEDS = ("seed", "random_seed", "random_state", "training_seed")
_STEPS = ("training_steps", "global_step", "step", "timestep", "epoch", "iteration")
_BOOKKEEPING = re.compile(
    r"id|index|number|name|run|trial|job|rank|notes?|comments?|date|timestamp|datetime.*|unnamed:.*"
    r"|(run|trial|job|config|experiment)_(id|name|number|dir)|(created|started|finished)(_at)?"
    r"|host(name)?|path|url|(error_)?message|exception|traceback"
)
_MEASURED = re.compile(
    rf"(.*[\W_])?({'|'.join(' '.join(MEASURES.values()).split())}|performance|walltime)"
    r"([\W_]+(mean|std|min|max|avg|train|val|valid|test|s|sec|ms)\)?)*"
)
_SETTING = re.compile(
    r"(target|max|min|clip|use)_.*|(mixed_)?precision|(.*_)?entropy(?<!cross_entropy)"
)
# A mistyped number or a spreadsheet's error, but not log2 or the layers 64x64.
_NUMBER_LIKE = re.compile(r"(?!\d+([x_-]\d+)+$)(.*\W)?\d.*|#.+[!?]")
_SUMMARIES = ("total", "totals", "sum", "mean", "average", "avg", "median", "best", "min", "max")
_DIGITS = re.compile(r"\W*[\d.,]+(e[+-]?\d+)?\W*", re.IGNORECASE)
_MOST_CHOICES = 50
_MOST_NUMBERS_AMONG_CHOICES = 8
log = logging.getLogger(__name__)


class Roles(NamedTuple):
    hyperparameters: dict[str, str]  # each one's column
    seed: str | None
    budget: str | None
    states: list[str]


def column_of(name: str, table: Table) -> str:
    for prefix in ("", *_PREFIXES):
        if prefix + plain(name) in table.cells:
            return prefix + plain(name)
    raise unknown("column", name, table.cells, table.source)


def roles(table: Table, score: str, options: Options, in_space: list[str] | None) -> Roles:
    """What the options say, and for the other columns what their names and values suggest."""
    if in_space and options.hyperparameters:
        raise InputError("space= names the hyperparameters, so leave out hyperparameters=")
    named = {name: column_of(name, table) for name in in_space or options.hyperparameters or []}
    if score in named.values():
        raise InputError(f"{table.source}: {score} cannot be both the score and a hyperparameter")
    seed, budget = (n and column_of(n, table) for n in (options.seed_column, options.budget_column))
    taken = {score, seed, budget, *named.values()}
    taken |= {column_of(name, table) for name in options.ignore or []}
    free = [name for name in table.cells if name not in taken]
    seed = seed or next((name for name in _SEEDS if name in free), None)
    budget = budget or ("budget" if "budget" in free else None)
    states = [name for name in free if name in STATE_COLUMNS]
    named = named or _hyperparameters(table, [n for n in free if n not in (seed, budget, *states)])

    steps = None if budget else next((name for name in _STEPS if name in free), None)
    others = {name: column for name, column in named.items() if column != steps}
    run = [*others.values(), *filter(None, [seed])]
    if steps and others and table.cells.duplicated(run, keep=False).mean() > 0.5:
        log.warning(
            "%s: runs have several rows, so %s is taken as their budget", table.source, steps
        )
        named, budget = others, steps
    if not named:
        raise InputError(f"{table.source} has no column of a hyperparameter")
    return Roles(named, seed, budget, states)


def _hyperparameters(table: Table, candidates: list[str]) -> dict[str, str]:
    """All but ids, notes and other measures, which a warning names."""
    for prefix in _PREFIXES:
        if marked := {n.removeprefix(prefix): n for n in candidates if n.startswith(prefix)}:
            return marked
    others = [name for name in candidates if _is_no_setting(table, name)]
    if others:
        log.warning(
            "%s: not taken as hyperparameters: %s; hyperparameters=NAME,... overrides that",
            *(table.source, ", ".join(others)),
        )
    return {name: name for name in candidates if name not in others}


def refuse_summary(table: Table) -> None:
    """A spreadsheet's last row of totals would pass for a run, and often for the best."""
    last, first_column = table.cells.iloc[-1], table.cells.iloc[:, 0]
    if (
        plain(last.iloc[0]).rstrip(":") not in _SUMMARIES
        or (first_column == last.iloc[0]).sum() > 1
    ):
        return
    blank = table.cells.isna() | (table.cells == "")
    has_new_gaps = (blank.iloc[-1] & ~blank.iloc[:-1].any()).any()
    if has_new_gaps or _DIGITS.fullmatch(str(first_column.iloc[0])):
        raise InputError(f"{table.source}, row {last.name} looks like a summary; delete it")


def values_of(table: Table, name: str, may_mix: bool) -> np.ndarray:
    """A column's values. Text that differs only in letter case takes its first spelling."""
    codes, values = table.distinct(name)
    spellings: dict[str, str] = {}
    for code, value in enumerate(values):
        if isinstance(value, str):
            values[code] = spellings.setdefault(value.lower(), value)
        elif isinstance(value, float) and math.isinf(value):
            values[code] = spellings.setdefault(str(value), str(value))
    n_numbers = sum(map(_is_number, values))
    for text in [] if may_mix else spellings.values():
        if n_numbers > _MOST_NUMBERS_AMONG_CHOICES or (n_numbers and _NUMBER_LIKE.fullmatch(text)):
            where = table.where(table.first_row(codes == values.index(text)), name)
            raise InputError(
                f"{where}: {text!r} stands among numbers; correct it, or add ignore= or space="
            )
    return np.array(values, dtype=object)[codes]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_no_setting(table: Table, name: str) -> bool:
    if _BOOKKEEPING.fullmatch(name) or not name:
        return True
    cells = table.cells[name]
    texts = list(map(str, cells.unique()))
    n_numbers = sum(bool(_DIGITS.fullmatch(text)) for text in texts)
    if n_numbers > len(texts) / 2:  # as text, `loss` is a choice
        return bool(_MEASURED.fullmatch(name)) and not _SETTING.fullmatch(name)
    return len(texts) > _MOST_CHOICES or len(texts) == len(cells) > 10
