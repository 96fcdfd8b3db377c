"""A space in Optuna's terms."""

from typing import Any

from ConfigSpace import ConfigurationSpace
from ConfigSpace.hyperparameters import FloatHyperparameter, IntegerHyperparameter
from ConfigSpace.types import NotSet

from tunescape.landscapes.spaces import choices


def suggest(trial: Any, space: ConfigurationSpace) -> dict[str, Any]:
    """Ask an Optuna trial for each hyperparameter that its earlier answers make active."""
    config: dict[str, Any] = dict.fromkeys(space, NotSet)
    for name, item in space.items():
        if all(rule.satisfied_by_value(config) for rule in space.parent_conditions_of[name]):
            config[name] = _suggested(trial, item)
    return {name: value for name, value in config.items() if value is not NotSet}


def _suggested(trial: Any, item: Any) -> Any:
    if isinstance(item, IntegerHyperparameter):
        return trial.suggest_int(item.name, item.lower, item.upper, log=item.log)
    if isinstance(item, FloatHyperparameter):
        return trial.suggest_float(item.name, item.lower, item.upper, log=item.log)
    return trial.suggest_categorical(item.name, choices(item))
