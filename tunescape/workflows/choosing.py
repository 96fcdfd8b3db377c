"""Which configurations an analysis is about."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tunescape.analysis.objective import active
from tunescape.errors import InputError
from tunescape.landscapes.arlbench import read_configs
from tunescape.landscapes.settings import Setting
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
    """A column that the space lacks would be ignored, so it must hold what every run had."""
    task, space = subject.landscape.task, subject.landscape.space
    given = read_configs(configs, task)
    for name in set(given) - set(space):
        if not np.allclose(given[name].dropna().astype(float), task.baseline[name], 1e-6, 0):
            raise InputError(
                f"{name} is outside the space: it was {task.baseline[name]} in every run"
            )
    return given


def _listed(values: Any) -> list[Any]:
    if values is None:
        return []
    return list(values) if np.ndim(values) else [values]
