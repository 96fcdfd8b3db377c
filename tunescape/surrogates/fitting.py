"""Fitting a surrogate: choose its settings, test it on what it has not seen, then train on all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tunescape.errors import InputError
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.settings import COUNT, FLAG, NATURAL, Setting
from tunescape.surrogates import models
from tunescape.surrogates.examples import Examples, cross_validation
from tunescape.surrogates.noise import Noise
from tunescape.surrogates.parallel import in_processes, in_threads
from tunescape.surrogates.quality import Quality
from tunescape.surrogates.regressors import N_TRIALS, Settings, checked, random_settings
from tunescape.surrogates.surrogate import Surrogate

_N_FOLDS = Setting(int, low=3)
_SHARE = Setting(float, low=0.2, high=1)


def fit(
    landscape: Landscape,
    model: str = "auto",
    metric: str = "final",
    *,
    curves: bool = False,
    n_folds: int | None = None,
    n_trials: int | None = None,
    n_repeats: int | None = None,
    settings: Settings | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Surrogate:
    """A surrogate of the landscape's scores. Print it to see how good it is.

    Args:
        model: "auto", or the paper's "rf", "gp", "svm" or "xgb", tuned by its protocol.
        metric: "final", "max" or "auc".
        curves: Learn every checkpoint, so that the surrogate predicts at any budget.
        n_folds: By default 5, or 10 for a search.
        n_trials: In each search. By default 200, or 50 for "gp".
        n_repeats: How many searches, by default 5. The best on validation is refitted.
        settings: Take these settings of one of the paper's models, and search for none.
        workers: The most cores to use. By default all.
    """
    examples = examples_for(landscape, model, metric, FLAG.legal(curves, "curves"))
    seed, workers = NATURAL.legal(seed, "seed"), COUNT.optional(workers, "workers")
    searching = model != "auto" and settings is None
    if not searching and (n_trials, n_repeats) != (None, None):
        raise InputError("n_trials and n_repeats are for the search of model=rf, gp, svm or xgb")
    n_folds = _N_FOLDS.optional(n_folds, "n_folds") or (10 if searching else 5)
    splits = cross_validation(len(examples), n_folds, seed, validation=searching)
    run = partial(_run, model, workers, progress)

    searches: list[dict[str, Any]] = []
    if searching:
        from tunescape.surrogates.search import winners

        size = COUNT.optional(n_trials, "n_trials") or N_TRIALS[model]
        repeats = range(COUNT.optional(n_repeats, "n_repeats") or 5)
        trials = [random_settings(model, size, seed, repeat) for repeat in repeats]
        searches = winners(model, trials, examples, splits, seed, workers, progress)
        candidates = [search["settings"] for search in searches]
    else:
        candidates = [checked(model, settings or {})]
    best = min(range(len(searches)), key=lambda i: searches[i]["validation_rmse"], default=0)

    tests = [
        partial(models.held_out, model, candidate, examples, split, seed)
        for candidate in candidates
        for split in splits
    ]
    predictor, *tested = run(
        [partial(models.train, model, candidates[best], examples, seed), *tests]
    )
    order = np.argsort(np.concatenate([split.test for split in splits]))
    held_out = np.concatenate(tested).reshape(len(candidates), *examples.scores.shape)[:, order]
    qualities = [Quality.of(examples, predicted, splits) for predicted in held_out]
    for search, quality in zip(searches, qualities, strict=False):
        search |= quality.fold_means._asdict()

    return Surrogate(
        task=landscape.task.name,
        model=model,
        settings=candidates[best],
        seed=seed,
        metric=metric,
        scale=landscape.scale,
        serialized_space=landscape.serialized_space,
        fixed=landscape.fixed,
        budgets=landscape.budgets[-len(examples.budgets) :].tolist(),
        quality=qualities[best],
        searches=searches,
        predictor=predictor,
        noise=Noise.fit(examples, held_out[best], seed),
    )


def refits(
    surrogate: Surrogate, landscape: Landscape, n_refits: int = 5, share: float = 0.8
) -> list[Callable[..., Floats]]:
    """The `predict` of the same model, each trained on another random `share` of the landscape."""
    model = surrogate.model
    landscape = replace(
        landscape, scale=surrogate.scale, serialized_space=surrogate.serialized_space
    )
    examples = examples_for(landscape, model, surrogate.metric, len(surrogate.budgets) > 1)
    size = round(_SHARE.legal(share, "share") * len(examples))
    stream = np.random.default_rng(surrogate.seed)
    subsets = [examples[stream.permutation(len(examples))[:size]] for _ in range(n_refits)]
    jobs = [
        partial(models.train, model, surrogate.settings, each, seed)
        for seed, each in enumerate(subsets)
    ]
    return [replace(surrogate, predictor=new).predict for new in _run(model, None, True, jobs)]


def examples_for(landscape: Landscape, model: str, metric: str, curves: bool = False) -> Examples:
    if not isinstance(landscape, Landscape):
        raise InputError("a surrogate is fitted to a Landscape, which tunescape.load gives")
    models.check(model, len(landscape.configs) * (len(landscape.budgets) if curves else 1))
    examples = Examples.of(landscape, metric, curves, models.is_one_hot(model))
    if np.ptp(examples.scores) < 1e-12:
        raise InputError(
            f"every configuration has the {metric} score {examples.scores[0, 0]:.3g}, "
            "so there is nothing to learn"
        )
    return examples


def _run(model: str, workers: int | None, progress: bool, jobs: Sequence[Any]) -> list[Any]:
    spread = in_threads if model == "auto" else in_processes
    return spread(jobs, workers, f"fitting {model}" if progress else None)
