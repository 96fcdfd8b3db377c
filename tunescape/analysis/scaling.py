"""Multidimensional scaling: a map of the configurations that keeps their distances."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import euclidean_distances

from tunescape.analysis.statistics import scores_of
from tunescape.landscapes.encoding import features
from tunescape.landscapes.landscape import Landscape

Array = NDArray[np.float32]

_MOST_LANDMARKS = 2048
_STEPS, _PLACING_STEPS = 100, 20
_ROWS_AT_A_TIME = 128


def mds(landscape: Landscape, metric: str = "final", seed: int = 0) -> pd.DataFrame:
    """x, y and score. SMACOF from the principal plane, on at most 2,048 random landmarks.

    Each other configuration is then placed by its distances to those.
    """
    scores = scores_of(landscape, metric)
    points = features(landscape.space, landscape.configs.iloc[scores.index])
    order = np.random.default_rng(seed).permutation(len(points))
    points = (points - points.mean(axis=0))[order].astype(np.float32)
    landmarks, rest = np.split(points, [_MOST_LANDMARKS])

    axes = np.linalg.svd(landmarks, full_matrices=False)[2][:2]
    places = np.pad(landmarks @ axes.T, ((0, 0), (0, 2 - len(axes))))
    distances = euclidean_distances(landmarks)
    for _ in range(_STEPS):
        places = np.vstack([_improved(places[s], distances[s], places) for s in _slices(landmarks)])

    found = [places]
    for rows in _slices(rest):
        distances = euclidean_distances(rest[rows], landmarks)
        own = places[distances.argmin(axis=1)]
        for _ in range(_PLACING_STEPS):
            own = _improved(own, distances, places)
        found.append(own)
    x, y = np.vstack(found)[np.argsort(order)].T.astype(float)
    return pd.DataFrame({"x": x, "y": y, "score": scores})


def _improved(own: Array, distances: Array, anchors: Array) -> Array:
    """Guttman's transform: to the mean of the places that each anchor's distance asks for."""
    x, y = own[:, :1] - anchors[:, 0], own[:, 1:] - anchors[:, 1]
    pull = distances / np.sqrt(x * x + y * y + np.float32(1e-12))
    moves = [np.einsum("ij,ij->i", pull, offsets) for offsets in (x, y)]
    return anchors.mean(axis=0) + np.column_stack(moves) / len(anchors)


def _slices(rows: Array) -> list[slice]:
    return [slice(at, at + _ROWS_AT_A_TIME) for at in range(0, len(rows), _ROWS_AT_A_TIME)]
