"""More data, better data and smaller spaces: the paper's section 7."""

import logging
from dataclasses import replace

import numpy as np

from tunescape.landscapes.combining import combined
from tunescape.landscapes.landscape import Landscape
from tunescape.workflows.studies.lab import (
    GET_SEARCHES,
    Finding,
    Lab,
    Outcome,
    needing,
    seed_counts,
    sizes,
)
from tunescape.workflows.studies.measures import boxes, lines, medians

log = logging.getLogger(__name__)


def scaling(lab: Lab) -> Outcome:
    """Quality against the number of configurations and of seeds (Figure 6)."""
    units = []
    for entry in lab.extended():
        whole = lab.cut(entry.landscape)
        parts = [("configurations", n, lab.cut(entry.landscape, n)) for n in sizes(whole)]
        parts += [("seeds", n, lab.cut(entry.landscape, n_seeds=n)) for n in seed_counts(whole)]
        units += [
            lab.fit(part, {"of": of, "n": n, "landscape": entry.name}) for of, n, part in parts
        ]
    fits = lab.shelf.table(units)
    summary, findings, drawn = medians(fits, ["of", "n"]), [], {}
    for of, rows in fits.groupby("of"):
        # Only landscapes that have every size, or the trend would be one of tasks.
        taus = rows.pivot_table("tau", "n", "landscape")
        whole = taus.dropna(axis=1) if taus.notna().all().any() else taus.dropna()
        if len(tau := whole.median(axis=1)) > 2:
            gains = tau.diff() / np.log(tau.index.to_series()).diff()
            here = "tau " + ", ".join(f"{value:.2f} at {n}" for n, value in tau.items())
            agrees = tau.iloc[-1] > tau.iloc[0] and gains.iloc[-1] < gains.iloc[1]
            test = "a gain, and less of it for the last doubling than for the first"
            findings.append(Finding(f"More {of} help, by ever less", here, test, agrees))
        drawn[of] = lines(rows, "landscape")
    return Outcome({"medians": summary, "fits": fits}, drawn, findings)


def better_data(lab: Lab) -> Outcome:
    """Whole learning curves, and SMAC's configurations added to the sample (Figure 7)."""
    smac = [entry.landscape for entry in lab.data.entries if entry.optimizer == "smac"]
    searched = {
        entry: search
        for entry in lab.data.entries
        for search in smac
        if not entry.optimizer and _alike(entry.landscape, search)
    }
    if not searched:
        log.warning("study=better_data: its second half needs SMAC's runs: %s", GET_SEARCHES)
    units = []
    for entry in searched or lab.extended():
        sample, name = lab.cut(entry.landscape), {"landscape": entry.name}
        units.append(lab.fit(sample, {"data": "sample"} | name))
        units.append(lab.fit(sample, {"data": "with curves"} | name, curves=True))
        if searched:
            both = combined([_final(sample), _final(searched[entry])]).with_scale(sample.scale)
            units.append(lab.fit(both, {"data": "with SMAC"} | name))
    fits = lab.shelf.table(units)
    summary = medians(fits, "data")
    found, findings = summary.set_index("data"), []
    if {"sample", "with curves"} <= set(found.index):
        before, after = found.loc[["sample", "with curves"], "tau"]
        paper, here = "Learning curves barely change it", f"tau {before:.2f} becomes {after:.2f}"
        findings.append(Finding(paper, here, "by under 0.05", abs(after - before) < 0.05))
    if {"sample", "with SMAC"} <= set(found.index):
        before, after = found.loc[["sample", "with SMAC"], "top_rmse"]
        here = f"{before:.3f} becomes {after:.3f}"
        findings.append(
            Finding("SMAC's data lowers the top-10% RMSE", here, "lower", after < before)
        )
    drawn = {"data": boxes(fits, "landscape", "data")}
    return Outcome({"medians": summary, "fits": fits}, drawn, findings)


def reduced_spaces(lab: Lab) -> Outcome:
    """Surrogates of reduced spaces beside those of the whole space (Figure 8)."""
    pairs = [
        (whole, entry)
        for entry in lab.data.entries
        for whole in lab.data.samples("ARLBench")
        if entry.is_reduced and not entry.optimizer and entry.landscape.task == whole.landscape.task
    ]
    command = "tunescape reduce landscape=DIR out=FILE, then tunescape generate space=FILE"
    needing(pairs, "a task's landscapes in its whole space and in a reduced one", command)
    scales = {each: whole.landscape.scale for whole, entry in pairs for each in (whole, entry)}
    units = [
        lab.fit(
            lab.cut(entry.landscape.with_scale(scale), size),
            {"task": entry.task, "landscape": entry.name, "n": size},
        )
        for entry, scale in scales.items()
        for size in sizes(lab.cut(entry.landscape))
    ]
    fits = lab.shelf.table(units)
    summary = medians(fits, ["task", "landscape", "n"]).drop(columns="landscapes")
    errors, findings = summary.pivot(index="n", columns="landscape", values="rmse"), []
    for whole, entry in pairs:
        if len(both := errors.reindex(columns=[whole.name, entry.name]).dropna()):
            before, after = both.iloc[-1]
            here = f"{entry.name}: {before:.3f} becomes {after:.3f} at {both.index[-1]}"
            findings.append(
                Finding("A well reduced space lowers the RMSE", here, "lower", after < before)
            )
    drawn = {"spaces": lines(fits, "landscape")}
    return Outcome({"medians": summary, "fits": fits}, drawn, findings)


def _alike(first: Landscape, second: Landscape) -> bool:
    facts = [(each.task.name, set(each.configs), each.budgets[-1]) for each in (first, second)]
    return facts[0] == facts[1]


def _final(landscape: Landscape) -> Landscape:
    """An optimiser's runs may have no other checkpoint."""
    return replace(landscape, returns=landscape.returns[..., -1:], budgets=landscape.budgets[-1:])
