"""Configurations as numbers: checked against a space, and scaled into the unit cube."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import CategoricalHyperparameter, ConfigurationSpace
from ConfigSpace.hyperparameters import IntegerHyperparameter, NumericalHyperparameter
from numpy.typing import NDArray

from tunescape.errors import InputError
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.spaces import choices

type Configs = pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]

_ROUNDING = 1e-6  # a bound that has been through float32 is still inside


def as_table(configs: Configs) -> pd.DataFrame:
    """A table as it is, a row for one configuration, or a row for each in a list."""
    if isinstance(configs, pd.DataFrame):
        if not configs.columns.is_unique:
            raise InputError("the configurations have two columns of one name")
        return configs
    rows: Any = configs if isinstance(configs, list | tuple) else [configs]
    if not all(isinstance(row, Mapping | pd.Series) for row in rows):
        kind = type(configs).__name__
        raise InputError(f"configurations are a DataFrame or mappings, not this {kind}")
    return pd.DataFrame([dict(row) for row in rows])


def vectors(space: ConfigurationSpace, configs: pd.DataFrame) -> Floats:
    """ConfigSpace's vectors, [hyperparameter, row]. NaN where inactive, whatever the cell holds."""
    result = np.full((len(space), len(configs)), np.nan)
    for index, (name, hyperparameter) in enumerate(space.items()):  # parents come first
        active = np.ones(len(configs), bool)
        for condition in space.parent_conditions_of[name]:
            active &= condition.satisfied_by_vector_array(result)
        if not active.any():
            continue
        if name not in configs:
            raise InputError(f"the configurations have no column {name}")
        column = configs[name] if active.all() else configs[name][active]
        result[index, active] = _checked(hyperparameter, column)
    return result


def features(space: ConfigurationSpace, configs: pd.DataFrame, one_hot: bool = False) -> Floats:
    """[row, feature] from 0 to 1, on a log scale where the space is.

    An inactive hyperparameter takes its default. Choices that are numbers or booleans have an
    order, and so one column, unless `one_hot` asks for a column for every choice.
    """
    columns = []
    for hyperparameter, vector in zip(space.values(), vectors(space, configs), strict=True):
        default = hyperparameter.to_vector(hyperparameter.default_value)
        vector = np.where(np.isnan(vector), default, vector)
        if isinstance(hyperparameter, NumericalHyperparameter):
            columns.append(vector)
            continue
        values = choices(hyperparameter)
        if isinstance(hyperparameter, CategoricalHyperparameter):
            if one_hot or not all(isinstance(value, int | float) for value in values):
                columns += [vector == index for index in range(len(values))]
                continue
            vector = np.argsort(np.argsort(values))[vector.astype(int)]
        columns.append(vector / max(len(values) - 1, 1))
    return np.column_stack(columns).astype(np.float64, copy=False)


def check_allowed(
    space: ConfigurationSpace, configs: pd.DataFrame, fixed: Mapping[str, Any]
) -> None:
    """Refuse what the space forbids, and other values of hyperparameters that it does not vary."""
    for name in fixed.keys() & set(configs.columns):
        given = pd.to_numeric(configs[name].dropna(), errors="coerce").to_numpy(float)
        if not np.allclose(given, fixed[name], _ROUNDING, 0):
            raise InputError(f"{name} is outside the space: it was {fixed[name]} in every run")
    for clause in space.forbidden_clauses:
        if (forbidden := clause.is_forbidden_vector_array(vectors(space, configs))).any():
            raise InputError(f"configuration {configs.index[forbidden.argmax()]} is {clause}")


def _checked(hyperparameter: Any, column: pd.Series) -> Floats:
    if isinstance(hyperparameter, NumericalHyperparameter):
        lower, upper = hyperparameter.lower, hyperparameter.upper
        values = _numbers(column)
        inside = values.clip(lower, upper)
        whole = isinstance(hyperparameter, IntegerHyperparameter)
        legal = (
            inside.round() == values if whole else abs(values - inside) <= _ROUNDING * abs(inside)
        )
        _refuse(column, ~legal, f"a {'whole ' * whole}number from {lower} to {upper}")
        return hyperparameter.to_vector(inside)
    known = {value: hyperparameter.to_vector(value) for value in choices(hyperparameter)}
    codes, distinct = pd.factorize(column.array, use_na_sentinel=False)
    vector = np.array([known.get(value, np.nan) for value in distinct], float)[codes]
    _refuse(column, np.isnan(vector), " or ".join(map(str, known)))
    return vector


def _numbers(column: pd.Series) -> Floats:
    """NaN for all else. Asking pandas only where it must be keeps single rows quick."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        return np.asarray(column.to_numpy(), float)
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)


def _refuse(column: pd.Series, illegal: NDArray[np.bool_], wanted: str) -> None:
    if illegal.any():
        row, value = column.index[illegal.argmax()], column.iloc[illegal.argmax()]
        shown = "empty" if pd.isna(value) else repr(value) if isinstance(value, str) else value
        raise InputError(
            f"configuration {row} is outside the space: {column.name} must be {wanted}, not {shown}"
        )
