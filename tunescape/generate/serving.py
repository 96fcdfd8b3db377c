"""A worker process's end of its talk with the scheduler: one JSON object a line.

A request with a `shape` alone gets `bytes_per_run` and `versions`. One that also has `traced` and
`seeds` gets `steps` and `returns` for each checkpoint. Either may get an `error` instead.

ARLBench's environment imports this too, so it needs only the standard library.
"""

import json
import os
import queue
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import metadata
from typing import Any

from tunescape import __version__
from tunescape.errors import InputError

Message = dict[str, Any]
Answer = Callable[[Message], Iterator[Message]]


def serve(answer: Answer) -> None:
    """Answer requests until the scheduler has gone."""
    # A terminal and SLURM send these to every process, but they are the scheduler's to handle.
    for name in {"SIGINT", "SIGTERM", "SIGUSR2"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], signal.SIG_IGN)
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever a library prints is no reply
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    with suppress(BrokenPipeError), os.fdopen(replies, "w") as output:
        for line in iter(requests.get, None):
            for reply in _replies(answer, json.loads(line)):
                print(json.dumps(reply), file=output, flush=True)


def versions(*packages: str) -> str:
    """What, beside the device, decides how a run's numbers are rounded."""
    found = {name: metadata.version(name) for name in packages} | {"tunescape": __version__}
    if precision := os.environ.get("JAX_DEFAULT_MATMUL_PRECISION"):
        found["products"] = precision
    return ", ".join(map(" ".join, found.items()))


def _listen(requests: queue.SimpleQueue[str]) -> None:
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)  # at once, or an orphan would hold the GPU's memory against the next command


def _replies(answer: Answer, request: Message) -> Iterator[Message]:
    try:
        yield from answer(request)
    except InputError as error:
        yield {"error": str(error)}
    except Exception as error:
        message = " ".join(f"{type(error).__name__}: {error}".split())[:500]
        exhausted = re.search("MemoryError|RESOURCE_EXHAUSTED|out of memory", message, re.I)
        yield {"error": message, "out_of_memory": bool(exhausted)}
