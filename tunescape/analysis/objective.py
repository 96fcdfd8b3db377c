"""Asking an objective: only for valid configurations, and for many at a time."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from ConfigSpace.hyperparameters import (
    FloatHyperparameter,
    IntegerHyperparameter,
    NumericalHyperparameter,
)

from tunescape.errors import InputError
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.encoding import as_table, vectors
from tunescape.landscapes.spaces import choices

type Objective = Callable[[pd.DataFrame], Any]
type Config = Mapping[str, Any]

MOST_ROWS = 10_000_000


def evaluate(
    objective: Objective, space: ConfigurationSpace, table: pd.DataFrame, distinct: bool = True
) -> Floats:
    """[row, seed] for a table that has a value for every hyperparameter, active or not.

    With `distinct`, rows that differ only in inactive values are asked for once.
    """
    if space.forbidden_clauses:
        raise InputError("the space forbids some combinations, which no analysis can avoid")
    configs, points = _valid(space, table)
    rows = np.arange(len(configs))
    if distinct:
        rows = pd.DataFrame(points.T).groupby(list(range(len(space))), sort=False, dropna=False)
        rows = rows.ngroup().to_numpy()
        configs = configs.iloc[np.unique(rows, return_index=True)[1]].reset_index(drop=True)
    scores = np.asarray(objective(configs), float)
    if scores.ndim not in (1, 2) or len(scores) != len(configs):
        raise InputError(f"the objective gave shape {scores.shape} for {len(configs)} rows")
    if not np.isfinite(scores).all():
        raise InputError("the objective gave a score that is not a finite number")
    return scores.reshape(len(configs), -1)[rows]


def valid(space: ConfigurationSpace, table: pd.DataFrame) -> pd.DataFrame:
    """As in a landscape: columns of their own types, with inactive values missing."""
    return _valid(space, table)[0]


def active(space: ConfigurationSpace, config: Config) -> dict[str, Any]:
    """A configuration's active values. Raises if one is missing or outside the space."""
    table = as_table(config)
    if len(table) != 1:
        raise InputError(f"one configuration is needed here, not {len(table)}")
    values = valid(space, table).to_dict("records")[0]
    return {name: value for name, value in values.items() if pd.notna(value)}


def filled(
    space: ConfigurationSpace, config: Config, other: Config | None = None
) -> dict[str, Any]:
    """With the value that each inactive hyperparameter takes if it becomes active."""
    defaults = {name: item.default_value for name, item in space.items()}
    return defaults | ({} if other is None else active(space, other)) | active(space, config)


def grid(hyperparameter: Any, n_points: int) -> list[Any]:
    """Evenly spaced values, on a log scale where the space is; or else every choice."""
    if not isinstance(hyperparameter, NumericalHyperparameter):
        return choices(hyperparameter)
    spaced = np.geomspace if hyperparameter.log else np.linspace
    values = spaced(hyperparameter.lower, hyperparameter.upper, n_points)
    whole = isinstance(hyperparameter, IntegerHyperparameter)
    return (np.unique(values.round().astype(int)) if whole else values).tolist()


def with_values(configs: pd.DataFrame, values: Mapping[str, Any]) -> pd.DataFrame:
    """As `assign`, which takes no column that is called `self`."""
    changed = configs.copy()
    for name, value in values.items():
        changed[name] = value
    return changed


def check_size(n_rows: int, advice: str) -> None:
    if n_rows > MOST_ROWS:
        raise InputError(f"{n_rows:,} configurations are over the limit of {MOST_ROWS:,}; {advice}")


def _valid(space: ConfigurationSpace, table: pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
    points = vectors(space, table)
    table, columns = table.reindex(columns=list(space)).reset_index(drop=True), {}
    for (name, item), vector in zip(space.items(), points, strict=True):
        inactive = np.isnan(vector)
        column = table[name].mask(inactive) if inactive.any() else table[name]
        if isinstance(item, IntegerHyperparameter):
            kind = "Int64" if space.parent_conditions_of[name] else "int64"
            columns[name] = column.astype(float).astype(kind)
        elif isinstance(item, FloatHyperparameter):
            values = column.to_numpy(float, na_value=np.nan)
            columns[name] = values.clip(item.lower, item.upper)  # of rounding
        else:  # so that a 1.0 from a row of floats is True again
            codes, given = pd.factorize(column)
            own = {value: value for value in choices(item)}
            distinct = pd.Series([own[value] for value in given]).array
            columns[name] = distinct.take(codes, allow_fill=bool((codes < 0).any()))
    return pd.DataFrame(columns), points
