"""Workers that stay between rounds, with a stand-in that trains nothing and starts at once."""

import sys
from dataclasses import replace

import psutil
import pytest

import tunescape
from tests.helpers import generate_tiny, wait_for
from tunescape import workflows
from tunescape.generate.batched import engine
from tunescape.generate.local import launch
from tunescape.generate.local.crew import kept_crew
from tunescape.generate.local.devices import find_cores

ANSWERS_WITH_ITS_ID = """
import os, time
from tunescape.generate.serving import serve
def answer(request):
    if "BROKEN" in os.environ:
        os._exit(1)
    if "seeds" not in request:
        time.sleep(float(os.environ.get("PAUSE", 0)))
        return [{"bytes_per_run": int(os.environ.get("SIZE", 1)), "versions": ""}]
    reply = {"steps": 1, "returns": [os.getpid()] * len(request["seeds"])}
    return [reply] * request["shape"]["n_checkpoints"]
serve(answer)
"""


@pytest.fixture(autouse=True)
def two_quick_workers(monkeypatch):
    monkeypatch.setattr(engine, "COMMAND", [sys.executable, "-c", ANSWERS_WITH_ITS_ID])
    monkeypatch.setattr(launch, "find_devices", lambda *_: find_cores()[:1] * 2)


def workers_of(out):
    return set(generate_tiny(out).returns.ravel().astype(int).tolist())


def test_rounds_share_their_workers_and_a_dead_one_is_replaced(tmp_path):
    with kept_crew() as crew:
        first = workers_of(tmp_path / "first")
        assert len(first) == 2
        assert workers_of(tmp_path / "second") == first
        psutil.Process(first.pop()).kill()
        wait_for(lambda: not all(worker.is_alive for worker in crew.idle))
        third = workers_of(tmp_path / "third")
        assert len(third) == 2
        assert first < third
    assert not any(map(psutil.pid_exists, third))


def test_rounds_share_the_fewer_workers_that_memory_has_room_for(tmp_path, monkeypatch):
    devices = [replace(find_cores()[0], memory=100, cores=[core]) for core in range(3)]
    monkeypatch.setattr(launch, "find_devices", lambda *_: devices)
    monkeypatch.setenv("SIZE", "140")
    with kept_crew() as crew:
        first = workers_of(tmp_path / "first")
        assert workers_of(tmp_path / "second") == first
        assert len(first) == len(crew.idle) == 2


def test_a_search_has_the_same_workers_in_every_round(tmp_path):
    sweep = workers_of(tmp_path)
    workflows.optimize(tmp_path, "random", n_trials=16, batch_size=8)
    search = set(tunescape.load(tmp_path, "random").returns.ravel().astype(int).tolist()) - sweep
    assert len(search) == 2
    assert not any(map(psutil.pid_exists, search))


def test_a_worker_that_dies_as_it_warms_up_fails_no_run(tmp_path, monkeypatch):
    devices = [replace(find_cores()[0], environment={name: "0.2"}) for name in ("PAUSE", "BROKEN")]
    monkeypatch.setattr(launch, "find_devices", lambda *_: devices)
    assert len(workers_of(tmp_path)) == 1


def test_no_worker_outlasts_a_lone_sweep(tmp_path):
    assert not any(map(psutil.pid_exists, workers_of(tmp_path)))
