"""Whether surrogates explain truly: the paper's section 5.2 and appendices D to F."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import tunescape
from tunescape import analysis
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.scale import Scale
from tunescape.landscapes.store import Store
from tunescape.report.explanations import explained
from tunescape.workflows.methods import METHODS, Tables
from tunescape.workflows.results import stored_results
from tunescape.workflows.studies.data import Entry
from tunescape.workflows.studies.lab import (
    Finding,
    Lab,
    Outcome,
    fitted,
    needing,
    seed_counts,
    sizes,
)
from tunescape.workflows.studies.measures import lines
from tunescape.workflows.studies.units import Unit

_TRUE = "true "
# By method and kind of space: the claim, and the top-1 accuracies that agree with it.
_CLAIMS = {
    ("lpi", "whole"): ("LPI's most important hyperparameter is always right", 1, 1),
    ("lpi", "reduced"): ("In a reduced space, LPI's top hyperparameter is mostly right", 0.6, 1),
    ("ablation", "whole"): ("A path's large steps are right 20 to 40% of the time", 0.2, 0.4),
    ("ablation", "reduced"): (
        "In a reduced space, more of a path's large steps are right",
        0.41,
        1,
    ),
}


def ground_truth(lab: Lab) -> Outcome:
    """LPI and ablation paths of forests against real training (Figures 2 and 15 to 32)."""
    folders = dict.fromkeys(entry.folder for entry in lab.data.entries if entry.folder)
    checked = {
        f"{folder.resolve().name} {name}": (folder, result)
        for folder in folders
        for name, result in stored_results(folder).items()
        if result.about.get("method") in ("lpi", "ablation") and "runs" in result.about
    }
    command = "tunescape explain landscape=DIR method=lpi ground_truth=true, or slurm/ground_truth/"
    units = []
    drawn: dict[str, Any] = {}
    for name, (folder, result) in needing(checked, "ground truth", command).items():
        about, scale = result.about, Scale(**result.about["scale"])
        truth = {k.removeprefix(_TRUE): v for k, v in result.tables.items() if k.startswith(_TRUE)}
        entry = Entry(name, tunescape.load(folder, about["design"]).with_scale(scale))
        parts = [lab.cut(entry.landscape, size) for size in sizes(lab.cut(entry.landscape))]
        if "+" not in about["design"] and Store(folder).designs.has("smac"):
            parts.append(tunescape.load(folder, f"{about['design']}+smac").with_scale(scale))
        space = "reduced" if entry.is_reduced else "whole"
        for part, model in product(parts, ("rf", "auto")):
            arguments = {"landscape": part, "about": about, "truth": truth}
            labels = {"method": about["method"], "space": space, "model": model, "result": name}
            options = {"options": lab.protocol(model)}
            units.append(Unit(judged, arguments | options, labels | {"n": len(part.configs)}))
        for figure in explained(result, about["design"], len(about["at"])):
            drawn[f"{name} {figure.title}"] = figure.chart.copy
    found = lab.shelf.table(units)
    largest = found[found["n"] == found.groupby("result")["n"].transform("max")]
    measures = [name for name in found if name.startswith("top-") or name == "rmse"]
    keys = ["method", "space", "model"]
    summary = largest.groupby(keys, sort=False)[measures].mean().reset_index()
    findings = []
    for row in summary[summary["model"] == "rf"].dropna(subset="top-1").to_dict("records"):
        paper, least, most = _CLAIMS[row["method"], row["space"]]
        test, right = f"{least:.0%} to {most:.0%}", row["top-1"]
        findings.append(Finding(paper, f"{right:.0%} right", test, least <= right <= most))
    for (method, space), rows in found.groupby(keys[:2]):
        drawn[f"{method} in {space} spaces"] = lines(rows, "model", measures)
    return Outcome({"agreement": summary, "by size": found}, drawn, findings)


def judged(
    landscape: Landscape, about: dict[str, Any], truth: Tables, options: dict[str, Any]
) -> pd.DataFrame:
    """As in the paper, each search's winner is refitted and judged."""
    method = METHODS[about["method"]](
        landscape.space, about["at"], about["target"], about["options"]
    )
    common = {"metric": about["metric"], "model": options["model"]}
    surrogate = fitted(landscape, options | common)
    others = [
        each["settings"] for each in surrogate.searches if each["settings"] != surrogate.settings
    ]
    winners = [surrogate, *(fitted(landscape, common | {"settings": each}) for each in others)]
    found = [
        method.agreement(truth, method.tables(each.predict), each.predict)["agreement"]
        for each in winners
    ]
    return pd.concat(found, ignore_index=True).drop(columns="at", errors="ignore")


def hypershap(lab: Lab) -> Outcome:
    """The top five coalitions on halves, fewer configurations and fewer seeds (Tables 9 to 11)."""
    units = []
    for entry in lab.extended():
        whole, stream = lab.cut(entry.landscape), np.random.default_rng(0)
        count = len(whole.configs)
        halves = [stream.permutation(count)[: count // 2] for _ in range(3 if lab.quick else 10)]
        parts = [("all", count, whole)]
        parts += [
            ("half", n, whole.select(rows.tolist())) for n, rows in enumerate(halves, start=1)
        ]
        parts += [("configurations", n, lab.cut(entry.landscape, n)) for n in sizes(whole)[:-1]]
        parts += [("seeds", n, lab.cut(whole, n_seeds=n)) for n in seed_counts(whole)[:-1]]
        common = {"target": whole.best(1).drop(columns="score"), "options": lab.protocol("rf")}
        for of, n, part in parts:
            labels = {"landscape": entry.name, "of": of, "n": n}
            units.append(Unit(top_coalitions, {"landscape": part} | common, labels))
    tops = lab.shelf.table(units)
    keys = ["landscape", "coalition"]
    tops["in all's top five"] = pd.MultiIndex.from_frame(tops[keys]).isin(
        pd.MultiIndex.from_frame(tops.loc[tops["of"] == "all", keys])
    )
    shared = tops[tops["of"] != "all"].groupby(["landscape", "of"], sort=False)["in all's top five"]
    summary = shared.mean().unstack().rename_axis(columns=None)
    kept = summary["half"].mean()
    paper = "Halves of a landscape keep 86% of its top five coalitions"
    return Outcome(
        {"share of the top five kept": summary.reset_index(), "top five": tops},
        findings=[Finding(paper, f"{kept:.0%}", "70% or more", kept >= 0.7)],
    )


def top_coalitions(
    landscape: Landscape, target: pd.DataFrame, options: dict[str, Any]
) -> pd.DataFrame:
    game = analysis.hypershap(fitted(landscape, options).predict, landscape.space, target)
    top = game.moebius.head(5).reset_index()
    return top.assign(coalition=top["coalition"].map(" + ".join))
