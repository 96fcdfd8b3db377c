"""The paper's random search: each trial is judged on folds of training, validation and test."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from tunescape.errors import TunescapeError
from tunescape.landscapes.arrays import Floats
from tunescape.surrogates import forest_trials
from tunescape.surrogates.examples import Examples, Split
from tunescape.surrogates.metrics import rmse
from tunescape.surrogates.parallel import in_processes
from tunescape.surrogates.regressors import Settings, regressor

_BATCH = 10


def winners(model: str, repeats: list[list[Settings]], *arguments: Any) -> list[dict[str, Any]]:
    """Each repeat's trial of least mean validation error. The rest are as for `errors`."""
    found = errors(model, [trial for trials in repeats for trial in trials], *arguments)
    validation, test = found.mean(axis=1).T.reshape(2, len(repeats), -1)
    if np.isinf(validation.min(axis=1)).any():
        raise TunescapeError(f"no trial of model={model} could be fitted; raise n_trials")
    return [
        {
            "settings": trials[means.argmin()],
            "validation_rmse": float(means.min()),
            "trials_rmse": tested.tolist(),  # on the test folds, for tunability
        }
        for trials, means, tested in zip(repeats, validation, test, strict=True)
    ]


def errors(
    model: str,
    trials: list[Settings],
    examples: Examples,
    splits: list[Split],
    seed: int,
    workers: int | None,
    progress: bool,
) -> Floats:
    """RMSE by [trial, fold, validation or test]. It is infinite where a trial cannot be fitted."""
    places = [(batch, fold) for batch in _batches(model, trials) for fold in range(len(splits))]
    jobs = [
        partial(_errors, model, [trials[index] for index in batch], examples, splits[fold], seed)
        for batch, fold in places
    ]
    result = np.empty((len(trials), len(splits), 2))
    finished = in_processes(jobs, workers, f"tuning {model}" if progress else None)
    for place, found in zip(places, finished, strict=True):
        result[place] = found
    return result


def _batches(model: str, trials: list[Settings]) -> list[list[int]]:
    """Forests can share trees only if their leaves are of one size."""
    batches = defaultdict(list)
    for position, trial in enumerate(trials):
        batches[trial["min_samples_leaf"] if model == "rf" else position // _BATCH].append(position)
    return list(batches.values())


def _errors(
    model: str, trials: list[Settings], examples: Examples, split: Split, seed: int
) -> Floats:
    training, unseen = examples[split.training], [examples[split.validation], examples[split.test]]
    queries = np.vstack([part.inputs for part in unseen])
    validation, test = (part.scores.ravel() for part in unseen)
    predict = forest_trials.predictions if model == "rf" else partial(_predictions, model)
    result = np.full((len(trials), 2), np.inf)
    for position, predicted in predict(
        trials, training.inputs, training.scores.ravel(), queries, seed
    ):
        first, second = np.split(predicted, [len(validation)])
        result[position] = rmse(validation, first), rmse(test, second)
    return np.where(np.isnan(result), np.inf, result)


def _predictions(
    model: str, trials: list[Settings], inputs: Floats, scores: Floats, queries: Floats, seed: int
) -> Iterator[tuple[int, Floats]]:
    for position, settings in enumerate(trials):
        try:
            fitted = regressor(model, settings, seed).fit(inputs, scores)
        except ValueError:  # a singular kernel matrix, or a polynomial that overflows
            continue
        yield position, fitted.predict(queries)
