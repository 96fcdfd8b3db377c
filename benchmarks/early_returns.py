"""For a task too large to check whole: do a good and a poor configuration start as published?

They are the best by final return and the one at nine tenths of the way to the worst, among those
with the smallest batch. The mean of our seeds must lie within the range of the published seeds.
"""

import sys
import tempfile

import tunescape
from benchmarks.common import batch_sizes, parser, print_checks, published_subset
from tunescape.generate import generate

N_CHECKPOINTS, N_SEEDS = 2, 3


def checks(published, out):
    sizes = batch_sizes(published.configs)
    ranked = published.final_returns()[sizes == sizes.min()].sort_values(ascending=False).index
    chosen = published.select([ranked[0], ranked[len(ranked) * 9 // 10]])
    steps = int(published.budgets[N_CHECKPOINTS - 1])
    task = tunescape.load_task(published.task.name, total_steps=steps, n_checkpoints=N_CHECKPOINTS)
    ours = generate(task, out, configs=chosen.configs, n_seeds=N_SEEDS).returns
    for name, mine, theirs in zip(("good", "poor"), ours, chosen.returns, strict=True):
        for checkpoint in range(N_CHECKPOINTS):
            mean, seeds = mine[:, checkpoint].mean(), theirs[:, checkpoint]
            row = {
                "Configuration": name,
                "Steps": f"{published.budgets[checkpoint]:,}",
                f"Mean of {N_SEEDS} seeds": f"{mean:.0f}",
                "Published mean": f"{seeds.mean():.0f}",
                "Published range": f"{seeds.min():.0f} to {seeds.max():.0f}",
            }
            yield row, seeds.min() <= mean <= seeds.max()


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--task", default="box2d_continuous_lunar_lander_sac")
    arguments.add_argument("--out", help="keep the runs here, so that the check can resume")
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        published = published_subset(given.published, given.task, 256)
        return print_checks(checks(published, given.out or scratch))


if __name__ == "__main__":
    sys.exit(main())
