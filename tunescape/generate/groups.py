"""Shape groups: runs that can share one compiled program."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tunescape.generate.schedule import block_length, run_length
from tunescape.landscapes import configurations
from tunescape.landscapes.designs import Design
from tunescape.landscapes.landscape import Landscape, has_result

# Besides the protocol, these change an array's shape or a loop's length. The rest are traced.
_STATIC = {
    *("hidden_size", "normalize_observations"),
    *("minibatch_size", "n_steps", "update_epochs"),
    *("buffer_batch_size", "buffer_prio_sampling", "train_freq", "gradient_steps"),
}


@dataclass(eq=False)
class Group:
    shape: dict[str, Any]  # the settings that all of its runs share
    traced: pd.DataFrame  # the other settings, indexed by the configuration's identity
    n_runs: int  # finished or not
    pending: NDArray[np.int64]  # [run, 3]: a row of `traced`, a seed, and 1 if it has a snapshot
    lanes: int = 0

    def take_batch(self) -> NDArray[np.int64]:
        """New runs do not join those that resume, which would have to wait for them."""
        resumes = self.pending[: self.lanes, 2]
        count = np.cumprod(resumes == resumes[0]).sum()
        batch, self.pending = self.pending[:count], self.pending[count:]
        return batch


def shape_groups(
    design: Design,
    landscape: Landscape,
    resumable: Set[tuple[str, int]],
    among: NDArray[np.bool_] | None = None,
) -> list[Group]:
    """The groups that have runs without a result. A repeated configuration is trained once.

    Args:
        resumable: The identity and seed of each run that has a snapshot.
        among: [config, seed], if only some of the design's runs are ours to train.
    """
    task = landscape.task
    table = configurations.effective(design.configs, task)
    table = table.fillna({name: task.baseline[name] for name in task.hyperparameters})
    if "minibatch_size" in table:  # as ARLBench caps it
        table["minibatch_size"] = np.minimum(table["minibatch_size"], block_length(table))
    static = [name for name in task.hyperparameters if name in _STATIC]
    traced = [name for name in task.hyperparameters if name not in _STATIC]
    identities = pd.Index(design.identities)
    ours = np.ones(landscape.status.shape, bool) if among is None else among
    unfinished = ours & ~has_result(landscape.status)

    groups, with_snapshots = [], {identity for identity, _ in resumable}
    for _, members in table[~identities.duplicated()].groupby(static):
        shape = members.drop(columns=traced).head(1).to_dict("records")[0]
        if "buffer_size" in members:
            sizes = members["buffer_size"].to_numpy()[ours[members.index].any(axis=1)]
            shape["capacity"] = min(int(sizes.max(initial=1)), run_length(shape))
        columns, rows = np.nonzero(unfinished[members.index].T)
        own, seeds = identities[members.index], landscape.seeds[columns]
        resumes = np.zeros(len(rows), bool)
        for at in np.flatnonzero(own.isin(with_snapshots)[rows]):
            resumes[at] = (own[rows[at]], seeds[at]) in resumable
        pending = np.column_stack([rows, seeds, resumes]).astype(np.int64)
        group = Group(
            shape,
            traced=members[traced].set_axis(own),
            n_runs=int(ours[members.index].sum()),
            pending=pending[np.argsort(-pending[:, 2], kind="stable")],
        )
        groups.append(group)
    return [group for group in groups if len(group.pending)]
