"""A batch's snapshots: written at checkpoints, a file for each run, and read back into any lane."""

import functools
import math
import sys
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float

from tunescape.errors import TunescapeError
from tunescape.generate.batched.runs import State, n_bytes
from tunescape.landscapes import files

# Thousands of lanes take minutes to save. Past this, the wait between snapshots grows in step.
_CHEAP_SAVE_SECONDS = 6
_SECONDS_PER_FILE, _BYTES_PER_SECOND = 0.01, 3e8
Returns = Float[np.ndarray, "lane checkpoint"]


class Resumer:
    """A batch goes on from its earliest snapshot, and each lane joins in where its own was taken.

    Args:
        paths: Each lane's snapshot, whether or not it exists. Lanes that only pad repeat a path.
        seconds: How much work must be at stake for a checkpoint to write snapshots.
    """

    def __init__(self, paths: Sequence[str] = (), seconds: float = math.inf) -> None:
        self._paths, self._seconds = [Path(path) for path in paths], seconds
        self._n_recorded: list[int] = []  # checkpoints, by lane
        self._last_saved = time.monotonic()

    def recall(self, states: State, returns: Returns) -> int:
        """Fill in the returns that snapshots hold. Gives how many checkpoints every lane has."""
        self._n_recorded = [0] * len(returns)
        for lane, path in enumerate(self._paths):
            try:
                recorded, _ = _read(path, states)
            except FileNotFoundError:
                continue
            except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
                print(f"{path} cannot be used, so its run starts again", file=sys.stderr)
                continue
            returns[lane, : len(recorded)], self._n_recorded[lane] = recorded, len(recorded)
        return min(self._n_recorded)

    def restore(self, states: State, checkpoint: int) -> State:
        for lane, path in enumerate(self._paths):
            if self._n_recorded[lane] == checkpoint > 0:
                recorded, state = _read(path, states)
                if len(recorded) != checkpoint:
                    raise TunescapeError(f"another process is training the run of {path}")
                states = _put(states, lane, state)
        return states

    def record(self, states: State, returns: Returns, checkpoint: int, new: Array) -> None:
        """Note the `new` returns of the lanes that have joined in, and save those if it is time."""
        joined = np.array(self._n_recorded) <= checkpoint
        returns[joined, checkpoint] = np.asarray(new)[joined]
        if checkpoint + 1 == len(returns.T) or not self._is_time_to_save(states):
            return
        lanes = {path: lane for lane, path in enumerate(self._paths) if joined[lane]}
        try:
            for path, lane in lanes.items():
                _write(path, returns[lane, : checkpoint + 1], _take(states, lane))
        except OSError as error:  # no reason to give up the runs themselves
            print(f"no snapshot was taken: {error}", file=sys.stderr)
        self._last_saved = time.monotonic()

    def _is_time_to_save(self, states: State) -> bool:
        cost = len(self._paths) * _SECONDS_PER_FILE + n_bytes(states) / _BYTES_PER_SECOND
        wait = self._seconds * max(1, cost / _CHEAP_SAVE_SECONDS)
        return time.monotonic() - self._last_saved >= wait


def _write(path: Path, returns: np.ndarray, state: State) -> None:
    # Without trailing zeros, a replay buffer is as small as what it holds and fits any capacity.
    arrays: dict[str, Any] = {
        _name(where, leaf.dtype, leaf.shape): np.frombuffer(leaf.tobytes().rstrip(b"\0"), np.uint8)
        for where, leaf in jax.tree.leaves_with_path(jax.device_get(state))
    }
    with files.replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, returns=returns, **arrays)


def _read(path: Path, states: State) -> tuple[np.ndarray, State]:
    """The returns so far, and a state like one lane of `states`."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:

        def leaf(where: Any, lanes: Array) -> np.ndarray:
            array = np.zeros(lanes.shape[1:], lanes.dtype)
            stored = arrays[_name(where, array.dtype, array.shape)]
            array.reshape(-1).view(np.uint8)[: len(stored)] = stored
            return array

        return arrays["returns"], jax.tree.map_with_path(leaf, states)


def _name(where: Any, dtype: np.dtype, shape: tuple[int, ...]) -> str:
    """A state that is laid out in another way has other names, and so is not mistaken for ours."""
    return "-".join(
        [jax.tree_util.keystr(where, simple=True, separator="."), dtype.name, *map(str, shape[1:])]
    )


@jax.jit
def _take(states: State, lane: int) -> State:
    return jax.tree.map(lambda leaf: leaf[lane], states)


@functools.partial(jax.jit, donate_argnums=0)
def _put(states: State, lane: int, state: State) -> State:
    return jax.tree.map(lambda leaves, leaf: leaves.at[lane].set(leaf), states, state)
