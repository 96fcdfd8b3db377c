"""Figures, and the page that shows a landscape."""

from typing import TYPE_CHECKING

from tunescape.lazy import exports

if TYPE_CHECKING:
    from tunescape.report.writing import write

__all__ = ["write"]
__getattr__ = exports(__name__, {"writing": ["write"]})
