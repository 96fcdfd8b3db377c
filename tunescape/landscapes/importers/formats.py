"""Telling which format a path holds. Each reader is imported only when it is needed."""

import importlib
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from tunescape.errors import InputError
from tunescape.landscapes.arlbench import RESULT_COLUMNS, SPELLINGS
from tunescape.landscapes.importers import arlbench
from tunescape.landscapes.importers.members import is_archive, members
from tunescape.landscapes.importers.options import Options
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.tables import Table, begins_with, plain, read_parquet, read_table

_PUBLIC_NAME = re.compile(r"[\w-]{2,}:.*")  # one letter is a drive
# The names that give a format away, among the files of a folder or an archive too.
_PACKED_OR_NOT = {
    r".+_(ppo|a2c|dqn|ddpg|sac|td3)_(random_)?lr_.+\.json": "hpo_rl_bench.read",
    r"pd1_.+\.jsonl(\.gz)?": "pd1.read",
    r"(data_2k|bench_full|six_datasets).*\.json": "lcbench.read_json",
}
_UNPACKED = _PACKED_OR_NOT | {
    r"runhistory.*\.json": "smac.read",
    r"(config|results|metrics)\.parquet\.gzip": "lcbench.read_lite",
}
_OF_SEVERAL_FILES = ("hpo_rl_bench.read", "pd1.read", "lcbench.read_lite")
_JSON = (".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz")
# How a dataset's JSON begins, whatever its file is called.
_JSON_HEADS = {
    rb'\W*\{\s*"[^"]*"\s*:\s*\{\s*"\d+"\s*:\s*\{': "lcbench.read_json",
    rb'.*"(study_group|hps\.[\w.]+)"': "pd1.read",
}
_HEAD_BYTES = 2**20
_TABLES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
_REFUSED = {
    (".pkl", ".pickle", ".joblib"): "a pickle, which could run code and is never opened",
    (".xlsx", ".xls", ".ods"): "a workbook; save its sheet as CSV in UTF-8",
    (".onnx",): "a model, not a landscape",
}
_LDA_COLUMNS = ["kappa", "tau", "s", "perplexity", "time"]
_LOGREG_COLUMNS = ["lrate", "l2_reg", "batchsize", "n_epochs", "validation_error"]


def read(source: str | Path, options: Options) -> Landscape:
    path = Path(source).expanduser()
    if not path.exists():
        if not is_public_name(source):
            raise InputError(f"{path} does not exist")
        from tunescape.landscapes.importers.public import fetch

        path, task = fetch(str(source))
        options = replace(options, task=options.task or task)
    if path.is_dir() or is_archive(path):
        return _read_collection(path, options)
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    for suffixes, what in _REFUSED.items():
        if path.suffix.lower() in suffixes:
            raise InputError(f"{path} is {what}")
    if reader := _reader_of_file(path):
        return _call(reader, path, options)
    if path.name.lower().endswith(_JSON):
        raise InputError(
            f"{path} is JSON, but not of LCBench, HPO-RL-Bench, PD1, SMAC3 or Optuna; "
            "JSON tables are not read, so save it as CSV"
        )
    if re.fullmatch(r"lda(_on_grid)?\.csv(\.gz)?", path.name.lower()) and not options.score:
        return _call("hpolib.read_grid", read_table(path, [], columns=_LDA_COLUMNS), path, options)
    known = [plain(options.score)] if options.score else [*RESULT_COLUMNS, *SPELLINGS]
    table = read_table(path, known, any_header=True, columns=options.columns)
    return _read_table(table, path, options)


def is_public_name(source: str | Path) -> bool:
    return bool(_PUBLIC_NAME.fullmatch(str(source))) and "://" not in str(source)


def sources_in(folder: Path) -> list[Path]:
    """What `read` may take of the files in it. The folder stands for those that belong together."""
    readers = {p: _reader_of_file(p) for p in sorted(folder.glob("[!.]*")) if p.is_file()}
    parts = [path for path, reader in readers.items() if reader in _OF_SEVERAL_FILES]
    found = [p for p in readers if readers[p] or is_archive(p) or p.name.lower().endswith(_TABLES)]
    return found if len(parts) < 2 else [folder, *sorted(set(found) - set(parts))]


def _reader_of_file(path: Path) -> str | None:
    """Of any format but a table."""
    if not os.access(path, os.R_OK):
        return None
    if begins_with(path, b"SQLite format 3") or begins_with(path, b'{"op_code"'):
        return "optuna.read"
    reader = _reader_for(path.name, _UNPACKED)
    if reader or not path.name.lower().endswith(_JSON):
        return reader
    with suppress(OSError), pa.input_stream(path) as stream:
        head = stream.read(_HEAD_BYTES)
        return next((each for start, each in _JSON_HEADS.items() if re.match(start, head)), None)
    return None


def _read_collection(path: Path, options: Options) -> Landscape:
    for member in members(path):
        if reader := _reader_for(member.name, _UNPACKED if path.is_dir() else _PACKED_OR_NOT):
            return _call(reader, path, options)
    if not path.is_dir():
        raise InputError(f"{path} holds none of HPO-RL-Bench, LCBench or PD1; unpack it first")
    if shards := sorted(path.glob("[!.]*.parquet")):
        return _read_table(read_parquet(shards, str(path)), path.resolve(), options)
    raise InputError(
        f"{path} is not a landscape: it has no landscape.json, and no results of a known dataset"
    )


def _read_table(table: Table, path: Path, options: Options) -> Landscape:
    if arlbench.recognises(table, path, options):
        return arlbench.read(table, path, options)
    types = list(map(plain, table.cells.iloc[0]))
    if "target" in types and sum(map(types.count, ("cat", "cont", "target"))) > max(
        2, len(types) / 2
    ):
        return _call("hpolib.read_results", table, path, options)
    if list(table.cells)[: len(_LOGREG_COLUMNS)] == _LOGREG_COLUMNS and not options.score:
        return _call("hpolib.read_grid", table, path, options)
    return _call("own_table.read", table, path, options)


def _reader_for(name: str, readers: dict[str, str]) -> str | None:
    return next((reader for p, reader in readers.items() if re.fullmatch(p, name.lower())), None)


def _call(reader: str, *arguments: object) -> Landscape:
    module, function = reader.split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)(*arguments)
