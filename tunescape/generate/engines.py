"""What a launcher needs from an engine. Its workers speak as `serving.py` describes."""

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, Self

from tunescape.generate.local.devices import core_lanes
from tunescape.landscapes.tasks import Task


class Engine(Protocol):
    # Part of every run's identity. Raise the revision when training semantics change.
    origin: ClassVar[dict[str, Any]]

    @property
    def lanes(self) -> int | None:
        """Runs at once on one device, or None to choose from the device."""

    @property
    def snapshot_seconds(self) -> float: ...

    @property
    def python(self) -> str: ...

    def check_supported(self, task: Task) -> None: ...

    def prepared(self, for_gpus: bool) -> Self:
        """With all that its workers need in place. Only this may use the network."""

    def worker(self, cores: list[int]) -> tuple[list[str], dict[str, str]]:
        """The command of a worker that has these cores to itself, and what its environment adds."""


def least_lanes(engine: Engine, shape: Mapping[str, Any], on_gpu: bool) -> int:
    """A batch's width for planning. A GPU's grows with the work, once a worker has sized a run."""
    return engine.lanes or (1 if on_gpu else core_lanes(shape))
