"""What a surrogate learns from, and how that is split."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tunescape.errors import InputError
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.encoding import features
from tunescape.landscapes.landscape import Landscape, has_result

Rows = NDArray[np.intp]

FEWEST_CONFIGS = 10
_BY_CONFIG = ("positions", "features", "runs", "stages")


@dataclass(frozen=True, eq=False)
class Examples:
    """A row for each distinct configuration that has a score.

    Splits take whole rows, so neither a configuration's seeds, nor its checkpoints, nor its
    repeats ever lie on both sides.
    """

    positions: Rows  # in the landscape; of a repeated configuration, the first
    features: Floats  # [config, feature]
    runs: Floats  # the scores to predict, [config, seed, output]; NaN where there is no run
    stages: Floats  # [config, summary]: more about how training went, for a model to learn from
    budgets: Floats  # of the outputs, as shares of the full budget

    @classmethod
    def of(cls, landscape: Landscape, metric: str, curves: bool, one_hot: bool) -> "Examples":
        """With `curves` every checkpoint is an output, else only the last."""
        if curves and len(landscape.budgets) < 2:
            raise InputError("learning curves need at least two checkpoints")
        scored = np.flatnonzero(has_result(landscape.status).any(axis=1))
        points = features(landscape.space, landscape.configs.iloc[scored], one_hot)
        _, first, repeats = np.unique(points, axis=0, return_index=True, return_inverse=True)
        if len(first) < FEWEST_CONFIGS:
            raise InputError(
                f"a surrogate needs scores of at least {FEWEST_CONFIGS} different configurations, "
                f"and this landscape has {len(first)}"
            )

        def merged(values: Floats) -> Floats:
            table = pd.DataFrame(values[scored].reshape(len(scored), -1))
            # In one memory order, means round alike in any subset, and trees break ties alike.
            means = np.ascontiguousarray(table.groupby(first[repeats]).mean())
            return means.reshape(-1, *values.shape[1:])

        outputs = slice(0 if curves else -1, None)
        return cls(
            positions=scored[np.sort(first)],
            features=points[np.sort(first)],
            runs=merged(landscape.run_curves(metric)[..., outputs]),
            stages=np.nanmean(merged(_stages(landscape.run_curves())), axis=1),
            budgets=(landscape.budgets / landscape.budgets[-1])[outputs],
        )

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        """Of one space and the same checkpoints. Their seeds need not be as many."""
        most = max(part.runs.shape[1] for part in parts)
        gaps = [((0, 0), (0, most - part.runs.shape[1]), (0, 0)) for part in parts]
        padded = [
            replace(part, runs=np.pad(part.runs, gap, constant_values=np.nan))
            for part, gap in zip(parts, gaps, strict=True)
        ]
        columns = {name: np.concatenate([getattr(p, name) for p in padded]) for name in _BY_CONFIG}
        return replace(parts[0], **columns)

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Rows) -> "Examples":
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_CONFIG})

    @cached_property
    def scores(self) -> Floats:
        """Means over seeds, [config, output]."""
        return np.nanmean(self.runs, axis=1)

    @property
    def inputs(self) -> Floats:
        """[config x output, input], in the order of `scores.ravel()`. The budget comes last."""
        if len(self.budgets) == 1:
            return self.features
        repeated = self.features.repeat(len(self.budgets), axis=0)
        return np.column_stack([repeated, np.tile(self.budgets, len(self))])


def _stages(curves: Floats) -> Floats:
    """For each run: its mean early, midway and late, its extremes, and its unsteadiness."""
    count = curves.shape[-1]
    ends = np.unique(np.ceil(np.array([0, 0.1, 0.3, 0.6, 0.9]) * count).astype(int))
    means = [curves[..., start:end].mean(axis=-1) for start, end in pairwise(ends)]
    steps = np.abs(np.diff(curves)).sum(axis=-1) / count
    return np.stack([*means, curves.max(axis=-1), curves.min(axis=-1), steps], axis=-1)


class Split(NamedTuple):
    training: Rows
    validation: Rows
    test: Rows


def cross_validation(n_rows: int, n_folds: int, seed: int, validation: bool = False) -> list[Split]:
    """Each random fold is tested once. With `validation` the next one validates: 80/10/10 of 10."""
    if n_rows < n_folds:
        raise InputError(f"{n_folds} folds need as many configurations, and there are {n_rows}")
    shuffled = np.random.default_rng(seed).permutation(n_rows)
    tests = [np.sort(fold) for fold in np.array_split(shuffled, n_folds)]
    validations = tests[1:] + tests[:1] if validation else [shuffled[:0]] * n_folds
    return [
        Split(np.setdiff1d(shuffled, np.concatenate(unseen)), *unseen)
        for unseen in zip(validations, tests, strict=True)
    ]
