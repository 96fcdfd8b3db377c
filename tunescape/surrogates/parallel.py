"""Work spread over the cores. Each job keeps to one, so no result depends on their number."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from operator import call
from typing import Any

import joblib
import numpy as np
import scipy.linalg  # noqa: F401  its own BLAS must be loaded before the controller looks
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from tunescape.landscapes.arrays import Floats

Jobs = Sequence[Callable[[], Any]]

_CHUNK = 256  # rows whose intermediate values fit in a core's cache
_controller = cache(ThreadpoolController)  # finding the libraries takes longer than a prediction


def in_threads(jobs: Jobs, workers: int | None = None, title: str | None = None) -> list[Any]:
    """For work that NumPy does. With a `title`, progress is shown if it takes long."""
    with _one_blas_thread():
        if len(jobs) == 1:
            return [jobs[0]()]
        pool = ThreadPoolExecutor(workers or joblib.cpu_count())
        try:
            return _collected(pool.map(call, jobs), len(jobs), title)
        finally:
            pool.shutdown(cancel_futures=True)


def in_processes(jobs: Jobs, workers: int | None = None, title: str | None = None) -> list[Any]:
    """For work that holds Python's lock."""
    run = joblib.Parallel(workers or -1, return_as="generator")
    return _collected(run(joblib.delayed(_quietly)(job) for job in jobs), len(jobs), title)


def in_chunks(
    function: Callable[[Floats], Floats], rows: Floats, workers: int | None = None
) -> Floats:
    jobs = [partial(function, rows[at : at + _CHUNK]) for at in range(0, len(rows), _CHUNK)]
    return np.concatenate(in_threads(jobs, workers)) if jobs else np.empty(0)


def _quietly(job: Callable[[], Any]) -> Any:
    """Random settings make libraries warn of what the held-out error then tells."""
    with _one_blas_thread(), warnings.catch_warnings(action="ignore"):
        return job()


def _collected(results: Iterable[Any], total: int, title: str | None) -> list[Any]:
    return list(tqdm(results, title, total, leave=False, delay=3) if title else results)


def _one_blas_thread() -> Any:
    return _controller().limit(limits=1, user_api="blas")
