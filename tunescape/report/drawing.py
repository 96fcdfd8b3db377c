"""What every figure is made with: its data, its hover details, its panels and its look.

Vega reads field names as paths and pastes titles of fields into expressions. So a figure's fields
have names of our own, and users' names appear only as data, as titles of axes, or quoted.
"""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import vl_convert

from tunescape.errors import InputError, unknown
from tunescape.landscapes import files

Chart = alt.LayerChart | alt.FacetChart

# Okabe and Ito's, which stay apart for colour-blind readers, and some more.
COLORS = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#7a5195", "#8c6d31", "#444444", "#b5bd00", "#999999", "#882255"),
]
INK, FAINT = "#1f2933", "#9aa5b1"
WIDTH, PANEL_WIDTH = 380, 230
VEGA_LITE = alt.SCHEMA_VERSION.rpartition(".")[0]

_STYLE = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "axis": {
        **{"gridColor": "#eceff2", "domainColor": FAINT, "tickColor": FAINT},
        **{"labelColor": INK, "labelFontSize": 11, "labelLimit": 150, "labelSeparation": 4},
        **{"titleColor": INK, "titleFontSize": 12, "titleLimit": 260, "titleFontWeight": "normal"},
    },
    "legend": {"orient": "top", "labelFontSize": 11, "titleFontWeight": "normal", "offset": 8},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelLimit": 280},
    "title": {"anchor": "start", "fontSize": 13, "color": INK},
}
_PANELS_IN_A_ROW = 3
_MOST_POINTS_IN_A_PANEL, _MOST_POINTS = 2500, 20_000


def fields(
    table: pd.DataFrame, numbers: Mapping[str, str | None], texts: Mapping[str, str | None]
) -> pd.DataFrame:
    """The table's columns under the figure's names. One that is None is left empty."""
    for column in [*numbers.values(), *texts.values()]:
        if column is not None and column not in table:
            raise unknown("column", column, map(str, table.columns))
    data = pd.DataFrame(index=range(len(table)))
    for field, column in numbers.items():
        values = np.nan if column is None else table[column].astype(float).to_numpy()
        data[field] = np.where(np.isfinite(values), values, np.nan)
    for field, column in texts.items():
        data[field] = "" if column is None else [label(value) for value in table[column]]
    return data


def label(value: Any) -> str:
    if np.ndim(value):
        return " + ".join(map(label, value))
    if pd.isna(value):
        return "-"
    if not isinstance(value, float | np.floating):
        return "__proto__ " if value == "__proto__" else str(value)  # Vega keys objects by labels
    size = abs(float(value))
    if 1000 <= size < 1e9:
        return f"{value:.0f}"
    return f"{value:.6g}" if 0.99 < size < 1 else f"{value:.4g}"  # or a discount could read as 1


def thinned(data: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A random part of a scatter too large to draw, with each panel's best, and a note of that."""
    most = min(_MOST_POINTS_IN_A_PANEL, _MOST_POINTS // max(data["panel"].nunique(), 1))
    draws = pd.Series(np.random.default_rng(0).random(len(data)), data.index)
    draws[data.groupby("panel")["score"].idxmax()] = -1
    kept = data[draws.groupby(data["panel"]).rank() <= most]
    return kept, f"a random {len(kept):,} of {len(data):,} points" * (len(kept) < len(data))


def axis(channel: Any, field: str, title: str | None, scale: Any = None, **style: Any) -> Any:
    return channel(field, axis=alt.Axis(title=title, **style), scale=scale or alt.Undefined)


def colors(data: pd.DataFrame, title: str | None = None) -> Any:
    """By the field `group`, in order of first appearance."""
    groups = data["group"].unique().tolist()
    if groups in ([], [""]):
        return alt.value(COLORS[0])
    columns = max(1, min(4, 48 // (max(map(len, groups)) + 4)))
    legend = alt.Legend(title=title, symbolOpacity=1, columns=columns)
    return alt.Color("group:N", scale=alt.Scale(domain=groups, range=COLORS), legend=legend)


def marks(data: pd.DataFrame, hover: Mapping[str, str | None]) -> alt.Chart:
    """A layer whose marks show the fields in `hover`, each under its title, unless that is None."""
    entries = {}
    for field, title in hover.items():
        if title is not None and data[field].notna().any():
            value = f"datum.{field}"
            if pd.api.types.is_numeric_dtype(data[field]):
                value = f"isValid({value}) ? format({value}, ',.6~g') : '-'"
            # Without the colon, the tooltip would fetch the value of a column named "image".
            entries[json.dumps(f"{title}:")] = value
    details = "{" + ", ".join(map(": ".join, entries.items())) + "}"
    return alt.Chart().transform_calculate(hover=details).encode(tooltip="hover:N")


def figure(
    data: pd.DataFrame,
    layers: list[alt.Chart],
    facet: str | None,
    note: str = "",
    **size: Any,
) -> Chart:
    """The layers over `data`, with a facet in a panel for each value of its field `panel`."""
    data = (
        data.assign(place=pd.factorize(data["panel"])[0]) if facet else data.drop(columns="panel")
    )
    # As CSV, the data is a third of the size, and Altair neither limits nor validates its rows.
    kinds: Any = {
        field: "number" if pd.api.types.is_numeric_dtype(column) else "string"
        for field, column in data.items()
    }
    inline = alt.InlineData(
        values=data.to_csv(index=False, float_format="%.6g", lineterminator="\n"),
        format=alt.CsvDataFormat(type="csv", parse=kinds),
    )
    default: dict[str, Any] = (
        {"width": PANEL_WIDTH, "height": 170} if facet else {"width": WIDTH, "height": 260}
    )
    chart: Chart = alt.layer(*layers, data=inline).properties(**default | size)
    if facet:
        panels = alt.Facet("panel:N", title=None, sort=alt.EncodingSortField("place", "min"))
        own: Any = dict.fromkeys(["x", "y", "xOffset", "yOffset"], "independent")
        chart = chart.facet(panels, columns=_PANELS_IN_A_ROW).resolve_scale(**own)
    remark = alt.Title(note, orient="bottom", anchor="end", fontSize=10, fontWeight="normal")
    return chart.properties(title=remark) if note else chart


def specification(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """Vega-Lite's JSON, in our look."""
    spec = chart.to_dict(validate=False)
    return spec | {"config": alt.utils.update_nested(_STYLE, spec["config"], copy=True)}


def save(chart: alt.TopLevelMixin, path: str | Path) -> None:
    """Write a figure fit for a paper: .pdf or .svg, or .png at 300 dots an inch."""
    path = Path(path).expanduser()
    converters: dict[str, Any] = {
        ".pdf": vl_convert.vegalite_to_pdf,
        ".svg": lambda *spec: vl_convert.vegalite_to_svg(*spec).encode(),
        ".png": partial(vl_convert.vegalite_to_png, ppi=300),
    }
    if path.suffix.lower() not in converters:
        raise InputError(f"a figure is saved as .pdf, .svg or .png, not as {path.name}")
    content = converters[path.suffix.lower()](specification(chart), VEGA_LITE)
    with files.replacing(path) as draft:
        draft.write_bytes(content)
