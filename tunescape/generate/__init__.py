"""Training. Only the workers import JAX, each in a process of its own."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tunescape.generate.sweep import generate

__all__ = ["generate"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the workers start without pandas and ConfigSpace."""
    if name != "generate":
        raise AttributeError(f"module 'tunescape.generate' has no attribute {name!r}")
    from tunescape.generate.sweep import generate

    return generate
