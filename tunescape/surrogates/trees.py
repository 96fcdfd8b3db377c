"""Fitted trees as plain arrays, which can be saved without pickle."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from tunescape.landscapes.arrays import Floats
from tunescape.surrogates.examples import Rows

_LEVELS_AT_A_TIME = 4


@dataclass(frozen=True, eq=False)
class Trees:
    """All nodes in one numbering. A leaf is its own child."""

    roots: Rows
    children: Rows  # [node, left or right]
    feature: Rows
    threshold: Floats  # a larger input goes right
    value: Floats  # a leaf's part of the prediction

    @classmethod
    def of_forest(cls, forest: Any) -> "Trees":
        """From scikit-learn. The values are those of the first output."""
        trees = [estimator.tree_ for estimator in forest.estimators_]
        return cls._joined(
            [
                t.children_left,
                t.children_right,
                t.feature,
                t.threshold,
                t.value[:, 0, 0] / len(trees),
            ]
            for t in trees
        )

    @classmethod
    def of_xgboost(cls, regressor: Any) -> "Trees":
        learner = json.loads(regressor.get_booster().save_raw("json"))["learner"]
        trees = learner["gradient_booster"]["model"]["trees"]
        share_of_base = float(regressor.intercept_[0]) / len(trees)

        def columns(tree: dict[str, Any]) -> list[Any]:
            numbers = np.array(tree["split_conditions"], np.float32)  # in a leaf, its value
            below = np.nextafter(numbers, -np.inf)  # XGBoost sends an equal input right
            links = [tree[name] for name in ("left_children", "right_children", "split_indices")]
            return [*links, below, numbers.astype(float) + share_of_base]

        return cls._joined(map(columns, trees))

    @classmethod
    def _joined(cls, trees: Any) -> "Trees":
        columns = list(zip(*trees, strict=True))
        left, right, feature, threshold, value = map(np.concatenate, columns)
        sizes = [len(part) for part in columns[0]]
        roots, is_leaf = np.cumsum([0, *sizes[:-1]]), left < 0
        children = np.column_stack([left, right]) + roots.repeat(sizes)[:, None]
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        return cls(roots, children, np.where(is_leaf, 0, feature), threshold.astype(float), value)

    def __call__(self, inputs: Floats) -> Floats:
        return self.value[self.leaves(inputs)].sum(axis=0)

    def leaves(self, inputs: Floats) -> Rows:
        """[tree, row]. All pairs descend together, and those that have arrived drop out."""
        cells: Floats = inputs.astype(np.float32).astype(float).ravel()  # as trained
        result = self.roots.repeat(len(inputs))
        pairs, nodes = np.arange(len(result)), result.copy()
        starts = np.tile(np.arange(len(inputs)) * inputs.shape[1], len(self.roots))
        while len(pairs):
            for _ in range(_LEVELS_AT_A_TIME):
                right = cells.take(starts + self.feature.take(nodes)) > self.threshold.take(nodes)
                nodes = self.children.take(2 * nodes + right)
            result[pairs] = nodes
            going = np.flatnonzero(self.children.take(2 * nodes) > nodes)
            pairs, nodes, starts = pairs.take(going), nodes.take(going), starts.take(going)
        return result.reshape(len(self.roots), len(inputs))
