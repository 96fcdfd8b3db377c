"""What several sections of a report draw on, each worked out once."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tunescape import analysis, surrogates
from tunescape.analysis.variance import Decomposition
from tunescape.errors import InputError
from tunescape.landscapes.landscape import Landscape, has_result
from tunescape.surrogates import Surrogate
from tunescape.surrogates.quality import Trust
from tunescape.workflows import Result
from tunescape.workflows.subject import Subject

_SOBOL_SAMPLES = 1024
_MANY = 1000  # configurations: with more, refits are slow and hardly differ
_MOST_IN_A_HOVER = 10
_OWN_COLUMNS = {"configuration", "high", "low", "predicted", "score", "source", "width", "x", "y"}


@dataclass(frozen=True, eq=False)
class Findings:
    landscape: Landscape
    metric: str
    design: str | None
    ranked: pd.DataFrame  # score, low, high and width by position, the best first
    surrogate: Surrogate | None
    fitted_here: bool
    refits: list[Callable]  # the `predict` of each
    obstacle: str  # why there is no surrogate, or else why there are no refits
    truths: list[Result]  # with real training, on this metric and scale
    n_other_truths: int

    @classmethod
    def of(cls, subject: Subject, stored: list[Result]) -> "Findings":
        landscape, metric = subject.landscape, subject.metric
        ranked = analysis.bootstrap_intervals(landscape, metric).loc[landscape.ranking(metric)]
        surrogate, refits, obstacle = _modelled(subject, 5 if len(ranked) <= _MANY else 2)
        with_runs = [result for result in stored if "agreement" in result.tables]
        alike = metric, asdict(landscape.scale)
        truths = [r for r in with_runs if (r.about["metric"], r.about["scale"]) == alike]
        return cls(
            landscape=landscape,
            metric=metric,
            design=subject.design,
            ranked=ranked,
            surrogate=surrogate,
            fitted_here=subject.given is None,
            refits=refits,
            obstacle=obstacle,
            truths=truths,
            n_other_truths=len(with_runs) - len(truths),
        )

    @property
    def measure(self) -> str:
        """What the runs recorded, before it was scaled to a score."""
        name = self.landscape.task.score_name
        return f"recorded {name}" if name in _OWN_COLUMNS else name

    @property
    def median(self) -> int:
        """That configuration's position."""
        return self.ranked.index[round((len(self.ranked) - 1) / 2)]

    @property
    def all_tied(self) -> bool:
        return self.ranked["score"].nunique() == 1

    @property
    def no_surrogate(self) -> str:
        return f"No surrogate was fitted: {self.obstacle}."

    @property
    def warning(self) -> str:
        """For whatever is read off a surrogate that its own verdict rejects."""
        if self.surrogate and self.surrogate.quality.trust is Trust.NONE:
            return "The surrogate cannot be relied on, so what it says here may be chance."
        return ""

    @property
    def checks(self) -> list[Result]:
        """The truths that were compared with this very surrogate, as its held-out metrics tell."""
        assert self.surrogate
        own = self.surrogate.quality.held_out

        def is_own(result: Result) -> bool:
            fit = result.tables["surrogate's fit"].loc[0, list(own._fields)]
            return np.allclose(fit.astype(float), own, equal_nan=True)

        return list(filter(is_own, self.truths))

    @cached_property
    def decomposition(self) -> Decomposition:
        assert self.surrogate
        return self._fanova(self.surrogate.predict)

    @cached_property
    def refitted_effects(self) -> list[pd.DataFrame]:
        return [self._fanova(predict).effects for predict in self.refits]

    @cached_property
    def names(self) -> list[str]:
        """The hyperparameters, the most important first if there is a surrogate to tell."""
        if not self.surrogate:
            return list(self.landscape.space)
        total = self.decomposition.effects["total"]
        return total.sort_values(ascending=False, kind="stable").index.tolist()

    def unscaled_curves(self, position: int, metric: str) -> np.ndarray:
        """A configuration's runs in recorded units, with the fill and floor, [run, checkpoint]."""
        scale = self.landscape.scale
        sign, low, high = (1, 0, 1) if scale.higher_is_better else (-1, -1, 0)
        own = self.landscape.select([position]).with_scale(replace(scale, low=low, high=high))
        return sign * own.run_curves(metric)[has_result(own.status)] + 0.0  # which is never -0

    def with_configs(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table by position, with the columns that say in a hover which configuration it is."""
        configs = self.landscape.configs.loc[table.index, self.names[:_MOST_IN_A_HOVER]]
        numbered = table.assign(configuration="#" + table.index.astype(str))
        return numbered.join(configs.rename(columns=as_column))

    def _fanova(self, predict: Callable) -> Decomposition:
        return analysis.fanova(predict, self.landscape.space, _SOBOL_SAMPLES)


def _modelled(subject: Subject, n_refits: int) -> tuple[Surrogate | None, list[Callable], str]:
    """As much as can be had of a surrogate and its refits, and why that is not all."""
    if subject.landscape.space.forbidden_clauses:
        return None, [], "the space forbids some combinations, which its analyses cannot avoid"
    surrogate = None
    try:
        surrogate = subject.surrogate
        return surrogate, surrogates.refits(surrogate, subject.landscape, n_refits), ""
    except InputError as error:  # too few configurations, or no difference between them
        return surrogate, [], str(error)


def as_column(name: str) -> str:
    """A hyperparameter's name, kept apart from those of a figure's own columns."""
    return f"{name} (hyperparameter)" if name in _OWN_COLUMNS else name
