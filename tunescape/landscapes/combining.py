"""Several landscapes of one task as one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape.errors import InputError
from tunescape.landscapes import configurations, spaces
from tunescape.landscapes.importers.given_spaces import fitted
from tunescape.landscapes.landscape import Landscape, Status
from tunescape.landscapes.scale import Scale


def combined(parts: Sequence[Landscape]) -> Landscape:
    """Their configurations in turn, with every seed that any has, on a scale fitted to them all.

    A hyperparameter that one of them did not vary has the baseline value there, as its runs did.
    """
    first, task = parts[0], parts[0].task
    if any(not np.array_equal(part.budgets, first.budgets) for part in parts):
        raise InputError("designs with different checkpoints cannot be combined")
    configs, space = searched(parts)
    seeds = pd.Index(np.concatenate([part.seeds for part in parts])).unique()

    def stacked(field: str, gap: Any) -> np.ndarray:
        pieces = []
        for part in parts:
            values = getattr(part, field)
            piece = np.full((len(values), len(seeds), *values.shape[2:]), gap)
            pieces.append(piece.astype(np.result_type(piece, values)))
            pieces[-1][:, seeds.get_indexer(part.seeds)] = values
        return np.concatenate(pieces)

    returns = stacked("returns", np.nan)
    return replace(
        first,
        serialized_space=space,
        configs=configs,
        seeds=seeds.to_numpy(),
        returns=returns,
        status=stacked("status", Status.MISSING.value),
        errors=stacked("errors", None),
        scale=Scale.of(task, returns),
        optimizer=None,
    )


def searched(parts: Sequence[Landscape]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """All their configurations, and a space that holds them."""
    task, names = parts[0].task, {name for part in parts for name in part.configs}
    if not task.trainable:  # so there is no baseline
        if any(set(part.configs) != names for part in parts):
            raise InputError("imported designs with different hyperparameters cannot be combined")
        configs = pd.concat([part.configs for part in parts], ignore_index=True)
        return fitted(parts[0].serialized_space, configs, "the designs")
    tables = [configurations.completed(part.configs, task, names) for part in parts]
    configs = pd.concat(tables, ignore_index=True)
    # A hyperparameter keeps the kind of range, linear or log, of the first that varied it.
    items = sorted(
        (item for part in parts for item in part.space.values()), key=lambda i: i.size == 1
    )
    union = ConfigurationSpace()
    union.add(list({item.name: item for item in reversed(items)}.values()))
    return configs, spaces.covering(union, configs, task).to_serialized_dict()
