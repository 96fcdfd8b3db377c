"""A space from a file or a library, made to fit configurations that are already there."""

import logging
import numbers
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace.read_and_write.dictionary import HYPERPARAMETER_DECODERS

from tunescape.errors import InputError, unknown
from tunescape.landscapes import encoding, spaces
from tunescape.landscapes.importers.assembly import Searched
from tunescape.landscapes.importers.members import expecting
from tunescape.landscapes.spaces import Definition
from tunescape.landscapes.tables import plain

_LISTS = ("choices", "sequence")
_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0, "none": "", "null": ""}
log = logging.getLogger(__name__)


def read_space(source: Any) -> dict[str, Any]:
    """Any space of ConfigSpace's, serialised, with its names as they are written."""
    where, content = spaces.space_content(source)
    definitions = spaces.definitions_in(content, where, named=str)
    entries = [entry | {"name": name} for name, entry in definitions.items()]
    for entry in entries:
        if (kind := str(entry.get("type"))) not in HYPERPARAMETER_DECODERS:
            raise unknown("type", kind, HYPERPARAMETER_DECODERS, f"{where}, {entry['name']}")
    with expecting(where, "a valid space"):
        space = _built({"hyperparameters": entries} | spaces.rules_in(content, where))
    return _mixed_choices_as_text(space.to_serialized_dict())


def names_in(space: dict[str, Any]) -> list[str]:
    return [entry["name"] for entry in space["hyperparameters"]]


def of_one_kind(values: Iterable[Any]) -> bool:
    """All text, all booleans or all numbers, as the values of a stored column must be."""
    kinds = {
        next((kind for kind in (str, bool, numbers.Real) if isinstance(value, kind)), None)
        for value in values
    }
    return len(kinds) <= 1 and None not in kinds


def fitted(space: dict[str, Any], configs: pd.DataFrame, source: object) -> Searched:
    """The space, widened to the values. Those get its types, and are blanked where inactive."""
    entries = {entry["name"]: entry for entry in space["hyperparameters"]}
    cells = pd.DataFrame({name: _column(entry, configs) for name, entry in entries.items()})
    widened: list[str] = []
    # Parents come first, so a column's activity is settled before it is widened.
    for name in _built(space):
        cells[name] = cells[name].where(_active(space, entries, cells, name))
        wider = _covering(entries[name], cells[name], source)
        widened += [name] * (wider is not entries[name])
        entries[name] = wider
    final = _built(space | {"hyperparameters": list(entries.values())})
    typed = pd.DataFrame({name: _typed(entries[name], cells[name]) for name in sorted(entries)})
    try:
        encoding.vectors(final, typed)
    except InputError as error:
        raise InputError(f"{source}: {error}".replace(": configuration ", ": row ", 1)) from error
    if widened:
        log.info("%s: the space is widened to hold the values of %s", source, ", ".join(widened))
    return Searched(typed, final.to_serialized_dict())


def _built(serialized: dict[str, Any]) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about the fields of older releases
        return spaces.deserialized(serialized)


def _choices(entry: Definition) -> list[Any] | None:
    if entry["type"] == "constant":
        return [entry["value"]]
    return next((list(entry[field]) for field in _LISTS if field in entry), None)


def _column(entry: Definition, configs: pd.DataFrame) -> pd.Series:
    """With each cell spelt as the choice that it means."""
    name, choices = entry["name"], _choices(entry)
    if name in configs:
        column = configs[name].astype(object)
    else:  # a constant needs no column, nor does what is never active
        column = pd.Series(entry.get("value", np.nan), configs.index, dtype=object)
    if choices is None:
        return column
    meant = {_meaning(choice): choice for choice in choices}
    cells = [
        cell if cell in choices else meant.get(_meaning(cell), cell) for cell in column.fillna("")
    ]
    return pd.Series([None if cell == "" else cell for cell in cells], configs.index, object, name)


def _meaning(value: Any) -> Any:
    text = plain(value) if isinstance(value, str) else value
    try:
        return float(value)
    except (ValueError, TypeError):
        return _WORDS.get(str(text), text)


def _active(
    space: dict[str, Any], entries: dict[str, Definition], cells: pd.DataFrame, name: str
) -> np.ndarray:
    active = np.ones(len(cells), bool)
    if any(rule["child"] == name for rule in space["conditions"]):
        so_far = _built(space | {"hyperparameters": list(entries.values())})
        vectors = np.full((len(so_far), len(cells)), np.nan)
        for parent in so_far.parents_of[name]:
            given = cells[parent.name].dropna()
            vector = {value: parent.to_vector(value) for value in given.unique()}
            vectors[so_far.index_of[parent.name], cells[parent.name].notna()] = given.map(vector)
        for condition in so_far.parent_conditions_of[name]:
            active &= condition.satisfied_by_vector_array(vectors)
    return active


def _covering(entry: Definition, column: pd.Series, source: object) -> Definition:
    """`entry` itself if it holds every value. Numbers widen it, and other strays are refused."""
    choices, name = _choices(entry), entry["name"]
    whole = entry["type"].endswith("_int")
    numeric = choices is None or not any(isinstance(choice, str | bool) for choice in choices)
    outside = []
    for row, value in column.dropna().drop_duplicates().items():
        is_number = isinstance(value, numbers.Real) and np.isfinite(float(value))
        if choices is not None and value in choices:
            continue
        if not numeric or entry["type"] == "constant":
            raise unknown(name, value, map(str, choices or []), f"{source}, row {row}")
        if not is_number or (whole and value % 1):
            wanted = f"a {'whole ' * whole}number"
            raise InputError(f"{source}, row {row}, column {name} must be {wanted}, not {value!r}")
        if choices is not None or not entry["lower"] <= value <= entry["upper"]:
            outside.append(int(value) if whole else value)
    if not outside:
        return entry
    return {k: v for k, v in entry.items() if k != "weights"} | spaces.stretched(entry, outside)


def _typed(entry: Definition, column: pd.Series) -> pd.Series:
    choices, gaps = _choices(entry), column.isna().any()
    if choices and isinstance(choices[0], str):
        return column.astype("string")
    if choices and isinstance(choices[0], bool):
        return column.astype("boolean" if gaps else bool)
    if all(isinstance(v, int) for v in choices) if choices else entry["type"].endswith("_int"):
        return column.astype(float).astype("Int64" if gaps else "int64")
    return column.astype(float)


def _mixed_choices_as_text(space: dict[str, Any]) -> dict[str, Any]:
    mixed = {e["name"] for e in space["hyperparameters"] if not of_one_kind(_choices(e) or [])}

    def rewritten(node: Any) -> Any:
        if isinstance(node, list | tuple):
            return list(map(rewritten, node))
        if not isinstance(node, dict):
            return node
        if node.get("parent", node.get("name")) not in mixed:
            return {key: rewritten(value) for key, value in node.items()}
        single = {key: str(node[key]) for key in ("value", "default_value") if key in node}
        lists = {key: list(map(str, node[key])) for key in (*_LISTS, "values") if key in node}
        return node | single | lists

    return rewritten(space)
