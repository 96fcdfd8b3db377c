"""A worker process: answers the scheduler's requests, one JSON object a line, on one device.

It never touches the store, and ends as soon as the scheduler has gone.
"""

import json
import os
import queue
import re
import signal
import sys
import threading
import types
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import platformdirs

from tunescape import __version__
from tunescape.errors import InputError

_CACHE_TROUBLE = re.compile(
    r"Error (reading|writing) persistent compilation cache entry for '(\w+)'"
)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the scheduler's to handle
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever a library prints is no reply
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    cache = platformdirs.user_cache_path("tunescape") / "compiled"
    _set_up_jax(cache)
    with suppress(BrokenPipeError), os.fdopen(replies, "w") as output:
        for line in iter(requests.get, None):
            with _mending(cache):
                for reply in _replies(json.loads(line)):
                    print(json.dumps(reply), file=output, flush=True)


def _listen(requests: queue.SimpleQueue[str]) -> None:
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)  # at once, or an orphan would hold the GPU's memory against the next command


def _set_up_jax(cache: Path) -> None:
    # gymnax imports seaborn only to draw, which would double the time that a worker takes to start.
    sys.modules["seaborn"] = types.ModuleType("seaborn")
    import jax

    from tunescape.generate import trigonometry

    jax.config.update("jax_enable_x64", False)
    jax.config.update("jax_compilation_cache_dir", str(cache))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
    trigonometry.use_on_cpu()


def _replies(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    from tunescape.generate.batched import algorithms, lanes, resuming

    try:
        shape = request["shape"]
        if "seeds" not in request:
            yield {"bytes_per_run": algorithms.bytes_per_run(shape), "versions": _versions()}
            return
        resumer = resuming.Resumer(request["snapshots"], request["snapshot_seconds"])
        for steps, returns in lanes.train(shape, request["traced"], request["seeds"], resumer):
            yield {"steps": steps, "returns": returns.tolist()}
    except InputError as error:
        yield {"error": str(error)}
    except Exception as error:
        message = " ".join(f"{type(error).__name__}: {error}".split())[:500]
        exhausted = re.search(
            "MemoryError|RESOURCE_EXHAUSTED|out of memory", message, re.IGNORECASE
        )
        yield {"error": message, "out_of_memory": bool(exhausted)}


def _versions() -> str:
    versions = {name: metadata.version(name) for name in ("jax", "flax", "optax", "gymnax")}
    versions["tunescape"] = __version__
    if precision := os.environ.get("JAX_DEFAULT_MATMUL_PRECISION"):
        versions["products"] = precision
    return ", ".join(map(" ".join, versions.items()))


@contextmanager
def _mending(cache: Path) -> Iterator[None]:
    """JAX never rewrites a cache entry that a kill or a full disk cut short, so delete those."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    for warning in caught:
        if trouble := _CACHE_TROUBLE.match(str(warning.message)):
            with suppress(OSError):
                for entry in cache.glob(f"{trouble[2]}-*"):
                    entry.unlink()
        else:
            print(f"{warning.category.__name__}: {warning.message}", file=sys.stderr)


if __name__ == "__main__":
    serve()
