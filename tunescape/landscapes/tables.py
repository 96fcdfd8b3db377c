"""Tables as people save them: Parquet, or text with any separator, titles and empty rows."""

import csv
import itertools
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tunescape.errors import InputError

LARGEST_FILE = 2 * 2**30
MOST_ROWS = 10_000_000
_SEPARATORS = "\t,;|"  # a tie goes to the tab, so that a lone column keeps its decimal commas
_MOST_TITLE_LINES = 100
_HEAD_BYTES = 2**16
_EMPTY = ("", "-", "na", "n/a", "#n/a", "<na>", "nan", "none", "null")
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
_DECIMAL = r"[+-]?\d*[{}]\d+(?:e[+-]?\d+)?\s*"
_PLAIN_NUMBER = r"^-?[0-9]{1,30}(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?$"
_SURELY_NO_LIST = r"[+-]?(?:\d*,0\d+|\d*,\d+e.*)\s*"
_LIST = r"[1-9]\d*,[1-9]\d*\s*"  # such as the layers 64,64
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WORD = re.compile(r"\s*[^\d\s.,+-]")
_NEEDS_MARK = re.compile(r"(?!(?:0|-?[1-9]\d*)\Z)[=+\-@'\s\d]")  # a plain integer is harmless


@dataclass(frozen=True)
class Table:
    """Cells under plain column names, indexed by the row numbers that a user sees."""

    source: str
    cells: pd.DataFrame
    score: str | None = None  # in a table that may hold text, a column that is surely of numbers

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, source: str) -> "Table":
        return cls(source, frame.set_axis(_names(frame.columns, source), axis=1))

    @cached_property
    def decimal(self) -> str:
        return _decimal_mark(self.cells, self.source, self.score)

    def where(self, row: Any, column: str) -> str:
        return f"{self.source}, row {row}, column {column}"

    def distinct(self, column: str, whole: bool = False) -> tuple[np.ndarray, list[Any]]:
        """Each row's index into the column's distinct values, which are in order of appearance.

        A value is a number, a boolean, None if the cell is empty, or else the cell's text.
        """
        codes, cells = pd.factorize(self.cells[column], use_na_sentinel=False)
        for code, cell in enumerate(cells.tolist() if whole else []):
            if isinstance(cell, str) and _GROUPED_DIGITS.fullmatch(cell.strip()):
                where = self.where(self.first_row(codes == code), column)
                raise InputError(f"{where}: {cell!r} is ambiguous; write it with digits only")
        return codes, self._values(cells)

    def numbers(self, column: str, whole: bool = False) -> np.ndarray:
        """A column as floats, NaN where a cell is empty."""
        if self.cells[column].dtype.kind in "fiu":
            return self.cells[column].to_numpy(float, na_value=np.nan)
        return self.as_numbers(column, *self.distinct(column, whole))

    def as_numbers(
        self, column: str, codes: np.ndarray, values: list[Any], needed: Any = True
    ) -> np.ndarray:
        """What `distinct` gave, as floats. Where not `needed`, text gives NaN."""
        is_text = np.array([isinstance(value, str | bool) for value in values], bool)
        if (wrong := is_text[codes] & needed).any():
            where, value = self.where(self.first_row(wrong), column), values[codes[wrong.argmax()]]
            raise InputError(f"{where} must be a number or empty, not {value!r}")
        numbers = np.where(is_text, np.nan, np.array(values, object)).astype(float)
        return numbers[codes]

    def first_row(self, mask: np.ndarray) -> Any:
        return self.cells.index[np.argmax(mask)]

    def _values(self, cells: pd.Index) -> list[Any]:
        """Numbers as programs write them, which may be millions, are read all at once."""
        values, rest = np.empty(len(cells), object), np.ones(len(cells), bool)
        if isinstance(cells.dtype, pd.StringDtype) and self.decimal == ".":
            texts = pa.array(cells)
            plain = pc.match_substring_regex(texts, _PLAIN_NUMBER).fill_null(False)
            rest = ~np.asarray(plain)
            values[~rest] = np.asarray(texts.filter(plain).cast(pa.float64()))
        values[rest] = np.fromiter(map(self._value, cells[rest].tolist()), object)
        return values.tolist()

    def _value(self, cell: Any) -> Any:
        if not isinstance(cell, str):
            return None if pd.isna(cell) else cell
        if cell.startswith("'") and _NEEDS_MARK.match(cell, 1):
            return cell[1:]
        text = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
        if text in _EMPTY:
            return None
        number = text.replace(self.decimal, ".")
        try:  # Python would read the layers 64_64 as a number
            return cell.strip() if "_" in number else float(number)
        except ValueError:
            return _FLAGS.get(text, cell.strip())


def read_table(
    path: Path,
    known_columns: Collection[str],
    any_header: bool = False,
    columns: Sequence[str] | None = None,
) -> Table:
    """The table whose header is the line that names the most of `known_columns`.

    With `any_header` that may be none of them. `columns` names those of a file without a header.
    """
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    check_file_size(path, path.stat().st_size)
    if begins_with(path, b"PAR1"):
        return read_parquet([path], str(path))
    try:
        if columns:
            n_skipped, separator, header = _find_first_row(path, columns)
        else:
            n_skipped, separator, header = _find_header(path, known_columns, any_header)
        with pa.input_stream(path) as stream, warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop cells
            cells = pd.read_csv(
                stream,
                sep=separator,
                names=range(len(header)),
                index_col=False,
                skiprows=n_skipped,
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
    _check_rows(path, len(cells))

    cells.index += n_skipped + 1
    blank = cells == ""
    # A first column without a name is the index that pandas writes.
    kept = [n for n, name in enumerate(header) if name.strip() or (n > 0 and not blank[n].all())]
    cells = cells[kept]
    if (empty := blank[kept].all(axis=1)).any():  # choosing rows copies every cell
        cells = cells[~empty]
    cells.columns = _names([header[n] for n in kept], str(path))
    if cells.empty:
        raise InputError(f"{path} has a header but no rows")
    return Table(str(path), cells)


def read_parquet(paths: Sequence[Path], source: str) -> Table:
    """Files with the same columns as one table. An index with a name is a column."""
    try:
        footers = [pq.read_metadata(path) for path in paths]
        _check_rows(source, sum(footer.num_rows for footer in footers))
        groups = [footer.row_group(n) for footer in footers for n in range(footer.num_row_groups)]
        check_file_size(source, sum(group.total_byte_size for group in groups))
        frame = pd.concat([pq.ParquetFile(path).read().to_pandas() for path in paths])
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} cannot be read as Parquet: {error}") from error
    named = [name for name in frame.index.names if name and name not in frame]
    frame = frame.reset_index(named).reset_index(drop=True)
    if frame.empty:
        raise InputError(f"{source} has no rows")
    for name, dtype in frame.dtypes.items():  # lists, dates and the like are text
        if dtype.kind in "OMm" and not isinstance(dtype, pd.StringDtype):
            frame[name] = frame[name].astype(object).map(str, na_action="ignore")
    return Table.from_frame(frame, source)


def begins_with(path: Path, signature: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


def check_file_size(source: object, size: int, limit: int = LARGEST_FILE) -> None:
    if size > limit:
        raise InputError(f"{source} is larger than the limit of {limit // 2**30} GB")


def as_text(text: str) -> str:
    """Marked with an apostrophe where a spreadsheet would see a formula, a date or a number."""
    return f"'{text}" if _NEEDS_MARK.match(text) else text


def _check_rows(source: object, n_rows: int) -> None:
    if n_rows > MOST_ROWS:
        raise InputError(f"{source} has more than the limit of {MOST_ROWS:,} rows")


def _first_lines(path: Path, separators: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number, and its cells under each separator."""
    with pa.input_stream(path) as stream:
        head = stream.read(_HEAD_BYTES)
    lines = head.splitlines()[: -1 if len(head) == _HEAD_BYTES else None][:_MOST_TITLE_LINES]
    for (number, line), separator in itertools.product(enumerate(lines, start=1), separators):
        text = line.decode("utf-8-sig")
        yield (
            number,
            separator,
            next(csv.reader([text], delimiter=separator, skipinitialspace=True)),
        )


def _find_header(
    path: Path, known_columns: Collection[str], any_header: bool
) -> tuple[int, str, list[str]]:
    """The header's line number, its separator, and its cells."""
    best, header = (0, 0), None
    for number, separator, cells in _first_lines(path, _SEPARATORS):
        n_named = sum(plain(cell) in known_columns for cell in cells)
        merit = (n_named, sum(bool(_WORD.match(cell)) for cell in cells))
        if merit > best and (n_named or any_header):
            best, header = merit, (number, separator, cells)
    if header is None:
        if any_header:
            raise InputError(f"{path} has no header; if it is a table, add columns=NAME,NAME,...")
        raise InputError(f"{path} has no header that names any of {', '.join(known_columns)}")
    return header


def _find_first_row(path: Path, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """How many lines stand above it, its separator, and a name for each of its cells."""
    n_columns = len(columns)
    for number, separator, cells in _first_lines(path, "\t;|,"):
        if len(cells) >= n_columns and any(cells[1:]) and not any(cells[n_columns:]):
            header_like = all(map(_WORD.match, cells[:n_columns]))
            return number - (not header_like), separator, [*columns, *cells[n_columns:]]
    raise InputError(f"{path} does not begin with rows of {n_columns} columns")


def plain(name: Any) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower()).removeprefix("hp_config.")


def _names(header: Collection[Any], source: str) -> list[str]:
    names = [plain(name) for name in header]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{source} has two columns named {name!r}")
    return names


def _decimal_mark(cells: pd.DataFrame, source: str, score: str | None) -> str:
    """Where a mark may group thousands or part a list, the file is refused."""
    commas = _marked(cells, ",")
    if commas.empty:
        return "."
    points = _marked(cells, ".")
    of_score = commas["column"] == score
    if score and len(points) and not of_score.any():  # so 64,64 is text, but 0,001 is not
        commas = commas[commas["text"].str.fullmatch(_SURELY_NO_LIST, case=False)]
    if commas.empty:
        return "."
    if len(points):
        raise InputError(
            f"{source} mixes decimal points and commas: {_example(points)}; {_example(commas)}"
        )
    if all(_GROUPED_DIGITS.fullmatch(text.strip("+- ")) for text in commas["text"]):
        advice = "use decimal points, and do not group digits"
    elif score and not of_score.any() and commas["text"].str.fullmatch(_LIST).all():
        advice = "write a number with a decimal point, and a list like 64x64"
    else:
        return ","
    raise InputError(f"{source}: {_example(commas)} is ambiguous; {advice}")


def _marked(cells: pd.DataFrame, mark: str) -> pd.DataFrame:
    """Each distinct `text` that is a number if `mark` is the decimal one, with its `column`."""
    found = [pd.DataFrame({"text": [], "column": []}, pd.Index([], int), dtype=str)]
    for name in cells:
        if pd.api.types.is_string_dtype(cells[name]):
            texts = cells[name]
            texts = texts[texts.str.contains(mark, regex=False, na=False)].drop_duplicates()
            texts = texts[texts.str.fullmatch(_DECIMAL.format(mark), case=False, na=False)]
            found += [pd.DataFrame({"text": texts, "column": name})] * bool(len(texts))
    return pd.concat(found[1:] or found)


def _example(marked: pd.DataFrame) -> str:
    text, column = marked.iloc[0]
    return f"{text!r} in row {marked.index[0]}, column {column}"
