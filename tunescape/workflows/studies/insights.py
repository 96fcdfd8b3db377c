"""Whether surrogates explain truly: the paper's section 5.2 and appendices D to F."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import tunescape
from tunescape import analysis
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.scale import Scale
from tunescape.report import figures
from tunescape.workflows.methods import METHODS, Tables
from tunescape.workflows.results import stored_results
from tunescape.workflows.studies.lab import (
    Finding,
    Lab,
    Outcome,
    fitted,
    needing,
    seed_counts,
    sizes,
)
from tunescape.workflows.studies.units import Unit

_TRUE = "true "
_PAPER_TOP_1 = {
    "lpi": ("LPI's most important hyperparameter is always right", 0.9, 1),
    "ablation": ("An ablation path's large steps are right only 20 to 40% of the time", 0, 0.5),
}


def ground_truth(lab: Lab) -> Outcome:
    """LPI and ablation paths of forests against real training (Figures 2 and 15 to 26)."""
    folders = dict.fromkeys(entry.folder for entry in lab.data.entries if entry.folder)
    checked = {
        f"{folder.resolve().name} {name}": (folder, result)
        for folder in folders
        for name, result in stored_results(folder).items()
        if result.about.get("method") in _PAPER_TOP_1 and "runs" in result.about
    }
    command = "tunescape explain landscape=DIR method=lpi ground_truth=true, or slurm/ground_truth/"
    units, drawn = [], {}
    for name, (folder, result) in needing(checked, "ground truth", command).items():
        about = result.about
        landscape = tunescape.load(folder, about["design"]).with_scale(Scale(**about["scale"]))
        truth = {k.removeprefix(_TRUE): v for k, v in result.tables.items() if k.startswith(_TRUE)}
        for size in sizes(lab.cut(landscape)):
            for model in ("rf", "auto"):
                arguments = {"landscape": lab.cut(landscape, size), "about": about, "truth": truth}
                labels = {"method": about["method"], "model": model, "result": name, "n": size}
                units.append(Unit(judged, arguments | {"options": lab.protocol(model)}, labels))
    found = lab.shelf.table(units)
    largest = found[found["n"] == found.groupby("result")["n"].transform("max")]
    measures = [name for name in found if name.startswith("top-") or name == "rmse"]
    summary = largest.groupby(["method", "model"], sort=False)[measures].mean().reset_index()
    findings = []
    for row in summary[summary["model"] == "rf"].dropna(subset="top-1").to_dict("records"):
        paper, least, most = _PAPER_TOP_1[row["method"]]
        findings.append(Finding(paper, f"{row['top-1']:.0%} right", least <= row["top-1"] <= most))
    means = found.groupby(["method", "model", "n"], as_index=False)["top-1"].mean()
    drawn["accuracy"] = partial(
        figures.lines, means, "n", "top-1", "model", facet="method", log_x=True
    )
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
    found = []
    for each in [surrogate, *(fitted(landscape, common | {"settings": s}) for s in others)]:
        found.append(
            method.agreement(truth, method.tables(each.predict), each.predict)["agreement"]
        )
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
        findings=[Finding(paper, f"{kept:.0%}", kept >= 0.7)],
    )


def top_coalitions(
    landscape: Landscape, target: pd.DataFrame, options: dict[str, Any]
) -> pd.DataFrame:
    game = analysis.hypershap(fitted(landscape, options).predict, landscape.space, target)
    top = game.moebius.head(5).reset_index()
    return top.assign(coalition=top["coalition"].map(" + ".join))
