"""The order in which an explanation lists what it found."""

import pandas as pd


def largest_first(table: pd.DataFrame) -> pd.DataFrame:
    """By the size of the first column, whatever its sign. Ties keep their order."""
    return table.sort_values(table.columns[0], key=abs, ascending=False, kind="stable")
