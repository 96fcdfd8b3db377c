"""The paper's forest protocol beside a plain loop.

Landscapes of more than 256 configurations are drawn from a surrogate of the published one.
"""

import time
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestRegressor

from benchmarks.common import parser, print_table, published_subset
from benchmarks.features.inputs import enlarged
from tunescape.surrogates import search
from tunescape.surrogates.examples import cross_validation
from tunescape.surrogates.fitting import examples_for
from tunescape.surrogates.metrics import rmse
from tunescape.surrogates.regressors import random_settings


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def plain_trial(settings, inputs, scores, splits):
    found = []
    for training, *unseen in splits:
        forest = RandomForestRegressor(**settings, random_state=0)
        forest.fit(inputs[training], scores[training])
        both = np.split(forest.predict(inputs[np.concatenate(unseen)]), [len(unseen[0])])
        found.append([rmse(scores[rows], part) for rows, part in zip(unseen, both, strict=True)])
    return found


def forest_row(landscape, n_folds):
    """All five searches' 1,000 trials."""
    examples = examples_for(landscape, "rf", "final")
    splits = cross_validation(len(examples), 10, 0, validation=True)[:n_folds]
    trials, data = random_settings("rf", 1000, 0), (examples.inputs, examples.scores.ravel())
    ours, our_time = timed(partial(search.errors, "rf", trials, examples, splits, 0, None, False))
    loop = [delayed(timed)(partial(plain_trial, each, *data, splits)) for each in trials]
    finished, their_time = timed(partial(Parallel(-1), loop))
    theirs, seconds = zip(*finished, strict=True)
    return {
        "Configurations": len(examples),
        "Folds": n_folds,
        "tunescape, s": f"{our_time:.1f}",
        "Plain loop, sum of its trials": f"{sum(seconds):.0f} s, {sum(seconds) / our_time:.1f}x",
        "Plain loop on all cores": f"{their_time:.0f} s, {their_time / our_time:.1f}x",
        "Largest difference": f"{abs(ours - np.array(theirs)).max():.1g}",
    }


def main():
    arguments = parser(__doc__)
    arguments.add_argument("sizes", type=int, nargs="+", help="numbers of configurations")
    arguments.add_argument("--task", default="box2d_lunar_lander_dqn")
    arguments.add_argument("--folds", type=int, default=10, help="of the forest's ten")
    options = arguments.parse_args()
    published = published_subset(options.published, options.task, 256)
    print_table(forest_row(enlarged(published, size), options.folds) for size in options.sizes)


if __name__ == "__main__":
    main()
