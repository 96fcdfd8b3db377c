"""A surrogate's file: its arrays as a Parquet table, and all else as JSON in the footer."""

from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tunescape.errors import InputError
from tunescape.landscapes import files, parquet
from tunescape.landscapes.scale import Scale
from tunescape.surrogates.auto.blend import Blend
from tunescape.surrogates.auto.networks import Networks
from tunescape.surrogates.auto.process import Process
from tunescape.surrogates.kernels import KernelSum
from tunescape.surrogates.metrics import Metrics
from tunescape.surrogates.noise import Noise
from tunescape.surrogates.quality import Quality
from tunescape.surrogates.trees import Trees

FORMAT = 1
FILE = "surrogate.parquet"
# All that a file can ask to have built. Their names and fields are the format.
_PARTS = (Blend, KernelSum, Metrics, Networks, Noise, Process, Quality, Scale, Trees)


def _path_in(folder: str | Path) -> Path:
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a surrogate is a folder")
    return folder / FILE


def write(surrogate: Any, folder: str | Path) -> None:
    arrays: dict[str, Any] = {}
    note = {"format": FORMAT, "surrogate": _packed(surrogate, arrays)}
    with files.replacing(_path_in(folder)) as draft:
        draft.write_bytes(parquet.to_bytes(pa.table(arrays), note))


def read(folder: str | Path, whole: type) -> Any:
    path = _path_in(folder)
    if not path.is_file():
        raise InputError(f"{path.parent} is not a surrogate: it has no {FILE}")
    try:
        table, note = parquet.from_bytes(path.read_bytes())
        if note["format"] == FORMAT:
            parts = {part.__name__: part for part in (whole, *_PARTS)}
            return _unpacked(note["surrogate"], table, parts)
    except (parquet.DamagedError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged; fit it again") from error
    raise InputError(f"{path} has format {note['format']}, not {FORMAT}; upgrade tunescape")


def _packed(value: Any, arrays: dict[str, Any]) -> Any:
    """JSON for `value`. Its arrays become columns of one row, in `arrays`."""
    if isinstance(value, np.ndarray):
        column = str(len(arrays))
        arrays[column] = pa.LargeListArray.from_arrays([0, value.size], value.ravel())
        return {"array": column, "shape": value.shape}
    if is_dataclass(value) or isinstance(value, Metrics):
        names = value._fields if isinstance(value, Metrics) else [f.name for f in fields(value)]
        members = {name: _packed(getattr(value, name), arrays) for name in names}
        return {"part": type(value).__name__, "fields": members}
    if isinstance(value, list):
        return [_packed(item, arrays) for item in value]
    return {"plain": value.item() if isinstance(value, np.generic) else value}


def _unpacked(packed: Any, table: pa.Table, parts: dict[str, type]) -> Any:
    if isinstance(packed, list):
        return [_unpacked(item, table, parts) for item in packed]
    if "array" in packed:
        return table[packed["array"]][0].values.to_numpy().reshape(packed["shape"])
    if "part" in packed:
        members = {name: _unpacked(item, table, parts) for name, item in packed["fields"].items()}
        return parts[packed["part"]](**members)
    return packed["plain"]
