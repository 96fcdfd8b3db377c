"""Many random forests on one split, predicting as `RandomForestRegressor` does, for less work.

Forests of one seed give their trees the same seeds, so a small forest is the start of a larger
one. Trials that grow the same trees therefore share them, all share the bootstrap samples, and the
data is checked once instead of once for each tree.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeRegressor

from tunescape.landscapes.arrays import Floats
from tunescape.surrogates.regressors import Settings

_Growth = tuple[bool, int, int, int]  # bootstrap, features, least leaf, least split


def predictions(
    trials: list[Settings], inputs: Floats, scores: Floats, queries: Floats, seed: int
) -> Iterator[tuple[int, Floats]]:
    """Each trial's position, with its forest's predictions for `queries`."""
    points, wanted = np.asfortranarray(inputs, np.float32), queries.astype(np.float32)
    n_trees = max(trial["n_estimators"] for trial in trials)
    stream = np.random.RandomState(seed)
    seeds = stream.randint(np.iinfo(np.int32).max, size=n_trees)
    samples = [_bootstrap_counts(len(points), stream, tree_seed) for tree_seed in seeds]

    sharing = defaultdict(list)
    for position, trial in enumerate(trials):
        sharing[_growth(trial, points.shape[1])].append(position)
    for (bootstrap, n_features, leaf, split), positions in sharing.items():
        tree = DecisionTreeRegressor(
            max_features=n_features,
            min_samples_leaf=leaf,
            min_samples_split=split,
            random_state=stream,
        )
        sizes = [trials[position]["n_estimators"] for position in positions]
        votes = np.empty((max(sizes), len(wanted)))
        with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
            for index in range(len(votes)):
                stream.seed(seeds[index])  # a new RandomState costs as much as a small tree
                tree.fit(points, scores, samples[index] if bootstrap else None, check_input=False)
                votes[index] = tree.tree_.predict(wanted).ravel()
        totals = votes.cumsum(axis=0)
        for position, size in zip(positions, sizes, strict=True):
            yield position, totals[size - 1] / size


def _growth(trial: Settings, n_features: int) -> _Growth:
    """The settings as they take effect: no node smaller than two leaves is ever split."""
    leaf = trial["min_samples_leaf"]
    split = max(trial["min_samples_split"], 2 * leaf)
    return trial["bootstrap"], max(1, int(trial["max_features"] * n_features)), leaf, split


def _bootstrap_counts(n_rows: int, stream: np.random.RandomState, seed: int) -> Floats:
    stream.seed(seed)
    return np.bincount(stream.randint(n_rows, size=n_rows), minlength=n_rows).astype(float)
