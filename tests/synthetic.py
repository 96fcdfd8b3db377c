"""Landscapes whose true scores are known functions of their configurations."""

import numpy as np

import tunescape
from tunescape.landscapes.configurations import typed
from tunescape.landscapes.pool import Runs
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.spaces import load_space

TASK = tunescape.load_task("cc_cartpole_dqn")
SPACE = load_space(None, TASK)


def random_configs(n_configs, seed=0):
    return typed(sample(SPACE, n_configs, seed), TASK)


def peak(configs):
    """Highest at a learning rate of 1e-3, and less with more prioritised replay."""
    rate = np.exp(-((np.log10(configs["learning_rate"]) + 3) ** 2))
    return (rate * (0.8 - 0.5 * configs["buffer_alpha"].fillna(0)) + 0.1).to_numpy()


def landscape_of(scores, configs):
    """From [config, seed, checkpoint], on a scale that leaves the scores as they are."""
    n_checkpoints = scores.shape[2]
    return tunescape.Landscape(
        task=TASK,
        serialized_space=SPACE.to_serialized_dict(),
        configs=configs,
        seeds=np.arange(scores.shape[1]),
        budgets=np.arange(1, n_checkpoints + 1) * 1000,
        returns=scores,
        status=np.full(scores.shape[:2], "done", dtype="U8"),
        errors=np.full(scores.shape[:2], None),
        scale=tunescape.Scale(0, 1, fill=0),
    )


def peaked(n_configs=120, n_seeds=5, noise=0.02, seed=0):
    """Scores rise in a straight line over four checkpoints to `peak`."""
    configs = random_configs(n_configs, seed)
    means = peak(configs)[:, None, None] * np.array([0.25, 0.5, 0.75, 1])
    return landscape_of(
        np.random.default_rng(seed).normal(means, noise, (n_configs, n_seeds, 4)), configs
    )


def launch_on_the_peak(store, task, name, design, *how, **options):
    """In place of training: every run's return is 500 times `peak`, at every checkpoint."""
    store.register(task, name, design)
    scores = peak(design.configs.reindex(columns=["learning_rate", "buffer_alpha"]))
    returns = np.tile(500 * scores[:, None], len(design.budgets))
    count = len(returns)
    for seed in design.seeds:
        seeds, status = np.full(count, seed), np.full(count, "done")
        store.pool.add(Runs(design.identities, seeds, status, returns, [None] * count))
