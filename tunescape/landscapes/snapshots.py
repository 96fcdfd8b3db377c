"""Where unfinished runs keep their state. What a snapshot holds is the engine's business."""

from collections.abc import Iterable
from pathlib import Path

from tunescape.landscapes import files


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, identity: str, seed: int) -> Path:
        return self.folder / f"{identity}-{seed}.npz"

    def runs(self) -> set[tuple[str, int]]:
        """The identity and seed of each run that has one."""
        names = (path.stem.rpartition("-") for path in self.folder.glob("[!.]*.npz"))
        return {(identity, int(seed)) for identity, _, seed in names if seed.isdecimal()}

    def discard(self, runs: Iterable[tuple[str, int]]) -> None:
        for run in self.runs().intersection(runs):
            with files.unless_vanished():
                self.path(*run).unlink()
