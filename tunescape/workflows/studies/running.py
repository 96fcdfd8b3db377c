"""`study`: do the units that are lacking, here or on SLURM, then write tables and figures."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from tunescape.errors import InputError, unknown
from tunescape.generate.slurm.driver import spread
from tunescape.generate.slurm.profile import Slurm
from tunescape.generate.sweep import chosen_cluster
from tunescape.landscapes import files
from tunescape.landscapes.settings import COUNT, FLAG
from tunescape.landscapes.tables import as_text
from tunescape.report import figures
from tunescape.surrogates.parallel import in_processes
from tunescape.workflows.results import Result
from tunescape.workflows.studies import insights, interventions, prediction, properties, supplement
from tunescape.workflows.studies.data import Data
from tunescape.workflows.studies.lab import Lab, Outcome
from tunescape.workflows.studies.units import Shelf, UnfinishedError, Unit

_ALL = [
    *(prediction.quality, prediction.models, prediction.metrics, prediction.yahpo),
    *(prediction.tunability, interventions.scaling, interventions.better_data),
    *(interventions.reduced_spaces, insights.ground_truth, insights.hypershap),
    *(properties.spreads, properties.reachability, properties.noise, properties.mds),
    *(supplement.regressors, supplement.left_out, supplement.optimizers),
]
STUDIES: dict[str, Callable[[Lab], Outcome]] = {each.__name__: each for each in _ALL}
log = logging.getLogger(__name__)


def study(
    study: str | Sequence[str],
    data: str | Path | Sequence[str | Path],
    out: str | Path = "studies",
    *,
    quick: bool = False,
    n_trials: int | None = None,
    launcher: str | Slurm = "local",
    workers: int | None = None,
    progress: bool = True,
) -> dict[str, Result]:
    """Redo the papers' experiments, each into a folder of its name in `out`. The same call resumes.

    Gives nothing while SLURM has the work. Of several studies, one that lacks data only says so.

    Args:
        study: Names from `STUDIES`, or "all".
        data: Landscapes, and folders to search for them.
        quick: One short search for each surrogate, and fewer configurations and repeats.
        n_trials: In each surrogate's search, if not the paper's or the quick number.
    """
    names = list(STUDIES) if study == "all" else [study] if isinstance(study, str) else list(study)
    for name in set(names) - STUDIES.keys():
        raise unknown("study", name, [*STUDIES, "all"])
    cluster, out = chosen_cluster(launcher, workers), Path(out).expanduser().resolve()
    files.check_writable(out)
    options = FLAG.legal(quick, "quick"), COUNT.optional(n_trials, "n_trials")
    lab = Lab(Data.found([data] if isinstance(data, str | Path) else data), Shelf(out), *options)

    outcomes: dict[str, Outcome] = {}
    while units := _lacking(lab, names, outcomes):
        log.info("%d units of work are left", len(units))
        jobs = [partial(lab.shelf.do, unit) for unit in units]
        if not cluster:
            in_processes(jobs, COUNT.optional(workers, "workers"), "study" if progress else None)
        elif not spread(out, "the studies", jobs, cluster, progress):
            log.info("once the tasks have ended, this command prints the results")
            return {}
    return {
        name: _written(name, outcomes[name], out / name) for name in STUDIES if name in outcomes
    }


def _lacking(lab: Lab, names: list[str], outcomes: dict[str, Outcome]) -> list[Unit]:
    """Finishes the studies that can be finished, and drops those that lack data from `names`."""
    units: dict[str, Unit] = {}
    for name in [name for name in names if name not in outcomes]:
        try:
            outcomes[name] = STUDIES[name](lab)
        except UnfinishedError as unfinished:
            units |= {unit.key: unit for unit in unfinished.units}
        except InputError as error:
            names.remove(name)
            if not names:
                raise InputError(f"study={name}: {error}") from error
            log.warning("study=%s: %s", name, error)
    return list(units.values())


def _written(name: str, outcome: Outcome, folder: Path) -> Result:
    tables = {k: v.drop(columns="trials_rmse", errors="ignore") for k, v in outcome.tables.items()}
    hidden = dict.fromkeys(list(tables)[outcome.n_printed :], 0)
    if outcome.findings:
        tables["findings"], hidden["findings"] = pd.DataFrame(outcome.findings), 0
    for title, table in tables.items():
        safe = table.map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
        with files.replacing(folder / f"{_file_name(title)}.csv") as draft:
            safe.rename(columns=lambda column: as_text(str(column))).to_csv(draft, index=False)
    for title, draw in outcome.figures.items():
        figures.save(draw(), folder / f"{_file_name(title)}.pdf")
    notes = [
        f"The paper: {paper}. Here: {here}. {'Agrees' if agrees else 'Does not agree'} ({test})."
        for paper, here, test, agrees in outcome.findings
    ]
    return Result(f"{name}: {STUDIES[name].__doc__}", {}, tables, notes, hidden, folder)


def _file_name(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")
