"""What a launcher needs from an engine. Its workers speak as `serving.py` describes."""

from typing import Any, ClassVar, Protocol, Self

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
