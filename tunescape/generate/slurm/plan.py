"""Runs packed into tasks that fit the time limit."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunescape.generate.engines import Engine, least_lanes
from tunescape.generate.estimates import seconds_per_run
from tunescape.generate.groups import Group
from tunescape.generate.slurm.profile import Slurm

_SHARE_OF_LIMIT = 0.7  # the rest allows for a slower node or a low estimate
_COMPILE_SECONDS = 30  # for each group in a task


@dataclass(frozen=True)
class Plan:
    runs: pd.DataFrame  # identity, seed, task, and the seconds that the run takes a device
    n_tasks: int
    sources: set[str]  # of the estimates
    longest_unsaved_seconds: float  # that any run needs between two chances to keep its work


def pack(groups: list[Group], engine: Engine, profile: Slurm, stored: pd.DataFrame) -> Plan:
    """Each group is cut into equal pieces that fit. Pieces that fit together share a task."""
    room, on_gpu = 60 * profile.minutes * _SHARE_OF_LIMIT, bool(profile.gpus)
    parts, sources, unsaved = [], set(), 0.0
    task, used = -1, math.inf
    for group in sorted(groups, key=lambda group: -len(group.pending)):
        seconds, source = seconds_per_run(group, engine, on_gpu, stored, profile.run_seconds)
        width = least_lanes(engine, group.shape, on_gpu)
        n_runs, round_size = len(group.pending), width * profile.n_devices
        round_seconds = max(seconds * width, 1e-9)
        n_rounds = max(1, int((room - _COMPILE_SECONDS) // round_seconds))
        n_pieces = math.ceil(n_runs / (n_rounds * round_size))
        piece_size = math.ceil(n_runs / n_pieces / round_size) * round_size

        tasks = np.empty(n_runs, int)
        for start in range(0, n_runs, piece_size):
            size = min(piece_size, n_runs - start)
            needed = _COMPILE_SECONDS + math.ceil(size / round_size) * round_seconds
            task, used = (task, used + needed) if used + needed <= room else (task + 1, needed)
            tasks[start : start + size] = task
        rows, seeds, _ = group.pending.T
        columns = {"identity": group.traced.index[rows], "seed": seeds, "task": tasks}
        parts.append(pd.DataFrame(columns).assign(seconds=seconds))
        sources.add(source)
        n_saves = group.shape["n_checkpoints"] if math.isfinite(engine.snapshot_seconds) else 1
        unsaved = max(unsaved, round_seconds / n_saves)
    return Plan(pd.concat(parts, ignore_index=True), task + 1, sources, unsaved)
