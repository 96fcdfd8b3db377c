"""`explain`: a method on a surrogate, how stable that is, and the same on real training."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from tunescape import surrogates
from tunescape.errors import InputError, unknown
from tunescape.generate.objective import Training
from tunescape.landscapes.files import output_file
from tunescape.landscapes.settings import NATURAL
from tunescape.surrogates import Surrogate
from tunescape.wording import counted
from tunescape.workflows.choosing import choose
from tunescape.workflows.methods import METHODS, Method
from tunescape.workflows.results import Result
from tunescape.workflows.subject import Source, Subject
from tunescape.workflows.truth import Runner


def explain(
    landscape: Source,
    method: str = "lpi",
    *,
    percentile: Any = None,
    position: Any = None,
    configs: str | Path | pd.DataFrame | None = None,
    target: int | str | Path | pd.DataFrame | None = None,
    surrogate: str | Path | Surrogate | None = None,
    ground_truth: bool | Runner = False,
    n_refits: int = 5,
    metric: str | None = None,
    design: str | None = None,
    out: str | Path | None = None,
    **options: Any,
) -> Result | None:
    """Explain a landscape, and keep the result in its folder or in `out`.

    Gives None if ground truth was only planned, or was left to a job on SLURM.

    Args:
        method: "lpi", "ablation", "hypershap", "fanova" or "pdp".
        percentile, position, configs: Where LPI looks, or where paths and games start.
        target: Where paths and games end: a position, or one configuration. By default the best.
        surrogate: By default `auto` is fitted.
        ground_truth: Also run the method on real training: True, or a `Runner` to say how.
        n_refits: How many refits test the ranking's stability.
        options: The method's n_points, n_samples, n_sources and seed.
    """
    n_refits = NATURAL.legal(n_refits, "n_refits")
    path = output_file(out, landscape) if out else None
    subject = Subject.of(landscape, design, metric, surrogate)
    asked = _method(subject, method, (percentile, position, configs), target, options)
    question = {"method": method, "at": asked.chosen, "target": asked.target, "options": options}
    finish = partial(_explained, subject, asked, question, n_refits, path)
    if not ground_truth:
        return finish(None)

    runner = ground_truth if isinstance(ground_truth, Runner) else Runner()
    training = runner.training(subject, None, **question)
    cost = training.rehearse(asked.tables, subject.surrogate.predict)
    return runner.run(training, cost, partial(finish, training))


def _method(
    subject: Subject, name: str, where: tuple[Any, ...], target: Any, options: dict[str, Any]
) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    kind = METHODS[name]
    for key in options.keys() - set(kind.keys):
        raise InputError(f"method={name} takes no {key}")
    if target is not None and not kind.has_target:
        raise InputError(f"method={name} takes no target")
    chosen = choose(subject, *where)
    if chosen and kind.default_percentile is None and not kind.has_target:
        raise InputError(f"method={name} is about the whole space, and takes no configurations")
    if chosen and "n_sources" in options:
        raise InputError("n_sources is for random sources, and these are chosen")
    chosen = chosen or choose(subject, kind.default_percentile)
    end = _target(subject, target) if kind.has_target else {}
    return kind(subject.landscape.space, chosen, end, options)


def _target(subject: Subject, target: Any) -> dict[str, Any]:
    if isinstance(target, str | Path | pd.DataFrame):
        found = choose(subject, configs=target)
    else:
        found = choose(subject, 0 if target is None else None, target)
    if len(found) != 1:
        raise InputError(f"the target must be one configuration, not {len(found)}")
    return next(iter(found.values()))


def _explained(
    subject: Subject,
    method: Method,
    question: dict[str, Any],
    n_refits: int,
    out: Path | None,
    training: Training | None,
) -> Result:
    predict = subject.surrogate.predict
    estimate = method.tables(predict)
    result = Result.on(subject, method.title, **question)
    result.tables |= estimate
    result.most_shown |= method.most_shown
    stability = {}
    if n_refits:  # before training, whose workers keep their memory until the end
        refits = surrogates.refits(subject.surrogate, subject.landscape, n_refits)
        title = f"stability across {counted(n_refits, 'refit')}, each on 80% of the configurations"
        stability[title] = method.stability(estimate, map(method.tables, refits))
    if training:
        truth = method.tables(training)
        result.tables |= {f"true {title}": table for title, table in truth.items()}
        result.tables |= method.agreement(truth, estimate, predict)
        result.most_shown |= {f"true {title}": most for title, most in method.most_shown.items()}
        result.about |= {"n_seeds": training.n_seeds, "runs": training.design}
        result.notes.append(
            f"The true tables are from real runs at {counted(training.n_seeds, 'seed')}, kept as "
            f"design {training.design}. Any low and high bound 95% intervals over seeds."
        )
    result.tables |= stability
    result.add_fit(subject)
    name = subject.name(question["method"], question, training and training.design)
    return result.keep(subject, name, out)
