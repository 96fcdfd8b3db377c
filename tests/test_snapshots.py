"""Runs that are interrupted go on from their snapshots."""

import itertools
import signal
import time
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import psutil
import pytest

import tunescape
from tests.helpers import by_lane, command, wait_for
from tests.training import curves, shape_of
from tunescape.generate import generate
from tunescape.generate.batched import lanes
from tunescape.generate.batched.resuming import Resumer
from tunescape.generate.groups import Group

PROTOCOL = {"total_steps": 1600, "n_checkpoints": 4, "hidden_size": 8, "n_eval_episodes": 4}
SETTINGS = {"buffer_prio_sampling": True, "buffer_batch_size": 16, "buffer_size": 700}
SHAPE = shape_of("cc_pendulum_sac", learning_rate=0.01, **PROTOCOL, **SETTINGS)


def resumer(folder, seeds, seconds=0):
    return Resumer([folder / f"{seed}.npz" for seed in seeds], seconds)


def steps_taken(folder, seeds, n_checkpoints=None, seconds=0):
    traced = by_lane(SHAPE, len(seeds))
    checkpoints = lanes.train(SHAPE, traced, seeds, resumer(folder, seeds, seconds))
    return [steps for steps, _ in itertools.islice(checkpoints, n_checkpoints)]


@pytest.fixture(scope="module")
def expected():
    returns = curves(SHAPE, [0, 1, 2])
    assert len(np.unique(returns)) == returns.size
    return returns


def test_runs_from_different_checkpoints_resume_in_any_lane(expected, tmp_path):
    steps_taken(tmp_path, [0, 1, 0], n_checkpoints=1)
    assert steps_taken(tmp_path, [1, 1, 1], n_checkpoints=3) == [0, 400, 400]
    assert steps_taken(tmp_path, [1, 0, 0], seconds=60) == [0, 400, 400, 400]
    resumed = curves(SHAPE, [1, 2, 0], resumer(tmp_path, [1, 2, 0]))
    np.testing.assert_array_equal(resumed, expected[[1, 2, 0]])


def test_a_run_resumes_under_another_lane_count_and_allocation(expected, tmp_path):
    steps_taken(tmp_path, [0, 1, 2], n_checkpoints=3)
    resumed = curves(SHAPE | {"capacity": 1600}, [2], resumer(tmp_path, [2]))
    np.testing.assert_array_equal(resumed[0, :3], expected[2, :3])
    np.testing.assert_allclose(resumed[0, 3], expected[2, 3], rtol=1e-3)


def test_short_runs_write_no_snapshot(tmp_path):
    assert steps_taken(tmp_path, [0, 1, 2], seconds=60) == [400] * 4
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("n_lanes", "saves"), [(8, True), (6000, False)])
def test_a_minute_s_work_is_not_worth_minutes_of_saving(n_lanes, saves, monkeypatch):
    lander = resumer(Path(), range(n_lanes), seconds=60)
    a_minute_later = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: a_minute_later)
    buffers = jax.ShapeDtypeStruct((n_lanes, 100_000, 19), np.float32)
    assert lander._is_time_to_save(buffers) == saves


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:-100],
        lambda whole: whole.replace(b"replay.rows", b"replay.rods"),
        lambda whole: whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:],
    ],
)
def test_a_damaged_snapshot_starts_its_run_again(damage, expected, tmp_path, capsys):
    steps_taken(tmp_path, [0, 1, 2], n_checkpoints=2)
    (tmp_path / "1.npz").write_bytes(damage((tmp_path / "1.npz").read_bytes()))
    np.testing.assert_array_equal(curves(SHAPE, [0, 1, 2], resumer(tmp_path, [0, 1, 2])), expected)
    assert "1.npz cannot be used" in capsys.readouterr().err


def test_a_snapshot_that_cannot_be_written_costs_no_run(expected, tmp_path, capsys):
    (tmp_path / "file").touch()
    returns = curves(SHAPE, [0, 1, 2], resumer(tmp_path / "file", [0, 1, 2]))
    np.testing.assert_array_equal(returns, expected)
    assert "no snapshot was taken" in capsys.readouterr().err


def test_new_runs_do_not_hold_up_those_that_resume():
    pending = np.array([[0, seed, seed < 3] for seed in range(9)])
    group = Group({}, pd.DataFrame(), 9, pending, lanes=4)
    assert [len(group.take_batch()) for _ in range(3)] == [3, 4, 2]


def test_a_killed_command_goes_on_from_its_snapshots_and_then_removes_them(tmp_path, quick_workers):
    protocol = PROTOCOL | {"total_steps": 40_000}
    pd.DataFrame([SETTINGS]).to_csv(tmp_path / "configs.csv", index=False)
    keys = {"configs": tmp_path / "configs.csv", "n_seeds": 1, "out": tmp_path / "out"}
    words = keys | {f"task.{field}": value for field, value in protocol.items()}
    words |= {"task": "cc_pendulum_sac", "engine.snapshot_seconds": 0}
    process = psutil.Popen(command("generate", **words))
    (snapshot,) = wait_for(lambda: list(tmp_path.glob("out/snapshots/[!.]*")))
    process.send_signal(signal.SIGKILL)
    psutil.wait_procs([process])

    # Only a run that resumes can end up with a return that was planted in its snapshot.
    arrays = dict(np.load(snapshot))
    arrays["returns"][0] = 1234
    np.savez(snapshot, **arrays)
    planted = snapshot.read_bytes()
    task = tunescape.load_task("cc_pendulum_sac", **protocol)
    returns = generate(task, **keys).returns[0, 0]
    assert returns[0] == 1234 and (returns[1:] < 0).all()
    assert not snapshot.exists()

    snapshot.write_bytes(planted)  # as if the kill had come just after the run was stored
    generate(task, **keys)
    assert not snapshot.exists()
