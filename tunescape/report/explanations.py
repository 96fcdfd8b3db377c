"""The sections of a report that come from a surrogate, with real training beside it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from ConfigSpace.hyperparameters import NumericalHyperparameter

from tunescape import analysis, workflows
from tunescape.report import figures
from tunescape.report.drawing import label
from tunescape.report.findings import Findings, as_column
from tunescape.report.page import Figure, Section
from tunescape.report.summary import MOST_HYPERPARAMETERS
from tunescape.wording import counted
from tunescape.workflows import Result

_MOST_CONFIGS = 4  # of one result
_TRUE = "real training"
# By method: the table to draw, its column of values, the figure's title, and what it shows.
_DRAWN = {
    "lpi": (
        *("importance", "importance", "Local importance at"),
        "Each one's share of the variance that changing one hyperparameter at a time causes.",
    ),
    "ablation": (
        *("path", "score", "Ablation path from"),
        "Each step takes the target's value of one hyperparameter, the one that helps most. "
        "By default the target is the best configuration.",
    ),
    "hypershap": (
        *("Shapley values", "shapley", "HyperSHAP"),
        "Each one's share of the gain in score from going to the target.",
    ),
    "fanova": (
        *("importance", "importance", "Functional ANOVA"),
        "The share of the variance over the whole space that each explains alone.",
    ),
    "pdp": (
        *("ranges", "range", "Range of partial dependence"),
        "How far each one moves the mean score.",
    ),
}


def predictions(found: Findings) -> Section:
    title = "Predicted against true"
    if not found.surrogate:
        return Section(title, missing=found.no_surrogate)
    quality = found.surrogate.quality
    table = quality.predictions
    text = [
        "Each point is a configuration, as predicted by a surrogate that had not seen it "
        f"({quality.n_folds}-fold cross-validation). A perfect one would put all on the diagonal.",
        f"The root mean squared error is {quality.held_out.rmse:.2g}. Always predicting the mean "
        f"score would give {np.std(quality.scores):.2g}.",
    ]
    if found.fitted_here or np.allclose(found.ranked["score"].reindex(table.index), table["score"]):
        table = found.with_configs(table)
    else:
        text.append("These are the scores that the surrogate was fitted on, not this page's.")
    return Section(title, text, [Figure(figures.predicted_against_true(table))])


def importance(found: Findings) -> Section:
    """The stored results with ground truth, and of the two main methods the surrogate's if none."""
    title, results = "Importance", list(found.truths)
    checked = {result.about["method"] for result in results}
    for method in ("lpi", "ablation"):
        if found.surrogate and method not in checked:
            # Given a landscape in memory, `explain` stores nothing.
            own = workflows.explain(found.landscape, method, surrogate=found.surrogate, n_refits=0)
            results += [own] if own else []
    if not results:
        return Section(title, missing=found.no_surrogate)
    text = ["What matters near one configuration can differ from what matters over the space."]
    if found.truths:
        text.append(
            "Real training stands beside the surrogate that it was compared with at the time, "
            "with 95% intervals over seeds."
        )
    else:
        text.append("These are the surrogate's estimates, unchecked by real training.")
        if found.landscape.task.trainable:
            text.append("To check: tunescape explain landscape=DIR ground_truth=true")
    if found.n_other_truths:
        others = counted(found.n_other_truths, "result")
        text.append(f"Left out: {others} of real training on another metric or scale.")
    shown = [
        figure for result in results for figure in explained(result, found.design, _MOST_CONFIGS)
    ]
    return Section(title, [" ".join(text)], shown, warning=found.warning)


def explained(result: Result, design: str | None, most: int) -> Iterator[Figure]:
    """A figure for each of the result's first configurations, with real training if it has any."""
    name, values, title, meaning = _DRAWN[result.about["method"]]
    sources = {"surrogate": result.tables[name], _TRUE: result.tables.get(f"true {name}")}
    table = pd.concat(
        rows.assign(source=source) for source, rows in sources.items() if rows is not None
    )
    places = table.groupby(table.get("configuration", np.repeat("", len(table))), sort=False)
    for place, rows in list(places)[:most]:
        notes = [meaning, _agreement(result, place)]
        if result.about["method"] == "ablation":
            chart = figures.ablation(rows)
        else:
            sizes = rows[values].abs().groupby(rows["hyperparameter"]).max()
            kept = rows[rows["hyperparameter"].isin(sizes.nlargest(MOST_HYPERPARAMETERS).index)]
            chart = figures.importance(kept.assign(importance=kept[values]))
            if len(sizes) > MOST_HYPERPARAMETERS:
                notes.append(f"The largest {MOST_HYPERPARAMETERS} of {len(sizes)} are shown.")
        if len(places) > most:
            notes.append(f"{most} of its {len(places)} configurations are shown.")
        if result.path and result.about["design"] != design:
            notes.append(f"Of the design {result.about['design']}.")
        where = place.replace("position ", "#")
        yield Figure(chart, f"{title} {where}".strip(), " ".join(filter(None, notes)))


def _agreement(result: Result, place: str) -> str:
    if (table := result.tables.get("agreement")) is None:
        return ""
    row = (table[table["at"] == place] if place and "at" in table else table).iloc[0]
    shares = [f"{key} {share:.0%}" for key, share in row.filter(like="top-").dropna().items()]
    n_pooled = len(result.about["at"]) if place and "at" not in table else 1
    over = f", over all {n_pooled} paths" if n_pooled > 1 else ""
    agreement = f" Agreement with it{over}: {', '.join(shares)}." * bool(shares)
    return f"Real training has {counted(result.about['n_seeds'], 'seed')}.{agreement}"


def dependence(found: Findings) -> Section:
    title, space = "Partial dependence", found.landscape.space
    if not found.surrogate:
        return Section(title, missing=found.no_surrogate)
    names = found.names[:MOST_HYPERPARAMETERS]
    curves = analysis.partial_dependence(found.surrogate.predict, space, names)
    ends = curves["score"].min(), curves["score"].max()
    shown = [_curve(space, rows, ends) for _, rows in curves.groupby("hyperparameter", sort=False)]
    text = (
        "The surrogate's mean score at each value of one hyperparameter, over random settings of "
        "the others in which it is active. All panels have the same vertical axis."
        + f" These are the {len(names)} most important."
        * (len(names) < len(space))
    )
    return Section(title, [text], shown, warning=found.warning, small_figures=True)


def _curve(space: ConfigurationSpace, rows: pd.DataFrame, ends: tuple[float, float]) -> Figure:
    item = space[rows["hyperparameter"].iloc[0]]
    numerical, x = isinstance(item, NumericalHyperparameter), as_column(item.name)
    values = rows["value"].map(float if numerical else label)
    table = pd.DataFrame({x: values, "score": rows["score"]})
    log_x = getattr(item, "log", False)
    chart = figures.lines(table, x, "score", log_x=log_x, y_range=ends)
    return Figure(chart.properties(height=150))
