"""Retrain published configurations, and check that our runs pass for more published seeds."""

import sys
import tempfile
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.common import parser, print_checks, published_subset
from tunescape.generate import generate

TASKS = ["cc_acrobot_ppo", "cc_cartpole_ppo", "cc_pendulum_ppo"]
N_SPLITS = 1000


@dataclass(frozen=True)
class Fidelity:
    spearman: float
    published_spearman: float
    least_spearman: float
    share_won: float
    share_margin: float

    @property
    def passed(self):
        return (
            self.spearman >= self.least_spearman and abs(self.share_won - 0.5) <= self.share_margin
        )

    def row(self):
        return {
            "Spearman": f"{self.spearman:.3f}",
            "Published seeds": f"{self.published_spearman:.3f}",
            "Least allowed": f"{self.least_spearman:.3f}",
            "Pairs won": f"{self.share_won:.3f}",
            "Allowed": f"0.5 ± {self.share_margin:.3f}",
        }


def compare(our_returns, published_returns):
    """Both are [config, seed, checkpoint].

    The published seeds are split at random into as many as ours and the rest. The first part, and
    then ours, are compared with the rest, which shows how much seeds alone make a landscape vary.
    """
    worst = min(np.nanmin(our_returns), np.nanmin(published_returns))
    ours, published = (
        np.nan_to_num(returns, nan=worst).mean(axis=-1)
        for returns in (our_returns, published_returns)
    )
    random = np.random.default_rng(0)
    theirs, mine = [], []
    for _ in range(N_SPLITS):
        held, rest = np.split(random.permutation(published, axis=1), [ours.shape[1]], axis=1)
        theirs.append(statistics(held, rest))
        mine.append(statistics(ours, rest))
    (spearman, share), spread = np.mean(mine, axis=0), np.std(theirs, axis=0)
    expected = np.mean(theirs, axis=0)[0]
    return Fidelity(spearman, expected, expected - max(4 * spread[0], 0.03), share, 4 * spread[1])


def statistics(first, second):
    """The Spearman correlation of configuration means, and the share of pairs `first` wins."""
    ranks = [pd.Series(scores.mean(axis=1)).rank() for scores in (first, second)]
    wins = np.sign(first[:, :, None] - second[:, None, :])
    return np.corrcoef(ranks)[0, 1], 0.5 + wins.mean() / 2


def check(published, n_seeds, out=None):
    """One row of the table, and whether it passes."""
    task = published.task.name
    with tempfile.TemporaryDirectory() as scratch:
        ours = generate(
            task, f"{out or scratch}/{task}", configs=published.configs, n_seeds=n_seeds
        )
    fidelity = compare(ours.returns, published.returns)
    diverged = [f"{(each.status == 'diverged').mean():.1%}" for each in (ours, published)]
    row = {
        "Task": task,
        "Runs": f"{len(published.configs)} x {n_seeds}",
        "Diverged (published)": "{} ({})".format(*diverged),
    }
    return row | fidelity.row(), fidelity.passed


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--tasks", nargs="+", default=TASKS)
    arguments.add_argument("--configs", type=int, default=128)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--out", help="keep the runs here, so that the check can resume")
    given = arguments.parse_args()
    subsets = [published_subset(given.published, task, given.configs) for task in given.tasks]
    return print_checks(check(subset, given.seeds, given.out) for subset in subsets)


if __name__ == "__main__":
    sys.exit(main())
