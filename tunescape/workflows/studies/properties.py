"""What makes landscapes hard: the paper's section 6, and appendices C and G to I."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from sklearn.neighbors import NearestNeighbors

from tunescape import analysis
from tunescape.errors import InputError
from tunescape.landscapes.landscape import Landscape
from tunescape.report import figures
from tunescape.workflows.studies.data import Entry
from tunescape.workflows.studies.lab import (
    GET_ARLBENCH,
    PAPER_SEEDS,
    Finding,
    Lab,
    Outcome,
    needing,
    seed_counts,
)
from tunescape.workflows.studies.measures import medians
from tunescape.workflows.studies.units import Unit

_MOST_TIES = 8


def spreads(lab: Lab) -> Outcome:
    """How much of the scale each landscape covers, and where its scores lie (Figure 3)."""
    found, scores = _each(lab, distribution, all_scores)
    suites = found.groupby("suite", sort=False)[["spread"]].mean()
    suites["median score"] = scores.groupby("suite")["score"].median()
    findings = []
    if {"ARLBench", "LCBench"} <= set(suites.index):
        rl, supervised = suites.loc["ARLBench"], suites.loc["LCBench"]
        paper = "ARLBench's tasks cover about 90% of the scale on average, LCBench's about 50%"
        here = f"{rl['spread']:.0%} and {supervised['spread']:.0%}"
        agrees = abs(rl["spread"] - 0.9) < 0.1 and abs(supervised["spread"] - 0.5) < 0.1
        findings.append(Finding(paper, here, "each within 10 points", agrees))
        paper = "Most of ARLBench's scores are below 0.5, and LCBench's above"
        here = f"medians {rl['median score']:.2f} and {supervised['median score']:.2f}"
        agrees = rl["median score"] < 0.5 < supervised["median score"]
        findings.append(Finding(paper, here, "on those sides", agrees))
    drawn = {
        "spreads": partial(figures.boxes, found, "suite", "spread"),
        "scores": partial(figures.boxes, scores, "landscape", "score", "suite"),
    }
    return Outcome({"suites": suites.reset_index(), "landscapes": found}, drawn, findings)


def reachability(lab: Lab) -> Outcome:
    """The share of configurations that can climb to the best (Figures 4, 13 and 14)."""
    (found,) = _each(lab, reached)
    summary = found[found["k"] == 10].pivot_table("share", "tolerance", "suite", "median")
    findings = []
    if {"ARLBench", "LCBench"} <= set(summary):
        rl, supervised = summary["ARLBench"], summary["LCBench"]
        paper = "RL landscapes are less reachable than supervised ones at every tolerance"
        here = ", ".join(
            f"{rl[at]:.2f} against {supervised[at]:.2f} at {at:g}" for at in (0, 0.02, 0.1)
        )
        findings.append(Finding(paper, here, "lower at all five", (rl < supervised).all()))
    drawn = {"reachability": partial(figures.boxes, found, "tolerance", "share", "suite", "k")}
    tables = {
        "medians at k=10": summary.rename_axis(columns=None).reset_index(),
        "landscapes": found,
    }
    return Outcome(tables, drawn, findings)


def noise(lab: Lab) -> Outcome:
    """Bootstrap intervals, and Levene's test of equal noise (Figures 5 and 42 to 45)."""
    widths, tests = _each(lab, intervals, levene, fewest_seeds=PAPER_SEEDS)
    groups = widths.groupby(["suite", "seeds"], sort=False)["width"]
    summary, findings = groups.agg(["median", "max"]), []
    if ("ARLBench", PAPER_SEEDS) in summary.index:
        middle, most = summary.loc["ARLBench", PAPER_SEEDS]
        paper = "At three seeds, ARLBench's intervals have a median width of 5% and reach 57%"
        here = f"{middle:.1%} and {most:.0%}"
        findings.append(Finding(paper, here, "a median of 2.5 to 10%", 0.025 < middle < 0.1))
    if len(rl := tests[tests["suite"] == "ARLBench"].dropna()):
        paper = "Levene's test rejects equal noise in nearly every case"
        rejected = rl["p"] < 0.05
        here = f"{rejected.sum()} of {len(rl)}"
        findings.append(Finding(paper, here, "90% or more", rejected.mean() >= 0.9))
    at_most = widths[widths["seeds"] == widths.groupby("landscape")["seeds"].transform("max")]
    drawn = {
        "widths": partial(figures.boxes, widths, "seeds", "width", "suite"),
        "against scores": partial(figures.noise, at_most, "landscape"),
    }
    tables = {"interval widths": summary.reset_index(), "Levene's test": tests, "intervals": widths}
    return Outcome(tables, drawn, findings)


def mds(lab: Lab) -> Outcome:
    """Maps of the landscapes, and how alike in score neighbours on them are (Figures 46 to 49)."""
    (places,) = _each(lab, mapped)
    groups = places.groupby(["suite", "landscape"], sort=False)[["score", "nearest score"]]
    alike = groups.apply(lambda rows: rows.corr("spearman").iloc[0, 1]).rename("correlation")
    summary = medians(alike.reset_index(), "suite", ["correlation"])
    suites, findings = summary.set_index("suite")["correlation"], []
    if {"ARLBench", "LCBench"} <= set(suites.index):
        paper = "Good and poor configurations are more mixed on ARLBench's maps than on LCBench's"
        here = f"neighbours correlate at {suites['ARLBench']:.2f} and {suites['LCBench']:.2f}"
        findings.append(Finding(paper, here, "lower", suites["ARLBench"] < suites["LCBench"]))
    drawn = {
        "maps": partial(figures.mds_map, places[["landscape", "x", "y", "score"]], "landscape")
    }
    return Outcome({"medians": summary, "places": places}, drawn, findings)


def distribution(landscape: Landscape) -> pd.DataFrame:
    return analysis.distribution(landscape).to_frame().T


def all_scores(landscape: Landscape) -> pd.DataFrame:
    return landscape.scores().to_frame("score")


def reached(landscape: Landscape) -> pd.DataFrame:
    return analysis.reachability(landscape).stack().rename("share").reset_index()


def intervals(landscape: Landscape) -> pd.DataFrame:
    return pd.concat(
        analysis.bootstrap_intervals(landscape.select(seeds=range(count))).assign(seeds=count)
        for count in seed_counts(landscape)[1:]
    )


def levene(landscape: Landscape) -> pd.DataFrame:
    return analysis.levene(landscape).reset_index(names="of")


def mapped(landscape: Landscape) -> pd.DataFrame:
    places = analysis.mds(landscape)
    if len(places) < 2:
        raise InputError("one configuration has no neighbour")
    search = NearestNeighbors(n_neighbors=min(_MOST_TIES, len(places) - 1))
    distances, neighbours = search.fit(places[["x", "y"]]).kneighbors()
    # On a grid several are equally near, and rounding must not choose among them.
    tied = distances <= 1.001 * distances[:, :1]
    nearest = places["score"].to_numpy()[neighbours].mean(axis=1, where=tied)
    return places.assign(**{"nearest score": nearest})


def _each(
    lab: Lab, *functions: Callable[[Landscape], pd.DataFrame], fewest_seeds: int = 1
) -> list[pd.DataFrame]:
    """On every random sample. Reduced spaces count as a suite of their own."""
    entries = [
        entry
        for entry in lab.data.entries
        if not entry.optimizer and len(entry.landscape.seeds) >= fewest_seeds
    ]
    seeds = f" and {fewest_seeds} seeds" if fewest_seeds > 1 else ""
    needing(entries, f"a landscape of random configurations{seeds}", GET_ARLBENCH)

    def unit(function: Callable[[Landscape], pd.DataFrame], entry: Entry) -> Unit:
        labels = {"suite": "reduced" if entry.is_reduced else entry.suite, "landscape": entry.name}
        return Unit(function, {"landscape": lab.cut(entry.landscape)}, labels)

    return lab.shelf.tables([[unit(each, entry) for entry in entries] for each in functions])
