"""Arrays on a real one-node SLURM, which `.ci/slurm` starts. Never on any other cluster."""

import os
import re
import subprocess
import time
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest

import tunescape
from tests.helpers import TINY, contents, generate_tiny, stored_rows, tiny_arguments, wait_for
from tests.workflow import run, walk
from tunescape.cli import main
from tunescape.generate import Batched, Slurm, cancel, generate, wait
from tunescape.generate.slurm import commands, submission
from tunescape.generate.slurm.driver import drive

pytestmark = pytest.mark.skipif(
    "TUNESCAPE_TEST_SLURM" not in os.environ,
    reason="no test cluster: .ci/run starts a SLURM for these tests",
)
ON_ONE_CORE = {"gpus": 0, "cpus": 1, "memory_gb": 2}
KEYS = {"launcher": "slurm"} | {f"launcher.{key}": value for key, value in ON_ONE_CORE.items()}
# One batch with time to be caught between checkpoints, from the program that is compiled already.
LONG = tunescape.load_task(TINY.name, **TINY.protocol | {"total_steps": 3e6, "n_checkpoints": 10})
ONE_BATCH = {"configs": pd.DataFrame({"minibatch_size": [128]}), "n_seeds": 4}


@pytest.fixture(autouse=True)
def cluster(monkeypatch, kept_workers):
    monkeypatch.setenv("SLURM_CONF", os.environ["TUNESCAPE_TEST_SLURM"])
    yield
    slurm("scancel", "--user=root")


def slurm(*words):
    return subprocess.check_output(words, text=True)


def queued(fields="%i"):
    return slurm("squeue", "--noheader", "--array", f"--format={fields}").split()


def status(folder, capsys):
    capsys.readouterr()
    assert main(["status", f"landscape={folder}"]) == 0
    return capsys.readouterr().out


def log_text(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("jobs/*/*_log.out")))


def test_a_split_array_under_a_cap_fills_the_landscape_as_a_local_run_does(
    unbroken, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "random.py").write_text("open('x', 'w')")
    monkeypatch.setenv("SLURM_NTASKS", "7")  # as inside another job
    out = tmp_path / 'it\'s $(touch x) `touch x`; "#1" é'
    # 8 batches in 4 tasks, one more than the site's largest array.
    plan = {"launcher.minutes": 10, "launcher.run_seconds": 45, "launcher.max_jobs": 2}
    words = tiny_arguments(out, **KEYS, **plan, **{"launcher.constraint": "null"})
    assert main(words) == 0
    assert (
        "30 runs to train, in 4 tasks of at most 10 minutes, in 2 arrays" in capsys.readouterr().err
    )
    submitted = queued()
    assert len(submitted) == 4
    assert main(words) == 0
    assert "nothing to submit" in capsys.readouterr().err
    assert sorted(queued()) == sorted(submitted)

    wait_for(lambda: queued("%T").count("RUNNING") == 2, pause=0.2)
    line = (
        r"SLURM: \d+ running in 2 tasks, \d+ queued in 2 tasks \(.*Dependency.*\); ETA 0:\d\d:\d\d"
    )
    assert re.search(line, status(out, capsys))
    while states := queued("%T"):
        assert states.count("RUNNING") <= 2
        time.sleep(0.5)
    assert main(["wait", f"landscape={out}"]) == 0
    assert len(stored_rows(out)) == 30
    np.testing.assert_array_equal(tunescape.load(out).returns, tunescape.load(unbroken).returns)
    assert "SLURM" not in status(out, capsys)
    for name in ("status", "wait"):
        assert main([name, f"landscape={out}", "design=sample+sample"]) == 0
    assert set(tmp_path.iterdir()) == {out, tmp_path / "random.py"}


def frozen_worker(folder):
    """Once there are snapshots, stop the task's worker in its tracks. Gives the task's process."""
    before = contents(folder / "snapshots")

    def all_new():
        now = list(folder.glob("snapshots/[!.]*"))
        return len(now) == 4 and all(path.read_bytes() != before.get(path) for path in now)

    wait_for(all_new, pause=0.02)
    everyone = psutil.process_iter(["cmdline"], ad_value=[])  # a zombie has none
    (task,) = (process for process in everyone if is_task(process.info["cmdline"], folder))
    task.children()[0].suspend()
    return task


def is_task(words, folder):
    return words[1:5] == ["-P", "-u", "-m", "submitit.core._submit"] and str(folder) in words[-1]


def n_checkpoints_saved(folder):
    return min(len(np.load(path)["returns"]) for path in folder.glob("snapshots/[!.]*"))


def test_a_task_goes_on_after_a_time_out_a_preemption_a_kill_and_a_cancellation(tmp_path, capsys):
    out, engine = tmp_path / "cluster", Batched(snapshot_seconds=0)
    profile = Slurm(**ON_ONE_CORE, minutes=10)
    saved = [0]

    def interrupted():
        task = frozen_worker(out)
        saved.append(n_checkpoints_saved(out))
        assert saved[-1] > saved[-2]  # it did not start again
        return task

    def start_again(job):
        wait_for(lambda: queued("%T") == ["PENDING"], pause=0.2)
        slurm("scontrol", "update", f"job={job}", "StartTime=now", "TimeLimit=10")

    generate(LONG, out, engine=engine, launcher=profile, **ONE_BATCH)
    (job,) = queued()
    interrupted()
    n_minutes = int(queued("%M")[0].partition(":")[0])
    # Under two minutes are left, so SLURM gives notice at its next look.
    slurm("scontrol", "update", f"job={job}", f"TimeLimit={n_minutes + 2}")
    start_again(job)
    assert "timed-out" in log_text(out)

    interrupted()
    slurm("sbatch", "--partition=urgent", "--cpus-per-task=4", "--output=/dev/null", "--wrap=true")
    wait_for(lambda: log_text(out).count("Caught signal SIGUSR2") == 2)
    start_again(job)

    interrupted().kill()
    wait_for(lambda: not queued(), pause=0.2)
    log = re.search(r"4 failed with their task: .*Killed \(log: (.*)\)", status(out, capsys))[1]
    assert log.startswith(str(out))
    with pytest.raises(tunescape.TunescapeError, match=r"4 runs have no result.*Killed"):
        wait(out)

    generate(LONG, out, engine=engine, launcher=profile, **ONE_BATCH)
    interrupted()
    assert cancel(out) == 1
    assert not queued()
    assert "4 cancelled" in status(out, capsys)

    landscape = generate(LONG, out, launcher=Slurm(**ON_ONE_CORE, wait=True), **ONE_BATCH)
    local = generate(LONG, tmp_path / "local", **ONE_BATCH)
    np.testing.assert_array_equal(landscape.returns, local.returns)
    assert not list(out.glob("snapshots/[!.]*"))


def test_a_task_that_cannot_see_its_gpu_fails_and_says_so(tmp_path, capsys):
    keys = {"launcher": "slurm", "launcher.wait": "true"}
    assert main(tiny_arguments(tmp_path, **keys)) == 1
    assert "granted a GPU, but the JAX of" in capsys.readouterr().err
    printed = status(tmp_path, capsys)
    assert re.search(r"30 failed with their task: .*CUDA_VISIBLE_DEVICES=0.*\(log: /", printed)
    assert "0 done" in printed


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"launcher.partition": "gpu"}, "invalid partition specified: gpu"),
        ({"task.hidden_size": 20_000}, "GB of memory, and at most 1.6 GB"),
    ],
)
def test_what_cannot_run_is_bad_input_and_writes_nothing(keys, message, tmp_path, capsys):
    assert main(tiny_arguments(tmp_path / "out", **KEYS | keys)) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_only_new_runs_join_the_queue_and_a_copy_owns_none_of_it(tmp_path, caplog):
    caplog.set_level("INFO", "tunescape")
    out, held = tmp_path / "out", Slurm(**ON_ONE_CORE, sbatch={"hold": True, "comment": "a 'b' #c"})
    generate_tiny(out, launcher=held, dry_run=True)
    shown = caplog.text[caplog.text.index("#!/bin/bash") :].strip()
    generate_tiny(out, launcher=held)
    written = next(out.glob("jobs/*/*_submission.sh")).read_text().strip()
    assert re.sub(r"\d{8}-\d{6}-\w{8}", "", shown) == re.sub(r"\d{8}-\d{6}-\w{8}", "", written)
    assert queued("%k") == ["a", "'b'", "#c"]

    generate_tiny(out, launcher=held, n_seeds=4)
    assert "10 runs to train" in caplog.text
    subprocess.run(["cp", "-a", out, tmp_path / "copy"], check=True)
    assert cancel(tmp_path / "copy") == 0
    assert "are left alone" in caplog.text
    generate_tiny(out, dry_run=True)
    assert "SLURM has 30 of these runs too" in caplog.text
    assert main(["cancel", f"landscape={out}"]) == 0
    assert not queued()


def test_an_array_that_is_refused_later_is_sent_by_the_next_command(tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "tunescape")
    monkeypatch.setattr(submission, "_check_runs", lambda *_: None)  # which takes seconds
    held = Slurm(**ON_ONE_CORE, sbatch={"hold": True}, minutes=10, run_seconds=45)
    with monkeypatch.context() as patches:
        patches.setattr(commands, "largest_array", lambda: 4)
        patches.setattr(submission.Submitter, "check", lambda self: None)
        with pytest.raises(tunescape.TunescapeError, match="Invalid job array specification"):
            generate_tiny(tmp_path, launcher=held)
    assert not queued()
    generate_tiny(tmp_path, launcher=held)
    assert len(queued()) == 4


def test_the_workflow_runs_with_a_driver_job_for_its_rounds(
    unbroken, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    # Under this cap, arrays wait for every earlier one, but must not wait for their driver.
    keys = [f"{key}={value}" for key, value in KEYS.items()] + ["launcher.max_jobs=1"]

    def driven(words):
        plan = run(capsys, *words, *keys).err
        assert re.search(r"submitted job \d+ for truth-ablation", plan)
        assert "is still in the queue" in run(capsys, *words, *keys).err
        assert "the driver of truth-ablation" in status("small", capsys)
        run(capsys, "wait", "landscape=small")
        assert "True path" in log_text(tmp_path / "small")
        return plan

    walk(unbroken, capsys, [*keys, "launcher.wait=true"], driven)


def test_a_driver_that_fails_says_why_and_one_is_cancelled_with_its_landscape(copy, capsys):
    drive(copy, "broken", partial(int, "x"), Slurm(**ON_ONE_CORE))
    assert main(["wait", f"landscape={copy}"]) == 1
    assert "the driver of broken failed: invalid literal" in capsys.readouterr().err
    assert "the driver of broken failed: invalid literal" in status(copy, capsys)
    drive(
        copy,
        "broken",
        partial(time.sleep, 600),
        Slurm(**ON_ONE_CORE, sbatch={"begin": "now+1hour"}),
    )
    assert cancel(copy) == 1
    assert not queued()
    assert "driver" not in status(copy, capsys)


def test_a_study_runs_as_an_array_and_gives_the_local_result(unbroken, tmp_path, capsys):
    words = ["study", "study=reachability", f"data={unbroken}"]
    keys = [f"{key}={value}" for key, value in KEYS.items()]
    assert "submitted job" in run(capsys, *words, f"out={tmp_path / 'there'}", *keys).err
    run(capsys, *words, f"out={tmp_path / 'here'}", "launcher.workers=1")
    run(capsys, *words, f"out={tmp_path / 'there'}", *keys, "launcher.wait=true")
    here, there = (tmp_path / place / "reachability/landscapes.csv" for place in ("here", "there"))
    assert there.read_text() == here.read_text()
    assert "1 done" in log_text(tmp_path / "there")
