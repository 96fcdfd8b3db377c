"""Hyperparameter landscapes of reinforcement learning."""

import importlib
from typing import TYPE_CHECKING, Any

from tunescape.errors import InputError, TunescapeError

if TYPE_CHECKING:
    from tunescape.landscapes.arlbench import export
    from tunescape.landscapes.landscape import Landscape
    from tunescape.landscapes.loading import import_file, load
    from tunescape.landscapes.scale import Scale
    from tunescape.landscapes.tasks import load_task

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "Landscape",
    "Scale",
    "TunescapeError",
    "export",
    "import_file",
    "load",
    "load_task",
]

# Imported on first use, so that `tunescape --help` and the workers start without pandas.
_MODULES = {
    "Landscape": "landscape",
    "Scale": "scale",
    "export": "arlbench",
    "import_file": "loading",
    "load": "loading",
    "load_task": "tasks",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tunescape' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tunescape.landscapes.{_MODULES[name]}"), name)
