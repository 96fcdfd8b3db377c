"""From a list of results to a landscape: its axes, and how each run ended."""

import logging
import sys
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.designs import check_size
from tunescape.landscapes.landscape import Landscape, Status
from tunescape.landscapes.scale import Scale
from tunescape.landscapes.tasks import Task

STOPPED = "it stopped before the last budget"
_HUGE = 1e30  # the largest float32 and float64 lie beyond
log = logging.getLogger(__name__)


class Searched(NamedTuple):
    """Configurations, and a serialised space that holds every one."""

    configs: pd.DataFrame
    space: dict[str, Any]


def results(
    config: Any, value: Any, seed: Any = 0, budget: Any = 1, error: Any = None
) -> pd.DataFrame:
    """A row for each value. `config` is a position, and `error` says why a run failed."""
    columns = {"config": config, "seed": seed, "budget": budget, "error": error}
    return pd.DataFrame({"value": np.array(value, dtype=float)} | columns)


def curve_results(curves: list[tuple[int, int, Any, Any]]) -> pd.DataFrame:
    """From each run's configuration, seed, budgets and values."""
    configs, seeds, budgets, values = zip(*curves, strict=True)
    lengths = list(map(len, values))
    return results(
        np.repeat(configs, lengths),
        np.concatenate([np.array(curve, dtype=float) for curve in values]),
        np.repeat(seeds, lengths),
        np.concatenate(budgets),
    )


def without_placeholders(values: Floats) -> Floats:
    """NaN for infinities, and for what programs write in place of a crashed run's score."""
    size = np.abs(values)
    arlbench = np.isclose(size, sys.float_info.min, rtol=0.1, atol=0)
    extreme = (size >= _HUGE) | np.isin(size, [2**31 - 1, 2**31, 2.0**63])
    return np.where(arlbench | extreme, np.nan, values)


def assemble(
    task: Task, searched: Searched, rows: pd.DataFrame, source: object, budget: float | None = None
) -> Landscape:
    """The landscape of `results`, up to `budget` or the largest.

    Its checkpoints are the budgets that all finished runs share. So a multi-fidelity search, whose
    runs begin at different budgets, has one. Configurations keep their order.
    """
    values = np.where(rows["error"].isna(), without_placeholders(rows["value"].to_numpy()), np.nan)
    rows = rows.assign(value=values)
    last = _last_budget(rows, source, budget)
    rows = rows[rows["budget"] <= last]
    run = rows.groupby(["config", "seed"]).ngroup()
    scored = rows["value"].notna()
    finished = run.isin(run[scored & (rows["budget"] == last)])
    counts = rows["budget"][finished].value_counts()
    budgets = np.sort(counts.index[counts >= counts[last]].to_numpy(float))

    shared = rows["budget"].isin(budgets)
    if n_lost := (scored & ~shared).sum():
        log.warning(
            "%s: %d results are left out, at budgets that not all finished runs have; "
            "budget=N scores at another than %g",
            *(source, n_lost, last),
        )
    kept = rows[shared | ~scored]
    positions, config_at = np.unique(kept["config"], return_inverse=True)
    seeds, seed_at = np.unique(kept["seed"].to_numpy(np.int64), return_inverse=True)
    check_size(len(positions), len(seeds), len(budgets))
    returns, status, errors = _arrays(kept, (config_at, seed_at), budgets)
    return Landscape(
        task=task,
        serialized_space=searched.space,
        configs=searched.configs.iloc[positions].reset_index(drop=True),
        seeds=seeds,
        budgets=budgets.astype(np.int64) if (budgets % 1 == 0).all() else budgets,
        returns=returns,
        status=status,
        errors=errors,
        scale=Scale.of(task, returns),
    )


def _last_budget(rows: pd.DataFrame, source: object, wanted: float | None) -> float:
    budgets = np.unique(rows["budget"][rows["value"].notna()].to_numpy(float))
    if not budgets.size:
        raise InputError(f"{source} holds no run with a score")
    last = budgets[-1] if wanted is None else budget_among(budgets, wanted, source)
    if not last > 0:
        raise InputError(f"{source}: the last budget must be above 0, not {last:g}")
    return last


def budget_among(budgets: Floats, wanted: float, source: object) -> float:
    """Budgets like 100 / 9 need not be typed to their last digit."""
    nearest = budgets[np.abs(budgets - wanted).argmin()]
    if not np.isclose(nearest, wanted, rtol=1e-3):
        raise InputError(f"{source} has no budget {wanted:g}; the nearest is {nearest:g}")
    return nearest


def _arrays(
    rows: pd.DataFrame, at: tuple[np.ndarray, np.ndarray], budgets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    def runs(mask: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        return at[0][mask], at[1][mask]

    shape = (at[0].max() + 1, at[1].max() + 1)
    scored, failed = rows["value"].notna(), rows["error"].notna()
    returns = np.full((*shape, len(budgets)), np.nan)
    checkpoints = np.searchsorted(budgets, rows["budget"][scored])
    returns[(*runs(scored), checkpoints)] = rows["value"][scored]

    status, errors = np.full(shape, Status.MISSING, dtype="U8"), np.full(shape, None)
    status[at], errors[at] = Status.FAILED, STOPPED
    status[runs(~scored)] = Status.DIVERGED
    status[runs(failed)], errors[runs(failed)] = Status.FAILED, rows["error"][failed]
    status[np.isfinite(returns).all(axis=-1)] = Status.DONE
    errors[status != Status.FAILED] = None
    return returns, status, errors
