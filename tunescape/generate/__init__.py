"""Training. Only the workers import JAX, each in a process of its own."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tunescape.generate.arlbench.engine import Arlbench
    from tunescape.generate.batched.engine import Batched
    from tunescape.generate.slurm.profile import Slurm
    from tunescape.generate.slurm.watching import cancel, wait
    from tunescape.generate.sweep import generate

__all__ = ["Arlbench", "Batched", "Slurm", "cancel", "generate", "wait"]

# Imported on first use, so that the workers start without pandas and ConfigSpace.
_MODULES = {
    "Arlbench": "arlbench.engine",
    "Batched": "batched.engine",
    "Slurm": "slurm.profile",
    "cancel": "slurm.watching",
    "generate": "sweep",
    "wait": "slurm.watching",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tunescape.generate' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tunescape.generate.{_MODULES[name]}"), name)
