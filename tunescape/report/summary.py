"""What a report leads with: the best configurations, what matters, and how far to trust that."""

import pandas as pd

from tunescape.landscapes.landscape import Status, has_result
from tunescape.report import figures
from tunescape.report.drawing import label
from tunescape.report.findings import Findings
from tunescape.report.page import Figure, Section
from tunescape.surrogates.examples import FEWEST_CONFIGS
from tunescape.wording import counted
from tunescape.workflows.methods import shared_top

MOST_HYPERPARAMETERS = 12  # in a figure
_N_BEST = 5
_UNKNOWN = "Not known"
_NOTABLE = 0.05  # as a share of the variance
_METRICS = {"final": "final {}", "max": "best-checkpoint {}", "auc": "time-averaged {}"}
_EFFECTS = {"total": "with interactions", "importance": "alone"}
_QUALITIES = {
    "tau": "ranking: Kendall's tau",
    "spearman": "ranking: Spearman",
    "rmse": "error: RMSE",
    "top_rmse": "error: RMSE of the best tenth",
}
_FATES = {
    Status.DIVERGED: "Diverged, and scored as {fill}",
    Status.FAILED: "Failed, and left out",
    Status.MISSING: "Missing",
}


def about(found: Findings) -> list[str]:
    landscape, scale = found.landscape, found.landscape.scale
    sizes = map(counted, landscape.returns.shape, ["configuration", "seed", "checkpoint"])
    design = f", in the design {found.design}" * bool(found.design)
    fates = [
        f"{fate.format(fill=label(scale.fill))}: {counted(count, 'run')}."
        for status, fate in _FATES.items()
        if (count := landscape.counts()[status])
    ]
    worst, best = (scale.low, scale.high)[:: 1 if scale.higher_is_better else -1]
    measure = _measured(found)
    mean = ", averaged over seeds" * (len(landscape.seeds) > 1)
    better = "higher" if scale.higher_is_better else "lower"
    is_scaled = worst != best and (worst, best) != (0, 1)
    scaled = f", scaled so that {label(worst)} is 0 and {label(best)} is 1" if is_scaled else ""
    floor = (
        "" if scale.floor is None else f" Anything worse than {label(scale.floor)} counts as that."
    )
    return [
        " ".join([f"{', '.join(sizes)}{design}.", *fates]),
        f"A score is the {measure} ({better} is better){mean}{scaled}.{floor}",
    ]


def _measured(found: Findings) -> str:
    has_curves = len(found.landscape.budgets) > 1
    return _METRICS[found.metric].format(found.measure) if has_curves else found.measure


def best(found: Findings) -> Section:
    landscape, ranked = found.landscape, found.ranked
    top = ranked.head(len(ranked) if len(ranked) < FEWEST_CONFIGS else _N_BEST)
    measure = _measured(found)

    def recorded(position: int) -> str:
        return f"{found.unscaled_curves(position, found.metric)[:, -1].mean():.5g}"

    rows = {
        measure: top.index.to_series().map(recorded),
        "score": top["score"].map(_decimals),
    }
    if top["width"].notna().any():
        rows |= {f"score, 95% {end}": top[end].map(_decimals) for end in ("low", "high")}
    n_runs = pd.Series(has_result(landscape.status).sum(axis=1))[top.index]
    if (n_runs < len(landscape.seeds)).any():
        rows["seeds"] = n_runs.map(str)
    configs = landscape.configs.loc[top.index, found.names]
    table = pd.concat([pd.DataFrame(rows), configs.astype(object).map(label)], axis=1).T.add_prefix(
        "#", axis=1
    )
    first, median = ranked.index[0], found.median
    against = f", against the median one's {recorded(median)}" * (len(ranked) > 2)
    note = "Configurations are numbered by position, from 0."
    return Section(
        "Best configurations",
        [note + " A dash is an inactive hyperparameter." * bool(configs.isna().any(axis=None))],
        table=table,
        rule_after=len(rows),
        headline="All tie" if found.all_tied and len(ranked) > 1 else f"#{first} leads",
        finding=f"The {measure} of #{first} is {recorded(first)}{against}. " + _rivals(ranked),
    )


def _rivals(ranked: pd.DataFrame) -> str:
    first, others = ranked.iloc[0], ranked.iloc[1:]
    if others.empty:
        return "No other configuration has a score."
    if n_tied := (others["score"] == first["score"]).sum():
        return f"It ties with {counted(n_tied, 'other')}."
    if pd.isna(first["low"]):
        return "It has one run, so its lead may be luck."
    if n_close := (others["high"].fillna(others["score"]) >= first["low"]).sum():
        return f"Its 95% interval overlaps with {counted(n_close, 'other')}, so the lead is unsure."
    return "No other's 95% interval reaches its own."


def what_matters(found: Findings) -> Section:
    title = "What matters"
    if not found.surrogate:
        reason = "Telling that takes a surrogate."
        return Section(title, missing=reason, headline=_UNKNOWN, finding=reason)
    effects, pairs = found.decomposition
    shown, rest = found.names[:MOST_HYPERPARAMETERS], found.names[MOST_HYPERPARAMETERS:]
    parts = []
    for column, source in _EFFECTS.items():
        refitted = pd.DataFrame([each[column] for each in found.refitted_effects], columns=shown)
        part = {"importance": effects[column][shown], "low": refitted.min(), "high": refitted.max()}
        parts.append(pd.DataFrame(part).assign(source=source))
    chart = figures.importance(pd.concat(parts).reset_index(names="hyperparameter"))
    notes = ["Shares of the score's variance over the whole space, by functional ANOVA."]
    if found.refits:
        notes.append(f"Lines span {counted(len(found.refits), 'refit')} of the surrogate.")
    if len(pairs) and (share := pairs["importance"].iloc[0]) >= _NOTABLE:
        notes.append(f"The strongest pair is {label(pairs.index[0])}, with {share:.0%}.")
    if rest:
        most = effects["total"][rest[0]]
        notes.append(f"Not shown: {counted(len(rest), 'more hyperparameter')}, up to {most:.1%}.")

    first, *others = found.names
    alone, total = effects.loc[first, ["importance", "total"]]
    finding = f"It explains {min(alone, total):.0%} of the variance alone, and {total:.0%} with "
    notable = [f"{n} ({s:.0%})" for n, s in effects["total"][others[:2]].items() if s >= _NOTABLE]
    finding += "interactions." + f" Next, with theirs: {' and '.join(notable)}." * bool(notable)
    if found.warning:
        first, finding = _UNKNOWN, f"The surrogate points to {first}, but cannot be relied on."
    return Section(
        title,
        [" ".join(notes)],
        [Figure(chart)],
        headline=first,
        finding=finding,
        warning=found.warning,
    )


def trust(found: Findings) -> Section:
    title = "How far to trust it"
    if not found.surrogate:
        reason = found.no_surrogate
        return Section(title, missing=reason, headline="Measurements only", finding=reason)
    quality = found.surrogate.quality
    caveats = [f"{quality.caveat.capitalize()}."] if quality.caveat else []
    checks = [_stability(found), _checked(found)]
    table = quality.table.map(_decimals).T.rename(_QUALITIES)
    origin = "fitted for this page" if found.fitted_here else "fitted beforehand"
    model = (
        f"What matters is read off a surrogate, model={found.surrogate.model}, {origin} on "
        f"{counted(len(quality.scores), 'configuration')}. {quality.verdict}"
    )
    return Section(
        title,
        [model, " ".join(checks)],
        table=table,
        headline=quality.trust.value,
        finding=" ".join(caveats + checks),
        warning=found.warning,
    )


def _stability(found: Findings) -> str:
    if not found.refits:
        return f"Its stability is untested: {found.obstacle}."
    refitted = [effects["total"] for effects in found.refitted_effects]
    shared = shared_top(found.decomposition.effects["total"], refitted)
    if "top-1" not in shared:
        return "With one hyperparameter there is no ranking to test."
    n_same = round(shared["top-1"] * len(refitted))
    three = f" They share {shared['top-3']:.0%} of the top 3." if "top-3" in shared else ""
    return (
        f"Of {counted(len(refitted), 'refit')} on 80% of the configurations, {n_same} "
        f"put the same hyperparameter first.{three}"
    )


def _checked(found: Findings) -> str:
    if not found.checks:
        others = ", only another surrogate" if found.truths else ""
        return f"Real training has not checked it{others}."
    agreement = pd.concat(result.tables["agreement"] for result in found.checks)
    hits = agreement.reindex(columns=["top-1"])["top-1"].dropna()
    checks = f"Real training has checked it in {counted(len(agreement), 'place')}"
    return (
        f"{checks}, and agrees on what comes first in {hits.mean():.0%} of cases."
        if len(hits)
        else f"{checks}."
    )


def _decimals(value: float) -> str:
    return "-" if pd.isna(value) else f"{value:.3f}"
