"""Writing a landscape in ARLBench's layout."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tunescape.errors import InputError
from tunescape.landscapes.files import output_file, replacing
from tunescape.landscapes.landscape import Landscape, has_result
from tunescape.landscapes.tables import as_text

_ROWS_PER_WRITE = 100_000


def export(landscape: Landscape, out: str | Path) -> None:
    """Write the runs that are done or have diverged as CSV, compressed if `out` ends in .gz."""
    out = output_file(out)
    if not has_result(landscape.status).any():
        raise InputError("the landscape has no finished runs to export")
    hyperparameters = {
        f"hp_config.{name}": pa.array(map(_cell, column.tolist()), "str")
        for name, column in landscape.configs.items()
    }
    header = ["run_id", "budget", "performance", *hyperparameters, "seed"]
    finished = np.broadcast_to(has_result(landscape.status)[..., None], landscape.returns.shape)
    cells = np.flatnonzero(finished)
    has_text = not all(map(pd.api.types.is_numeric_dtype, landscape.configs.dtypes))
    quoting = "needed" if has_text else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    csv.writer(first_line := io.StringIO(), lineterminator="\n").writerow(header)
    with replacing(out.resolve()) as draft, pa.output_stream(draft) as stream:
        stream.write(first_line.getvalue().encode())
        for start in range(0, len(cells), _ROWS_PER_WRITE):
            cell = np.unravel_index(cells[start : start + _ROWS_PER_WRITE], finished.shape)
            columns = [
                cell[0],
                landscape.budgets[cell[2]],
                pa.array(landscape.returns[cell], from_pandas=True),
                *(values.take(cell[0]) for values in hyperparameters.values()),
                landscape.seeds[cell[1]],
            ]
            pyarrow.csv.write_csv(pa.table(columns, header), stream, options)


def _cell(value: object) -> str | None:
    return None if pd.isna(value) else as_text(value) if isinstance(value, str) else str(value)
