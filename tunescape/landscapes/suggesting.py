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
        if not all(rule.satisfied_by_value(config) for rule in space.parent_conditions_of[name]):
            continue
        if isinstance(item, IntegerHyperparameter):
            config[name] = trial.suggest_int(name, item.lower, item.upper, log=item.log)
        elif isinstance(item, FloatHyperparameter):
            config[name] = trial.suggest_float(name, item.lower, item.upper, log=item.log)
        else:
            config[name] = trial.suggest_categorical(name, choices(item))
    return {name: value for name, value in config.items() if value is not NotSet}
