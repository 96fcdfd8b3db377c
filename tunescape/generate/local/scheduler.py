"""Keeps every device busy with batches of runs, and deals with those that go wrong."""

import logging
import math
import queue
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tunescape.errors import InputError, TunescapeError
from tunescape.generate.engines import Engine, least_lanes
from tunescape.generate.groups import Group
from tunescape.generate.local.crew import Crew
from tunescape.generate.local.devices import Device, choose_lanes, with_room_for
from tunescape.generate.local.processes import Inbox, Worker
from tunescape.generate.local.progress import Progress
from tunescape.landscapes.landscape import Status, status_of
from tunescape.landscapes.pool import Runs
from tunescape.landscapes.snapshots import Snapshots
from tunescape.landscapes.store import Store
from tunescape.wording import counted

log = logging.getLogger(__name__)


@dataclass
class _Batch:
    group: Group
    runs: NDArray[np.int64]  # as in `Group.pending`
    lanes: int
    returns: list[list[float]] = field(default_factory=list)  # [checkpoint, lane], so far
    n_trained: int = 0  # of those checkpoints, the ones that did not come from snapshots
    started: float = field(default_factory=time.monotonic)

    def request(self, snapshots: Snapshots) -> dict[str, Any]:
        # Rounding can vary with the width, so a short batch is padded to it.
        rows, seeds, _ = np.resize(self.runs, (self.lanes, 3)).T
        traced = self.group.traced.iloc[rows]
        return {
            "shape": self.group.shape,
            "traced": traced.to_dict("list"),
            "seeds": seeds.tolist(),
            "snapshots": list(map(str, map(snapshots.path, traced.index, seeds))),
        }

    def narrow(self) -> bool:
        """Halve the group's lanes, if that is possible."""
        self.group.lanes = min(self.group.lanes, max(1, self.lanes // 2))
        return self.lanes > 1

    def seconds_per_run(self) -> float:
        """On its device, for a whole run."""
        elapsed = time.monotonic() - self.started
        return elapsed / self.lanes * self.n_checkpoints / self.n_trained

    @property
    def n_checkpoints(self) -> int:
        return self.group.shape["n_checkpoints"]


class Scheduler:
    """Entering starts the workers and has one of them check the task. Leaving stops them.

    With a `crew` they come from that, and go back to it unless something has gone wrong.
    """

    def __init__(
        self,
        store: Store,
        groups: list[Group],
        engine: Engine,
        devices: list[Device],
        crew: Crew | None = None,
    ) -> None:
        self._crew, self._keeps_workers = crew or Crew(), crew is not None
        self._store, self._groups, self._engine, self._devices = store, groups, engine, devices
        self._inbox: Inbox = queue.SimpleQueue()
        self._workers: list[Worker] = []
        self._batches: dict[Worker, _Batch] = {}
        self._last_groups: dict[Worker, Group] = {}
        self._crashes: Counter[tuple[int, ...]] = Counter()  # by batch
        self._after_crash: set[Worker] = set()  # replacements that have yet to finish a batch
        self._left_out: dict[tuple[int, ...], Device] = {}  # by the batch that they failed on
        self._versions = ""

    def __enter__(self) -> Self:
        try:
            if self._groups:
                self._start_workers()
        except BaseException:
            self._stop_workers()
            raise
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._keeps_workers and not error:
            self._crew.idle += self._workers
        else:
            self._stop_workers()

    def train(self, show_progress: bool) -> None:
        """Store each batch as it finishes or finally fails."""
        n_runs = sum(len(group.pending) for group in self._groups)
        if not n_runs:
            return
        kind, widest = self._workers[0].device.kind, max(group.lanes for group in self._groups)
        log.info("training on %d x %s, %s each", len(self._workers), kind, counted(widest, "lane"))
        with closing(Progress(n_runs, show_progress)) as progress:
            self._assign_idle_workers()
            while self._batches:
                worker, reply = self._inbox.get()
                finished = self._receive(worker, reply, progress)
                self._assign_idle_workers()
                if finished:
                    self._store.add(finished)
                    progress.advance(done=len(finished.seeds))

    def _start_workers(self) -> None:
        devices, lanes = self._devices, self._engine.lanes
        width = least_lanes(self._engine, self._groups[0].shape, devices[0].is_gpu)
        n_batches = sum(math.ceil(len(group.pending) / width) for group in self._groups)
        self._workers = [self._new_worker(device) for device in devices[:n_batches]]
        for worker in self._workers[1:]:
            worker.warm_up(self._groups[0].shape)
        sizes = [self._bytes_per_run(group) for group in self._groups]
        roomy = with_room_for(devices, max(sizes))
        if len(roomy) < len(devices):
            for worker in [each for each in self._workers if each.device not in roomy]:
                self._remove(worker)
            self._crew.close()  # its idle workers hold memory too
            held = [worker.device for worker in self._workers]
            self._workers += [self._new_worker(d) for d in roomy[:n_batches] if d not in held]
        for group, size in zip(self._groups, sizes, strict=True):
            group.lanes = lanes or choose_lanes(roomy, group.shape, size, group.n_runs)

    def _new_worker(self, device: Device) -> Worker:
        return self._crew.hire(self._engine, device, self._inbox)

    def _stop_workers(self) -> None:
        self._crew.idle += self._workers
        self._workers = []
        self._crew.close()

    def _bytes_per_run(self, group: Group) -> int:
        self._workers[0].send({"shape": group.shape})
        deaths = []  # of others as they warm up, which training deals with
        while (message := self._inbox.get())[0] is not self._workers[0]:
            deaths.append(message)
        for death in deaths:
            self._inbox.put(death)
        reply = message[1]
        if "error" in reply:
            raise (TunescapeError if "exit_code" in reply else InputError)(reply["error"])
        self._versions = reply["versions"]
        return reply["bytes_per_run"]

    def _assign_idle_workers(self) -> None:
        for worker in self._workers:
            groups = [group for group in self._groups if len(group.pending)]
            if groups and worker not in self._batches:
                group = max(groups, key=lambda group: self._preference(worker, group))
                batch = self._batches[worker] = _Batch(group, group.take_batch(), group.lanes)
                self._last_groups[worker] = group
                request = batch.request(self._store.snapshots)
                worker.send(request | {"snapshot_seconds": self._engine.snapshot_seconds})

    def _preference(self, worker: Worker, group: Group) -> tuple[bool, float]:
        """Stay with what is compiled already, or else go where there is most to do for each."""
        n_busy = sum(batch.group is group for batch in self._batches.values())
        return group is self._last_groups.get(worker), len(group.pending) / (1 + n_busy)

    def _receive(self, worker: Worker, reply: dict[str, Any], progress: Progress) -> Runs | None:
        if worker not in self._batches:  # replaced already, or it died with nothing to do
            self._remove(worker)
            return None
        batch = self._batches[worker]
        if "error" in reply:
            del self._batches[worker]
            progress.advance(trained=-len(batch.runs) * len(batch.returns) / batch.n_checkpoints)
            if self._recover(worker, batch, reply):
                log.warning("%s; trying again, %d at once", reply["error"], batch.group.lanes)
                batch.group.pending = np.concatenate([batch.runs, batch.group.pending])
                return None
            progress.advance(trained=len(batch.runs))
            return self._runs(worker, batch, reply["error"])
        batch.returns.append(reply["returns"])
        batch.n_trained += bool(reply["steps"])
        progress.advance(len(batch.runs) / batch.n_checkpoints, len(batch.runs) * reply["steps"])
        if len(batch.returns) < batch.n_checkpoints:
            return None
        self._after_crash.discard(worker)
        return self._runs(worker, self._batches.pop(worker), error=None)

    def _recover(self, worker: Worker, batch: _Batch, reply: dict[str, Any]) -> bool:
        """Mend what may have caused an error. Is the batch worth another try?"""
        if reply.get("out_of_memory"):
            return batch.narrow()
        attempt = (id(batch.group), batch.lanes, *batch.runs[0])
        self._crashes[attempt] += 1
        self._remove(worker)  # some errors, such as CUDA's, last as long as the process
        if worker in self._after_crash and self._workers and attempt not in self._left_out:
            log.warning("one %s failed twice in a row, and is left out", worker.device.kind)
            self._left_out[attempt] = worker.device
            return True
        self._workers.append(self._new_worker(worker.device))
        self._after_crash.add(self._workers[-1])
        if attempt in self._left_out:  # it fails anywhere, so that device was not to blame
            self._workers.append(self._new_worker(self._left_out.pop(attempt)))
        # Once may be chance. A second death is most likely the kernel, when memory runs out.
        return self._crashes[attempt] == 1 or ("exit_code" in reply and batch.narrow())

    def _remove(self, worker: Worker) -> None:
        if worker in self._workers:
            worker.stop()
            self._workers.remove(worker)

    def _runs(self, worker: Worker, batch: _Batch, error: str | None) -> Runs:
        rows, seeds, _ = batch.runs.T
        if error:
            returns = np.full((len(seeds), batch.n_checkpoints), np.nan)
        else:
            returns = np.array(batch.returns).T[: len(seeds)]
        return Runs(
            identities=batch.group.traced.index[rows].tolist(),
            seeds=seeds,
            status=np.full(len(seeds), Status.FAILED) if error else status_of(returns),
            returns=np.where(np.isfinite(returns), returns, np.nan),
            errors=[error] * len(seeds),
            lanes=batch.lanes,
            device=worker.device.kind,
            versions=self._versions,
            seconds=None if error else batch.seconds_per_run(),
        )
