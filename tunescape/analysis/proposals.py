"""Each optimiser's next configurations, given those seen so far and their scores."""

import copy
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import Configuration, ConfigurationSpace

from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.encoding import vectors
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.suggesting import suggest

_MOST_FOR_GP = 256  # its fit grows with the cube of this


def _random(
    space: ConfigurationSpace, seen: pd.DataFrame, scores: Floats, count: int, seed: int
) -> pd.DataFrame:
    return sample(space, count, seed)


def _tpe(
    space: ConfigurationSpace, seen: pd.DataFrame, scores: Floats, count: int, seed: int
) -> pd.DataFrame:
    import optuna

    # It takes the batch's unfinished trials for poor ones, and so spreads the batch out.
    sampler = optuna.samplers.TPESampler(n_startup_trials=0, seed=seed, constant_liar=True)
    with _hushed("optuna"):
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for config, score in zip(seen.to_dict("records"), scores, strict=True):
            told = optuna.trial.FixedTrial(config)
            suggest(told, space)
            past = {"params": told.params, "distributions": told.distributions, "value": score}
            study.add_trial(optuna.trial.create_trial(**past))
        return pd.DataFrame([suggest(study.ask(), space) for _ in range(count)])


def _smac(
    facade_name: str,
    space: ConfigurationSpace,
    seen: pd.DataFrame,
    scores: Floats,
    count: int,
    seed: int,
) -> pd.DataFrame:
    """From SMAC's own selector. Its intensifier has nothing to race, and takes quadratic time."""
    import smac
    from smac.main.exceptions import ConfigurationSpaceExhaustedException

    kind, space = getattr(smac, facade_name), copy.deepcopy(space)  # SMAC seeds the space
    with tempfile.TemporaryDirectory() as folder, _hushed("smac"):
        scenario = smac.Scenario(
            space, output_directory=Path(folder), deterministic=True, seed=seed
        )
        selector = kind.get_config_selector(scenario, retrain_after=count)
        model = kind.get_model(scenario)
        facade = kind(
            scenario,
            model=model,
            initial_design=kind.get_initial_design(scenario, n_configs=0),
            config_selector=selector,
            logging_level=False,
        )
        # With each result SMAC would go through all earlier ones, for bounds that only several
        # objectives need. It would also predict each in a call of its own.
        facade.runhistory._update_objective_bounds = lambda: None
        selector._get_x_best = partial(_best_predicted, model)
        for vector, score in zip(vectors(space, seen).T, scores, strict=True):
            facade.runhistory.add(Configuration(space, vector=vector), cost=1 - score, seed=0)
        try:
            return pd.DataFrame(map(dict, islice(selector, count)))
        except ConfigurationSpaceExhaustedException:  # a small space: repeats are all that is left
            return sample(space, count, seed)


def _best_predicted(model: Any, points: Floats) -> tuple[Floats, float]:
    costs = model.predict_marginalized(points)[0][:, 0]
    return points[costs.argmin()], costs.min()


def _gp(
    space: ConfigurationSpace, seen: pd.DataFrame, scores: Floats, count: int, seed: int
) -> pd.DataFrame:
    """Expected improvement under a Matern 5/2 process. Of many rows it sees the best and some."""
    best, others = np.split(np.argsort(-scores, kind="stable"), [_MOST_FOR_GP // 2])
    rows = np.append(best, np.random.default_rng(seed).permutation(others)[: _MOST_FOR_GP // 2])
    return _smac("BlackBoxFacade", space, seen.iloc[rows], scores[rows], count, seed)


PROPOSERS: dict[str, Callable[..., pd.DataFrame]] = {
    "smac": partial(_smac, "HyperparameterOptimizationFacade"),
    "tpe": _tpe,
    "gp": _gp,
    "random": _random,
}


@contextmanager
def _hushed(library: str) -> Iterator[None]:
    logger = logging.getLogger(library)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            yield
    finally:
        logger.setLevel(level)
