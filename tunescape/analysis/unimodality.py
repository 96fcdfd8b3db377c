"""Reachability (Pushak and Hoos 2018): who can climb to the best configuration?"""

import heapq
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from tunescape.analysis.statistics import scores_of
from tunescape.errors import InputError
from tunescape.landscapes.encoding import features
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.settings import AMOUNT, COUNT


def reachability(
    landscape: Landscape,
    metric: str = "final",
    neighbours: Sequence[int] = (5, 10, 15),
    tolerances: Sequence[float] = (0, 0.01, 0.02, 0.05, 0.1),
) -> pd.DataFrame:
    """The share of configurations with a path to a best one, by tolerance and by k.

    A step goes to one of the k nearest in the unit-scaled space. Each score on the path may be
    moved by the tolerance, and must then never fall. So small falls do not add up to a large one.
    """
    scores = scores_of(landscape, metric)
    if len(scores) < 2:
        raise InputError("reachability needs at least two configurations with a score")
    most = min(max(COUNT.legal(k, "neighbours") for k in neighbours), len(scores) - 1)
    points = features(landscape.space, landscape.configs.iloc[scores.index])
    search = NearestNeighbors(n_neighbors=most, n_jobs=-1).fit(points)
    nearest = search.kneighbors(return_distance=False)
    values, found = scores.tolist(), {}
    for k in neighbours:
        comers: list[list[int]] = [[] for _ in values]
        for config, others in enumerate(nearest[:, :k].tolist()):
            for other in others:
                comers[other].append(config)
        found[k] = [_reaching(values, comers, AMOUNT.legal(t, "tolerance")) for t in tolerances]
    return pd.DataFrame(found, tolerances).rename_axis(index="tolerance", columns="k")


def _reaching(scores: list[float], comers: list[list[int]], tolerance: float) -> float:
    """Outward from the best, along the paths whose lowest score so far is highest."""
    best = max(scores)
    reached = np.equal(scores, best).tolist()
    front = [(-best, config) for config in np.flatnonzero(reached).tolist()]
    while front:
        negated, config = heapq.heappop(front)
        for other in comers[config]:
            if not reached[other] and scores[other] <= 2 * tolerance - negated:
                reached[other] = True
                heapq.heappush(front, (max(negated, -scores[other]), other))
    return sum(reached) / len(scores)
