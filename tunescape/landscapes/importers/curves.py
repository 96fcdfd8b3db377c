"""Learning curves as people log them: with gaps, and ending at different steps."""

import numpy as np
import pandas as pd

from tunescape.errors import InputError

_RUN = ["config", "seed"]


def without_unlogged(rows: pd.DataFrame, blank: np.ndarray) -> pd.DataFrame:
    """A `blank` score is no crash at a budget that several runs have, none with a score."""
    at_budget = rows.groupby("budget")["value"]
    unlogged = blank & (at_budget.transform("count") == 0) & (at_budget.transform("size") > 1)
    has_nothing_else = unlogged.groupby([rows[name] for name in _RUN]).transform("all")
    return rows[~unlogged | has_nothing_else]


def last_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Each run's, all at one budget."""
    return _ends(rows).assign(budget=rows["budget"].max())


def refuse_ragged(rows: pd.DataFrame, source: str, column: str) -> None:
    """Runs that stop early count as failed, which must not be the fate of most."""
    last = rows["budget"][rows["value"].notna()].max()
    ends = _ends(rows).dropna(subset="value")["budget"]  # a crash explains an early end
    if (n_reached := (ends == last).sum()) < len(ends) / 2:
        raise InputError(
            f"{source}: only {n_reached} of {len(ends)} runs reach {column} {last:.10g}; add "
            "budget=last to score each at its last row, or budget=N, or if it is a "
            "hyperparameter, hyperparameters="
        )


def _ends(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.loc[rows.groupby(_RUN)["budget"].idxmax()]
