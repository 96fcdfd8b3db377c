"""The paper's four regressors, and its Table 7's spaces of their settings."""

from typing import Any

import ConfigSpace as CS  # noqa: N817
import pandas as pd

from tunescape.errors import InputError, unknown
from tunescape.landscapes.encoding import as_table, vectors
from tunescape.landscapes.sampling import sample

Settings = dict[str, Any]

_SMOOTHNESS = {"rbf": float("inf"), "matern-0.5": 0.5, "matern-1.5": 1.5, "matern-2.5": 2.5}
_SVM_ITERATIONS = 100_000  # polynomials of high degree never converge

SPACES: dict[str, list[Any]] = {
    "rf": [
        CS.Integer("n_estimators", (16, 128), log=True),
        CS.Integer("min_samples_split", (2, 20)),
        CS.Integer("min_samples_leaf", (1, 20)),
        CS.Float("max_features", (0.1, 1.0)),
        CS.Categorical("bootstrap", [True, False]),
    ],
    "gp": [CS.Categorical("kernel", list(_SMOOTHNESS)), CS.Float("alpha", (1e-12, 1e-5))],
    "svm": [
        CS.Float("C", (1, 20), log=True),
        CS.Float("coef0", (-0.5, 0.5)),
        CS.Integer("degree", (1, 128), log=True),
        CS.Float("epsilon", (0.1, 0.99), log=True),
        CS.Categorical("gamma", ["scale", "auto"]),
        CS.Categorical("kernel", ["linear", "rbf", "poly", "sigmoid"]),
        CS.Categorical("shrinking", [True, False]),
        CS.Float("tol", (1e-4, 0.01), log=True),
    ],
    "xgb": [
        CS.Integer("max_depth", (1, 20)),
        CS.Float("min_child_weight", (1, 100), log=True),
        CS.Float("colsample_bytree", (1e-6, 1.0)),  # XGBoost excludes 0
        CS.Float("colsample_bylevel", (1e-6, 1.0)),
        CS.Float("reg_lambda", (0.001, 1000), log=True),
        CS.Float("reg_alpha", (0.001, 1000), log=True),
        CS.Float("learning_rate", (0.001, 0.1), log=True),
    ],
}
N_TRIALS = {"rf": 200, "gp": 50, "svm": 200, "xgb": 200}


def random_settings(model: str, n_trials: int, seed: int, repeat: int = 0) -> list[Settings]:
    """A search's trials. Each repeat takes the next ones of a single random sequence."""
    return _typed(model, sample(_space(model), n_trials * (repeat + 1), seed).tail(n_trials))


def checked(model: str, settings: Settings) -> Settings:
    """Given settings must be a whole trial."""
    if model not in SPACES:
        if settings:
            raise InputError(f"model={model} has no settings")
        return {}
    space = _space(model)
    for name in settings.keys() - set(space):
        raise unknown("setting", name, space)
    table = as_table(settings)
    try:
        vectors(space, table)
    except InputError as error:
        raise InputError(f"the settings of model={model}: {error}") from error
    return _typed(model, table)[0]


def _typed(model: str, trials: pd.DataFrame) -> list[Settings]:
    """To scikit-learn, 1 is one feature and 1.0 is all of them."""
    kinds = {CS.UniformIntegerHyperparameter: int, CS.UniformFloatHyperparameter: float}
    types = {item.name: kinds[type(item)] for item in SPACES[model] if type(item) in kinds}
    return trials.astype(types).to_dict("records")


def _space(model: str) -> CS.ConfigurationSpace:
    space = CS.ConfigurationSpace()
    space.add(SPACES[model])
    return space


def regressor(model: str, settings: Settings, seed: int) -> Any:
    """An estimator with the library's defaults for all that `settings` leaves open."""
    if model == "rf":
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor(**settings, random_state=seed)
    if model == "gp":
        from sklearn.gaussian_process import GaussianProcessRegressor, kernels

        kernel = kernels.Matern(nu=_SMOOTHNESS[settings["kernel"]])
        return GaussianProcessRegressor(kernel, alpha=settings["alpha"])
    if model == "svm":
        from sklearn.svm import SVR

        return SVR(**settings, max_iter=_SVM_ITERATIONS)
    from xgboost import XGBRegressor

    return XGBRegressor(**settings, random_state=seed, n_jobs=1)
