"""The batched engine's worker process, on one device."""

import functools
import re
import sys
import types
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from tunescape.generate.serving import Message, serve, versions

_CACHE_TROUBLE = re.compile(
    r"Error (reading|writing) persistent compilation cache entry for '(\w+)'"
)


def answer(request: Message) -> Iterator[Message]:
    set_up_jax()
    from tunescape.generate.batched import algorithms, lanes, resuming

    shape = request["shape"]
    if "seeds" not in request:
        used = versions("jax", "flax", "optax", "gymnax")
        yield {"bytes_per_run": algorithms.bytes_per_run(shape), "versions": used}
        return
    resumer = resuming.Resumer(request["snapshots"], request["snapshot_seconds"])
    for steps, returns in lanes.train(shape, request["traced"], request["seeds"], resumer):
        yield {"steps": steps, "returns": returns.tolist()}


@functools.cache
def set_up_jax() -> None:
    # gymnax imports these only to draw, which would double the time that a worker takes to start.
    for name in ("seaborn", "matplotlib.pyplot"):
        sys.modules[name] = types.ModuleType(name)
    import jax

    from tunescape.generate import trigonometry

    cache = platformdirs.user_cache_path("tunescape") / "compiled"
    jax.config.update("jax_enable_x64", False)
    jax.config.update("jax_compilation_cache_dir", str(cache))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
    trigonometry.use_on_cpu()
    warnings.showwarning = functools.partial(_mend_or_show, cache)


def _mend_or_show(cache: Path, message: Warning, category: type[Warning], *_: object) -> None:
    """JAX never rewrites a cache entry that a kill or a full disk cut short, so delete those."""
    if trouble := _CACHE_TROUBLE.match(str(message)):
        with suppress(OSError):
            for entry in cache.glob(f"{trouble[2]}-*"):
                entry.unlink()
    else:
        print(f"{category.__name__}: {message}", file=sys.stderr)


if __name__ == "__main__":
    serve(answer)
