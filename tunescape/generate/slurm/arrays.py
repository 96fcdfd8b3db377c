"""An array's folder in a landscape: which runs its tasks claim, their logs, and why any failed.

submitit keeps pickles there too. Only the task that was just submitted ever loads one.
"""

import time
import uuid
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from tunescape.landscapes import files, parquet

_CLAIMS, _CANCELLED = "claims.parquet", "cancelled"
_NO_RUNS = pa.table({"identity": [], "seed": [], "task": []})


def n_tasks(runs: pd.DataFrame) -> int:
    return int(runs["task"].max()) + 1


@dataclass(frozen=True)
class Array:
    folder: Path

    @classmethod
    def new(cls, landscape: Path) -> Self:
        name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:8]}"
        return cls(landscape.resolve() / "jobs" / name)

    @classmethod
    def all_of(cls, landscape: Path) -> list[Self]:
        """Oldest first."""
        arrays = [cls(path.parent) for path in landscape.resolve().glob(f"jobs/*/{_CLAIMS}")]
        return sorted(
            (each for each in arrays if each.note), key=lambda each: each.note["submitted_at"]
        )

    @property
    def was_moved(self) -> bool:
        """Or copied. Its tasks write into the folder that they were submitted for."""
        return self.note["folder"] != str(self.folder)

    @property
    def job_name(self) -> str:
        return f"tunescape-{self.folder.name}"

    @property
    def claims(self) -> pd.DataFrame:
        """As in `Plan.runs`, with the array's own task numbers."""
        return self._stored[0].to_pandas()

    @property
    def note(self) -> dict[str, Any]:
        return self._stored[1]

    @property
    def drives(self) -> str | None:
        """The name of its work if that is not training, such as a design's rounds."""
        return self.note.get("drives")

    def claim(self, runs: pd.DataFrame, n_devices: int, max_jobs: int | None) -> None:
        table = pa.Table.from_pandas(runs, preserve_index=False)
        self._write(table, n_tasks=n_tasks(runs), n_devices=n_devices, max_jobs=max_jobs)

    def claim_nothing(self, drives: str, n_tasks: int) -> None:
        self._write(_NO_RUNS, n_tasks=n_tasks, drives=drives)

    def mark_cancelled(self) -> None:
        (self.folder / _CANCELLED).touch()

    def is_cancelled(self) -> bool:
        return (self.folder / _CANCELLED).exists()

    def record_error(self, index: int, error: str) -> None:
        with files.replacing(self._error_file(index)) as draft:
            draft.write_text(error)

    def has_error(self, index: int) -> bool:
        return self._error_file(index).exists()

    def log(self, index: int) -> Path | None:
        """None if the task never started."""
        return self._logs.get(index)

    def last_words(self, index: int) -> str | None:
        """The error that the task recorded, or else the last that SLURM put in its log."""
        if self.has_error(index):
            return self._error_file(index).read_text(errors="replace")
        if not (log := self.log(index)):
            return None
        with log.open(errors="replace") as lines:
            errors = [line for line in deque(lines, 20) if "error" in line.lower()]
        return errors[-1].strip() if errors else None

    def _write(self, table: pa.Table, **note: Any) -> None:
        note |= {"folder": str(self.folder), "submitted_at": time.time()}
        files.create(self.folder / _CLAIMS, parquet.to_bytes(table, note))

    def _error_file(self, index: int) -> Path:
        return self.folder / f"{index}.error"

    @cached_property
    def _logs(self) -> dict[int, Path]:
        """submitit's names: JOB_INDEX_0_log.out in an array, and JOB_0_log.out for a lone task."""
        return {int(path.name.split("_")[1]): path for path in self.folder.glob("*_0_log.out")}

    @cached_property
    def _stored(self) -> tuple[pa.Table, dict[str, Any]]:
        try:
            return parquet.from_bytes((self.folder / _CLAIMS).read_bytes())
        except (FileNotFoundError, parquet.DamagedError):  # a lost claim can only waste work
            return _NO_RUNS, {}
