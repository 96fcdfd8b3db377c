"""How good a surrogate is, and what it can be trusted for."""

import math
import textwrap
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from tunescape.landscapes.arrays import Floats
from tunescape.surrogates.examples import Examples, Rows, Split
from tunescape.surrogates.metrics import Metrics, measure, noise_limit, rmse

_HEADINGS = ["Kendall's tau", "Spearman", "RMSE", "top-10% RMSE"]
_FEWEST_TO_JUDGE = 30
_USELESS_ERROR = 0.95  # as a share of the error of predicting the mean
_TREND_TAU, _ROUGH_TAU, _RELIABLE_TAU = 0.3, 0.6, 0.8  # the last is the paper's on LCBench
_PRECISE_TOP = 0.05  # as a share of the range of the scores
_NEAR_LIMIT = 1.5


class Trust(StrEnum):
    """What a surrogate is good for, from the least to the most."""

    NONE = "Do not rely on it"
    RANK_TRENDS = "Trust it for broad trends in rank only"
    TRENDS = "Trust it for broad trends only"
    ROUGH_RANKING = "Trust it for a rough ranking and the main effects"
    RANKING = "Trust it for ranking and the main effects"
    BENCHMARK = "Trust it to rank configurations, and as a benchmark for optimisers"


_CAVEATS = {
    Trust.NONE: "it predicts little better than the mean score does",
    Trust.RANK_TRENDS: "as scores, its predictions are poor",
    Trust.BENCHMARK: "",
}


@dataclass(frozen=True, eq=False, repr=False)
class Quality:
    """From predictions for configurations that the model had not seen, at the full budget."""

    positions: Rows  # in the landscape
    folds: Rows  # in which each was tested
    scores: Floats
    predicted: Floats
    limit: Metrics | None  # None with one seed
    curve_rmse: float | None  # over all checkpoints, if fitted on curves

    @classmethod
    def of(cls, examples: Examples, held_out: Floats, splits: list[Split]) -> "Quality":
        folds = np.empty(len(examples), int)
        for fold, split in enumerate(splits):
            folds[split.test] = fold
        return cls(
            positions=examples.positions,
            folds=folds,
            scores=examples.scores[:, -1],
            predicted=held_out[:, -1],
            limit=noise_limit(examples.runs[..., -1]),
            curve_rmse=rmse(examples.scores, held_out) if len(examples.budgets) > 1 else None,
        )

    @cached_property
    def held_out(self) -> Metrics:
        return measure(self.scores, self.predicted)

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def fold_means(self) -> Metrics:
        """As the paper reports them. A fold where one is undefined does not count for it."""
        parts = (np.flatnonzero(self.folds == fold) for fold in range(self.n_folds))
        found = np.ma.masked_invalid([measure(self.scores, self.predicted, rows) for rows in parts])
        return Metrics(*found.mean(axis=0).filled(np.nan).tolist())

    @property
    def predictions(self) -> pd.DataFrame:
        """Each configuration's score and held-out prediction, by its position in the landscape."""
        return pd.DataFrame({"score": self.scores, "predicted": self.predicted}, self.positions)

    @property
    def table(self) -> pd.DataFrame:
        limit = {"limit set by seed noise": self.limit} if self.limit else {}
        rows = {f"held out, {self.n_folds} folds": self.held_out} | limit
        return pd.DataFrame(rows.values(), list(rows), Metrics._fields)

    @property
    def trust(self) -> Trust:
        tau, _, error, top_rmse = self.held_out
        if len(self.scores) < _FEWEST_TO_JUDGE:
            return Trust.NONE
        if math.isnan(tau) or tau <= 0 or error >= _USELESS_ERROR * np.std(self.scores):
            return Trust.RANK_TRENDS if tau >= _TREND_TAU else Trust.NONE
        if tau < _RELIABLE_TAU:
            return Trust.ROUGH_RANKING if tau >= _ROUGH_TAU else Trust.TRENDS
        return Trust.BENCHMARK if top_rmse <= _PRECISE_TOP * np.ptp(self.scores) else Trust.RANKING

    @property
    def caveat(self) -> str:
        """A clause that limits `trust`, or nothing."""
        if len(self.scores) < _FEWEST_TO_JUDGE:
            return f"{len(self.scores)} configurations are too few to judge it"
        return _CAVEATS.get(self.trust, "not to choose among the best or as a benchmark")

    @property
    def verdict(self) -> str:
        if self.trust in (Trust.NONE, Trust.RANK_TRENDS):
            return f"{self.trust}: {self.caveat}. {self._advice()}"
        use, found = ", ".join(filter(None, [self.trust, self.caveat])), self.held_out
        return (
            f"{use}. It orders about {(1 - found.tau) / 2:.0%} of pairs of configurations wrongly, "
            f"and misses the best tenth's scores by {found.top_rmse:.2g}. {self._advice()}"
        )

    def __repr__(self) -> str:
        lines = [shown(self.table)]
        if self.curve_rmse is not None:
            lines.append(f"RMSE over all checkpoints: {self.curve_rmse:.3f}")
        return "\n".join([*lines, "", textwrap.fill(self.verdict, 100)])

    def _advice(self) -> str:
        if self.limit is None:
            return "With one seed, its error cannot be told from seed noise."
        if self.held_out.rmse <= _NEAR_LIMIT * self.limit.rmse:
            return "Seed noise is much of its error, so more seeds would help."
        return "Most of its error is not seed noise: more configurations or a smaller space help."


def shown(metrics: pd.DataFrame) -> str:
    named = metrics.rename(columns=dict(zip(Metrics._fields, _HEADINGS, strict=True)))
    return named.to_string(float_format="{:.3f}".format, na_rep="-")
