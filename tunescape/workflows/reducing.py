"""`reduce`: a smaller space that keeps the hyperparameters which matter (the paper's 7.3)."""

from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape import analysis, surrogates
from tunescape.analysis.objective import Objective, evaluate, filled, with_values
from tunescape.errors import InputError
from tunescape.landscapes.files import output_file
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.settings import NATURAL, Setting
from tunescape.landscapes.space_files import write_space
from tunescape.surrogates import Surrogate
from tunescape.workflows.choosing import choose
from tunescape.workflows.results import Result
from tunescape.workflows.subject import Source, Subject

_N_SEARCHED, _N_KEPT, _N_ROUNDS = 4096, 16, 6
_MOST_HYPERPARAMETERS = 20  # every subset is tried


def reduce(
    landscape: Source,
    out: str | Path,
    size: int = 3,
    *,
    surrogate: str | Path | Surrogate | None = None,
    n_refits: int = 10,
    n_sources: int = 100,
    seed: int = 0,
    metric: str | None = None,
    design: str | None = None,
) -> Result:
    """Write the space of the `size` hyperparameters whose coalitions weigh most to the file `out`.

    Args:
        n_refits: How many halves of the landscape test the choice's stability.
    """
    n_refits, path = NATURAL.legal(n_refits, "n_refits"), output_file(out, landscape)
    subject = Subject.of(landscape, design, metric, surrogate)
    space, task = subject.landscape.space, subject.landscape.task
    varied = [name for name in space if space[name].size > 1]
    size = Setting(int, low=1, high=len(varied)).legal(size, "size")
    (target,) = choose(subject, 0).values()
    if len(varied) > _MOST_HYPERPARAMETERS:
        raise InputError(f"reduce weighs at most {_MOST_HYPERPARAMETERS} hyperparameters")
    subsets = [
        names for names in combinations(varied, size) if _all_can_act(space, names, task.baseline)
    ]
    if not subsets:
        raise InputError(f"no {size} hyperparameters can act without another; raise size")

    def moebius(objective: Objective) -> pd.Series:
        return analysis.hypershap(objective, space, target, n_sources, seed).moebius["moebius"]

    predict = subject.surrogate.predict
    values = moebius(predict)
    kept, weight = _heaviest(values, subsets)
    result = Result.on(subject, f"a space of {', '.join(kept)}", kept=kept, space=str(out))
    inside = [set(names) <= set(kept) for names in values.index]
    result.tables["Moebius values"] = values.reset_index().assign(kept=inside)
    result.most_shown["Moebius values"] = 10
    result.notes.append(f"Their coalitions hold {weight:.0%} of the Moebius values' total size.")
    if n_refits:
        halves = surrogates.refits(subject.surrogate, subject.landscape, n_refits, share=0.5)
        choices = Counter(_heaviest(moebius(half), subsets)[0] for half in halves)
        table = pd.DataFrame(choices.most_common(), columns=["choice", "halves"])
        result.tables["choices on random halves of the landscape"] = table
        result.notes.append(f"{choices[kept]} of {n_refits} halves make the same choice.")

    fixed = {name: space[name].default_value for name in space if name not in kept}
    whole, reduced = (
        _best_score(predict, space, filled(space, target), each) for each in ({}, fixed)
    )
    result.about |= {"best": whole, "best when reduced": reduced}
    share = f", {reduced / whole:.0%} of it" if whole > 0 else ""
    values_of_rest = ", ".join(f"{name}={value}" for name, value in fixed.items())
    rest = "their baseline values" if task.trainable else values_of_rest
    result.notes.append(
        f"The surrogate's best score is {whole:.3g} in the whole space and {reduced:.3g} in the "
        f"reduced one{share}, with the rest at {rest}."
    )
    result.notes += _outside(fixed, task.baseline)
    result.add_fit(subject)
    write_space(space, kept, path)
    result.notes.append(f"The space is in {out}.")
    return result.keep(subject, subject.name("reduce", size, n_sources, seed))


def _all_can_act(
    space: ConfigurationSpace, names: tuple[str, ...], baseline: dict[str, Any]
) -> bool:
    """A conditional hyperparameter needs its switch to be kept too, or to be on at the baseline."""
    values = {name: baseline.get(name, item.default_value) for name, item in space.items()}
    return all(
        rule.satisfied_by_value(values) or {p.name for p in space.parents_of[name]} <= set(names)
        for name in names
        for rule in space.parent_conditions_of[name]
    )


def _heaviest(moebius: pd.Series, subsets: list[tuple[str, ...]]) -> tuple[tuple[str, ...], float]:
    """The subset whose coalitions' values are largest in sum, with its share of all."""
    sizes = {frozenset(names): abs(value) for names, value in moebius.items()}

    def weight(names: tuple[str, ...]) -> float:
        parts = (part for count in range(len(names)) for part in combinations(names, count + 1))
        return sum(sizes.get(frozenset(part), 0) for part in parts)

    best = max(subsets, key=weight)
    return best, weight(best) / (sum(sizes.values()) or 1)


def _best_score(
    objective: Objective, space: ConfigurationSpace, start: dict[str, Any], fixed: dict[str, Any]
) -> float:
    """By random search, in which later rounds redraw a few values of the best so far."""
    stream, best = np.random.default_rng(0), pd.DataFrame([start])
    for round_number in range(_N_ROUNDS):
        drawn = sample(space, _N_SEARCHED, round_number)
        parents = best.sample(_N_SEARCHED, replace=True, random_state=stream, ignore_index=True)
        redrawn = stream.random(drawn.shape) < (0.25 if round_number else 1)
        table = pd.concat([best, drawn.where(redrawn, parents)], ignore_index=True)
        table = with_values(table, fixed)
        scores = evaluate(objective, space, table)[:, 0]
        best = table.iloc[np.argsort(-scores)[:_N_KEPT]]
    return float(scores.max())


def _outside(fixed: dict[str, Any], baseline: dict[str, Any]) -> list[str]:
    """A default is the value in range that is nearest to the baseline."""
    moved = [
        f"{name}={value:g} for {baseline[name]:g}"
        for name, value in fixed.items()
        if name in baseline and not np.isclose(value, baseline[name], 1e-6, 0)
    ]
    note = f"Baselines outside the space are estimated at the nearest values: {', '.join(moved)}."
    return [note] if moved else []
