"""Runs statements as a user's script would, and writes how long the last one took to a file.

This process's imports are left out of that time, so that it compares with a peer's.
"""

import builtins
import sys
import threading
import time
from pathlib import Path

PRELUDE = """
import tunescape
from tunescape import analysis, generate, report, surrogates, workflows
from benchmarks.features import peers
"""


class ImportClock:
    def __init__(self):
        self.seconds, self._running, self._import = 0.0, threading.Lock(), builtins.__import__

    def __call__(self, *arguments, **options):
        if not self._running.acquire(blocking=False):  # inside another import
            return self._import(*arguments, **options)
        start = time.perf_counter()
        try:
            return self._import(*arguments, **options)
        finally:
            self.seconds += time.perf_counter() - start
            self._running.release()


def seconds_of_last(statements):
    before, _, last = statements.rpartition("; ")
    names = {}
    exec(PRELUDE + before, names)
    builtins.__import__ = imports = ImportClock()
    start = time.perf_counter()
    exec(last, names)
    return time.perf_counter() - start - imports.seconds


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(str(seconds_of_last(sys.argv[1])))
