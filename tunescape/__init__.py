"""Hyperparameter landscapes of reinforcement learning."""

from typing import TYPE_CHECKING

from tunescape.errors import InputError, TunescapeError
from tunescape.lazy import exports

if TYPE_CHECKING:
    from tunescape.landscapes.exporting import export
    from tunescape.landscapes.landscape import Landscape
    from tunescape.landscapes.loading import import_file, load
    from tunescape.landscapes.scale import Scale
    from tunescape.landscapes.shipped import example
    from tunescape.landscapes.tasks import load_task

__version__ = "0.4.0"
__all__ = [
    "InputError",
    "Landscape",
    "Scale",
    "TunescapeError",
    "example",
    "export",
    "import_file",
    "load",
    "load_task",
]
__getattr__ = exports(
    __name__,
    {
        "landscapes.exporting": ["export"],
        "landscapes.landscape": ["Landscape"],
        "landscapes.loading": ["import_file", "load"],
        "landscapes.scale": ["Scale"],
        "landscapes.shipped": ["example"],
        "landscapes.tasks": ["load_task"],
    },
)
