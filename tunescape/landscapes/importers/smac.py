"""SMAC3's runhistory.json, with the space and the objectives' names from the files beside it."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from tunescape.landscapes.importers.assembly import assemble, results
from tunescape.landscapes.importers.given_spaces import fitted, read_space
from tunescape.landscapes.importers.inferred_spaces import inferred
from tunescape.landscapes.importers.members import expecting, files_below, member_at
from tunescape.landscapes.importers.options import MINIMIZE, Options, chosen
from tunescape.landscapes.importers.placeholders import screened
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.tasks import Task

_FIELDS = ["config_id", "instance", "seed", "budget", "cost", "time", "status"]
_RUNNING = 0
_ERRORS = {1: None, 2: "it crashed", 3: "it ran out of time", 4: "it ran out of memory"}
log = logging.getLogger(__name__)


def read(path: Path, options: Options) -> Landscape:
    """Configurations are in the order of their first trials."""
    options.allow("a SMAC3 run history", "task", "score", "space", "budget", "placeholder", "floor")
    found = (
        [f for f in files_below(path) if f.name == "runhistory.json"] if path.is_dir() else [path]
    )
    histories = {"_".join(file.absolute().parent.parts[-2:]): file for file in found}
    name = chosen(options.name, histories, "task", path)
    file = histories[name]
    with expecting(file, "a run history of SMAC3 2.0 or later"):
        history = member_at(file).json()
        trials = pd.DataFrame(map(_trial, history["data"]), columns=_FIELDS)
        trials = trials[trials["status"] != _RUNNING]
        objectives = _objectives(file, max(map(len, trials["cost"]), default=1))
        score = chosen(options.score, objectives, "score", file)
        config, ids = pd.factorize(trials["config_id"])
        configs = pd.DataFrame([history["configs"][str(id_)] for id_ in ids], ids, dtype=object)
        rows = results(
            config,
            [cost[min(objectives.index(score), len(cost) - 1)] for cost in trials["cost"]],
            _seeds(trials),
            trials["budget"].astype(float).fillna(1).to_numpy(),
            [_ERRORS[status] for status in trials["status"]],
        )
    beside = file.with_name("configspace.json")
    space = beside if options.space is None and beside.is_file() else options.space
    searched = (
        inferred(configs, file) if space is None else fitted(read_space(space), configs, file)
    )
    rows = screened(rows, MINIMIZE, options, file, lambda row: f"configuration {ids[config[row]]}")
    task = Task.recorded(name, "SMAC3", score, MINIMIZE, floor=options.floor)
    return replace(assemble(task, searched, rows, file, options.budget), optimizer="smac")


def _trial(row: Any) -> dict[str, Any]:
    """Early releases write a list, later ones a mapping."""
    trial = row if isinstance(row, dict) else dict(zip(_FIELDS, row, strict=False))
    return trial | {"cost": trial["cost"] if isinstance(trial["cost"], list) else [trial["cost"]]}


def _objectives(history: Path, count: int) -> list[str]:
    scenario = history.with_name("scenario.json")
    if not scenario.is_file():
        return ["cost"] if count == 1 else [f"cost_{index}" for index in range(count)]
    with expecting(scenario, "a scenario of SMAC3"):
        names = member_at(scenario).json()["objectives"]
    return [names] if isinstance(names, str) else names


def _seeds(trials: pd.DataFrame) -> Any:
    if trials["instance"].nunique() <= 1:
        return trials["seed"].astype(float).fillna(0).to_numpy()
    log.warning(
        "each instance and seed counts as a seed, and SMAC runs only some on each configuration"
    )
    return trials.groupby(["instance", "seed"], dropna=False).ngroup().to_numpy()
