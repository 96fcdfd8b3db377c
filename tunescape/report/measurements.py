"""The sections of a report that come from the runs alone, with no surrogate."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tunescape import analysis
from tunescape.analysis.seeds import mean_columns
from tunescape.report import figures
from tunescape.report.findings import Findings
from tunescape.report.page import Figure, Section

_SIGNIFICANT = 0.05
_NEIGHBOURS = (5, 10, 15)


def learning_curves(found: Findings) -> Section:
    title, landscape = "Learning curves", found.landscape
    if len(landscape.budgets) < 2:
        return Section(title, missing="The runs have one checkpoint, so there are no curves.")
    unit = "environment steps" if landscape.task.trainable else "budget"
    shown = [_chosen_curves(found, unit)]
    if len(found.ranked) > 2 and not found.all_tied:
        shown.append(_early_ranking(found, unit))
    return Section(title, figures=shown)


def _chosen_curves(found: Findings, unit: str) -> Figure:
    landscape, order = found.landscape, found.ranked.index
    names = {found.median: "median", order[-1]: "worst"}
    names |= dict(zip(order, ["best", "second"], strict=False))
    parts = []
    for position in order[order.isin(names)]:
        runs = found.unscaled_curves(position, "final").T
        curve = {unit: landscape.budgets} | mean_columns(found.measure, runs)
        parts.append(pd.DataFrame(curve).assign(configuration=f"{names[position]} (#{position})"))
    table = pd.concat(parts)
    band = ("low", "high") if "low" in table else (None, None)
    return Figure(
        figures.lines(table, unit, found.measure, "configuration", *band),
        "From the best to the worst",
        "Means over seeds, with 95% intervals." if "low" in table else "One run each.",
    )


def _early_ranking(found: Findings, unit: str) -> Figure:
    curves = found.landscape.run_curves(found.metric)[found.ranked.index]
    ranks = pd.DataFrame(np.nanmean(curves, axis=1)).rank()
    with np.errstate(invalid="ignore", divide="ignore"):  # a checkpoint at which all are equal
        agreement = ranks.corrwith(ranks.iloc[:, -1])
    table = pd.DataFrame({unit: found.landscape.budgets, "rank correlation": agreement})
    return Figure(
        figures.lines(table, unit, "rank correlation", y_range=(min(0, agreement.min()), 1)),
        "How early the ranking shows",
        "Spearman's correlation of the scores so far with those at the end. Where it is high, "
        "shorter runs would have ranked the configurations much the same.",
    )


def noise(found: Findings) -> Section:
    title, intervals = "Noise", found.ranked[["score", "width"]].dropna()
    if intervals.empty:
        return Section(title, missing="No configuration has two runs, so noise cannot be seen.")
    middle, wide = intervals["width"].quantile([0.5, 0.9])
    text = [
        "Each point is a configuration, with the width of its score's 95% bootstrap interval over "
        "seeds. With few seeds such intervals are too narrow.",
        f"The median width is {middle:.2g}, and the widest tenth start at {wide:.2g}. "
        f"The scores themselves span {np.ptp(found.ranked['score']):.2g}.",
    ]
    if not np.isnan(p := analysis.levene(found.landscape, found.metric)["p"]["all"]):
        finding = "differs" if p < _SIGNIFICANT else "is not shown to differ"
        size = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
        text.append(f"Noise {finding} between configurations (Levene's test, {size}).")
    return Section(title, text, [Figure(figures.noise(found.with_configs(intervals)))])


def reachability(found: Findings) -> Section:
    title = "Reachability"
    if found.all_tied:
        return Section(title, missing="No score is above another, so there is nothing to climb.")
    if len(found.ranked) <= max(_NEIGHBOURS) + 1:
        return Section(
            title, missing="With so few configurations, all are each other's neighbours."
        )
    scored = found.landscape.select(found.ranked.index.sort_values().tolist())
    shuffled = replace(
        scored, configs=scored.configs.sample(frac=1, random_state=0, ignore_index=True)
    )
    shares, chance = (
        analysis.reachability(each, found.metric, _NEIGHBOURS) for each in (scored, shuffled)
    )
    table = shares.rename_axis(columns="neighbours").stack().reset_index(name="share that climbs")
    chart = figures.lines(table, "tolerance", "share that climbs", "neighbours", y_range=(0, 1))
    k = _NEIGHBOURS[1]
    text = [
        "The share of configurations that can climb to a best one by steps to near neighbours, "
        "where each score may be moved by the tolerance. A share near 1, and well above chance, "
        "suggests one peak, where local search does well.",
        f"With no tolerance and {k} neighbours, {shares[k].iloc[0]:.0%} get there. "
        f"With the scores shuffled at random, {chance[k].iloc[0]:.0%} do.",
    ]
    return Section(title, text, [Figure(chart)])


def mds_map(found: Findings) -> Section:
    title = "Map"
    if len(found.ranked) < 3 or found.all_tied:
        return Section(title, missing="A map takes three configurations, and scores that differ.")
    places = analysis.mds(found.landscape, found.metric).loc[found.ranked.index]
    text = [
        "Multidimensional scaling lays the configurations flat, with similar ones close together. "
        "The axes have no meaning, and the ring marks the best.",
        "Patches of one colour mean that similar configurations score alike. With many "
        "hyperparameters a flat map distorts distances, so a mixed one does not show the opposite.",
    ]
    return Section(title, text, [Figure(figures.mds_map(found.with_configs(places)))])
