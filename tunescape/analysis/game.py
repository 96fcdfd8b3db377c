"""HyperSHAP's ablation game (Wever et al. 2026), solved exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape.analysis.objective import (
    Config,
    Objective,
    active,
    check_size,
    evaluate,
    filled,
    valid,
)
from tunescape.analysis.ranking import largest_first
from tunescape.analysis.seeds import mean_columns
from tunescape.errors import InputError
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.encoding import Configs, as_table
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.settings import COUNT

_ROWS_AT_A_TIME = 2**19


class Attribution(NamedTuple):
    """The mean gain from a source to the target, split up. Each table's values sum to it."""

    shapley: pd.DataFrame  # by hyperparameter
    moebius: pd.DataFrame  # by coalition, a tuple of names: its gain beyond that of its subsets


def hypershap(
    objective: Objective,
    space: ConfigurationSpace,
    target: Config,
    n_sources: int = 100,
    seed: int = 0,
    sources: Configs | None = None,
) -> Attribution:
    """A coalition's worth is the score with its hyperparameters at the target's values.

    That is averaged over `sources`, by default random ones. A hyperparameter that is inactive at
    either end is no player there: its switch gets the credit.
    """
    players = [name for name in active(space, target) if space[name].size > 1]
    count = COUNT.legal(n_sources, "n_sources") if sources is None else len(as_table(sources))
    if not count:
        raise InputError("the game needs at least one source")
    check_size(count * 2 ** len(players), "take fewer sources or hyperparameters")
    table = valid(space, sample(space, count, seed) if sources is None else as_table(sources))
    starts = table.astype(object).where(
        table.notna(), pd.DataFrame([filled(space, target)] * count)
    )
    starts, end = starts.infer_objects(), active(space, target)

    members = (np.arange(2 ** len(players))[:, None] >> np.arange(len(players)) & 1).astype(bool)
    size = max(1, _ROWS_AT_A_TIME // len(members))
    worth = sum(
        _summed_worth(objective, space, starts.iloc[first : first + size], end, players, members)
        for first in range(0, count, size)
    )
    moebius = moebius_transform(np.asarray(worth) / count)[1:]
    members = members[1:]
    shapley = members.T @ (moebius / members.sum(axis=1, keepdims=True))

    names = np.array(players, object)
    coalitions = pd.Index([tuple(names[row]) for row in members], tupleize_cols=False)
    by_name = pd.DataFrame(mean_columns("shapley", shapley), players).reindex(space, fill_value=0.0)
    by_coalition = pd.DataFrame(mean_columns("moebius", moebius), coalitions)
    return Attribution(
        largest_first(by_name.rename_axis("hyperparameter")),
        largest_first(by_coalition.rename_axis("coalition")),
    )


def moebius_transform(worth: Floats) -> Floats:
    """From [coalition, seed], where bit i of a coalition's number says that player i is in it."""
    n_players = len(worth).bit_length() - 1
    cube = worth.reshape(*[2] * n_players, -1)
    for axis in range(n_players):
        cube = np.diff(cube, axis=axis, prepend=0)
    return cube.reshape(worth.shape)


def _summed_worth(
    objective: Objective,
    space: ConfigurationSpace,
    starts: pd.DataFrame,
    end: Config,
    players: Sequence[str],
    members: np.ndarray,
) -> Floats:
    table = starts.iloc[np.arange(len(starts)).repeat(len(members))].reset_index(drop=True)
    for name, joins in zip(players, np.tile(members.T, len(starts)), strict=True):
        table[name] = table[name].mask(joins, end[name])
    return evaluate(objective, space, table).reshape(len(starts), len(members), -1).sum(axis=0)
