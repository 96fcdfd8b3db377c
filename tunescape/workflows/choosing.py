"""Which configurations an analysis is about."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tunescape.analysis.objective import active
from tunescape.errors import InputError
from tunescape.landscapes.arlbench import read_configs
from tunescape.landscapes.encoding import check_allowed
from tunescape.landscapes.settings import Setting
from tunescape.landscapes.spaces import choices
from tunescape.landscapes.tables import Table, read_table
from tunescape.workflows.subject import Subject

Chosen = dict[str, dict[str, Any]]  # by a label for people

_PERCENTILE = Setting(float, high=100)
_MOST = 1000


def choose(
    subject: Subject,
    percentiles: Any = None,
    positions: Any = None,
    configs: str | Path | pd.DataFrame | None = None,
) -> Chosen:
    """Percentiles count from the best, so 0 is the best and 50 the median."""
    landscape, chosen = subject.landscape, {}
    table = landscape.configs
    ranked = landscape.ranking(subject.metric)
    for percentile in _listed(percentiles):
        percentile = _PERCENTILE.legal(percentile, "percentile")
        if ranked.empty:
            raise InputError("the landscape has no finished runs")
        position = ranked[round(percentile / 100 * (len(ranked) - 1))]
        name = f"percentile {percentile:g}" if percentile else "best"
        chosen[f"{name} (position {position})"] = table.iloc[[position]]
    for position in _listed(positions):
        position = Setting(int, high=len(table) - 1).legal(position, "position")
        chosen[f"position {position}"] = table.iloc[[position]]
    if configs is not None:
        given = _given(subject, configs)
        chosen |= {
            f"given {row + 1}": given.iloc[[row]] for row in range(min(len(given), _MOST + 1))
        }
    if len(chosen) > _MOST:
        raise InputError(f"an analysis takes at most {_MOST:,} configurations")
    return {label: active(landscape.space, config) for label, config in chosen.items()}


def _given(subject: Subject, configs: str | Path | pd.DataFrame) -> pd.DataFrame:
    landscape = subject.landscape
    if landscape.task.trainable:
        given = read_configs(configs, landscape.task)
    elif isinstance(configs, pd.DataFrame):
        given = configs
    else:
        table = read_table(Path(configs).expanduser(), list(landscape.space))
        names = [name for name in landscape.space if name in table.cells]
        given = pd.DataFrame({name: _column(table, name, landscape.space[name]) for name in names})
    check_allowed(landscape.space, given, landscape.fixed)
    return given


def _column(table: Table, name: str, hyperparameter: Any) -> list[Any]:
    """A choice that is text stays text, though it may look like a number."""
    texts = {} if hasattr(hyperparameter, "lower") else {str(c): c for c in choices(hyperparameter)}
    codes, values = table.distinct(name)
    cells = zip(table.cells[name], codes, strict=True)
    return [texts.get(str(cell).strip(), values[code]) for cell, code in cells]


def _listed(values: Any) -> list[Any]:
    if values is None:
        return []
    return list(values) if np.ndim(values) else [values]
