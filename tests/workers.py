"""Real workers that outlast a command, since starting one takes far longer than a tiny sweep."""

import os
import queue
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np

from tests.helpers import by_lane
from tunescape.generate import Batched
from tunescape.generate.batched.engine import COMMAND
from tunescape.generate.local import crew
from tunescape.generate.local.devices import find_cores
from tunescape.generate.local.processes import Worker

_MOST_IDLE = 3
_idle = []  # these end with this process, when their input closes


class KeptWorker:
    """If it is stopped while idle and well, it serves the next who would start one just like it."""

    def __init__(self, engine, device, recipe):
        self.recipe, self._n_due, self._has_failed = recipe, 0, False
        self._worker = Worker(engine, device, inbox=self)

    @classmethod
    def hired(cls, engine, device, inbox):
        command, own = engine.worker(device.cores)
        if command != COMMAND:
            return Worker(engine, device, inbox)
        recipe = os.environ | own | device.environment | {"PYTEST_CURRENT_TEST": ""}
        if alike := [worker for worker in _idle if worker.recipe == recipe]:
            _idle.remove(worker := alike[-1])
        else:
            worker = cls(engine, device, recipe)
        worker.engine, worker.device, worker.inbox = engine, device, inbox
        return worker

    @property
    def is_alive(self):
        return self._worker.is_alive

    def warm_up(self, shape):
        self._worker.warm_up(shape)

    def send(self, request):
        self._n_due += request["shape"]["n_checkpoints"] if "seeds" in request else 1
        if "snapshots" in request:  # it may have started in another working folder
            request = request | {"snapshots": [str(Path.cwd() / at) for at in request["snapshots"]]}
        self._worker.send(request)

    def put(self, message):
        _, reply = message
        self._n_due -= 1
        self._has_failed |= "error" in reply
        self.inbox.put((self, reply))

    def stop(self):
        if self._n_due or self._has_failed:
            self._worker.stop()
        elif self not in _idle:
            _idle.append(self)
            if len(_idle) > _MOST_IDLE:
                _idle.pop(0)._worker.stop()


@contextmanager
def kept():
    with mock.patch.object(crew, "Worker", KeptWorker.hired):
        yield


def curves_from_a_worker(shape, seeds, **changes):
    """As `training.curves`, but compiled as for users."""
    inbox = queue.SimpleQueue()
    worker = KeptWorker.hired(Batched(), find_cores()[0], inbox)
    traced = {name: lanes.tolist() for name, lanes in by_lane(shape, len(seeds), **changes).items()}
    unsaved = {"snapshots": [], "snapshot_seconds": np.inf}
    worker.send({"shape": shape, "traced": traced, "seeds": seeds} | unsaved)
    returns = [inbox.get()[1]["returns"] for _ in range(shape["n_checkpoints"])]
    worker.stop()
    return np.array(returns).T
