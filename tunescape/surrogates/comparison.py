"""The comparison of regressors in the supplement of Eggensperger et al. 2015."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import ensemble, gaussian_process, linear_model, neighbors, svm
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from tunescape.errors import InputError, unknown
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.combining import searched
from tunescape.landscapes.landscape import Landscape
from tunescape.surrogates import models
from tunescape.surrogates.examples import Examples, cross_validation
from tunescape.surrogates.fitting import examples_for
from tunescape.surrogates.metrics import measure
from tunescape.surrogates.parallel import in_chunks, in_processes

# The supplement gives no settings, so these are scikit-learn's, with a noise term for the GP.
_REGRESSORS = {
    "gb": ensemble.GradientBoostingRegressor,
    "rf": ensemble.RandomForestRegressor,
    "svr": svm.SVR,
    "gp": partial(
        gaussian_process.GaussianProcessRegressor,
        ConstantKernel() * Matern(nu=2.5) + WhiteKernel(),
        normalize_y=True,
    ),
    "nusvr": svm.NuSVR,
    "knn": neighbors.KNeighborsRegressor,
    "linear": linear_model.LinearRegression,
    "ridge": linear_model.Ridge,
}
REGRESSORS = tuple(_REGRESSORS)
_MOST_ROWS = {"gp": 2000, "nusvr": 2000}
_SIGNIFICANCE = 0.05

_Parts = dict[str, tuple[Examples, Examples]]  # training and test, by the name of the test part


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    predictions: pd.DataFrame  # regressor, part, score, predicted

    @property
    def parts(self) -> pd.DataFrame:
        """RMSE and Spearman's correlation by regressor and held-out part."""
        groups = self.predictions.groupby(["regressor", "part"], sort=False)
        found = [measure(rows.score.to_numpy(), rows.predicted.to_numpy()) for _, rows in groups]
        return pd.DataFrame(found, groups.size().index)[["rmse", "spearman"]]

    @property
    def table(self) -> pd.DataFrame:
        """Means over the parts, each with a paired t-test against the best regressor."""
        parts = self.parts
        columns: dict[str, pd.Series] = {}
        for name, sign in [("rmse", 1), ("spearman", -1)]:
            values = parts[name].unstack(sort=False)
            means = values.mean(axis=1)
            best = values.loc[(sign * means).fillna(np.inf).idxmin()]
            p_values = values.apply(partial(_paired_p_value, best), axis=1)
            as_good = p_values >= _SIGNIFICANCE
            columns |= {name: means, f"{name}_p": p_values, f"{name}_as_good": as_good}
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.3f}".format, na_rep="-")


def compare(
    landscape: Landscape,
    regressors: Sequence[str] = REGRESSORS,
    metric: str = "final",
    *,
    per_run: bool = False,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Comparison:
    """5-fold cross-validation of the supplement's regressors, and of "auto" if it is named.

    With `per_run`, each run is a row and its seed a categorical input, as the supplement treats
    the folds of a cross-validated benchmark.
    """
    if per_run and "auto" in regressors:
        raise InputError("auto predicts means over seeds, so it cannot be compared per run")

    def parts(model: str) -> _Parts:
        examples = examples_for(landscape, model, metric)
        splits = enumerate(cross_validation(len(examples), 5, seed), start=1)
        return {f"fold {k}": (examples[s.training], examples[s.test]) for k, s in splits}

    return _compared(regressors, parts, per_run, seed, workers, progress)


def leave_one_optimizer_out(
    landscapes: Mapping[str, Landscape],
    regressors: Sequence[str] = ("gb", "rf", "gp", "knn"),
    metric: str = "final",
    *,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Test on each optimiser's landscape in turn, after training on the others'.

    All take the first's scale. A configuration that is tested is left out of training, whichever
    optimisers tried it.
    """
    if len(landscapes) < 2:
        raise InputError("leaving one optimiser out needs the landscapes of at least two")
    first = next(iter(landscapes.values()))
    for name, other in landscapes.items():
        if first.task.trainable:
            same_task = other.task.protocol == first.task.protocol
        else:  # each file gives its task a name of its own
            same_task = other.task.higher_is_better == first.task.higher_is_better
        if not same_task or set(other.configs) != set(first.configs):
            raise InputError(f"{name} has another task or other hyperparameters than the first")
    _, space = searched(list(landscapes.values()))

    def parts(model: str) -> _Parts:
        each = {
            name: examples_for(
                replace(own, serialized_space=space, scale=first.scale), model, metric
            )
            for name, own in landscapes.items()
        }
        return {name: (_unseen(each, name), test) for name, test in each.items()}

    return _compared(regressors, parts, False, seed, workers, progress)


def _unseen(each: dict[str, Examples], tested: str) -> Examples:
    pooled = Examples.joined([examples for name, examples in each.items() if name != tested])
    seen = {row.tobytes() for row in each[tested].features}
    rows = np.flatnonzero([row.tobytes() not in seen for row in pooled.features])
    if len(rows) < 5:
        raise InputError(f"the other optimisers tried too few configurations that {tested} did not")
    return pooled[rows]


def _compared(
    regressors: Sequence[str],
    parts: Callable[[str], _Parts],
    per_run: bool,
    seed: int,
    workers: int | None,
    progress: bool,
) -> Comparison:
    for name in regressors:
        if name not in (*REGRESSORS, "auto"):
            raise unknown("regressor", name, [*REGRESSORS, "auto"])
    if not regressors:
        raise InputError("name at least one regressor")
    encoded = cache(parts)
    jobs = [
        partial(_tested, name, part, *data, per_run, seed)
        for name in dict.fromkeys(regressors)
        for part, data in encoded("auto" if name == "auto" else "rf").items()
    ]
    tested = in_processes(jobs, workers, "comparing" if progress else None)
    return Comparison(pd.concat(tested, ignore_index=True))


def _tested(
    name: str, part: str, training: Examples, test: Examples, per_run: bool, seed: int
) -> pd.DataFrame:
    (inputs, scores), (queries, truth) = _rows(training, per_run), _rows(test, per_run)
    if name == "auto":
        predicted = in_chunks(models.train(name, {}, training, seed), queries)
    else:
        rows = np.sort(np.random.default_rng(seed).permutation(len(scores))[: _MOST_ROWS.get(name)])
        regressor = _REGRESSORS[name]()
        if "random_state" in regressor.get_params():
            regressor.set_params(random_state=seed)
        predicted = regressor.fit(inputs[rows], scores[rows]).predict(queries)
    return pd.DataFrame({"regressor": name, "part": part, "score": truth, "predicted": predicted})


def _rows(examples: Examples, per_run: bool) -> tuple[Floats, Floats]:
    if not per_run:
        return examples.inputs, examples.scores.ravel()
    runs = examples.runs[..., -1]
    config, seed = np.nonzero(~np.isnan(runs))
    return np.hstack([examples.features[config], np.eye(runs.shape[1])[seed]]), runs[config, seed]


def _paired_p_value(best: pd.Series, other: pd.Series) -> float:
    return 1.0 if np.allclose(best, other) else float(stats.ttest_rel(best, other).pvalue)
