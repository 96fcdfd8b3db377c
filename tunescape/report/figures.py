"""The figures of reports and studies, each an Altair chart of a tidy table.

`facet` names a column, each of whose values gets a panel with its own axes. Rows without the
numbers to place them are left out.
"""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from tunescape.report.drawing import (
    COLORS,
    FAINT,
    INK,
    PANEL_WIDTH,
    WIDTH,
    Chart,
    axis,
    colors,
    fields,
    figure,
    marks,
    save,
    thinned,
)

__all__ = [
    "ablation",
    "boxes",
    "importance",
    "lines",
    "mds_map",
    "noise",
    "predicted_against_true",
    "save",
]

_MOST_POINTS_ON_A_LINE = 120
_MOST_OUTLIERS = 40  # of a box
_WHISKER = 1.5  # Tukey's, in heights of the box
_LETTER_WIDTH = 6.5  # in pixels
_MOST_TICKS = 8
_TICK = (
    "format(datum.value, abs(datum.value) >= 1e4 ? '.6~s'"
    " : datum.value && abs(datum.value) < 1e-3 ? '.3~e' : '.6~g')"
)
_TIGHT = alt.Scale(zero=False)
_INTERVAL = {"low": "low", "high": "high"}


def boxes(
    table: pd.DataFrame, x: str, y: str, color: str | None = None, facet: str | None = None
) -> Chart:
    """Tukey's boxes of `y` for each value of `x`, in order of first appearance."""
    rows = fields(table, {"y": y}, {"x": x, "group": color, "panel": facet}).dropna()
    keys = ["panel", "x", "group"]
    parts = [
        _box(values).assign(**dict(zip(keys, key, strict=True)))
        for key, values in rows.groupby(keys, sort=False)["y"]
    ]
    data = pd.concat(parts or [_box(rows["y"]).reindex(columns=[*keys, *_box(rows["y"])])])
    names, n_groups = rows["x"].unique().tolist(), rows["group"].nunique()
    side_by_side = rows.groupby(["panel", "x"])["group"].nunique().max() > 1
    step = 14 * n_groups + 12 if side_by_side else 30
    width = max(PANEL_WIDTH if facet else WIDTH, step * len(names))
    place: dict[str, Any] = {
        "x": axis(alt.X, "x:N", x, alt.Scale(domain=names), labelAngle=_label_angle(names, width)),
        "color": colors(rows, color),
    }
    if side_by_side:
        groups = alt.Scale(domain=rows["group"].unique().tolist())
        place["xOffset"] = alt.XOffset("group:N", scale=groups)
    about = {"x": x, "group": color}
    summary = {"median": "median", "lower": "lower quartile", "upper": "upper quartile", "n": "n"}
    box, size = marks(data, about | summary).encode(**place), 12 if side_by_side else 20

    def height(field: str) -> Any:
        return axis(alt.Y, f"{field}:Q", y, _TIGHT)

    layers = [
        box.mark_rule().encode(y=height("low"), y2="high:Q"),
        box.mark_bar(size=size).encode(y=height("lower"), y2="upper:Q"),
        box.mark_tick(size=size, thickness=2, opacity=1).encode(
            y=height("median"), color=alt.value(INK)
        ),
        marks(data, about | {"y": y}).mark_circle(size=14).encode(y=height("y"), **place),
    ]
    return figure(data, layers, facet, width=width)


def _box(values: pd.Series) -> pd.DataFrame:
    """A row for the box, and one for each outlier."""
    lower, median, upper = values.quantile([0.25, 0.5, 0.75])
    reach = _WHISKER * (upper - lower)
    inside = values.between(lower - reach, upper + reach)
    outliers = values[~inside].sort_values()
    box = {"lower": lower, "median": median, "upper": upper, "n": len(values)}
    box |= {"low": values[inside].min(), "high": values[inside].max()}
    shown = outliers.iloc[_evenly(len(outliers), _MOST_OUTLIERS)]
    return pd.DataFrame([box | {"y": np.nan}, *({"y": value} for value in shown)])


def lines(
    table: pd.DataFrame,
    x: str,
    y: str,
    color: str | None = None,
    low: str | None = None,
    high: str | None = None,
    facet: str | None = None,
    log_x: bool = False,
    y_range: tuple[float, float] | None = None,
) -> Chart:
    """Rows that share a point are averaged. Values of `x` that are not numbers are not joined."""
    numbers, texts = {"y": y, "low": low, "high": high}, {"group": color, "panel": facet}
    kind = pd.api.types.infer_dtype(table.get(x, []))
    joined = kind in ("integer", "floating", "mixed-integer-float")
    (numbers if joined else texts)["x"] = x
    data = fields(table, numbers, texts).dropna(subset=["x", "y"])
    data = data.groupby(["panel", "group", "x"], sort=False, as_index=False).mean()
    color_by, longest = colors(data, color), 0
    if joined:
        data = data[data["x"] > 0] if log_x else data
        each = data.sort_values("x").groupby(["panel", "group"])
        kept = [line.index[_evenly(len(line), _MOST_POINTS_ON_A_LINE)] for _, line in each]
        data, longest = data.loc[sorted(row for rows in kept for row in rows)], each.size().max()
        across = _along(data["x"], x, log_x)
    else:
        angle = _label_angle(data["x"].unique().tolist(), PANEL_WIDTH)
        across = axis(alt.X, "x:N", x, labelAngle=angle).sort(None)
    hover = {"group": color, "x": x, "y": y, "low": low, "high": high}
    base = alt.Chart().encode(x=across, color=color_by)
    upward = alt.Scale(domain=list(y_range), nice=True) if y_range else _TIGHT
    height, layers = axis(alt.Y, "y:Q", y, upward), []
    if _has_interval(data):
        band = base.mark_area(opacity=0.18) if joined else base.mark_rule(size=14, opacity=0.25)
        layers.append(band.encode(y=axis(alt.Y, "low:Q", y, upward), y2="high:Q"))
    if joined:
        layers.append(base.mark_line(size=1.8).encode(y=height))
    size = 70 if not joined else 32 if longest <= 25 else 12
    points = marks(data, hover).mark_circle(size=size, opacity=1)
    layers.append(points.encode(x=across, y=height, color=color_by))
    return figure(data, layers, facet)


def _along(values: pd.Series, title: str, log: bool) -> Any:
    kind: dict[str, Any] = {"type": "log"} if log else {"zero": False}
    ticks: dict[str, Any] = {"tickCount": 5}
    if values.nunique() <= _MOST_TICKS and (log or (values % 1 == 0).all()):
        ticks = {"values": sorted(values.unique().tolist())}
    elif log and values.max() >= 100 * values.min():
        powers = range(int(np.log10(values.min())) - 1, int(np.log10(values.max())) + 2)
        ticks = {"values": [10.0**power for power in powers]}
    scale = alt.Scale(nice=False, padding=6, **kind)
    return axis(alt.X, "x:Q", title, scale, labelExpr=_TICK, labelOverlap=True, **ticks)


def predicted_against_true(table: pd.DataFrame, facet: str | None = None) -> Chart:
    """From the columns score and predicted. Any others go in the hover."""
    data, note, hover = _points(table, ["score", "predicted"], facet)
    both = data.groupby("panel", sort=False)[["score", "predicted"]]
    ends = pd.concat([both.min().min(axis=1), both.max().max(axis=1)]).rename("end").reset_index()

    def place(x: str, y: str) -> dict[str, Any]:
        return {
            "x": axis(alt.X, f"{x}:Q", "true score", _TIGHT, tickCount=5),
            "y": axis(alt.Y, f"{y}:Q", "predicted score", _TIGHT, tickCount=5),
        }

    diagonal = alt.Chart().transform_filter("isValid(datum.end)")
    layers = [
        diagonal.mark_line(color=FAINT, strokeDash=[5, 4], size=1.2).encode(**place("end", "end")),
        _dots(data, hover).encode(**place("score", "predicted")),
    ]
    side = 200 if facet else 300
    return figure(pd.concat([data, ends]), layers, facet, note, width=side, height=side)


def importance(table: pd.DataFrame, facet: str | None = None) -> Chart:
    """From the columns hyperparameter, importance and source, and any low and high.

    The first source sets the order.
    """
    texts = {"name": "hyperparameter", "group": "source", "panel": facet}
    data = fields(table, {"size": "importance"} | _interval(table), texts).dropna(subset="size")
    data["order"] = -data["size"].abs().groupby([data["panel"], data["name"]]).transform("first")
    sources = data["group"].unique().tolist()
    place: dict[str, Any] = {
        "y": axis(alt.Y, "name:N", None, ticks=False, labelPadding=6).sort(
            alt.EncodingSortField("order", "min")
        ),
        "yOffset": alt.YOffset("group:N", scale=alt.Scale(domain=sources)),
    }
    hover = {"name": "hyperparameter", "group": "source", "size": "importance"} | _INTERVAL
    base = marks(data, hover).encode(**place)

    def length(field: str) -> Any:
        return axis(alt.X, f"{field}:Q", "importance", tickCount=5)

    layers = [
        base.mark_bar().encode(x=length("size").stack(None), color=colors(data)),
    ]
    if _has_interval(data):
        layers.append(base.mark_rule(color=INK).encode(x=length("low"), x2="high:Q"))
    height = _most_in_a_panel(data, "name") * (11 + 9 * len(sources))
    return figure(data, layers, facet, height=height)


def ablation(table: pd.DataFrame, facet: str | None = None) -> Chart:
    """From the columns step, hyperparameter, score and source, and any low and high.

    Where the sources change different hyperparameters at a step, it names each in their order.
    """
    texts = {"name": "hyperparameter", "group": "source", "panel": facet}
    numbers = {"step": "step", "score": "score"} | _interval(table)
    data = fields(table, numbers, texts).dropna(subset=["step", "score"])
    data.loc[data["step"] == 0, "name"] = "start"
    data["rank"] = pd.factorize(data["group"])[0]
    steps = data.sort_values("rank", kind="stable").groupby(["panel", "step"])["name"]
    names = steps.transform(lambda changed: " / ".join(changed.unique()))
    data["change"] = [f"{step:g}. {names[row]}" for row, step in data["step"].items()]
    down = axis(alt.Y, "change:N", None, grid=True, labelLimit=260 if facet else 170)
    place: dict[str, Any] = {
        "y": down.sort(alt.EncodingSortField("step", "min")),
        "color": colors(data),
    }
    hover = {"group": "source", "step": "step", "name": "changed", "score": "score"} | _INTERVAL

    def reach(field: str) -> Any:
        return axis(alt.X, f"{field}:Q", "score", _TIGHT, tickCount=5)

    base = alt.Chart().encode(**place)
    layers = [
        base.mark_line(size=1.8).encode(x=reach("score"), order="step:Q"),
        marks(data, hover).mark_circle(size=45, opacity=1).encode(x=reach("score"), **place),
    ]
    if _has_interval(data):
        layers.insert(0, base.mark_rule(size=7, opacity=0.25).encode(x=reach("low"), x2="high:Q"))
    return figure(data, layers, facet, height=22 * _most_in_a_panel(data, "step"))


def noise(table: pd.DataFrame, facet: str | None = None) -> Chart:
    """From the columns score and width, of each one's interval. Any others go in the hover."""
    data, note, hover = _points(table, ["score", "width"], facet)
    dots = _dots(data, hover).encode(
        x=axis(alt.X, "score:Q", "score", _TIGHT, tickCount=5),
        y=axis(alt.Y, "width:Q", "width of the 95% interval", tickCount=5),
    )
    return figure(data, [dots], facet, note)


def mds_map(table: pd.DataFrame, facet: str | None = None) -> Chart:
    """From the columns x, y and score, with the best ringed. Any others go in the hover."""
    data, note, hover = _points(table, ["x", "y", "score"], facet)
    data["best"] = data.index.isin(data.groupby("panel")["score"].idxmax()).astype(int)
    bare = alt.Scale(zero=False, nice=False, padding=10)
    place: dict[str, Any] = {
        "x": alt.X("x:Q", axis=None, scale=bare),
        "y": alt.Y("y:Q", axis=None, scale=bare),
    }
    shade = alt.Color("score:Q", scale=alt.Scale(scheme="viridis"), title="score")
    dots = _dots(data, hover | {"x": None, "y": None}, boldness=2)
    ring = (
        alt.Chart().transform_filter("datum.best").mark_point(size=260, color=COLORS[5], opacity=1)
    )
    layers = [ring.encode(**place), dots.encode(color=shade, order="score:Q", **place)]
    return figure(data, layers, facet, note, height=230 if facet else 340)


def _points(
    table: pd.DataFrame, needed: list[str], facet: str | None
) -> tuple[pd.DataFrame, str, dict[str, str | None]]:
    """A scatter's data, a note if it was thinned, and its hover details."""
    numbers = {name: name for name in needed}
    data, note = thinned(fields(table, numbers, {"panel": facet}).dropna())
    others = {f"c{i}": name for i, name in enumerate(table) if name not in [*needed, facet]}
    details = fields(table.iloc[data.index], {}, others).set_axis(data.index)
    return data.join(details), note, dict(numbers | others)


def _dots(data: pd.DataFrame, hover: dict[str, str | None], boldness: int = 1) -> alt.Chart:
    crowded = len(data) > 600 * data["panel"].nunique()
    size, opacity = (12, 0.35) if crowded else (30, 0.5)
    return marks(data, hover).mark_circle(
        size=size * boldness, opacity=opacity * boldness, color=COLORS[0], aria=False
    )


def _interval(table: pd.DataFrame) -> dict[str, str | None]:
    return {name: name if name in table else None for name in _INTERVAL}


def _has_interval(data: pd.DataFrame) -> bool:
    return not data[["low", "high"]].dropna().empty


def _label_angle(names: list[str], width: int) -> int:
    """Level if the names fit side by side."""
    return 0 if max(map(len, names), default=0) * _LETTER_WIDTH * len(names) < width else -40


def _most_in_a_panel(data: pd.DataFrame, field: str) -> int:
    return int(max(data.groupby("panel")[field].nunique(), default=1))


def _evenly(n: int, most: int) -> Any:
    """At most so many of n positions, with the first and the last."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(int)
