"""What a user's table says about how runs ended: the score's direction, and crashes."""

import logging
import re
from typing import Any

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes.importers.options import MAXIMIZE, MINIMIZE
from tunescape.landscapes.landscape import Status
from tunescape.landscapes.tables import Table, plain

MEASURES = {
    MAXIMIZE: "acc accuracy auc auroc bleu f1 iou precision r2 recall return returns reward "
    "rewards score",
    MINIMIZE: "brier cost crps duration entropy err error fid latency logloss loss mae mape mse "
    "nll perplexity regret rmse runtime seconds time wer",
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
_ERROR_COLUMN = re.compile(
    r"((run|trial|job|last|has|is)_)?(err|error|exception|traceback|failure)s?"
    r"(_(message|msg|text|type|file|reason))?|fail_reason"
)
_EXIT_COLUMN = re.compile(r"(exit|return|error)_?(code|status)")
_NO_ERROR = re.compile(r"no_(error|exception)s?|\W*")
log = logging.getLogger(__name__)


def direction_of(score: str, source: str) -> str:
    """From the name, and aloud."""
    words = set(re.split(r"[\W_]+", re.sub(r"(brier|crps|fid)_score", r"\1", score)))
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


def is_state_column(table: Table, name: str) -> bool:
    """By its cells too: `random_state` holds seeds, and `error` may be a measure."""
    if name in ("status", "state", *_FLAG_COLUMNS) or _EXIT_COLUMN.fullmatch(name):
        return True
    if name.endswith(("status", "state")):
        return any(_word(cell) in _STATES for cell in table.cells[name].unique())
    if _ERROR_COLUMN.fullmatch(name):
        _, cells = Table(table.source, table.cells[[name]]).distinct(name)
        return any(isinstance(cell, str) for cell in cells) or set(cells) <= {None, 0, 1}
    return False


def outcomes(table: Table, score: str, state_columns: list[str]) -> pd.DataFrame:
    """Each row's `state`, its `value` whatever the state, and its `error` if it failed."""
    codes, cells = table.distinct(score)
    stated = [plain(cell) if isinstance(cell, str) else None for cell in cells]
    words = pd.Series(
        np.array([w if w in _STATES else "done" for w in stated])[codes], table.cells.index
    )
    said = {name: _words(table, name) for name in state_columns}
    for column in said.values():
        words = words.where((words.map(_STATES) != Status.DONE) | (column == ""), column)
    states = words.map(_STATES)
    done = (states == Status.DONE).to_numpy()
    values = table.as_numbers(score, codes, cells, needed=done)
    for name, column in said.items():
        if (unsure := (column == "") & done & ~np.isnan(values)).any():
            raise _unclear(table, name, unsure, "a score but no state")
    errors = ("the table says " + words).where(states == Status.FAILED)
    return pd.DataFrame({"state": states, "value": values, "error": errors})


def _words(table: Table, name: str) -> np.ndarray:
    """Each row's state word. It is empty for a blank in a column that marks success."""
    codes, cells = table.distinct(name)
    if _ERROR_COLUMN.fullmatch(name) or _EXIT_COLUMN.fullmatch(name):
        flags = bool(_EXIT_COLUMN.fullmatch(name)) or all(
            cell in (0, 1) for cell in cells if isinstance(cell, float | int)
        )
        return np.array(["error" if _is_error(c, flags) else "done" for c in cells], object)[codes]
    words = []
    for code, cell in enumerate(cells):
        word = "" if cell is None else _word(cell)
        if name in _FLAG_COLUMNS and cell in (0, 1):
            word = name.replace("success", "failed") if cell == _FLAG_COLUMNS[name] else "done"
        if cell is not None and word not in _STATES:
            raise _unclear(table, name, codes == code, repr(cell))
        words.append(word)
    if _FLAG_COLUMNS.get(name) or Status.DONE not in map(_STATES.get, words):
        words = [word or "done" for word in words]  # only crashes are marked
    return np.array(words, object)[codes]


def _word(cell: Any) -> str:
    return plain(cell).rpartition(".")[2]  # or TrialState.FAIL


def _is_error(cell: Any, numbers_are_flags: bool) -> bool:
    if isinstance(cell, str):
        return _STATES.get(plain(cell)) != Status.DONE and not _NO_ERROR.fullmatch(plain(cell))
    return bool(cell) and numbers_are_flags


def _unclear(table: Table, name: str, rows: np.ndarray, what: str) -> InputError:
    return InputError(
        f"{table.where(table.first_row(rows), name)}: did a run with {what} succeed? "
        f"Write done, failed or diverged, or add ignore={name}"
    )
