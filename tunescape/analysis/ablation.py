"""Ablation paths (Fawcett and Hoos 2016): from a source to a target, the best change first."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape.analysis.objective import Config, Objective, active, evaluate, filled
from tunescape.analysis.seeds import mean_columns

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
    configs = [filled(space, source, target) for source in sources]
    ends = [filled(space, target, source) for source in sources]
    current: dict[int, Any] = {}
    found = []
    # The sources are asked for with the first step, since each call may be a queue's wait.
    starts = [(index, None, None) for index in range(len(sources))]
    step = 1
    while changes := starts + _changes(space, configs, ends):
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
        for index, candidates in table[table["step"] > 0].groupby("source"):
            row = _choice(candidates, follow)
            table.loc[row, "chosen"] = True
            configs[index], current[index] = filled(space, rows[row], target), scores[row]
        found.append(table)
        starts, step = [], step + 1
    return pd.concat(found).sort_values(["source", "step"], kind="stable", ignore_index=True)


def _changes(space: ConfigurationSpace, configs: list[Any], ends: list[Any]) -> list[Any]:
    return [
        (index, name, end[name])
        for index, (config, end) in enumerate(zip(configs, ends, strict=True))
        for name in active(space, config)
        if config[name] != end[name]
    ]


def _choice(candidates: pd.DataFrame, follow: pd.DataFrame | None) -> int:
    if follow is None:
        return (candidates["score"] >= candidates["score"].max() - _TIE).idxmax()
    keys = ["source", "step", "hyperparameter"]
    return candidates.reset_index().merge(follow.loc[follow["chosen"], keys])["index"].item()
