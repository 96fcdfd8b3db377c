"""Search spaces: the named ones, those in users' files, and their fit to given configurations."""

import copy
import json
import math
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ConfigSpace as CS  # noqa: N817
import numpy as np
import pandas as pd
import yaml
from ConfigSpace.hyperparameters import IntegerHyperparameter, NumericalHyperparameter
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tunescape import configs
from tunescape.errors import InputError, unknown
from tunescape.landscapes.settings import FLAG, Setting
from tunescape.landscapes.tasks import Task

Definition = dict[str, Any]  # one hyperparameter, in ConfigSpace's serialised form

_LARGEST_FILE = 2**20
_BOUND_PLACES = 13
_FIELDS = {
    "uniform_float": {"lower", "upper", "log"},
    "uniform_int": {"lower", "upper", "log"},
    "categorical": {"choices", "weights"},
    "ordinal": {"sequence"},
    "constant": {"value"},
}
_TOP_FIELDS = {"hyperparameters", "conditions", "forbiddens", "name", "meta", "seed"}
_TOP_FIELDS |= {"format_version", "json_format_version", "python_module_version"}
_IGNORED_FIELDS = {"type", "name", "meta", "default", "default_value"}


def load_space(
    source: str | Path | CS.ConfigurationSpace | None, task: Task
) -> CS.ConfigurationSpace:
    """A named space, a YAML or JSON file or a ConfigSpace, checked against the task's algorithm."""
    where, content = space_content(task.space if source is None else source)
    space = _space(definitions_in(content, where), task, where)
    _check_rules(content, task, where)
    for name in space:
        switch = task.hyperparameters[name].switch
        if switch and True not in (
            choices(space[switch]) if switch in space else [task.baseline[switch]]
        ):
            raise InputError(f"{where}: {name} has no effect, as {switch} is never true")
    return space


def space_content(source: str | Path | CS.ConfigurationSpace) -> tuple[str, Any]:
    """What to call a space in messages, and all that it says, unchecked."""
    if isinstance(source, CS.ConfigurationSpace):
        return "the space", source.to_serialized_dict()
    if not isinstance(source, str | Path):
        kind = type(source).__name__
        raise InputError(f"space must be a name, a file or a ConfigurationSpace, not a {kind}")
    if source in configs.options("space"):
        return f"space {source}", configs.option("space", str(source))
    if Path(source).expanduser().is_file():
        return str(source), _read(Path(source).expanduser())
    raise unknown("space or space file", str(source), configs.options("space"))


def covering(
    space: CS.ConfigurationSpace, table: pd.DataFrame, task: Task
) -> CS.ConfigurationSpace:
    """The space of `table`'s columns: as in `space`, but wide enough for every value."""
    known = definitions_in(space.to_serialized_dict(), "the space")
    definitions = {
        name: _widened(known.get(name), sorted(table[name].dropna().unique().tolist()), task, name)
        for name in table.columns
    }
    return _space(definitions, task, "the configurations")


def deserialized(serialized: dict[str, Any]) -> CS.ConfigurationSpace:
    # ConfigSpace empties the entries that it reads.
    return CS.ConfigurationSpace.from_serialized_dict(copy.deepcopy(serialized))


def choices(hyperparameter: Any) -> list[Any]:
    """The values of a hyperparameter that has no range."""
    if isinstance(hyperparameter, CS.Constant):
        return [hyperparameter.value]
    if isinstance(hyperparameter, CS.OrdinalHyperparameter):
        return list(hyperparameter.sequence)
    return list(hyperparameter.choices)


def description(space: CS.ConfigurationSpace) -> str:
    """A line for each hyperparameter."""
    lines = []
    for name, item in sorted(space.items()):
        if isinstance(item, NumericalHyperparameter):
            whole = ", whole numbers" * isinstance(item, IntegerHyperparameter)
            values = f"{item.lower:.7g} to {item.upper:.7g}{whole}{', log scale' * item.log}"
        else:
            values = " | ".join(map(str, choices(item)))
        rules = (str(rule).replace(f"{name} | ", "") for rule in space.parent_conditions_of[name])
        lines.append(f"  {name:{max(map(len, space))}}  {', if '.join([values, *rules])}")
    return "\n".join(lines)


def _read(path: Path) -> Any:
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path} is larger than 1 MB, the limit for a space file")
    if path.suffix.lower() == ".pcs":
        return _read_pcs(path)
    try:
        # OmegaConf's YAML reads 1e-6 as a number. Nothing in the file is interpolated or run.
        content = OmegaConf.to_container(OmegaConf.create(path.read_text("utf-8-sig").expandtabs()))
        return json.loads(json.dumps(content, default=str))  # joins JSON's two escapes of an emoji
    except AssertionError:  # OmegaConf's answer to a lone value
        return None
    except (yaml.YAMLError, OmegaConfBaseException, UnicodeError) as error:
        raise InputError(f"{path} is not UTF-8 YAML or JSON: {error}") from error


def _read_pcs(path: Path) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # ConfigSpace discourages new .pcs files
        from ConfigSpace.read_and_write import pcs

        try:
            return pcs.read(path.read_text("utf-8-sig").splitlines()).to_serialized_dict()
        except (NotImplementedError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a space in HPOlib's .pcs format: {error}") from error


def _plain(name: Any) -> str:
    return str(name).lower().removeprefix("hp_config.")


def definitions_in(
    content: Any, where: str, named: Callable[[Any], str] = _plain
) -> dict[str, Definition]:
    """ConfigSpace writes a list of named entries. People and ARLBench write a mapping."""
    entries = content.get("hyperparameters") if isinstance(content, Mapping) else None
    if isinstance(entries, list) and all(isinstance(entry, Mapping) for entry in entries):
        pairs = [(entry.get("name"), entry) for entry in entries]
    else:
        pairs = list(entries.items()) if isinstance(entries, Mapping) else []
    if not pairs or not all(isinstance(entry, Mapping) for _, entry in pairs):
        raise InputError(f"{where} needs `hyperparameters:`, each with a `type` and its values")
    definitions = {named(name): dict(entry) for name, entry in pairs}
    if len(definitions) < len(pairs):
        raise InputError(f"{where} defines a hyperparameter twice")
    return definitions


def rules_in(content: Mapping[str, Any], where: str) -> dict[str, list[Any]]:
    for key in content.keys() - _TOP_FIELDS:
        raise unknown("field", key, _TOP_FIELDS, where)
    rules = {key: content.get(key) or [] for key in ("conditions", "forbiddens")}
    if not all(isinstance(entries, list) for entries in rules.values()):
        raise InputError(f"{where}: conditions and forbiddens must be lists")
    return rules


def _check_rules(content: Mapping[str, Any], task: Task, where: str) -> None:
    """The algorithm's own conditions always hold. Others would be ignored, so are refused."""
    rules = rules_in(content, where)
    own = [("EQ", name, item.switch, True) for name, item in task.hyperparameters.items()]
    for rule in rules["conditions"] + rules["forbiddens"]:
        fields = rule if isinstance(rule, Mapping) else {}
        child, parent = _plain(fields.get("child")), _plain(fields.get("parent"))
        if (fields.get("type"), child, parent, fields.get("value")) not in own:
            raise InputError(
                f"{where}: only the algorithm's own conditions are supported, not {rule}"
            )


def _space(definitions: dict[str, Definition], task: Task, where: str) -> CS.ConfigurationSpace:
    space = CS.ConfigurationSpace()
    for name, definition in definitions.items():
        if name not in task.hyperparameters:
            kind = f"{task.protocol['algorithm'].upper()} hyperparameter"
            raise unknown(kind, name, task.hyperparameters, where)
        try:
            space.add(
                _hyperparameter(name, definition, task.hyperparameters[name], task.baseline[name])
            )
        except (ValueError, TypeError) as error:
            raise InputError(f"{where}, {name}: {error}") from error
    for name in definitions:
        switch = task.hyperparameters[name].switch
        if switch in definitions and True in choices(space[switch]):
            space.add(CS.EqualsCondition(space[name], space[switch], True))
    return space


def _hyperparameter(name: str, definition: Definition, setting: Setting, baseline: Any) -> Any:
    """Its default is the value nearest to ARLBench's baseline."""
    kind = definition.get("type")
    if kind not in _FIELDS:
        raise unknown("type", kind, _FIELDS)
    for field in definition.keys() - _FIELDS[kind] - _IGNORED_FIELDS:
        if definition[field] is not None:
            raise unknown("field", field, _FIELDS[kind])
    if kind == "constant":
        return CS.Constant(name, setting.legal(definition.get("value"), "value"))
    if kind in ("categorical", "ordinal"):
        field = "choices" if kind == "categorical" else "sequence"
        if not isinstance(definition.get(field), list | tuple) or not definition[field]:
            raise InputError(f"{field} must be a list of values")
        values = [setting.legal(value, "each value") for value in definition[field]]
        default = min(values, key=lambda value: abs(value - baseline))
        if kind == "ordinal":
            return CS.OrdinalHyperparameter(name, values, default)
        return CS.CategoricalHyperparameter(
            name, values, default, weights=definition.get("weights")
        )
    if kind != _range_type(setting):
        raise InputError(f"type must be {_range_type(setting)}, not {kind}")
    lower, upper = (setting.legal(definition.get(bound), bound) for bound in ("lower", "upper"))
    log = FLAG.legal(definition.get("log", False), "log")
    if lower >= upper or (log and lower == 0):
        raise InputError("lower must be below upper, and above 0 on a log scale")
    make = CS.UniformIntegerHyperparameter if setting.kind is int else CS.UniformFloatHyperparameter
    return make(name, lower, upper, default_value=min(max(baseline, lower), upper), log=log)


def _range_type(setting: Setting) -> str:
    return {int: "uniform_int", float: "uniform_float"}.get(setting.kind, "categorical")


def _widened(definition: Definition | None, values: list[Any], task: Task, name: str) -> Definition:
    setting = task.hyperparameters[name]
    if definition is None or definition["type"] == "constant":
        values = sorted({*values, *([definition["value"]] if definition else [])})
        if len(values) < 2:
            return {"type": "constant", "value": values[0] if values else task.baseline[name]}
        if setting.kind is bool:
            return {"type": "categorical", "choices": [True, False]}
        definition = {"type": _range_type(setting), "lower": math.inf, "upper": -math.inf}
    return stretched(definition, values)


def stretched(definition: Definition, values: list[Any]) -> Definition:
    """A range or a list of choices that holds `values` too."""
    if "lower" in definition:
        lower, upper = min([definition["lower"], *values]), max([definition["upper"], *values])
        lower, upper = _bound(lower, side=-1), _bound(upper, side=1)
        log = definition.get("log", False) and lower > 10**-_BOUND_PLACES
        return {"type": definition["type"], "lower": lower, "upper": upper, "log": log}
    field = "choices" if "choices" in definition else "sequence"
    if set(values) <= set(definition[field]):
        return definition
    return {"type": definition["type"], field: sorted({*definition[field], *values})}


def _bound(value: float, side: int) -> float:
    """`value`, moved outward if ConfigSpace's rounding of a bound would leave it out."""
    if side * (np.round(value, _BOUND_PLACES) - value) >= 0:
        return value
    return value + side * 10**-_BOUND_PLACES * max(1, abs(value))
