"""`auto` beside the tuned forest on any landscapes: 256 configurations, the same ten folds.

The forest has one search of 200 trials, which sees every fold. That is in its favour.
"""

import argparse

import numpy as np

import tunescape
from benchmarks.common import print_table
from tunescape import surrogates


def row(source):
    whole = tunescape.load(source)
    landscape = whole.select(np.random.default_rng(0).permutation(len(whole.configs))[:256])
    models = {"forest": {"model": "rf", "n_repeats": 1}, "auto": {"n_folds": 10}}
    found = {
        k: surrogates.fit(landscape, **v, progress=False).quality.held_out
        for k, v in models.items()
    }
    cells = {f"{k} {m}": f"{getattr(v, m):.3f}" for m in ("tau", "rmse") for k, v in found.items()}
    return (
        {"Landscape": whole.task.name}
        | cells
        | {"Ratio": f"{found['auto'].rmse / found['forest'].rmse:.2f}"}
    )


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("landscapes", nargs="+", help="whatever tunescape.load reads")
    print_table(map(row, arguments.parse_args().landscapes))
