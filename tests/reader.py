"""A reader of the manual: their folder, and all that makes the examples quick enough to test.

The examples run as they are written, except that
- the example landscape has only its first N_CONFIGS configurations;
- the arguments in MOST are capped, from the command line as from Python;
- training is replaced by made-up returns, after it has been planned for real;
- `study=all` stands for STUDIES, since test_studies.py runs each;
- nothing is submitted, and a download raises DownloadError.
"""

import functools
import inspect
import pkgutil
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pooch

from tunescape import workflows
from tunescape.generate import sweep
from tunescape.landscapes import shipped
from tunescape.landscapes.landscape import has_result
from tunescape.landscapes.pool import Runs
from tunescape.landscapes.store import Store

ROOT = Path(__file__).parents[1]
N_CONFIGS = 64
MOST = {
    "tunescape.generate.generate": {"n_configs": N_CONFIGS},
    "tunescape.surrogates.fit": {"n_folds": 3},
    "tunescape.surrogates.refits": {"n_refits": 1},
    "tunescape.surrogates.compare": {"workers": 1},
    "tunescape.surrogates.leave_one_optimizer_out": {"workers": 1},
    "tunescape.workflows.reduce": {"n_refits": 1, "n_sources": 4},
    "tunescape.workflows.optimize": {"n_trials": 4},
    "tunescape.workflows.study": {"workers": 1},
    "tunescape.analysis.fanova": {"n_samples": 64},
    "tunescape.analysis.hypershap": {"n_sources": 4},
    "tunescape.analysis.optimize": {"n_trials": 4},
    "tunescape.analysis.partial_dependence": {"n_samples": 16},
    "smac.Scenario": {"n_trials": 4},
    "optuna.Study.optimize": {"n_trials": 4},
}
STUDIES = ["spreads"]


class DownloadError(Exception):
    pass


def furnish(folder):
    """With the clone's `slurm`, and the files that the manual calls the reader's own."""
    (folder / "slurm").symlink_to(ROOT / "slurm")
    (folder / "DATA").symlink_to(shipped.FOLDER)
    rates = np.geomspace(1e-4, 1, 12)
    table = pd.DataFrame({"rate": rates, "val_loss": 0.5 + np.log10(100 * rates) ** 2})
    table.to_csv(folder / "sweep.csv", index=False)


def optuna_study(path):
    study = optuna.create_study(storage=f"sqlite:///{path}")
    study.optimize(lambda trial: 1 + trial.suggest_float("x", 0, 1), n_trials=4)
    return path


def smaller_example(folder):
    shutil.copytree(shipped.FOLDER, folder, ignore=shutil.ignore_patterns("designs"))
    task = Store(folder).task()
    whole = Store(shipped.FOLDER).designs.read("sample", task)
    first = {"configs": whole.configs[:N_CONFIGS], "identities": whole.identities[:N_CONFIGS]}
    Store(folder).register(task, "sample", replace(whole, **first))
    return folder


def scale_down(monkeypatch, example):
    monkeypatch.setattr(shipped, "FOLDER", example)
    for name, most in MOST.items():
        monkeypatch.setattr(name, _capped(pkgutil.resolve_name(name), most))
    for launcher in (sweep.train, sweep.submit):
        monkeypatch.setattr(sweep, launcher.__name__, _made_up(launcher))
    study = workflows.study
    monkeypatch.setattr(
        workflows,
        "study",
        lambda names, *a, **k: study(STUDIES if names == "all" else names, *a, **k),
    )
    monkeypatch.setattr(pooch, "retrieve", _download)
    # SMAC would send the logs of all later tests to their output.
    monkeypatch.setattr("logging.config.dictConfig", lambda _: None)


def _capped(function, most):
    signature = inspect.signature(function)
    assert most.keys() <= signature.parameters.keys()

    @functools.wraps(function, updated=())
    def capped(*positional, **named):
        call = signature.bind(*positional, **named)
        call.apply_defaults()
        for name, cap in most.items():
            given = call.arguments[name]
            call.arguments[name] = cap if given is None else min(given, cap)
        return function(*call.args, **call.kwargs)

    return capped


def _made_up(launcher):
    def launch(*positional, **named):
        given = inspect.signature(launcher).bind(*positional, **named).arguments
        planned = launcher(**given | {"dry_run": True})
        if given["dry_run"]:
            return planned
        store, task, design = given["store"], given["task"], given["design"]
        store.register(task, given["name"], design)
        rows, columns = np.nonzero(~has_result(planned.status))
        # Best with each hyperparameter at the median of the design.
        distance = (design.configs.rank(pct=True) - 0.5).abs().mean(axis=1).to_numpy()
        shape = (len(rows), len(design.budgets))
        returns = np.random.default_rng(0).normal(-100 - 700 * distance[rows, None], 10, shape)
        identities, status = [design.identities[row] for row in rows], np.full(len(rows), "done")
        store.add(Runs(identities, planned.seeds[columns], status, returns, [None] * len(rows)))
        return store.landscape(task, design)

    return launch


def _download(url, *_, **__):
    raise DownloadError(url)
