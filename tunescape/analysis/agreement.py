"""How far two explanations agree, by the paper's measures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

_TOP = (1, 3, 5)
_LARGE_SHIFT = 0.1  # as a share of the spread from source to target


def importance_agreement(truth: pd.Series, estimate: pd.Series) -> pd.Series:
    """The share of the true top k that the estimate also has there, and the RMSE of the values.

    Size counts, not sign. A hyperparameter that is truly tied with the k-th counts as among them.
    """
    estimate = estimate[truth.index]
    found = {}
    for k in _possible(len(truth)):
        named = estimate.sort_index().abs().nlargest(k).index
        found[f"top-{k}"] = (truth[named].abs() >= truth.abs().nlargest(k).iloc[-1]).mean()
    return pd.Series(found | {"rmse": np.sqrt(((truth - estimate) ** 2).mean())})


def ablation_accuracy(truth: pd.DataFrame, estimate: pd.DataFrame) -> pd.Series:
    """Where the true path shifts by over 10%, is the estimate's best change among the true top k?

    Both are `ablation_steps`, and the estimate's `follow` the truth's. A step that has one change
    left to make is no choice, and does not count.
    """
    path = truth[truth["chosen"]].groupby("source")["score"]
    spread = (path.last() - path.first()).abs()
    both = truth.assign(estimate=estimate["score"])
    ranks = [
        (step["score"] > step.loc[step["estimate"].idxmax(), "score"]).sum() + 1
        for (source, _), step in both.groupby(["source", "step"])
        if len(step) > 1
        and abs(step.loc[step["chosen"], "gain"].item()) > _LARGE_SHIFT * spread[source]
    ]
    most = truth.groupby(["source", "step"]).size().max()
    found = {f"top-{k}": (pd.Series(ranks, dtype=int) <= k).mean() for k in _possible(most)}
    return pd.Series(found | {"steps": len(ranks)})


def _possible(n_choices: int) -> Sequence[int]:
    """The k for which an estimate could be wrong."""
    return [k for k in (_TOP if n_choices > 3 else (1, 2)) if k < n_choices]
