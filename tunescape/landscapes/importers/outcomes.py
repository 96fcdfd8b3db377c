"""What a user's table says about how runs ended: direction, crashes and placeholders."""

import logging
import re

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes.importers.assembly import without_placeholders
from tunescape.landscapes.importers.options import MAXIMIZE, MINIMIZE
from tunescape.landscapes.landscape import Status
from tunescape.landscapes.tables import Table, plain

MEASURES = {
    MAXIMIZE: "acc accuracy auc auroc bleu f1 iou precision r2 recall return returns reward "
    "rewards score",
    MINIMIZE: "cost duration entropy err error latency logloss loss mae mape mse nll perplexity "
    "regret rmse runtime seconds time wer",
}
_STATE_WORDS = {
    Status.DONE: "complete completed done finished ok succeeded success successful terminated",
    Status.DIVERGED: "diverged",
    Status.FAILED: "aborted canceled cancelled crash crashed error errored fail failed failure "
    "killed memout memoryout oom pruned timed_out timeout",
    Status.MISSING: "pending queued running waiting",
}
_STATES = {word: state for state, words in _STATE_WORDS.items() for word in words.split()}
_FLAG_COLUMNS = {"crashed": True, "failed": True, "diverged": True, "success": False}
STATE_COLUMNS = ("status", "state", *_FLAG_COLUMNS)
log = logging.getLogger(__name__)


def direction_of(score: str, source: str) -> str:
    """From the name, and aloud."""
    words = set(re.split(r"[\W_]+", score))
    found = [direction for direction, names in MEASURES.items() if words & set(names.split())]
    if len(found) != 1 or words & {"neg", "negative", "minus", "inv", "inverse"}:
        raise InputError(
            f"{source}: is a higher {score} better? Add direction={MAXIMIZE} or {MINIMIZE}"
        )
    better, other = ("higher", MINIMIZE) if found == [MAXIMIZE] else ("lower", MAXIMIZE)
    log.warning(
        "going by its name, a %s %s is better; if not, add direction=%s", better, score, other
    )
    return found[0]


def outcomes(table: Table, score: str, state_columns: list[str]) -> pd.DataFrame:
    """Each row's `value`, its `error` if it failed, and whether it has `ended`."""
    codes, cells = table.distinct(score)
    stated = [plain(cell) if isinstance(cell, str) else None for cell in cells]
    words = pd.Series(
        np.array([w if w in _STATES else "done" for w in stated])[codes], table.cells.index
    )
    for name in state_columns:
        words = words.where(words.map(_STATES) != Status.DONE, _words(table, name))
    states = words.map(_STATES)
    values = table.as_numbers(score, codes, cells, needed=(states == Status.DONE).to_numpy())
    errors = ("the table says " + words).where(states == Status.FAILED)
    return pd.DataFrame({"value": values, "error": errors, "ended": states != Status.MISSING})


def check_best(values: pd.Series, direction: str, table: Table, score: str) -> None:
    """A best score like -999 is more often a stand-in for a crash than a result."""
    real = pd.Series(without_placeholders(values.to_numpy()), values.index).dropna()
    if real.nunique() < 2:
        return
    row = real.idxmax() if direction == MAXIMIZE else real.idxmin()
    best, others = real[row], real[real != real[row]]
    apart = (others - best).abs().min() > (others.max() - others.min()) / 10
    advice = (
        f"{table.where(row, score)}: the best score, {best:g}, may stand for a crash; "
        f"add placeholder={best:g} if it does, or placeholder=none"
    )
    nines = re.fullmatch(r"-?9{2,}", f"{best:.0f}") and best % 1 == 0 and abs(best) > 99
    if (best in (-1, -99) and others.min() >= 0) or (nines and apart):
        raise InputError(advice)
    if best == 0:
        log.warning("%s", advice)


def check_worst(values: pd.Series, direction: str, source: str) -> None:
    """One exploded run would give all others the same score."""
    gains = without_placeholders(values.to_numpy()) * (1 if direction == MAXIMIZE else -1)
    worst, poor, best = np.nanquantile(np.unique(gains), [0, 0.25, 1], method="higher")
    if 0 < 100 * (best - poor) < best - worst:
        log.warning(
            "%s: the worst score, %g, dwarfs the differences among most others; "
            "floor=VALUE counts every worse score as VALUE",
            *(source, worst if direction == MAXIMIZE else -worst),
        )


def _words(table: Table, name: str) -> np.ndarray:
    codes, cells = table.distinct(name)
    words = []
    for code, cell in enumerate(cells):
        word = "done" if cell is None else plain(cell).rpartition(".")[2]  # or TrialState.FAIL
        if name in _FLAG_COLUMNS and cell in (0, 1):
            word = name.replace("success", "failed") if cell == _FLAG_COLUMNS[name] else "done"
        if word not in _STATES:
            raise InputError(
                f"{table.where(table.first_row(codes == code), name)}: did a run with {cell!r} "
                f"succeed? Write done, failed or diverged, or add ignore={name}"
            )
        words.append(word)
    return np.array(words, object)[codes]
