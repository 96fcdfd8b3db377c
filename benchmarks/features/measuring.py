"""One case's costs, each from a fresh process in a folder of its own."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[2]
_SAMPLING_SECONDS = 0.02
_SAMPLES_PER_LISTING = 10  # of descendants, which is the costly part


@dataclass(frozen=True)
class Case:
    """In each text, {NAME} is a copy of the input that `Inputs.NAME` makes at this size."""

    name: str
    size: int = 0  # configurations
    command: str = ""  # what follows `tunescape`, or -c and a program
    python: str = ""  # statements with "; " between them, of which the last is timed
    peer: tuple[str, str] = ("", "")  # its name, and statements as in `python`
    target: float | None = None  # the most seconds for the command
    repeats: int = 1
    cold: bool = False  # with no program compiled yet
    makes: str = ""  # the input that the command leaves in `out`, which is then not made again
    on_slurm: bool = False


class CaseError(Exception):
    """A process that was to be timed has failed."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Costs(NamedTuple):
    case: Case
    command: Cost | None
    python: Cost | None
    peer: Cost | None


def measure(case, inputs):
    def typical(way, text):
        if not text:
            return None
        costs = [_in_new_folder(way, text, case, inputs) for _ in range(case.repeats)]
        return Cost(*map(median, zip(*costs, strict=True)))

    texts = [(_command, case.command), (_call, case.python), (_call, case.peer[1])]
    return Costs(case, *(typical(*pair) for pair in texts))


def _in_new_folder(way, text, case, inputs):
    with tempfile.TemporaryDirectory(dir=inputs.folder) as name:
        folder = Path(name)
        cache = folder / "cache" if case.cold else inputs.cache
        environment = os.environ | {"PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": str(cache)}
        with inputs.placed(text, case.size, folder) as filled:
            cost = way(filled, folder, environment)
        if case.makes and way is _command and not inputs.path(case.makes, case.size).exists():
            shutil.move(folder / "out", inputs.path(case.makes, case.size))
        return cost


def _command(text, *where):
    return _run(
        [*([] if text.startswith("-c") else ["-m", "tunescape"]), *shlex.split(text)], *where
    )


def _call(text, folder, environment):
    whole = _run(["-m", "benchmarks.features.call", text, "seconds"], folder, environment)
    return whole._replace(seconds=float((folder / "seconds").read_text()))


def _run(words, folder, environment):
    """Wall time, and the most that the process and its descendants held together."""
    log, ended, peaks = folder / "log", threading.Event(), []
    with log.open("w") as output:
        start = time.perf_counter()
        process = psutil.Popen(
            [sys.executable, *words],
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    sampler = threading.Thread(target=_sample, args=(process, ended, peaks), daemon=True)
    sampler.start()
    code, seconds = process.wait(), time.perf_counter() - start
    ended.set()
    sampler.join()
    if code:
        raise CaseError(f"{shlex.join(words)} failed:\n{log.read_text()[-2000:]}")
    return Cost(seconds, max(peaks, default=0) / 2**20)


def _sample(process, ended, peaks):
    """More often at first, or a short command would end unseen."""
    tree = [process]
    while not ended.wait(min(_SAMPLING_SECONDS, len(peaks) / 2000)):
        with suppress(psutil.Error):
            if len(peaks) % _SAMPLES_PER_LISTING == 0:
                tree = [process, *process.children(recursive=True)]
        peaks.append(sum(map(_resident_bytes, tree)))


def _resident_bytes(process):
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0
