"""Configurations, and the returns of their runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tunescape.errors import InputError, unknown
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.scale import Scale
from tunescape.landscapes.tasks import Task

if TYPE_CHECKING:
    from ConfigSpace import ConfigurationSpace


class Status(StrEnum):
    DONE = "done"
    DIVERGED = "diverged"  # some return is not finite; it scores as the scale's fill
    FAILED = "failed"  # training raised an error, and is tried again by the next `generate`
    MISSING = "missing"


def status_of(returns: Floats) -> NDArray[np.str_]:
    """The status of runs that reached their last checkpoint."""
    return np.where(np.isfinite(returns).all(axis=-1), Status.DONE, Status.DIVERGED)


def has_result(status: NDArray[np.str_]) -> NDArray[np.bool_]:
    return (status == Status.DONE) | (status == Status.DIVERGED)


# Each metric's value at every checkpoint, had training stopped there.
_METRICS: dict[str, Callable[[Floats], Floats]] = {
    "final": lambda curves: curves,
    "max": lambda curves: np.maximum.accumulate(curves, axis=-1),
    "auc": lambda curves: curves.cumsum(axis=-1) / np.arange(1, curves.shape[-1] + 1),
}


@dataclass(frozen=True, eq=False, repr=False)
class Landscape:
    task: Task
    serialized_space: dict[str, Any]
    configs: pd.DataFrame  # a row per configuration; an inactive hyperparameter is missing
    seeds: NDArray[np.int64]
    budgets: NDArray[np.int64]  # environment steps at each checkpoint, or an import's own unit
    returns: Floats  # [config, seed, checkpoint]; NaN where there is none
    status: NDArray[np.str_]  # [config, seed]
    errors: NDArray[np.object_]  # [config, seed]: why a run failed, else None
    scale: Scale
    optimizer: str | None = None  # that chose the configurations, if they are no plain sample

    @cached_property
    def space(self) -> "ConfigurationSpace":
        from tunescape.landscapes.spaces import deserialized  # slower than loading a landscape

        return deserialized(self.serialized_space)

    @property
    def fixed(self) -> dict[str, Any]:
        """The value that every run had of each hyperparameter outside the space."""
        names = [name for name in self.task.hyperparameters if name not in self.configs]
        return {name: self.task.baseline[name] for name in names}

    def run_curves(self, metric: str = "final") -> Floats:
        """Each run's score up to each checkpoint, [config, seed, checkpoint]."""
        if metric not in _METRICS:
            raise unknown("metric", metric, _METRICS)
        curves = _METRICS[metric](self.scale(self.returns))
        return np.where(has_result(self.status)[..., None], curves, np.nan)

    def run_scores(self, metric: str = "final") -> Floats:
        """Each run's score, [config, seed]. NaN where the run is missing or has failed."""
        return self.run_curves(metric)[..., -1]

    def scores(self, metric: str = "final") -> pd.Series:
        """Each configuration's mean score over the seeds that it has; left out if it has none."""
        scored = np.flatnonzero(has_result(self.status).any(axis=1))
        runs = np.ascontiguousarray(self.run_scores(metric)[scored])  # rounds as a surrogate's do
        return pd.Series(np.nanmean(runs, axis=1), scored, name=metric)

    def final_returns(self) -> pd.Series:
        """Each configuration's mean final return, with the scale's fill for runs that diverged."""
        final = np.where(np.isfinite(self.returns[..., -1]), self.returns[..., -1], self.scale.fill)
        return pd.DataFrame(final).where(has_result(self.status)).mean(axis=1).dropna()

    def ranking(self, metric: str = "final") -> pd.Index:
        """The scored configurations' positions, best first. Ties go by AUC, then by position."""
        scores = self.scores(metric)
        return scores.index[np.lexsort((-self.scores("auc"), -scores))]

    def best(self, n: int = 5, metric: str = "final") -> pd.DataFrame:
        """The first `n` of the ranking, with their scores."""
        return with_scores(self.scores(metric)[self.ranking(metric)[:n]], self.configs)

    def select(
        self, configs: Sequence[int] | None = None, seeds: Sequence[int] | None = None
    ) -> "Landscape":
        """Some configurations and seeds, by position, on the same scale."""
        rows = _positions(configs, len(self.configs), "configs")
        columns = _positions(seeds, len(self.seeds), "seeds")
        runs = np.ix_(rows, columns)
        return replace(
            self,
            configs=self.configs.iloc[rows].reset_index(drop=True),
            seeds=self.seeds[columns],
            returns=self.returns[runs],
            status=self.status[runs],
            errors=self.errors[runs],
        )

    def with_scale(self, scale: Scale) -> "Landscape":
        return replace(self, scale=scale)

    def counts(self) -> dict[str, int]:
        """How many runs have each status."""
        return {status.value: int((self.status == status).sum()) for status in Status}

    def __repr__(self) -> str:
        shape = "{} configurations x {} seeds x {} checkpoints".format(*self.returns.shape)
        counts = ", ".join(f"{count} {status}" for status, count in self.counts().items())
        return f"{self.task.name}: {shape} ({counts})"


def with_scores(scores: pd.Series, configs: pd.DataFrame) -> pd.DataFrame:
    """A hyperparameter that is itself called score becomes score_."""
    return scores.to_frame("score").join(configs.rename(columns={"score": "score_"}))


def _positions(chosen: Sequence[int] | None, size: int, name: str) -> NDArray[np.int64]:
    try:
        return np.arange(size) if chosen is None else np.arange(size)[list(chosen)]
    except IndexError as error:
        raise InputError(f"{name} takes positions from 0 to {size - 1}") from error
