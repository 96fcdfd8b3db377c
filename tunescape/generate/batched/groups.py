"""Shape groups: runs that can share one compiled program."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tunescape.errors import InputError
from tunescape.landscapes import configurations
from tunescape.landscapes.designs import Design
from tunescape.landscapes.landscape import Landscape, has_result
from tunescape.landscapes.tasks import Task

# Besides the protocol, these change an array's shape or a loop's length. The rest are traced.
_STATIC = ["minibatch_size", "n_steps", "update_epochs", "hidden_size", "normalize_observations"]
_LUNAR_LANDERS = ("LunarLander-v2", "LunarLanderContinuous-v2")


@dataclass(eq=False)
class Group:
    shape: dict[str, Any]  # the settings that all of its runs share
    traced: pd.DataFrame  # the other settings, indexed by the configuration's identity
    n_runs: int  # in the design, finished or not
    pending: NDArray[np.int64]  # [run, 2]: a row of `traced`, and a seed
    lanes: int = 0


def check_supported(task: Task) -> None:
    suite, environment = task.protocol["suite"], task.protocol["environment"]
    on_device = suite == "gymnax" or (suite == "envpool" and environment in _LUNAR_LANDERS)
    if task.protocol["algorithm"] != "ppo" or not on_device:
        raise InputError(
            f"the batched engine trains PPO on Lunar Lander and on gymnax environments, so "
            f"{task.name} can be imported but not generated"
        )


def shape_groups(design: Design, landscape: Landscape) -> list[Group]:
    """The groups that have runs without a result. A repeated configuration is trained once."""
    task = landscape.task
    table = configurations.effective(design.configs, task)
    rollout = table["n_envs"] * table["n_steps"]
    table["minibatch_size"] = np.minimum(table["minibatch_size"], rollout)  # as ARLBench caps it
    traced = [name for name in task.hyperparameters if name not in _STATIC]
    identities = pd.Index(design.identities)

    groups = []
    for _, members in table[~identities.duplicated()].groupby(_STATIC):
        columns, rows = np.nonzero(~has_result(landscape.status[members.index]).T)
        group = Group(
            shape=members.drop(columns=traced).head(1).to_dict("records")[0],
            traced=members[traced].set_axis(identities[members.index]),
            n_runs=len(members) * len(design.seeds),
            pending=np.column_stack([rows, landscape.seeds[columns]]),
        )
        groups.append(group)
    return [group for group in groups if len(group.pending)]
