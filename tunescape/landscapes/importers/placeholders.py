"""Scores that stand for a crash: those that the user names, and those that look like it."""

import logging
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes.importers.assembly import without_placeholders
from tunescape.landscapes.importers.options import MAXIMIZE, Options

_MOST_KINDS = 3  # of stand-ins in one file, which would hide one another
_FEWEST_FOR_A_RANGE = 5
log = logging.getLogger(__name__)


def screened(
    rows: pd.DataFrame,
    direction: str,
    options: Options,
    source: object,
    place: Callable[[int], str],
    done: np.ndarray | bool = True,
) -> pd.DataFrame:
    """`results` with NaN for all that is no score. `place` names a row, given its position."""
    written, named = rows["value"].to_numpy(), options.placeholder or []
    values = np.where(rows["error"].isna() & done, without_placeholders(written), np.nan)
    for placeholder in filter(np.isfinite, named):
        matches = np.isclose(written, placeholder, rtol=1e-6, atol=0)  # it may be a float32
        if not matches.any():
            raise InputError(f"{source} has no score {placeholder:.10g}; correct placeholder=")
        values[matches] = np.nan
    ranked = np.unique(values[~np.isnan(values)])[:: -1 if direction == MAXIMIZE else 1]
    if len(ranked) > 1 and not np.isnan(named).any():
        _check_best(ranked, named, f"{source}, {place(int(np.argmax(values == ranked[0])))}")
    if len(ranked) > 1 and options.floor is None:
        _check_worst(ranked, source)
    return rows.assign(value=values)


def _check_best(ranked: np.ndarray, named: list[float], where: str) -> None:
    """`ranked` has the distinct scores, best first."""
    counts = range(1, min(_MOST_KINDS + 1, len(ranked)))
    count = next((n for n in counts if _are_stand_ins(ranked[:n], ranked[n:])), 0)
    given = "".join(f"{value:.10g}," for value in named)
    suspects = ",".join(f"{value:.7g}" for value in ranked[: count or 1])
    advice = (
        f"{where}: the best score, {ranked[0]:g}, may stand for a crash; "
        f"add placeholder={given}{suspects} if it does, or placeholder={given}none"
    )
    if count:
        raise InputError(advice)
    if ranked[0] == 0:
        log.warning("%s", advice)


def _are_stand_ins(leaders: np.ndarray, others: np.ndarray) -> bool:
    """Real results have heavy tails, so a number that does not look typed must lie further out."""
    nearest, spread = leaders[-1], np.ptp(others)
    gap, whole = abs(nearest - others[0]), (leaders % 1 == 0).all()
    nines = all(
        re.fullmatch(r"-?9{3,}", f"{v:.6g}".replace(".", "")) and abs(v) > 99.5 for v in leaders
    )
    if nines and gap > spread / 10:
        return True
    if nearest < 0 <= others.min() and whole:  # -1 or -2 among losses
        return bool(
            (others % 1).any() or leaders.tolist() in ([-1], [-99]) or gap > 10 * spread > 0
        )
    if leaders.tolist() in ([0], [-1]):
        return len(others) >= _FEWEST_FOR_A_RANGE and gap > spread
    factor = 10 if (others * nearest < 0).all() else 100 if whole else 10_000
    return len(others) > 1 and abs(nearest) > max(1, factor * np.abs(others).max())


def _check_worst(ranked: np.ndarray, source: object) -> None:
    """One exploded run would give all others the same score."""
    behind = np.abs(ranked - ranked[0])
    if 0 < 100 * np.quantile(behind, 0.75, method="lower") < behind[-1]:
        log.warning(
            "%s: the worst score, %g, dwarfs the differences among most others; "
            "floor=VALUE counts every worse score as VALUE",
            *(source, ranked[-1]),
        )
