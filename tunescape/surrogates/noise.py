"""Scores of single runs, drawn from the runs of configurations that behave alike.

A forest groups configurations whose runs were spread alike, by their hyperparameters and by what
a model that had not seen them predicted. So a draw has the peaks, floors and ceilings of real
runs, and its spread includes the surrogate's own error.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from tunescape.landscapes.arrays import Floats, n_scored
from tunescape.surrogates.examples import Examples, Rows
from tunescape.surrogates.trees import Trees

_N_TREES = 30
_MOST_DONORS = 20_000
_FEWEST_DRAWS = 128  # their mean is matched to the prediction
_MATCHING_STEPS, _LARGEST_STEP = 4, 0.7


@dataclass(frozen=True, eq=False)
class Noise:
    trees: Trees
    predictions: Floats  # [donor], ascending
    runs: Floats  # [donor, seed], ascending, and so with NaN last
    members: Rows  # the donors of every leaf, leaf after leaf
    starts: Rows  # [node + 1]: where each leaf's begin

    @classmethod
    def fit(cls, examples: Examples, held_out: Floats, seed: int) -> "Noise":
        from sklearn.ensemble import ExtraTreesRegressor

        donors = np.random.default_rng(seed).permutation(held_out.size)[:_MOST_DONORS]
        predicted = held_out.ravel()[donors]
        runs = np.sort(examples.runs.swapaxes(1, 2).reshape(held_out.size, -1)[donors])
        places = n_scored(runs)[:, None] * np.linspace(0.1, 0.9, 5)
        quantiles = np.take_along_axis(runs, places.astype(int), axis=1)
        forms = quantiles, _ranks(quantiles), _ranks(abs(quantiles - predicted[:, None]))
        targets = np.hstack([form / (form.std() or 1) for form in forms])

        ascending = np.sort(predicted)
        inputs = _described(examples.inputs[donors], predicted, ascending)
        least = max(6, round(len(donors) ** 0.5 / 4))
        forest = ExtraTreesRegressor(_N_TREES, min_samples_leaf=least, random_state=seed)
        trees = Trees.of_forest(forest.fit(inputs, targets))
        leaves = trees.leaves(inputs).ravel()
        sizes = np.bincount(leaves, minlength=len(trees.value))
        members = np.argsort(leaves, kind="stable") % len(donors)
        return cls(trees, ascending, runs, members, np.append(0, sizes.cumsum()))

    def draw(
        self, inputs: Floats, predicted: Floats, n_runs: int, stream: np.random.Generator
    ) -> Floats:
        """[row, run]"""
        counts, low, high = self._summary
        leaves = self.trees.leaves(_described(inputs, predicted, self.predictions)).T
        leaf = leaves[:, stream.integers(_N_TREES, size=max(n_runs, _FEWEST_DRAWS))]
        start = self.starts[leaf]
        donor = self.members[start + _below(self.starts[leaf + 1] - start, stream)]
        drawn = self.runs[donor, _below(counts[donor], stream)]
        return _with_mean(drawn, predicted, low, high)[:, :n_runs]

    @cached_property
    def _summary(self) -> tuple[Rows, float, float]:
        return n_scored(self.runs), np.nanmin(self.runs), np.nanmax(self.runs)


def _with_mean(drawn: Floats, wanted: Floats, low: float, high: float) -> Floats:
    """Newton's method on a factor for the odds of each score. Runs at either bound stay there."""
    span = high - low or 1
    shares, wanted = (drawn - low) / span, (wanted - low) / span
    for _ in range(_MATCHING_STEPS):
        rest = 1 - shares
        step = (wanted - shares.mean(axis=1)) / ((shares * rest).mean(axis=1) + 1e-12)
        shares *= np.exp(step.clip(-_LARGEST_STEP, _LARGEST_STEP))[:, None]
        shares /= shares + rest
    return np.where(shares == 1, high, low + shares * span)


def _described(inputs: Floats, predicted: Floats, ascending: Floats) -> Floats:
    return np.column_stack([inputs, predicted, np.searchsorted(ascending, predicted)])


def _below(limits: Rows, stream: np.random.Generator) -> Rows:
    return (stream.random(limits.shape) * limits).astype(int)


def _ranks(values: Floats) -> Floats:
    return stats.rankdata(values).reshape(values.shape)
