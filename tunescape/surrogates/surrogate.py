"""A fitted surrogate: predictions, noisy runs, and objectives for optimisers."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape.errors import InputError
from tunescape.landscapes import encoding, spaces
from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.encoding import Configs
from tunescape.landscapes.scale import Scale
from tunescape.landscapes.settings import COUNT
from tunescape.landscapes.suggesting import suggest
from tunescape.surrogates import models, storage
from tunescape.surrogates.metrics import Metrics
from tunescape.surrogates.noise import Noise
from tunescape.surrogates.parallel import in_chunks
from tunescape.surrogates.quality import Quality, shown
from tunescape.surrogates.regressors import Settings

_MOST_DRAWS = 200_000_000
_ROWS_PER_DRAW = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Surrogate:
    task: str
    model: str
    settings: Settings
    seed: int
    metric: str
    scale: Scale
    serialized_space: dict[str, Any]
    fixed: dict[str, Any]  # the hyperparameters that the landscape did not vary
    budgets: list[int]  # the checkpoints' if fitted on curves, else only the last
    quality: Quality
    searches: list[dict[str, Any]]  # each repeat's winning settings, and its mean test metrics
    predictor: models.Predictor
    noise: Noise

    @cached_property
    def space(self) -> ConfigurationSpace:
        return spaces.deserialized(self.serialized_space)

    def predict(self, configs: Configs, budget: Any = None) -> Floats:
        """Each configuration's mean score. `budget` is in steps: one for all, or one for each."""
        return in_chunks(self.predictor, self._inputs(configs, budget))

    def sample(
        self, configs: Configs, n_runs: int = 1, budget: Any = None, seed: Any = None
    ) -> Floats:
        """Scores of single runs, [config, run]. Without a `seed` they differ on every call."""
        inputs, n_runs = self._inputs(configs, budget), COUNT.legal(n_runs, "n_runs")
        if len(inputs) * n_runs > _MOST_DRAWS:
            raise InputError(f"sample draws at most {_MOST_DRAWS:,} runs at a time")
        predicted, stream = in_chunks(self.predictor, inputs), np.random.default_rng(seed)
        result = np.empty((len(inputs), n_runs))
        for start in range(0, len(inputs), _ROWS_PER_DRAW):
            rows = slice(start, start + _ROWS_PER_DRAW)
            result[rows] = self.noise.draw(inputs[rows], predicted[rows], n_runs, stream)
        return result

    def score(self, config: Any, budget: float | None = None, seed: int | None = None) -> float:
        """One configuration's mean score, or with a `seed` one run's, the same on every call."""
        if seed is None:
            return self.predict(config, budget).item()
        own = zlib.crc32(self._inputs(config, budget).tobytes())
        return self.sample(config, budget=budget, seed=[seed, own]).item()

    def smac_objective(self, noisy: bool = False) -> Callable[..., float]:
        """A target function over `self.space`. SMAC minimises, so it gives 1 - score."""

        def cost(config: Any, seed: int = 0, budget: float | None = None) -> float:
            return 1 - self.score(config, budget, seed if noisy else None)

        return cost

    def optuna_objective(
        self, noisy: bool = False, budget: float | None = None
    ) -> Callable[[Any], float]:
        """For a study with direction="maximize". A trial's number seeds its noise."""

        def score(trial: Any) -> float:
            return self.score(suggest(trial, self.space), budget, trial.number if noisy else None)

        return score

    def save(self, folder: str | Path) -> None:
        storage.write(self, folder)

    def __repr__(self) -> str:
        curves = " at any budget" if len(self.budgets) > 1 else ""
        lines = [
            f"{self.task}: model={self.model} predicts the {self.metric} score{curves}, "
            f"from {len(self.quality.scores)} configurations"
        ]
        if self.settings:
            lines.append(", ".join(f"{key}={_short(v)}" for key, v in self.settings.items()))
        if self.searches:
            means = pd.DataFrame(self.searches)[list(Metrics._fields)]
            lines.append("The search saw every fold, so these figures are a little optimistic.")
            lines += ["", shown(means.rename(lambda index: f"search {index + 1}, mean of folds"))]
        return "\n".join([*lines, "", repr(self.quality)])

    def _inputs(self, configs: Configs, budget: Any) -> Floats:
        table = encoding.as_table(configs)
        encoding.check_allowed(self.space, table, self.fixed)
        features = encoding.features(self.space, table, models.is_one_hot(self.model))
        first, last = self.budgets[0], self.budgets[-1]
        try:
            steps = np.broadcast_to(np.array(last if budget is None else budget, float), len(table))
        except (ValueError, TypeError) as error:
            raise InputError("budget is a number, or one for each configuration") from error
        if not np.isclose(steps, steps.clip(first, last), rtol=1e-9).all():
            if first == last:
                raise InputError(f"this surrogate knows only budget {last}; fit with curves=true")
            raise InputError(f"budget must be from {first} to {last}")
        return features if first == last else np.column_stack([features, steps / last])


def load(folder: str | Path) -> Surrogate:
    """A surrogate that `save` or `tunescape fit` wrote. No code from the file is run."""
    return storage.read(folder, Surrogate)


def _short(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
