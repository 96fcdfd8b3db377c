"""A landscape's tasks at one moment: their claims, checked against the queue."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tunescape.errors import TunescapeError
from tunescape.generate.slurm import commands
from tunescape.generate.slurm.arrays import Array


@dataclass(frozen=True)
class Job:
    """One task of an array."""

    array: Array
    index: int
    entry: commands.Entry | None  # None once SLURM has forgotten it

    @property
    def is_live(self) -> bool:
        return bool(self.entry and self.entry.is_live)

    @property
    def has_started(self) -> bool:
        return bool(self.entry and self.entry.state != "PENDING")

    @property
    def has_completed(self) -> bool:
        return bool(self.entry and self.entry.state == "COMPLETED")

    @property
    def log(self) -> Path | None:
        return self.array.log(self.index)

    @property
    def has_failed(self) -> bool:
        """For a driver. SLURM soon forgets a job, and then only its recorded error tells."""
        if self.is_live or self.has_completed or self.array.is_cancelled():
            return False
        return bool(self.entry) or self.array.has_error(self.index)

    def cause_of_end(self) -> str:
        if words := self.array.last_words(self.index):
            return words
        if self.entry:
            return f"SLURM reports {self.entry.state}"
        return "it ended without a message" if self.log else "it never started"


class Jobs:
    def __init__(self, landscape: Path) -> None:
        self._arrays = [array for array in Array.all_of(landscape) if not array.was_moved]
        self.trouble: TunescapeError | None = None  # why the queue could not be read
        try:
            names = [array.job_name for array in self._arrays]
            queue = commands.queue(names) if names else {}
        except TunescapeError as error:
            queue, self.trouble = {}, error
        self.all = [
            Job(array, index, queue.get((array.job_name, index)))
            for array in self._arrays
            for index in range(array.note["n_tasks"])
        ]
        self.live = [job for job in self.all if job.is_live]

    def claims(self) -> pd.DataFrame:
        """Each run's live claim, or else its latest. `task` is a position in `all`."""
        parts, first = [], 0
        for array in self._arrays:
            if not array.drives:
                claims = array.claims
                parts.append(claims.assign(task=claims["task"] + first))
            first += array.note["n_tasks"]
        if not parts:
            return pd.DataFrame(columns=["identity", "seed", "task", "seconds", "live"])
        claims = pd.concat(parts, ignore_index=True)
        claims["live"] = claims["task"].isin([i for i, job in enumerate(self.all) if job.is_live])
        ordered = claims.sort_values("live", kind="stable")
        return ordered.drop_duplicates(["identity", "seed"], keep="last")

    def live_claims(self) -> pd.DataFrame:
        claims = self.claims()
        return claims[claims["live"].astype(bool)]

    def live_job_ids(self, with_drivers: bool = True) -> list[str]:
        jobs = [job for job in self.live if with_drivers or not job.array.drives]
        return sorted({job.entry.job_id for job in jobs if job.entry})

    def drivers(self) -> list[Job]:
        """The tasks of the latest array for each piece of work that is not training."""
        latest = {array.drives: array for array in self._arrays if array.drives}
        return [job for job in self.all if job.array in latest.values()]
