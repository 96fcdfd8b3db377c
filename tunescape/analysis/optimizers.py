"""Optimisation in batches. Each round starts from the scores so far, so a search can resume."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from tqdm import tqdm

from tunescape.analysis.objective import Objective, evaluate, valid
from tunescape.analysis.proposals import PROPOSERS
from tunescape.errors import unknown
from tunescape.landscapes.landscape import with_scores
from tunescape.landscapes.settings import COUNT, NATURAL, Setting

N_TRIALS = Setting(int, low=1, high=100_000)
_N_ROUNDS, _LEAST_BATCH = 8, 8
_FEWEST_TO_MODEL = 8


def optimize(
    objective: Objective,
    space: ConfigurationSpace,
    optimizer: str = "smac",
    n_trials: int = 256,
    *,
    batch_size: int | None = None,
    known: tuple[pd.DataFrame, pd.Series] | None = None,
    started: pd.DataFrame | None = None,
    seed: int = 0,
    progress: bool = False,
) -> pd.DataFrame:
    """The trials in their order, each a configuration with its `score`.

    Args:
        optimizer: "smac", "tpe", "gp" or "random".
        batch_size: Configurations in each call of the objective. By default an eighth of all.
        known: Configurations and their scores, for a warm start.
        started: The first trials, from a search that was broken off.
    """
    propose = proposer(optimizer)
    n_trials, seed = N_TRIALS.legal(n_trials, "n_trials"), NATURAL.legal(seed, "seed")
    size = COUNT.optional(batch_size, "batch_size") or default_batch_size(n_trials)
    configs = [] if known is None else [valid(space, known[0])]
    scores = [] if known is None else list(known[1])
    n_known = len(scores)
    batch = None if started is None or started.empty else started.head(n_trials)
    shown = {"leave": False, "delay": 3, "disable": not progress}
    with tqdm(desc=optimizer, total=n_trials, **shown) as bar:
        while (n_done := len(scores) - n_known) < n_trials:
            if batch is None:
                own_seed = int(np.random.default_rng([seed, n_done]).integers(2**31))
                seen = pd.concat(configs, ignore_index=True) if configs else pd.DataFrame()
                choose = propose if len(scores) >= _FEWEST_TO_MODEL else PROPOSERS["random"]
                batch = choose(
                    space, seen, np.array(scores), min(size, n_trials - n_done), own_seed
                )
            scores += evaluate(objective, space, batch, distinct=False).mean(axis=1).tolist()
            configs.append(valid(space, batch))
            bar.update(len(batch))
            batch = None
    trials = pd.concat(configs).iloc[n_known:].reset_index(drop=True)
    return with_scores(pd.Series(scores[n_known:]), trials).rename_axis("trial")


def proposer(optimizer: str) -> Callable[..., pd.DataFrame]:
    if optimizer not in PROPOSERS:
        raise unknown("optimizer", optimizer, PROPOSERS)
    return PROPOSERS[optimizer]


def default_batch_size(n_trials: int) -> int:
    """Few rounds, since each waits for its slowest run, and wide ones fill their lanes."""
    return max(_LEAST_BATCH, math.ceil(n_trials / _N_ROUNDS))
