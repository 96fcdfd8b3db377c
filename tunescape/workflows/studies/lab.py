"""What every study works with, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tunescape import surrogates
from tunescape.errors import InputError
from tunescape.landscapes.landscape import Landscape
from tunescape.surrogates import Surrogate
from tunescape.workflows.studies.data import Data, Entry
from tunescape.workflows.studies.measures import METRICS
from tunescape.workflows.studies.units import Shelf, Unit

RL_SUITES, SUPERVISED_SUITES = ("ARLBench", "HPO-RL-Bench"), ("LCBench", "PD1")
PAPER_SIZE, PAPER_SEEDS = 256, 3  # what the paper cuts landscapes to, to compare suites
GET_ARLBENCH = "tunescape generate task=cc_acrobot_ppo out=runs/acrobot, or data=arlbench:TASK"
GET_LCBENCH = "tunescape import path=lcbench:Fashion-MNIST out=runs/fashion"
GET_SEARCHES = "tunescape optimize landscape=DIR optimizer=smac, or data=arlbench:smac/TASK"

_QUICK_TRIALS, _QUICK_CONFIGS = 5, 2048
_SEED_COUNTS = (1, 3, 5, 10, 15, 30)


class Finding(NamedTuple):
    paper: str
    here: str
    test: str  # what counts as agreeing
    agrees: bool


@dataclass
class Outcome:
    tables: dict[str, pd.DataFrame]  # the first ones are printed
    figures: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    n_printed: int = 1


@dataclass
class Lab:
    data: Data
    shelf: Shelf
    quick: bool
    n_trials: int | None

    def protocol(self, model: str) -> dict[str, Any]:
        """The options of `fit`. `auto` is tested on the same ten folds as the paper's models."""
        if model == "auto":
            return {"model": model, "n_folds": 10}
        n_trials = self.n_trials or (_QUICK_TRIALS if self.quick else None)
        return {"model": model, "n_trials": n_trials, "n_repeats": 1 if self.quick else 5}

    def cut(
        self, landscape: Landscape, n_configs: int | None = None, n_seeds: int | None = None
    ) -> Landscape:
        """A random part, which lies within every larger one, and the first seeds."""
        size = n_configs or (_QUICK_CONFIGS if self.quick else None)
        rows = np.sort(np.random.default_rng(0).permutation(len(landscape.configs))[:size])
        return landscape.select(rows.tolist(), range(len(landscape.seeds))[:n_seeds])

    def fit(
        self, landscape: Landscape, labels: dict[str, Any], model: str = "rf", **options: Any
    ) -> Unit:
        options = {"metric": "final", "curves": False} | options | self.protocol(model)
        return Unit(tested, {"landscape": landscape, "options": options}, labels)

    def samples(self) -> list[Entry]:
        return needing(self.data.samples(), "a landscape of random configurations", GET_ARLBENCH)

    def arlbench(self) -> list[Entry]:
        return needing(self.data.samples("ARLBench"), "ARLBench's landscapes", GET_ARLBENCH)

    def extended(self) -> list[Entry]:
        """The paper extends Lunar Lander and Acrobot. Without those, any of ARLBench's will do."""
        entries = self.arlbench()
        return [e for e in entries if "lunar_lander" in e.task or "acrobot" in e.task] or entries


def needing(found: Any, what: str, command: str) -> Any:
    if not found:
        raise InputError(f"it needs {what}: {command}")
    return found


def sizes(landscape: Landscape) -> list[int]:
    """32, 64, 128 and so on, and then all."""
    count = len(landscape.configs)
    return [2**power for power in range(5, (count - 1).bit_length())] + [count]


def seed_counts(landscape: Landscape) -> list[int]:
    return [n for n in _SEED_COUNTS if n < len(landscape.seeds)] + [len(landscape.seeds)]


def fitted(landscape: Landscape, options: dict[str, Any]) -> Surrogate:
    """On one core, since the units are what is spread."""
    return surrogates.fit(landscape, **options, workers=1, progress=False)


def tested(landscape: Landscape, options: dict[str, Any]) -> pd.DataFrame:
    """The paper's figures: a row for each search, with means over the test folds."""
    surrogate = fitted(landscape, options)
    if surrogate.searches:
        return pd.DataFrame(surrogate.searches)[[*METRICS, "trials_rmse"]]
    return pd.DataFrame([surrogate.quality.fold_means])
