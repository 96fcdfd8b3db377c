"""Workers that stay between the rounds of one analysis, with all that they have compiled."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from tunescape.generate.engines import Engine
from tunescape.generate.local.devices import Device
from tunescape.generate.local.processes import Inbox, Worker


@dataclass
class Crew:
    # By interpreter and most workers. Looking again would miss the memory that idle workers hold.
    devices: dict[tuple[str, int | None], list[Device]] = field(default_factory=dict)
    idle: list[Worker] = field(default_factory=list)

    def hire(self, engine: Engine, device: Device, inbox: Inbox) -> Worker:
        for worker in self.idle:
            if (worker.engine, worker.device) == (engine, device):
                self.idle.remove(worker)
                worker.inbox = inbox  # first, or its death could go unheard
                if worker.is_alive:
                    return worker
                worker.stop()
                break
        return Worker(engine, device, inbox)

    def close(self) -> None:
        while self.idle:
            self.idle.pop().stop()


_KEPT: ContextVar[Crew | None] = ContextVar("crew", default=None)


@contextmanager
def kept_crew() -> Iterator[Crew]:
    """All local training inside the outermost of these blocks shares its workers."""
    if crew := _KEPT.get():
        yield crew
        return
    with closing(Crew()) as crew:
        token = _KEPT.set(crew)
        try:
            yield crew
        finally:
            _KEPT.reset(token)
