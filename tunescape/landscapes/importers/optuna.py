"""An Optuna study in an SQLite file or a journal, which is only read."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from optuna import exceptions, storages
from optuna.distributions import CategoricalDistribution
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from tunescape.errors import InputError
from tunescape.landscapes.importers.assembly import assemble, results
from tunescape.landscapes.importers.given_spaces import of_one_kind
from tunescape.landscapes.importers.inferred_spaces import inferred, numeric
from tunescape.landscapes.importers.members import expecting
from tunescape.landscapes.importers.options import Options, chosen
from tunescape.landscapes.importers.placeholders import screened
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.spaces import Definition, stretched
from tunescape.landscapes.tables import begins_with, check_file_size
from tunescape.landscapes.tasks import Task

# A pruned trial's value is from part of a training, so it is no score.
_ERRORS = {
    TrialState.COMPLETE: None,
    TrialState.FAIL: "it failed",
    TrialState.PRUNED: "it was pruned",
}
log = logging.getLogger(__name__)


def read(path: Path, options: Options) -> Landscape:
    """A configuration for each trial that has ended, in their order."""
    options.allow("an Optuna study", "task", "score", "placeholder", "floor")
    check_file_size(path, path.stat().st_size)
    with _opened(path) as storage:
        studies = {study.study_name: study for study in storage.get_all_studies()}
        study = studies[chosen(options.name, studies, "task", path)]
        study_id = storage.get_study_id_from_name(study.study_name)
        ended = storage.get_all_trials(study_id, deepcopy=False, states=list(_ERRORS))
    count = len(study.directions)
    unnamed = ["value"] if count == 1 else [f"values_{index}" for index in range(count)]
    objectives = study.system_attrs.get("study:metric_names", unnamed)
    score = chosen(options.score, objectives, "score", path)
    index = objectives.index(score)

    whole = {frozenset(trial.params) for trial in ended if trial.state == TrialState.COMPLETE}
    if not whole:
        raise InputError(f"{path}: study {study.study_name} has no complete trial")
    trials = [trial for trial in ended if frozenset(trial.params) in whole]
    if n_partial := len(ended) - len(trials):
        log.warning("%s: %d trials that ended with parameters unset are left out", path, n_partial)
    configs, known = _configs(trials)
    values = [trial.values[index] if trial.values else None for trial in trials]
    rows = results(range(len(trials)), values, error=[_ERRORS[trial.state] for trial in trials])
    direction = study.directions[index].name.lower()
    rows = screened(rows, direction, options, path, lambda row: f"trial {trials[row].number}")
    task = Task.recorded(study.study_name, "Optuna", score, direction, floor=options.floor)
    return replace(assemble(task, inferred(configs, path, known), rows, path), optimizer="optuna")


@contextmanager
def _opened(path: Path) -> Iterator[storages.BaseStorage]:
    try:
        with expecting(path, "Optuna's storage"):
            if not begins_with(path, b"SQLite"):
                yield storages.JournalStorage(JournalFileBackend(str(path)))
                return
            uri = f"{path.resolve().as_uri()}?mode=ro"
            with closing(sqlite3.connect(uri, uri=True)) as connection:
                yield storages.RDBStorage(
                    "sqlite://",
                    {"creator": lambda: connection},
                    skip_compatibility_check=True,
                    skip_table_creation=True,
                )
    except (SQLAlchemyError, sqlite3.Error, exceptions.OptunaError) as error:
        raise InputError(
            f"{path} holds no study that this Optuna can read; for an old one, "
            "run `optuna storage upgrade` on a copy"
        ) from error


def _configs(trials: list[FrozenTrial]) -> tuple[pd.DataFrame, dict[str, Definition]]:
    """With each parameter's definition: the union of its distributions, which may have changed."""
    columns, known = {}, {}
    for name in dict.fromkeys(name for trial in trials for name in trial.params):
        values = {t.number: t.params[name] for t in trials if name in t.params}
        kinds: list[Any] = [t.distributions[name] for t in trials if name in t.params]
        if isinstance(kinds[0], CategoricalDistribution):
            choices = list(kinds[0].choices)
            if not of_one_kind(choices):
                choices, values = list(map(str, choices)), {n: str(v) for n, v in values.items()}
            known[name] = {"type": "categorical", "choices": list(dict.fromkeys(choices))}
        else:
            lower, upper = min(kind.low for kind in kinds), max(kind.high for kind in kinds)
            if lower < upper:
                known[name] = stretched(numeric(lower, upper, kinds[0].log), [])
        columns[name] = pd.Series(values, dtype=object)
    return pd.DataFrame(columns, [trial.number for trial in trials]), known
