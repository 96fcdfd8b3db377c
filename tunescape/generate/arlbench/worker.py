"""The ARLBench engine's worker process. It runs in the release's environment."""

import gc
import itertools
import warnings
from collections.abc import Iterator

from tunescape.generate.serving import Message, serve, versions

__all__ = ["answer", "serve"]

_RUNS_BETWEEN_CLEARINGS = 16
_run_numbers = itertools.count(1)


def answer(request: Message) -> Iterator[Message]:
    warnings.simplefilter("ignore")  # every run would repeat the release's deprecations
    import jax

    from tunescape.generate.arlbench import release

    shape = request["shape"]
    jax.config.update("jax_enable_x64", shape["float64"])
    if "seeds" not in request:
        used = versions("arlbench", "jax", "flax")
        yield {"bytes_per_run": release.bytes_per_run(shape), "versions": used}
        return
    settings = shape | {name: value for name, (value,) in request["traced"].items()}
    steps, returns = release.train(settings, *request["seeds"])
    for value in returns:
        yield {"steps": steps, "returns": [value]}
    # JAX keeps each run's programs, and through them its environments and their threads.
    if next(_run_numbers) % _RUNS_BETWEEN_CLEARINGS == 0:
        jax.clear_caches()
        gc.collect()
