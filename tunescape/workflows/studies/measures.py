"""A table of fits, summed up and drawn with a panel for each measure of their quality."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from tunescape.report import figures
from tunescape.report.drawing import Chart
from tunescape.surrogates.metrics import Metrics

METRICS = list(Metrics._fields)


def medians(
    table: pd.DataFrame, by: str | list[str], columns: Sequence[str] = METRICS
) -> pd.DataFrame:
    groups = table.groupby(by, sort=False)
    found = groups[list(columns)].median()
    return found.assign(landscapes=groups["landscape"].nunique()).reset_index()


def boxes(fits: pd.DataFrame, x: str, color: str | None = None) -> Callable[[], Chart]:
    long = fits.melt([name for name in (x, color) if name], METRICS, "measure")
    return partial(figures.boxes, long, x, "value", color, "measure")


def lines(fits: pd.DataFrame, color: str, columns: Sequence[str] = METRICS) -> Callable[[], Chart]:
    """Of means, along the column `n`."""
    means = fits.groupby([color, "n"], as_index=False)[list(columns)].mean()
    long = means.melt([color, "n"], columns, "measure")
    return partial(figures.lines, long, "n", "value", color, facet="measure", log_x=True)
