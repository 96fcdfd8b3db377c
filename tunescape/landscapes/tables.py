"""Delimited text as people save it: any common separator, decimal commas, title and empty rows."""

import csv
import itertools
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tunescape.errors import InputError

LARGEST_FILE = 2 * 2**30
MOST_ROWS = 10_000_000
_SEPARATORS = "\t,;|"  # a tie goes to the tab, so that a lone column keeps its decimal commas
_MOST_TITLE_LINES = 100
_HEAD_BYTES = 2**16
_EMPTY = ("", "na", "n/a", "#n/a", "<na>", "nan", "none", "null")
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
_DECIMAL = r"[+-]?\d*[{}]\d+(?:e[+-]?\d+)?\s*"
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    """Cells under plain column names, indexed by the row numbers that a user sees."""

    source: str
    cells: pd.DataFrame
    decimal: str = "."

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, source: str) -> "Table":
        return cls(source, frame.set_axis(_names(frame.columns, source), axis=1))

    def where(self, row: Any, column: str) -> str:
        return f"{self.source}, row {row}, column {column}"

    def distinct(self, column: str, whole: bool = False) -> tuple[np.ndarray, list[Any]]:
        """Each row's index into the column's distinct values, which are in order of appearance.

        A value is a number, a boolean, None if the cell is empty, or else the cell's text.
        """
        codes, cells = pd.factorize(self.cells[column], use_na_sentinel=False)
        cells = cells.tolist()
        for code, cell in enumerate(cells if whole else []):
            if isinstance(cell, str) and _GROUPED_DIGITS.fullmatch(cell.strip()):
                where = self.where(self.first_row(codes == code), column)
                raise InputError(f"{where}: {cell!r} is ambiguous; write it with digits only")
        return codes, [self._value(cell) for cell in cells]

    def first_row(self, mask: np.ndarray) -> Any:
        return self.cells.index[np.argmax(mask)]

    def _value(self, cell: Any) -> Any:
        if not isinstance(cell, str):
            return None if pd.isna(cell) else cell
        text = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
        if text in _EMPTY:
            return None
        try:
            return float(text.replace(self.decimal, "."))
        except ValueError:
            return _FLAGS.get(text, cell)


def read_table(path: Path, known_columns: Collection[str]) -> Table:
    """The table whose header is the line that names the most of `known_columns`."""
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is larger than the limit of {LARGEST_FILE // 2**30} GB")
    try:
        n_above, separator, header = _find_header(path, known_columns)
        with pa.input_stream(path) as stream, warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop cells
            cells = pd.read_csv(
                stream,
                sep=separator,
                names=range(len(header)),
                index_col=False,
                skiprows=n_above + 1,
                nrows=MOST_ROWS + 1,
                dtype=str,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                encoding="utf-8-sig",
            )
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from error
    except pd.errors.ParserWarning as error:
        raise InputError(f"{path} has rows with more cells than its header") from error
    except (pd.errors.ParserError, csv.Error, OSError) as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from error
    if len(cells) > MOST_ROWS:
        raise InputError(f"{path} has more than the limit of {MOST_ROWS:,} rows")

    cells.index += n_above + 2
    blank = cells == ""
    # A first column without a name is the index that pandas writes.
    kept = [n for n, name in enumerate(header) if name.strip() or (n > 0 and not blank[n].all())]
    cells = cells.loc[~blank[kept].all(axis=1), kept]
    cells.columns = _names([header[n] for n in kept], str(path))
    if cells.empty:
        raise InputError(f"{path} has a header but no rows")
    return Table(str(path), cells, _decimal_mark(cells, path))


def _find_header(path: Path, known_columns: Collection[str]) -> tuple[int, str, list[str]]:
    """How many lines stand above the header, its separator, and its cells."""
    with pa.input_stream(path) as stream:
        head = stream.read(_HEAD_BYTES)
    lines = head.splitlines()[: -1 if len(head) == _HEAD_BYTES else None][:_MOST_TITLE_LINES]
    most_named, header = 0, None
    for (number, line), separator in itertools.product(enumerate(lines), _SEPARATORS):
        text = line.decode("utf-8-sig")
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        n_named = sum(_plain(cell) in known_columns for cell in cells)
        if n_named > most_named:
            most_named, header = n_named, (number, separator, cells)
    if header is None:
        raise InputError(f"{path} has no header that names any of {', '.join(known_columns)}")
    return header


def _plain(name: Any) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower()).removeprefix("hp_config.")


def _names(header: Collection[Any], source: str) -> list[str]:
    names = [_plain(name) for name in header]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{source} has two columns named {name!r}")
    return names


def _decimal_mark(cells: pd.DataFrame, path: Path) -> str:
    """Where both marks occur, one of them may group thousands, so the file is refused."""
    examples: dict[str, str] = {}
    for name in cells:
        texts = cells[name].drop_duplicates()
        for mark in ".,":
            found = texts[texts.str.fullmatch(_DECIMAL.format(mark), case=False)]
            if len(found):
                example = f"{found.iloc[0]!r} in row {found.index[0]}, column {name}"
                examples.setdefault(mark, example)
    if len(examples) > 1:
        raise InputError(f"{path} mixes decimal points and commas: {'; '.join(examples.values())}")
    return next(iter(examples), ".")
