"""LCBench: its JSON files of one seed or three, and the Parquet copy called LCBenchLite."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import ijson
import pandas as pd
from tqdm import tqdm

from tunescape.errors import InputError
from tunescape.landscapes.importers.assembly import assemble, curve_results, results
from tunescape.landscapes.importers.inferred_spaces import inferred, numeric
from tunescape.landscapes.importers.members import expecting, files_below, members
from tunescape.landscapes.importers.options import MAXIMIZE, MINIMIZE, Options, chosen
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.tables import plain, read_table
from tunescape.landscapes.tasks import Task

_SPACE = {
    "batch_size": numeric(16, 512, log=True),
    "learning_rate": numeric(1e-4, 0.1, log=True),
    "max_dropout": numeric(0.0, 1.0),
    "max_units": numeric(64, 1024, log=True),
    "momentum": numeric(0.1, 0.99),
    "num_layers": numeric(1, 4),
    "weight_decay": numeric(1e-5, 0.1),
}
_BOUNDS = {"accuracy": [0, 100], "balanced_accuracy": [0, 1], "cross_entropy": None}
_SCORES = [f"{split}_{measure}" for split in ("train", "val", "test") for measure in _BOUNDS]
_CHUNK_BYTES = 2**20


def read_json(path: Path, options: Options) -> Landscape:
    """From the file or its archive. Only one dataset is in memory at a time."""
    score = _score(options)
    with expecting(path, "LCBench's JSON"):
        name, dataset = _dataset(path, options.name)
        by_budget = "config" not in next(iter(dataset.values()))
        entries = [dataset[key] for key in sorted(dataset, key=int)]
        if by_budget:  # each budget is a training of its own, with its own schedule
            budgets = sorted({budget for entry in entries for budget in entry}, key=float)
            wanted = budgets[-1] if options.budget is None else f"{options.budget:g}"
            budget = chosen(wanted, budgets, "budget", path)
            entries = [entry[budget] for entry in entries if budget in entry]
        curves = []
        for row, entry in enumerate(entries):
            finals, logs = entry["results"], entry["log"]
            if not by_budget:
                finals, logs = {finals["seed"]: finals}, {finals["seed"]: logs}
            for seed, final in finals.items():
                epochs = int(float(budget if by_budget else final["budget"]))
                # Entry 0 is the untrained network, and the last checkpoint is the stated result.
                before = logs[seed][_log_key(score)][1:epochs]
                steps = [*range(1, len(before) + 1), epochs]
                curves.append((row, int(seed), steps, [*before, final[f"final_{score}"]]))
        configs = pd.DataFrame([{key: e["config"][key] for key in _SPACE} for e in entries])
        openml_task = int(final.get("OpenML_task_id", 0))
        return _landscape(name, score, configs, curve_results(curves), path, options, openml_task)


def read_lite(path: Path, options: Options) -> Landscape:
    """From a dataset's folder, one of its files, or the folder of all."""
    score = _score(options)
    found = files_below(path if path.is_dir() else path.parent)
    folders = {f.absolute().parent.name: f.parent for f in found if f.name == "config.parquet.gzip"}
    name = chosen(options.name, folders, "task", path)
    folder = folders[name]

    def table(part: str) -> pd.DataFrame:
        cells = read_table(folder / f"{part}.parquet.gzip", []).cells
        return cells.astype({"trial": int}).set_index("trial").sort_index(kind="stable")

    with expecting(folder, "a dataset of LCBenchLite"):
        configs, finals = table("config")[list(_SPACE)], table("results")
        finals = finals.loc[finals.index.intersection(configs.index)]
        at = configs.index.get_indexer
        columns = finals[[f"final_{score}", "seed", "budget"]].to_numpy().T
        rows = results(at(finals.index), *columns)
        if (folder / "metrics.parquet.gzip").exists():
            logs = table("metrics")[["epoch", plain(_log_key(score))]].join(finals, how="inner")
            logs = logs[(logs["epoch"] > 0) & (logs["epoch"] < logs["budget"])]
            columns = logs[[plain(_log_key(score)), "seed", "epoch"]].to_numpy(float).T
            rows = pd.concat([rows, results(at(logs.index), *columns)], ignore_index=True)
        openml_task = int(finals["openml_task_id"].iloc[0]) if "openml_task_id" in finals else 0
        return _landscape(name, score, configs, rows, folder, options, openml_task)


def _score(options: Options) -> str:
    options.allow("LCBench", "task", "score", "budget")
    wanted = (options.score or "test_balanced_accuracy").removeprefix("final_")
    return chosen(wanted, _SCORES, "score", "LCBench")


def _log_key(score: str) -> str:
    return "Train/test_result" if score == "test_accuracy" else f"Train/{score}"


def _landscape(
    name: str,
    score: str,
    configs: pd.DataFrame,
    rows: pd.DataFrame,
    path: Path,
    options: Options,
    openml_task: int,
) -> Landscape:
    bounds = _BOUNDS[score.partition("_")[2]]
    task = Task.recorded(
        name,
        "LCBench",
        score,
        MAXIMIZE if bounds else MINIMIZE,
        bounds=bounds,
        openml_task=openml_task,
    )
    return assemble(task, inferred(configs, path, _SPACE), rows, path, options.budget)


def _dataset(path: Path, wanted: str | None) -> tuple[str, Any]:
    names: list[str] = []
    only = None
    with closing(_datasets(path)) as datasets:  # type: ignore[type-var]
        for name, dataset in datasets:
            if not (isinstance(dataset, dict) and dataset and all(map(str.isdecimal, dataset))):
                raise InputError(f"{path} is JSON, but not of LCBench, HPO-RL-Bench or SMAC3")
            if wanted is None and names:  # listing all would take a pass over a gigabyte
                raise InputError(f"{path} holds {names[0]}, {name} and maybe more; add task=NAME")
            if wanted is not None and plain(name) == plain(wanted):
                return name, dataset
            names.append(name)
            only = None if wanted else dataset
    return chosen(wanted, names, "task", path), only


def _datasets(path: Path) -> Iterator[tuple[str, Any]]:
    for member in members(path):
        if not member.name.lower().endswith(".json"):
            continue
        shown = {"desc": f"reading {member.name}", "delay": 2, "leave": False}
        with member.open() as file, tqdm.wrapattr(file, "read", member.size, **shown) as counted:
            try:
                yield from ijson.kvitems(
                    _Strict(counted), "", use_float=True, buf_size=_CHUNK_BYTES
                )
            except ijson.JSONError as error:
                raise InputError(f"{member.where} is cut short, or is not JSON") from error


class _Strict:
    """A file with null in place of Python's NaN and Infinity, which a streaming parser refuses."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        chunk = self._file.read(size).removeprefix(b"\xef\xbb\xbf")
        for _ in "-Infinity":  # so that no such word is cut in two
            if chunk[-1:].isalpha() or chunk.endswith(b"-"):
                chunk += self._file.read(1)
        for word in (b"-Infinity", b"Infinity", b"NaN"):
            chunk = chunk.replace(word, b"null")
        return chunk
