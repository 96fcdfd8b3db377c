"""Parquet tables with a note in JSON, as bytes that show any damage."""

import hashlib
import json
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

_NOTE = b"tunescape"
_BLANK_CHECKSUM = b"checksum:" + b"0" * 32
_CHECKSUM_AT = len(b"checksum:")


class DamagedError(Exception):
    """The bytes are not those that were written."""


def to_bytes(table: pa.Table, note: dict[str, Any]) -> bytes:
    """A plain Parquet file. Its footer holds a checksum of the whole file, footer included."""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema, compression="zstd") as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({_NOTE: json.dumps(note), b"integrity": _BLANK_CHECKSUM})
    content = sink.getvalue().to_pybytes()
    before, _, after = content.rpartition(_BLANK_CHECKSUM)
    return before + _checksum(content) + after


def from_bytes(content: bytes) -> tuple[pa.Table, dict[str, Any]]:
    start = content.rfind(_BLANK_CHECKSUM[:_CHECKSUM_AT])
    end = start + len(_BLANK_CHECKSUM)
    if content[start:end] != _checksum(content[:start] + _BLANK_CHECKSUM + content[end:]):
        raise DamagedError
    file = pq.ParquetFile(pa.BufferReader(content))
    return file.read(use_threads=False), json.loads(file.metadata.metadata[_NOTE])


def _checksum(content: bytes) -> bytes:
    return _BLANK_CHECKSUM[:_CHECKSUM_AT] + hashlib.sha256(content).hexdigest()[:32].encode()
