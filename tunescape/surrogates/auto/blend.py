"""What the two models learn, and how their outputs become one score.

Both learn each score and its rank, and beside them, in the same two forms, how training went.
The mean score is best for RMSE, but most RL configurations crowd near a floor or a ceiling, where
only the rank tells them apart. So a prediction is made on a scale that adds the two.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from tunescape.landscapes.arrays import Floats
from tunescape.surrogates.auto import networks, process
from tunescape.surrogates.examples import Examples

_SIDE_IMPORTANCE = 6  # of all side outputs together, against the scores
_RANK_IMPORTANCE = 2


@dataclass(frozen=True, eq=False)
class Blend:
    process: process.Process
    networks: networks.Networks
    budgets: Floats  # [output]
    rank_weights: Floats  # [output]
    joint: Floats  # [output, config], ascending: the training scores on the joint scale
    scores: Floats  # [output, config]: and as they are

    def __call__(self, inputs: Floats) -> Floats:
        n_outputs = len(self.budgets)
        features = inputs[:, : len(self.process.slopes)]
        both = (self.process(features).clip(0, 1) + self.networks(features)) / 2
        joint = both[:, :n_outputs] + self.rank_weights * both[:, n_outputs:]
        scores = np.array(list(map(np.interp, joint.T, self.joint, self.scores)))
        if n_outputs == 1:
            return scores[0]
        position = np.interp(inputs[:, -1], self.budgets, np.arange(n_outputs))
        nearness = (1 - abs(position - np.arange(n_outputs)[:, None])).clip(0)
        return (nearness * scores).sum(axis=0)


def fit(examples: Examples, seed: int) -> Blend:
    final = examples.runs[..., -1]
    extremes = np.nanmin(final, axis=1), np.nanmax(final, axis=1)
    side = np.column_stack([examples.stages, *extremes])
    side = side[:, np.ptp(side, axis=0) > 0]
    (shares, ranks), side_forms = _forms(examples.scores), _forms(side)
    targets = np.hstack([shares, ranks, *side_forms])
    importance = np.concatenate(
        [
            np.full(form.shape[1], total * factor) / form.shape[1]
            for form, total in [(shares, 1), (side, _SIDE_IMPORTANCE)]
            for factor in (1, _RANK_IMPORTANCE)
        ]
    )

    stream, n_kept = np.random.default_rng(seed), 2 * shares.shape[1]
    kernel = process.fit(examples.features, targets, stream)
    rank_weights = shares.std(axis=0) * np.sqrt(12)  # so that both spread alike
    return Blend(
        process=replace(kernel, weights=kernel.weights[:, :n_kept], means=kernel.means[:n_kept]),
        networks=networks.fit(examples.features, targets, importance, stream).first_outputs(n_kept),
        budgets=examples.budgets,
        rank_weights=rank_weights,
        joint=np.sort(shares.T) + np.outer(rank_weights, np.arange(0.5, len(shares)) / len(shares)),
        scores=np.sort(examples.scores.T),
    )


def _forms(values: Floats) -> tuple[Floats, Floats]:
    """Each column as shares of its range, and as ranks from 0 to 1."""
    span = np.ptp(values, axis=0)
    shares = (values - values.min(axis=0)) / np.where(span > 0, span, 1)
    return shares, (stats.rankdata(values, axis=0) - 0.5) / len(values)
