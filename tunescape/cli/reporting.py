"""The command that shows a landscape in one page."""

from typing import Any

from tunescape.cli.common import READING_KEYS, require


def report(arguments: dict[str, str]) -> None:
    """Write one HTML page: the best configurations, what matters, and how far to trust that.

    usage: tunescape report landscape=DIR|FILE out=FILE.html [key=value ...]

      surrogate=DIR        from `fit`; by default model=auto is fitted
      metric=final         or max or auc
      design=sample        which of a folder's designs

    A file is read as by `import`, with the same keys. For a table of your own:
      score=NAME           its score column
      direction=minimize   or maximize

    The page opens offline. It shows the ground truth that `explain` has kept in DIR.
    """
    require(arguments, "landscape", "out", optional=("surrogate", "metric", *READING_KEYS))
    from tunescape.report import write

    options: dict[str, Any] = dict(arguments)
    print(f"{write(**options)}\n\nwritten to {arguments['out']}")
