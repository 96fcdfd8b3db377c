"""SLURM's own commands."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass

from tunescape.errors import InputError, TunescapeError

_ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"),
}


@dataclass(frozen=True)
class Entry:
    """A task as the queue shows it, until some minutes after its end."""

    job_id: str  # of its array
    state: str
    reason: str
    seconds: int  # since it last started

    @property
    def is_live(self) -> bool:
        return self.state not in _ENDED


def queue(names: Iterable[str]) -> dict[tuple[str, int], Entry]:
    """By job name and index. SLURM reuses job numbers, but our names are never used twice."""
    options = ["--noheader", "--all", "--array", "--states=all", "--format=%j|%K|%F|%T|%M|%r"]
    entries = {}
    for line in run("squeue", *options, f"--name={','.join(names)}").splitlines():
        name, indices, job_id, state, clock, reason = line.split("|", 5)
        parts = reversed(re.findall(r"\d+", clock))  # [days-][hours:]minutes:seconds
        seconds = sum(int(n) * unit for n, unit in zip(parts, (1, 60, 3600, 86400), strict=False))
        # A job that is no array has "N/A" for its index.
        index = int(indices) if indices.isdecimal() else 0
        entries[name, index] = Entry(job_id, state, reason, seconds)
    return entries


def largest_array() -> int | None:
    settings = run("scontrol", "show", "config")
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", settings)
    return max(1, min(map(int, limits))) if limits else None


def require(program: str) -> None:
    if not shutil.which(program):
        raise InputError(f"{program} was not found; is this a SLURM cluster's login node?")


def run(*command: str, stdin: str = "") -> str:
    require(command[0])
    # These would filter what squeue shows and what scancel cancels.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
    result = subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True)
    if result.returncode:
        raise TunescapeError(result.stderr.strip() or f"{command[0]} failed")
    return result.stdout
