"""Which columns of a user's table are hyperparameters, and what values those hold."""

import logging
import math
import re
from typing import Any, NamedTuple

import numpy as np

from tunescape.errors import InputError, unknown
from tunescape.landscapes.importers.options import Options
from tunescape.landscapes.importers.outcomes import MEASURES, is_state_column
from tunescape.landscapes.tables import Table, plain

OPTUNA = "params_"
# The prefix of Optuna's, scikit-learn's and Ray Tune's hyperparameters, and their own columns.
_TOOLS = {
    OPTUNA: r"number|datetime_(start|complete)",
    "param_": r"params|mean_fit_time|(mean|rank|split0)_test_score",
    "config/": r"trial_id|training_iteration|time_total_s|logdir",
}
_SEED = re.compile(r"(?!use_)(.*[\W_])?(seed|random_state)|(cv_)?fold(_id|_idx|_index)?")
# Not n_steps or epochs, which are settings.
_STEP = re.compile(
    r"(.*/|_)?((train|training|global|total|env|num(?=_time))_)?"
    r"((time_?)?steps?|epoch|iteration|iter|episode)"
)
_BOOKKEEPING = re.compile(
    r"id|index|number|name|run|trial|job|rank|notes?|comments?|date|timestamp|datetime.*|unnamed:.*"
    r"|(run|trial|job|config|experiment)_(id|name|number|dir)|(created|started|finished)(_at)?"
    r"|host(name)?|path|url|(error_)?message|exception|traceback"
)
_MEASURE_WORDS = "|".join(" ".join(MEASURES.values()).split())
_MEASURED = re.compile(
    rf"\b({_MEASURE_WORDS}|performance|walltime|elapsed|fps|throughput|rew|mcc|ndcg|rouge|ppl)"
    r"\d*\b|\bep len|\bepisode len\w* mean|^(mean|avg|average) "
)
# What makes a name with a measure in it a setting, as in `reward_scale`.
_SETTING = re.compile(
    r"^(?!.* per )(.* )?(alpha|beta|bonus|clip\w*|coef\w*|decay|delta|dim|discount|eps|epsilon"
    r"|factor|freq|gamma|horizon|interval|lambda|limit|lr|margin|multiplier|norm|normali[sz]e"
    r"|patience|penalty|pool\w*|reg|scale|scaling|shaping|size|smoothing|steps?|target|temperature"
    r"|thresh\w*|tol|tolerance|use|warmup|weights?|window)\b"
    r"|^(max|min) .*(time|seconds|duration|cost|len)|^(mixed )?precision$|\bgrad\w* acc\b"
    r"|(?<!cross )entropy(?! loss)"
)
# A mistyped number or a spreadsheet's error, but not log2 or the layers 64x64.
_NUMBER_LIKE = re.compile(r"(?!\d+([x_-]\d+)+$)(.*\W)?\d.*|#.+[!?]")
_LAYERS = re.compile(r"[1-9]\d+(, ?[1-9]\d+)+")
_TOTAL = re.compile(r"(grand_|sub)?totals?:?")
_SUMMARY = re.compile(r"(sum|mean|average|avg|median|std|stdev|count|overall|best|min|max):?")
_MOST_SUMMARY_ROWS = 8
_DIGITS = re.compile(r"\W*[\d.,]+(e[+-]?\d+)?\W*", re.IGNORECASE)
_MOST_CHOICES = 50
_MOST_NUMBERS_AMONG_CHOICES = 8
log = logging.getLogger(__name__)


class Roles(NamedTuple):
    hyperparameters: dict[str, str]  # each one's column
    seeds: list[str]
    budget: str | None
    states: list[str]


def column_of(name: str, table: Table) -> str:
    for prefix in ("", *_TOOLS):
        if prefix + plain(name) in table.cells:
            return prefix + plain(name)
    raise unknown("column", name, table.cells, table.source)


def tool_prefix(table: Table) -> str | None:
    """Only beside a tool's own columns does it mark hyperparameters: `param_count` does not."""
    for prefix, own in _TOOLS.items():
        has_own = any(re.fullmatch(own, name) for name in table.cells)
        if has_own and any(name.startswith(prefix) for name in table.cells):
            return prefix
    return None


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
    seeds = [seed] if seed else list(filter(_SEED.fullmatch, free))
    budget = budget or ("budget" if "budget" in free else None)
    prefix = tool_prefix(table)
    unmarked = [name for name in free if not (prefix and name.startswith(prefix))]
    states = [name for name in unmarked if is_state_column(table, name)]
    rest = [name for name in free if name not in (budget, *seeds, *states)]
    guessed = not named
    if prefix and guessed:
        named = {name.removeprefix(prefix): name for name in rest if name not in unmarked}
    elif guessed:
        named = {name: name for name in rest if not _is_no_setting(table, name)}

    steps = [name for name in unmarked if name in rest and _STEP.fullmatch(name)]
    steps = [name for name in steps if table.cells[name].nunique() > 1]
    settings = [column for column in named.values() if column not in steps]
    if settings and steps:
        budget, counters = _budget(table, [*settings, *seeds], steps, budget)
        named = {name: column for name, column in named.items() if column not in counters}
    if guessed and (others := [name for name in rest if name not in (budget, *named.values())]):
        log.warning(
            "%s: not taken as hyperparameters: %s; hyperparameters=NAME,... overrides that",
            *(table.source, ", ".join(others)),
        )
    if not named:
        raise InputError(
            f"{table.source} has no column of a hyperparameter; name some with hyperparameters="
        )
    return Roles(named, seeds, budget, states)


def _budget(
    table: Table, run: list[str], steps: list[str], given: str | None
) -> tuple[str | None, list[str]]:
    """The budget's column, and which of `steps` only count along curves."""
    cells = table.cells

    def repeats(*more: str) -> int:
        return cells.duplicated([*run, *more]).sum()

    if cells.duplicated(run, keep=False).mean() <= 0.5:
        return given, []
    budget = given or min(steps, key=lambda name: (repeats(name), cells[name].nunique()))
    if not given:
        log.warning(
            "%s: runs have several rows, so %s is taken as their budget; if it is a "
            "hyperparameter, hyperparameters=NAME,... with it undoes that",
            *(table.source, budget),
        )
    # Another is a setting if it is fixed within runs, or if it alone tells some apart.
    others = [n for n in steps if repeats(n) < repeats() and repeats(budget, n) == repeats(budget)]
    return budget, [budget, *others]


def refuse_summary(table: Table) -> None:
    """A spreadsheet's last rows of totals would pass for runs, and often for the best."""
    blank = table.cells.isna() | (table.cells == "")
    has_new_gaps = (blank.iloc[-1] & ~blank.iloc[:-1].any()).any()
    for row in table.cells.index[-_MOST_SUMMARY_ROWS:]:
        for name, cell in table.cells.loc[row].items():
            label, column = plain(cell), table.cells[name]
            is_total = _TOTAL.fullmatch(label)
            if not (is_total or _SUMMARY.fullmatch(label)) or (column == cell).sum() > 1:
                continue
            leads = name == blank.loc[row].idxmin()
            is_odd = _DIGITS.fullmatch(str(column.iloc[0])) or _is_no_setting(table, str(name))
            # Otherwise `mean` may be a choice, as of a pooling.
            if is_total or (leads and (is_odd or (has_new_gaps and row == blank.index[-1]))):
                raise InputError(
                    f"{table.source}, row {row} looks like a summary; delete it, "
                    f"or if it is a run, rename {cell!r}"
                )


def is_written_as_real(table: Table, name: str) -> bool:
    """Like 1.0, and without gaps, for which pandas writes whole numbers that way too."""
    column = table.cells[name]
    marked = column.drop_duplicates().astype(str).str.contains(r"\d[.,]\d+\s*$").any()
    return bool(marked) and None not in table.distinct(name)[1]


def mostly_numbers(table: Table, name: str) -> bool:
    texts = list(map(str, table.cells[name].unique()))
    return sum(bool(_DIGITS.fullmatch(text)) for text in texts) > len(texts) / 2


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
    whole = all(value % 1 == 0 for value in filter(_is_number, values))
    for text in [] if may_mix else spellings.values():
        mistyped = _NUMBER_LIKE.fullmatch(text) and not (whole and _LAYERS.fullmatch(text))
        if n_numbers > _MOST_NUMBERS_AMONG_CHOICES or (n_numbers and mistyped):
            where = table.where(table.first_row(codes == values.index(text)), name)
            raise InputError(
                f"{where}: {text!r} stands among numbers; correct it, or add ignore= or space="
            )
    return np.array(values, dtype=object)[codes]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_no_setting(table: Table, name: str) -> bool:
    if _BOOKKEEPING.fullmatch(name) or _SEED.fullmatch(name) or not name:
        return True
    if mostly_numbers(table, name):  # as text, `loss` is a choice
        words = re.sub(r"[\W_]+", " ", name).strip()
        return bool(_MEASURED.search(words)) and not _SETTING.search(words)
    n_texts = table.cells[name].nunique(dropna=False)
    return n_texts > _MOST_CHOICES or n_texts == len(table.cells) > 10
