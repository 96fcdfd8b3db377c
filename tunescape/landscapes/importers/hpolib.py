"""HPOlib's tables: the surrogate benchmarks' three header rows, and the two grids."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes.importers import own_table
from tunescape.landscapes.importers.given_spaces import names_in, read_space
from tunescape.landscapes.importers.inferred_spaces import inferred
from tunescape.landscapes.importers.members import expecting
from tunescape.landscapes.importers.options import MINIMIZE, Options
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.spaces import deserialized
from tunescape.landscapes.tables import Table, plain

_OPTIONS = ("task", "score", "space", "direction", "placeholder", "floor")
_LDA_TAUS = 4 ** np.arange(6)


def read_results(table: Table, path: Path, options: Options) -> Landscape:
    """Below the names stand the types, and then the conditions. A fold counts as a seed."""
    options.allow("HPOlib's results", *_OPTIONS)
    if len(table.cells) < 3:
        raise InputError(f"{path} has HPOlib's three header rows, but no results")
    types, conditions = (table.cells.iloc[row].map(plain) for row in (0, 1))
    cells = table.cells.iloc[2:].copy()
    inputs = types.isin(["cat", "cont"]) | conditions.str.fullmatch("false|.+=.+")
    names = [name for name in cells.columns[inputs] if name != "fold"]
    space = _space_beside(path, names) if options.space is None else options.space
    if space is None:
        space = _space_of_header(replace(table, cells=cells), names, types, conditions)
    options = replace(options, space=space, seed_column="fold" if "fold" in cells else None)
    return _read(replace(table, cells=cells), path, options, "performance")


def read_grid(table: Table, path: Path, options: Options) -> Landscape:
    """Online LDA or logistic regression: hyperparameters, and then what was measured."""
    options.allow("HPOlib's grids", *_OPTIONS)
    columns = list(table.cells)
    score = "perplexity" if "perplexity" in columns else "validation_error"
    if score == "perplexity" and not np.isin(table.numbers("tau"), _LDA_TAUS).all():
        raise InputError(f"{path} is not HPOlib's LDA grid; name the score column with score=")
    names = columns[: columns.index(score)] if options.space is None else None
    return _read(table, path, replace(options, hyperparameters=names), score)


def _read(table: Table, path: Path, options: Options, score: str) -> Landscape:
    options = replace(
        options, score=options.score or score, direction=options.direction or MINIMIZE
    )
    return own_table.read(table, path, options, source="HPOlib")


def _space_beside(path: Path, names: list[str]) -> Path | None:
    """The one .pcs file in the table's folder that has its hyperparameters."""
    fitting = [
        file
        for file in sorted(path.parent.glob("*.pcs"))
        if all(name in plain(file.read_text(errors="replace")) for name in names)
        and set(map(plain, names_in(read_space(file)))) == set(names)
    ]
    if len(fitting) > 1:
        raise InputError(f"{path}: add space={' or '.join(map(str, fitting))}")
    return fitting[0] if fitting else None


def _space_of_header(table: Table, names: list[str], types: Any, conditions: Any) -> Any:
    """Inactive cells hold defaults, so only the header says where they are."""
    configs = pd.DataFrame({name: table.numbers(name) for name in names})
    active = configs.notna()
    for name in names:
        parent, equals, value = conditions[name].partition("=")
        if equals:
            with expecting(table.where(table.cells.index[0] - 1, name), "a condition"):
                active[name] = configs[parent] == float(value)
    for name in names:
        if types[name] == "cat":
            configs[name] = configs[name].map("{:g}".format)
    return deserialized(inferred(configs.where(active), table.source).space)
