"""Ablation paths (Fawcett and Hoos 2016): from a source to a target, the best change first."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape.analysis.objective import Config, Objective, active, evaluate, filled
from tunescape.analysis.seeds import mean_columns
from tunescape.errors import InputError
from tunescape.landscapes.encoding import vectors

_TIE = 1e-12  # gains this close differ by rounding, and go by the space's order


def ablation_path(
    objective: Objective, space: ConfigurationSpace, source: Config, target: Config
) -> pd.DataFrame:
    """A row for each step: the hyperparameter that takes its target value, the score and the gain.

    Step 0 is the source. A switch carries its conditional hyperparameters with it, at the target's
    values.
    """
    steps = ablation_steps(objective, space, [source], target)
    return steps[steps["chosen"]].drop(columns=["source", "chosen"]).set_index("step")


def ablation_steps(
    objective: Objective,
    space: ConfigurationSpace,
    sources: Sequence[Config],
    target: Config,
    follow: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Every change that each step of each path weighs. All paths advance in one call a step.

    With `follow`, another objective's steps, the paths take its choices instead of their own.
    """
    goal, spare = active(space, target), filled(space, target)
    given = [active(space, source) for source in sources]
    configs, ends = [spare | own for own in given], [spare | own | goal for own in given]
    current: dict[int, Any] = {}
    found = []
    # The sources are asked for with the first step, since each call may be a queue's wait.
    starts = [(index, None, None) for index in range(len(sources))]
    step = 1
    while True:
        in_force = _in_force(space, configs)
        configs = [spare | values for values in in_force]
        changes = starts + [
            (index, name, ends[index][name])
            for index, values in enumerate(in_force)
            for name, value in values.items()
            if value != ends[index][name]
        ]
        if not changes:
            break
        rows = [configs[i] | ({name: value} if name else {}) for i, name, value in changes]
        scores = evaluate(objective, space, pd.DataFrame(rows))
        current |= dict(enumerate(scores[: len(starts)]))
        gains = scores - np.array([current[index] for index, _, _ in changes])
        table = pd.DataFrame(changes, columns=["source", "hyperparameter", "value"], dtype=object)
        table = table.astype({"source": int}).assign(
            **mean_columns("score", scores), **mean_columns("gain", gains, "gain_")
        )
        table.insert(1, "step", np.where(table.index < len(starts), 0, step))
        table["chosen"] = table["step"] == 0
        rows_taken = _choices(table[table["step"] > 0], follow)
        table.loc[rows_taken, "chosen"] = True
        for row in rows_taken:
            index = changes[row][0]
            configs[index], current[index] = rows[row], scores[row]
        found.append(table)
        starts, step = [], step + 1
    return pd.concat(found).sort_values(["source", "step"], kind="stable", ignore_index=True)


def _in_force(space: ConfigurationSpace, configs: list[Any]) -> list[dict[str, Any]]:
    """Each configuration's active values, from one check of them all."""
    flags = np.isfinite(vectors(space, pd.DataFrame(configs))).T
    return [
        {name: config[name] for name in compress(space, row)}
        for config, row in zip(configs, flags, strict=True)
    ]


def _choices(candidates: pd.DataFrame, follow: pd.DataFrame | None) -> list[int]:
    """The row that each path takes."""
    if follow is None:
        best = candidates.groupby("source")["score"].transform("max")
        return (
            candidates[candidates["score"] >= best - _TIE].groupby("source").head(1).index.tolist()
        )
    keys = ["source", "step", "hyperparameter"]
    taken = candidates.reset_index().merge(follow.loc[follow["chosen"], keys])["index"]
    if len(taken) != candidates["source"].nunique():
        raise InputError("follow must hold the steps from the same sources to the same target")
    return taken.tolist()
