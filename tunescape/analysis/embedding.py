"""Multidimensional scaling: a map of the configurations that keeps their distances."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import euclidean_distances
from threadpoolctl import threadpool_limits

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
    centred = (points - points.mean(axis=0))[order].astype(np.float32)
    landmarks, rest = np.split(centred, [_MOST_LANDMARKS])

    # The products are too small to gain from threads.
    with threadpool_limits(1, "blas"):
        places = _mapped(landmarks)
        found = [places, *(_placed(rest[rows], landmarks, places) for rows in _slices(rest))]
    x, y = np.vstack(found)[np.argsort(order)].T.astype(float)
    return pd.DataFrame({"x": x, "y": y, "score": scores})


def _mapped(landmarks: Array) -> Array:
    axes = np.linalg.svd(landmarks, full_matrices=False)[2][:2]
    places = np.pad(landmarks @ axes.T, ((0, 0), (0, 2 - len(axes))))
    distances = euclidean_distances(landmarks)
    for _ in range(_STEPS):
        improved = _transform(places)
        places = np.vstack([improved(places[rows], distances[rows]) for rows in _slices(places)])
    return places


def _placed(points: Array, landmarks: Array, places: Array) -> Array:
    distances, improved = euclidean_distances(points, landmarks), _transform(places)
    own = places[distances.argmin(axis=1)]
    for _ in range(_PLACING_STEPS):
        own = improved(own, distances)
    return own


def _transform(anchors: Array) -> Callable[[Array, Array], Array]:
    """Guttman's: to the mean of the places that each anchor's distance asks for."""
    ones, centre = np.ones(len(anchors), np.float32), anchors.mean(axis=0)
    right = np.vstack([-2 * anchors.T, ones, (anchors**2).sum(axis=1)])
    summed = np.column_stack([anchors, ones]) / len(anchors)
    # Above the rounding of a squared distance, which so stays positive.
    least = np.float32(1e-12) + 8 * np.finfo(np.float32).eps * right[-1].max()

    def improved(own: Array, distances: Array) -> Array:
        pull = np.column_stack([own, (own**2).sum(axis=1) + least, np.ones_like(own[:, 0])]) @ right
        np.divide(distances, np.sqrt(pull, out=pull), out=pull)
        sums = pull @ summed
        return centre + sums[:, 2:] * own - sums[:, :2]

    return improved


def _slices(rows: Array) -> list[slice]:
    return [slice(at, at + _ROWS_AT_A_TIME) for at in range(0, len(rows), _ROWS_AT_A_TIME)]
