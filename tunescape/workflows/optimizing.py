"""`optimize`: a search that starts from the landscape, on real training or on a surrogate."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from tunescape import analysis
from tunescape.analysis.objective import Objective, valid
from tunescape.analysis.optimizers import N_TRIALS, default_batch_size, proposer
from tunescape.errors import InputError
from tunescape.generate.local.crew import kept_crew
from tunescape.generate.objective import Training
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.settings import COUNT, FLAG, NATURAL
from tunescape.surrogates import Surrogate
from tunescape.workflows.results import Result
from tunescape.workflows.subject import Source, Subject
from tunescape.workflows.truth import Runner

_STAND_IN_SEED = 2**31 - 1


def optimize(
    landscape: Source,
    optimizer: str = "smac",
    n_trials: int = 256,
    *,
    surrogate: str | Path | Surrogate | None = None,
    runner: Runner | None = None,
    name: str | None = None,
    batch_size: int | None = None,
    warm_start: bool = True,
    seed: int = 0,
    metric: str | None = None,
    design: str | None = None,
) -> Result | None:
    """Search on real training, or on `surrogate` if one is given. The same call goes on.

    Gives None if real training was only planned, or was left to a job on SLURM.

    Args:
        optimizer: "smac", "tpe", "gp" or "random".
        runner: How real runs are trained.
        name: The design that keeps the real runs. By default the optimiser's name.
        design: The design that the search starts from.
    """
    subject = Subject.of(landscape, design, metric, surrogate)
    proposer(optimizer)
    n_trials, seed = N_TRIALS.legal(n_trials, "n_trials"), NATURAL.legal(seed, "seed")
    size = COUNT.optional(batch_size, "batch_size") or default_batch_size(n_trials)
    question = {
        "optimizer": optimizer,
        "seed": seed,
        "warm_start": FLAG.legal(warm_start, "warm_start"),
    }
    search = partial(_searched, subject, question, n_trials, size)
    if subject.given:
        if runner or name:
            raise InputError(
                "a search on a surrogate trains nothing, so it takes no runner or name"
            )
        return search(subject.given.predict)

    runner = runner or Runner()
    source = question | {"metric": subject.metric, "start": subject.design}
    training = runner.training(subject, name or optimizer, **source)
    started = _started(training).head(n_trials)
    # Random configurations stand in for those that are yet to be chosen.
    rest = valid(subject.landscape.space, sample(subject.landscape.space, n_trials, _STAND_IN_SEED))
    rounds = [started] * bool(len(started))
    rounds += [rest.iloc[at : at + size] for at in range(len(started), n_trials, size)]
    with kept_crew():
        return runner.run(training, training.cost(rounds), partial(search, training))


def _started(training: Training) -> pd.DataFrame:
    """The trials that the design already holds."""
    designs = training.store.designs
    if not designs.has(training.design):
        return pd.DataFrame()
    stored = designs.read(training.design, training.like.task)
    wanted = training.engine.origin | training.source | {"space": training.like.serialized_space}
    found = stored.source | {"space": stored.serialized_space}
    differing = [key for key in wanted if found.get(key) != wanted[key]]
    if differing := differing + ["n_seeds"] * (training.n_seeds < len(stored.seeds)):
        raise InputError(
            f"design {training.design!r} is not this search's, as its {differing[0]} differs; "
            "choose another name="
        )
    return stored.configs


def _searched(
    subject: Subject, question: dict[str, Any], n_trials: int, size: int, objective: Objective
) -> Result:
    landscape = subject.landscape
    training = objective if isinstance(objective, Training) else None
    scores = landscape.scores(subject.metric)
    configs = landscape.configs.iloc[scores.index]
    if not training:  # so that the start and the trials are scores of one function
        scores = pd.Series(objective(configs))
    trials = analysis.optimize(
        objective,
        landscape.space,
        question["optimizer"],
        n_trials,
        batch_size=size,
        known=(configs, scores) if question["warm_start"] and len(scores) else None,
        started=_started(training) if training else None,
        seed=question["seed"],
        progress=not training,
    )
    on = "real training" if training else "a surrogate"
    title = f"{n_trials} trials of {question['optimizer']} on {on}"
    result = Result.on(subject, title, **question, runs=training and training.design)
    ranked = trials.sort_values("score", ascending=False, kind="stable")
    result.tables["best trials"] = ranked.reset_index(allow_duplicates=True)
    result.most_shown["best trials"] = 5
    for what, found in [
        ("trials", trials["score"]),
        ("landscape" if training else "landscape as predicted", scores),
    ]:
        result.notes.append(f"The {what}: best {found.max():.3g}, median {found.median():.3g}.")
    if training:
        both = f"{subject.design}+{training.design}"
        result.notes.append(f"The runs are design {training.design}; design={both} takes both.")
    else:
        result.notes.append(
            "A surrogate predicts little or nothing above the best that it has seen."
        )
        result.add_fit(subject)
    name = subject.name(
        "optimize", question, n_trials, size, training and [training.design, training.n_seeds]
    )
    return result.keep(subject, name)
