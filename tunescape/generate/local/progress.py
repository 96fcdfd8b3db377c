"""One line of progress: runs done, steps per second, and the time left."""

import sys
import time

from tqdm import tqdm

_SECONDS_BETWEEN_LOG_LINES = 30


class Progress:
    def __init__(self, n_runs: int, shown: bool) -> None:
        self._n_runs, self._n_done, self._n_steps = n_runs, 0, 0
        self._trained = 0.0  # runs, counting the finished share of those under way
        self._start = self._last_logged = time.monotonic()
        self._shown, self._terminal = shown, sys.stderr.isatty()
        hidden = not (shown and self._terminal)
        self._bar = tqdm(
            total=n_runs, bar_format="{desc} |{bar}|", disable=hidden, dynamic_ncols=True
        )
        self._bar.set_description_str(self._line())

    def advance(self, trained: float = 0, steps: int = 0, done: int = 0) -> None:
        self._trained += trained
        self._n_steps += steps
        self._n_done += done
        self._bar.n = min(max(self._trained, 0), self._n_runs)
        self._bar.set_description_str(self._line())
        now = time.monotonic()
        due = now - self._last_logged > _SECONDS_BETWEEN_LOG_LINES or self._n_done == self._n_runs
        if due and self._shown and not self._terminal:
            self._last_logged = now
            print(self._line(), file=sys.stderr, flush=True)

    def close(self) -> None:
        self._bar.close()

    def _line(self) -> str:
        runs = f"{self._n_done}/{self._n_runs} runs"
        if self._trained <= 0:
            return f"{runs}, compiling"
        elapsed = time.monotonic() - self._start
        left = tqdm.format_interval(max(0, elapsed * (self._n_runs / self._trained - 1)))
        speed = tqdm.format_sizeof(self._n_steps / elapsed)
        return f"{runs}, {speed} steps/s, {tqdm.format_interval(elapsed)} so far, ETA {left}"
