"""PD1: a JSON line for each trial, in four files that each hold many tasks."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from tunescape.errors import InputError
from tunescape.landscapes.importers.assembly import assemble, curve_results
from tunescape.landscapes.importers.inferred_spaces import inferred, numeric
from tunescape.landscapes.importers.members import expecting, members
from tunescape.landscapes.importers.options import MINIMIZE, Options, chosen
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.tables import plain
from tunescape.landscapes.tasks import Task

_NAMES = {
    "hps.lr_hparams.initial_value": "learning_rate",
    "hps.lr_hparams.power": "power",
    "hps.lr_hparams.decay_steps_factor": "decay_steps_factor",
    "hps.opt_hparams.momentum": "momentum",
}
_SPACE = {
    "learning_rate": numeric(1e-5, 10.0, log=True),
    "power": numeric(0.1, 2.0),
    "decay_steps_factor": numeric(0.01, 0.99),
}
_SCORES = [f"{s}/{m}" for s in ("train", "valid", "test") for m in ("error_rate", "ce_loss")]
_PARTS = [f"{kind}_phase{phase}" for kind in ("matched", "unmatched") for phase in "01"]


def read(path: Path, options: Options) -> Landscape:
    """One `study_group`. Its first field alone, such as cifar100_wrn, joins the batch sizes."""
    options.allow("PD1", "task", "score", "part", "budget")
    score = chosen(options.score or "valid/error_rate", _SCORES, "score", "PD1")
    part = options.part and chosen(options.part, _PARTS, "part", "PD1")
    groups: dict[str, None] = {}
    trials: dict[str, dict[str, Any]] = {}
    with expecting(path, "PD1's results"):
        for trial in _trials(path, part):
            group = trial["study_group"]
            groups[group] = None
            wanted = plain(options.name or next(iter(groups)))
            if wanted in (plain(group), plain(group).partition(",")[0]):
                kept = (*_NAMES, "study_group", "status", "hps.batch_size", "global_step", score)
                trials[trial["trial_dir"]] = {key: trial[key] for key in kept if key in trial}
        if options.name is None or not trials:
            chosen(options.name, sorted(groups), "task", path)

        own_groups = {trial["study_group"] for trial in trials.values()}
        joined = len(own_groups) > 1
        curves = [(row, 0, *_curve(t, score, joined)) for row, t in enumerate(trials.values())]
        configs = pd.DataFrame(
            {name: trial[key] for key, name in _NAMES.items()}
            | {"batch_size": trial.get("hps.batch_size")}
            for trial in trials.values()
        )
    if joined and configs["batch_size"].nunique() < len(own_groups):
        raise InputError(f"{path}: task= must be one of {' '.join(sorted(own_groups))}")
    known = _SPACE | {
        "batch_size": {"type": "categorical", "choices": sorted({*configs["batch_size"].tolist()})}
    }
    name = min(own_groups).partition(",")[0] if joined else min(own_groups)
    bounds = [0, 1] if score.endswith("error_rate") else None
    task = Task.recorded(name, "PD1", score, MINIMIZE, bounds=bounds)
    return assemble(
        task, inferred(configs, path, known), curve_results(curves), path, options.budget
    )


def _trials(path: Path, part: str | None) -> Iterator[dict[str, Any]]:
    for member in members(path):
        name = member.name.lower()
        if name.endswith((".jsonl", ".jsonl.gz")) and (not part or f"_{part}_" in name):
            with member.open() as file:
                lines = gzip.GzipFile(fileobj=file) if name.endswith(".gz") else file
                counted = tqdm(lines, f"reading {name}", unit=" trials", delay=2, leave=False)
                yield from map(json.loads, filter(bytes.strip, counted))


def _curve(trial: dict[str, Any], score: str, final_only: bool) -> tuple[list[Any], list[Any]]:
    """Steps and values. Batch sizes differ in their steps, so together they have only an end."""
    values = trial.get(score) if isinstance(trial.get(score), list) else []
    points = dict(zip(trial["global_step"], values, strict=False)) if values else {}
    points.pop(None, None)
    if plain(trial["status"]) != "done" or not points:  # what it had reached is not its result
        points[max(points, default=0)] = np.nan
    return ([1], [points[max(points)]]) if final_only else (list(points), list(points.values()))
