"""The landscape that a workflow is about, with its folder and its surrogate."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import tunescape
from tunescape import surrogates
from tunescape.errors import InputError
from tunescape.landscapes.designs import digest
from tunescape.landscapes.encoding import vectors
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.store import Store
from tunescape.surrogates import Surrogate

Source = str | Path | Landscape


@dataclass(eq=False)
class Subject:
    landscape: Landscape  # on the scale of a given surrogate
    folder: Path | None  # None for a file, or a landscape in memory
    design: str | None
    metric: str
    given: Surrogate | None

    @classmethod
    def of(
        cls,
        source: Source,
        design: str | None = None,
        metric: str | None = None,
        surrogate: str | Path | Surrogate | None = None,
    ) -> "Subject":
        if isinstance(source, Landscape):
            landscape, folder = source, None
        else:
            landscape, path = tunescape.load(source, design), Path(source).expanduser().resolve()
            folder = path if Store(path).exists() else None
            design = Store(path).designs.meant(design) if folder else None
        if surrogate is None:
            return cls(landscape, folder, design, metric or "final", None)
        model = surrogate if isinstance(surrogate, Surrogate) else surrogates.load(surrogate)
        _check(model, landscape, metric)
        landscape = replace(landscape, scale=model.scale, serialized_space=model.serialized_space)
        return cls(landscape, folder, design, model.metric, model)

    @cached_property
    def surrogate(self) -> Surrogate:
        return self.given or surrogates.fit(self.landscape, metric=self.metric)

    def name(self, kind: str, *options: Any) -> str:
        """The same for the same question."""
        model = self.given and self.given.quality.predicted.tolist()
        return f"{kind}-{digest([self.design, self.metric, model, *options])[:8]}"


def _check(surrogate: Surrogate, landscape: Landscape, metric: str | None) -> None:
    if surrogate.task != landscape.task.name:
        raise InputError(f"the surrogate is of {surrogate.task}, not {landscape.task.name}")
    if differing := sorted(set(surrogate.space) ^ set(landscape.space)):
        raise InputError(f"the surrogate and the landscape differ in varying {differing[0]}")
    if (own := surrogate.budgets[-1]) != landscape.budgets[-1]:
        raise InputError(f"the surrogate is of runs of {own} steps, not {landscape.budgets[-1]}")
    try:
        vectors(surrogate.space, landscape.configs)
    except InputError as error:
        raise InputError(f"the surrogate does not cover the landscape: {error}") from error
    if metric not in (None, surrogate.metric):
        raise InputError(f"the surrogate predicts the {surrogate.metric} score, not {metric}")
