"""Profiles, plans and scripts, none of which need SLURM."""

import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tunescape
from tests.helpers import TINY, generate_tiny, stored_rows, tiny_arguments
from tunescape.cli import main
from tunescape.generate import Batched, Slurm
from tunescape.generate.groups import Group
from tunescape.generate.slurm.arrays import Array
from tunescape.generate.slurm.plan import pack
from tunescape.generate.slurm.task import ArrayTask
from tunescape.landscapes.store import Store

FOLDER = Path(__file__).parents[1] / "slurm"


@given(
    st.lists(st.integers(1, 3000), min_size=1, max_size=5),
    st.floats(0, 500),
    st.sampled_from([{"gpus": 1}, {"gpus": 0, "cpus": 3}]),
)
def test_every_run_is_in_one_task_that_fits_and_few_tasks_are_short(sizes, seconds, devices):
    groups = [
        Group(
            TINY.baseline,
            pd.DataFrame(index=[f"group {number}"]),
            size,
            np.column_stack([np.zeros(size, int), np.arange(size), np.zeros(size, int)]),
        )
        for number, size in enumerate(sizes)
    ]
    profile = Slurm(minutes=60, run_seconds=seconds, **devices)
    plan = pack(groups, Batched(), profile, stored=None)
    assert len(plan.runs) == sum(sizes) and not plan.runs.duplicated(["identity", "seed"]).any()
    assert sorted(set(plan.runs["task"])) == list(range(plan.n_tasks))
    durations = plan.runs.groupby("task")["seconds"].sum() / profile.n_devices
    assert durations.max() <= 0.7 * 3600
    assert plan.n_tasks <= len(sizes) + durations.sum() / (0.3 * 3600)


def planned(capsys, out, **keys):
    assert main(tiny_arguments(out, launcher="slurm", dry_run="true", **keys)) == 0
    return capsys.readouterr().err


def test_estimates_come_from_stored_runs_of_the_same_kind_of_device(copy, capsys):
    assert (stored_rows(copy)["seconds"] > 0).all()
    assert "core hours, from stored runs" in planned(
        capsys, copy, n_seeds=5, **{"launcher.gpus": 0}
    )
    assert "GPU hours, from a rough guess" in planned(capsys, copy, n_seeds=5)
    assert "nothing to submit" in planned(capsys, copy)


def test_a_run_that_cannot_save_within_the_limit_is_pointed_out(tmp_path, capsys):
    keys = {"launcher.run_seconds": 1000, "launcher.minutes": 10}
    assert "launcher.minutes" not in planned(capsys, tmp_path, **keys)
    assert "may need 17 minutes" in planned(capsys, tmp_path, engine="arlbench", **keys)


@pytest.mark.parametrize("launch", sorted(FOLDER.glob("*.sh")), ids=lambda path: path.stem)
def test_each_launch_plans_the_paper_s_sweep(launch, tmp_path, capsys, monkeypatch):
    (tmp_path / "tunescape").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (tmp_path / "tunescape").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))  # so also without SLURM
    monkeypatch.chdir(tmp_path)
    words = subprocess.check_output(
        [launch, FOLDER / "profiles/gpu.yaml", "dry_run=true"], text=True
    )
    assert main(words.splitlines()) == 0
    printed = capsys.readouterr().err
    assert re.match(r"61,440 runs to train, in \d+ tasks? .* GPU hours", printed)
    assert {"#SBATCH --gres=gpu:1", "#SBATCH --partition=gpu"} <= set(printed.splitlines())
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("profiles/*")), ids=lambda path: path.stem)
def test_each_profile_loads(path):
    assert Slurm.load(path).partition


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_profile_s_names_stay_as_they_are_written(encoding, tmp_path):
    text = "Account: 0123\r\nqos: no\r\n\r\nminutes: 30\r\n"
    text += "sbatch: {--begin: 16:00, exclusive: true, hold: false}"
    (tmp_path / "site.yaml").write_bytes(text.encode(encoding))
    expected = Slurm(
        account="0123", qos="no", minutes=5, sbatch={"begin": "16:00", "exclusive": True}
    )
    assert Slurm.load(tmp_path / "site.yaml", minutes=5) == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"launcher.partiton": "gpu"}, "did you mean partition"),
        ({"launcher.minutes": "4:00:00"}, "launcher.minutes must be a whole number"),
        ({"launcher.gpus": 0, "launcher.cpus": 64}, "memory_gb must be at least 64"),
        ({"launcher": "local", "launcher.profile": "list.yaml"}, "needs launcher=slurm"),
        ({"launcher.gpus": 2}, "from 0 to 1"),
        ({"launcher.account": "a\ntouch x"}, "must be one line"),
        ({"launcher.profile": "absent.yaml"}, "cannot read absent.yaml"),
        ({"launcher.profile": "list.yaml"}, "must hold a profile's fields"),
        ({"launcher.profile": "array.yaml"}, "cannot set array"),
        ({"out": "a\ntouch x", "dry_run": "true"}, "must be one line"),
        ({"out": "100%j", "dry_run": "true"}, "as a pattern"),
        ({}, "sbatch was not found"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(keys, message, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "list.yaml").write_text("- gpu")
    (tmp_path / "array.yaml").write_text("sbatch: {array: 1-4}")
    assert main(tiny_arguments(**{"out": "out", "launcher": "slurm"} | keys)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert len(list(tmp_path.iterdir())) == 2


def test_a_submission_is_planned_without_jax(tmp_path):
    words = tiny_arguments(tmp_path, launcher="slurm", dry_run="true")
    program = f"""
import sys
from tunescape.cli import main
assert main({words}) == 0 and "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_local_option_is_refused_for_a_cluster(tmp_path):
    with pytest.raises(tunescape.InputError, match="max_jobs"):
        generate_tiny(tmp_path, launcher="slurm", workers=2)


def test_a_task_that_saves_nothing_in_its_time_is_not_requeued(copy):
    store, array = Store(copy), Array.new(copy)
    design = replace(store.designs.read("sample", TINY), seeds=[0, 1, 2, 3])
    store.register(TINY, "sample", design)
    array.claim(pd.DataFrame({"identity": design.identities[:1], "seed": 3, "task": 0}), 1, None)
    task = ArrayTask(copy, "sample", array.folder, Batched(), Slurm(minutes=10))
    task._started, task._at_start = time.monotonic() - 60, task._saved(task._groups(0))
    assert task.checkpoint(0).args == (0,)  # preempted early
    task._started -= 450
    with pytest.raises(tunescape.TunescapeError, match="nothing was saved"):
        task.checkpoint(0)
    store.snapshots.folder.mkdir()
    store.snapshots.path(design.identities[0], 3).touch()
    assert task.checkpoint(0).args == (0,)
