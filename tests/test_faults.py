"""Kills, full disks, races, damage and failing workers."""

import os
import re
import shlex
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest

import tunescape
from tests.helpers import (
    N_CONFIGS,
    N_SEEDS,
    generate_tiny,
    parts,
    stored_rows,
    tiny_arguments,
    tiny_command,
    wait_for,
)
from tests.workers import kept
from tunescape.cli import main
from tunescape.generate.batched import engine
from tunescape.generate.local import launch
from tunescape.generate.local.devices import find_cores
from tunescape.generate.local.scheduler import Scheduler

SLOW = {"task.total_steps": 200_000}  # long enough to be caught between two batches


def assert_same_landscape(folder, expected):
    np.testing.assert_array_equal(tunescape.load(folder).returns, tunescape.load(expected).returns)


@pytest.fixture(scope="module")
def unbroken_slow(tmp_path_factory, unbroken):
    """After `unbroken`, which compiles the same programs."""
    folder = tmp_path_factory.mktemp("slow")
    with kept():
        assert main(tiny_arguments(folder, **SLOW)) == 0
    return folder


def test_the_same_command_finishes_after_kills(unbroken_slow, tmp_path, kept_workers):
    # A shell's background job ignores SIGINT, and would hand that down.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = tiny_command(tmp_path, **SLOW)
    for moment, how in [
        (lambda: any(tmp_path.iterdir()), signal.SIGKILL),
        (lambda: len(parts(tmp_path)) >= 1, signal.SIGKILL),
        (lambda: len(parts(tmp_path)) >= 3, signal.SIGINT),
    ]:
        process = psutil.Popen(command)
        wait_for(moment)
        workers = process.children()
        process.send_signal(how)
        assert process.wait() in (-signal.SIGKILL, 130)
        wait_for(lambda workers=workers: not any(map(is_alive, workers)))
    assert tunescape.load(tmp_path).counts()["missing"] > 0
    assert main(tiny_arguments(tmp_path, **SLOW)) == 0
    assert len(stored_rows(tmp_path)) == N_CONFIGS * N_SEEDS
    assert_same_landscape(tmp_path, unbroken_slow)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_killed_worker_is_replaced(unbroken_slow, tmp_path):
    process = psutil.Popen(tiny_command(tmp_path, **SLOW, **{"launcher.workers": 2}))
    wait_for(lambda: parts(tmp_path))
    process.children()[0].kill()
    assert process.wait() == 0
    assert_same_landscape(tmp_path, unbroken_slow)


def test_the_same_command_finishes_after_a_full_disk(unbroken, tmp_path, kept_workers):
    disk, mount = tmp_path / "disk", ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    disk.mkdir()
    small_disk = f"mount -t tmpfs -o size=32k tmpfs {disk}"
    if subprocess.run(shlex.join([*mount, small_disk]), shell=True).returncode:
        pytest.skip("cannot mount a small file system")
    command = shlex.join(tiny_command(disk / "out"))
    script = f"{small_disk}; {command} || echo exit $?; cp -r {disk}/out {tmp_path}/out"
    full = subprocess.run([*mount, script], capture_output=True, text=True, check=True)
    assert full.stdout == "exit 1\n"
    assert re.fullmatch(
        "tunescape: cannot write .*: No space left on device", full.stderr.splitlines()[-1]
    )
    assert 0 < tunescape.load(tmp_path / "out").counts()["done"] < N_CONFIGS * N_SEEDS
    generate_tiny(tmp_path / "out")
    assert_same_landscape(tmp_path / "out", unbroken)


def test_two_processes_double_nothing_and_lose_nothing(unbroken, tmp_path):
    commands = [tiny_command(tmp_path), tiny_command(tmp_path, n_configs=6, n_seeds=2)]
    assert [process.wait() for process in list(map(subprocess.Popen, commands))] == [0, 0]
    assert_same_landscape(tmp_path, unbroken)


def test_a_damaged_part_is_named_set_aside_and_alone_redone(copy, unbroken, caplog, kept_workers):
    damaged, *healthy = parts(copy)
    n_lost = len(pd.read_parquet(damaged))
    damaged.write_bytes(damaged.read_bytes()[:-100])
    assert tunescape.load(copy).counts()["missing"] == n_lost
    assert damaged.name in caplog.text

    generate_tiny(copy)
    assert "set aside" in caplog.text
    assert (copy / "damaged" / damaged.name).exists()
    assert set(healthy) < set(parts(copy))
    assert len(stored_rows(copy)) == N_CONFIGS * N_SEEDS
    assert_same_landscape(copy, unbroken)


def test_compiled_programs_are_kept_and_cut_ones_are_mended(tmp_path, monkeypatch, quick_workers):
    cache = tmp_path / "cache"
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    first = generate_tiny(tmp_path / "first", n_configs=1, workers=1)
    programs = list(cache.rglob("jit_advance-*"))
    assert programs
    for path in programs:
        os.truncate(path, 10)
    landscape = generate_tiny(tmp_path / "out", n_configs=1, workers=1)
    np.testing.assert_array_equal(landscape.returns, first.returns)
    assert all(path.stat().st_size > 10 for path in programs)


def use_faulty_workers(monkeypatch, condition, fault):
    """Real workers, in which `fault` runs before each batch that meets `condition`."""
    program = f"""
import os
from tunescape.generate.batched import worker
def faulty_answer(request):
    seeds = request.get("seeds")
    if seeds and ({condition}):
        {fault}
    return worker.answer(request)
worker.serve(faulty_answer)
"""
    monkeypatch.setattr(engine, "COMMAND", [sys.executable, "-c", program])


@pytest.mark.parametrize(
    "fault",
    ["__import__('jax').numpy.ones((2**30, 2**20)).block_until_ready()", "os.kill(os.getpid(), 9)"],
)
def test_lanes_shrink_when_memory_runs_out(fault, unbroken, tmp_path, monkeypatch):
    use_faulty_workers(monkeypatch, "len(seeds) > 4", fault)
    landscape = generate_tiny(tmp_path, n_configs=2, lanes=8)
    assert set(stored_rows(tmp_path)["lanes"]) == {4}
    np.testing.assert_array_equal(landscape.returns, tunescape.load(unbroken).returns[:2])


def test_failed_runs_keep_their_error_and_are_tried_again(
    unbroken, tmp_path, monkeypatch, kept_workers
):
    with monkeypatch.context() as patches:
        use_faulty_workers(patches, "seeds[0] == 1", "raise RuntimeError('cosmic ray')")
        with pytest.raises(tunescape.TunescapeError, match=r"4 runs failed.*cosmic ray"):
            generate_tiny(tmp_path, n_configs=4)
    landscape = tunescape.load(tmp_path)
    assert (landscape.status == ["done", "failed", "done"]).all()
    assert set(landscape.errors[:, 1]) == {"RuntimeError: cosmic ray"}
    assert (generate_tiny(tmp_path).status == "done").all()
    assert_same_landscape(tmp_path, unbroken)


def test_a_broken_device_is_left_out_and_fails_no_run(unbroken, tmp_path, monkeypatch, caplog):
    good = find_cores()[0]
    broken = replace(good, environment=good.environment | {"BROKEN": "1"})
    monkeypatch.setattr(launch, "find_devices", lambda *_: [broken, good])
    use_faulty_workers(monkeypatch, "'BROKEN' in os.environ", "raise RuntimeError('bad address')")
    generate_tiny(tmp_path)
    assert "bad address" in caplog.text
    assert_same_landscape(tmp_path, unbroken)


def test_runs_that_fail_anywhere_cost_no_device(tmp_path, monkeypatch):
    use_faulty_workers(monkeypatch, "True", "raise RuntimeError('cosmic ray')")
    n_workers, add = [], Scheduler._runs

    def counting(scheduler, *arguments):
        n_workers.append(len(scheduler._workers) + len(scheduler._left_out))
        return add(scheduler, *arguments)

    monkeypatch.setattr(Scheduler, "_runs", counting)
    monkeypatch.setattr(launch, "find_devices", lambda *_: find_cores()[:1] * 3)
    with pytest.raises(tunescape.TunescapeError, match="30 runs failed"):
        generate_tiny(tmp_path)
    assert set(n_workers) == {3}


def test_a_busy_worker_ends_with_its_scheduler(monkeypatch):
    use_faulty_workers(
        monkeypatch, "True", "print('busy', flush=True); __import__('time').sleep(600)"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(engine.COMMAND, text=True, **pipes) as worker:
        try:
            print('{"seeds": [0]}', file=worker.stdin, flush=True)
            assert "busy\n" in worker.stderr
            worker.stdin.close()
            assert worker.wait(30) == 0
        finally:
            worker.kill()
