"""The methods of `explain`, each as tables from an objective, and as a ranking from those."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
from ConfigSpace import ConfigurationSpace

from tunescape import analysis
from tunescape.analysis.objective import Objective
from tunescape.workflows.choosing import Chosen

Tables = dict[str, pd.DataFrame]


@dataclass
class Method(ABC):
    space: ConfigurationSpace
    chosen: Chosen
    target: dict[str, Any]
    options: dict[str, Any]

    title: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]  # of the options that it takes
    default_percentile: ClassVar[int | None] = None  # of the configuration that it starts from
    has_target: ClassVar[bool] = False
    most_shown: ClassVar[dict[str, int]] = {}

    @abstractmethod
    def tables(self, objective: Objective) -> Tables: ...

    @abstractmethod
    def importances(self, tables: Tables) -> dict[str, pd.Series]:
        """For each configuration's label, by hyperparameter. Size counts, not sign."""

    def agreement(self, truth: Tables, estimate: Tables, surrogate: Objective) -> Tables:
        true, estimated = self.importances(truth), self.importances(estimate)
        rows = {
            label: analysis.importance_agreement(true[label], estimated[label]) for label in true
        }
        return {"agreement": pd.DataFrame(rows).T.reset_index(names="at")}

    def stability(self, whole: Tables, refits: Iterable[Tables]) -> pd.DataFrame:
        others = list(map(self.importances, refits))
        rows = {
            label: shared_top(ranking, [each[label] for each in others])
            for label, ranking in self.importances(whole).items()
        }
        return pd.DataFrame(rows).T.reset_index(names="at")


class Lpi(Method):
    title, keys, default_percentile = "local parameter importance", ("n_points",), 0

    def tables(self, objective: Objective) -> Tables:
        found = analysis.lpis(objective, self.space, list(self.chosen.values()), **self.options)
        return {
            "importance": pd.concat(found, keys=self.chosen, names=["configuration"]).reset_index()
        }

    def importances(self, tables: Tables) -> dict[str, pd.Series]:
        return _by_configuration(tables["importance"], "importance")


class Ablation(Method):
    title, keys, default_percentile, has_target = "ablation paths", (), 50, True
    most_shown: ClassVar[dict[str, int]] = {"changes weighed": 0}

    def tables(self, objective: Objective, follow: pd.DataFrame | None = None) -> Tables:
        sources = list(self.chosen.values())
        steps = analysis.ablation_steps(objective, self.space, sources, self.target, follow)
        path = steps[steps["chosen"]].drop(columns="chosen")
        path.insert(0, "configuration", path.pop("source").map(dict(enumerate(self.chosen))))
        return {"path": path.reset_index(drop=True), "changes weighed": steps}

    def importances(self, tables: Tables) -> dict[str, pd.Series]:
        """The earlier a change is made, the more important it is."""
        steps = tables["path"].query("step > 0")
        return _by_configuration(steps.assign(earliness=1 / steps["step"]), "earliness")

    def agreement(self, truth: Tables, estimate: Tables, surrogate: Objective) -> Tables:
        steps = truth["changes weighed"]
        followed = self.tables(surrogate, follow=steps)
        accuracy = analysis.ablation_accuracy(steps, followed["changes weighed"])
        path = truth["path"].assign(predicted=followed["path"]["score"])
        return {"true path": path, "agreement": accuracy.to_frame().T}


class Hypershap(Method):
    title, keys, has_target = "HyperSHAP's ablation game", ("n_sources", "seed"), True
    most_shown: ClassVar[dict[str, int]] = {"Moebius values": 10}

    def tables(self, objective: Objective) -> Tables:
        sources = list(self.chosen.values()) or None
        game = analysis.hypershap(
            objective, self.space, self.target, sources=sources, **self.options
        )
        return {
            "Shapley values": game.shapley.reset_index(),
            "Moebius values": game.moebius.reset_index(),
        }

    def importances(self, tables: Tables) -> dict[str, pd.Series]:
        return {"the target": tables["Shapley values"].set_index("hyperparameter")["shapley"]}


class Fanova(Method):
    title, keys = "functional ANOVA", ("n_samples", "seed")
    most_shown: ClassVar[dict[str, int]] = {"pairs": 5}

    def tables(self, objective: Objective) -> Tables:
        effects, pairs = analysis.fanova(objective, self.space, **self.options)
        return {"importance": effects.reset_index(), "pairs": pairs.reset_index()}

    def importances(self, tables: Tables) -> dict[str, pd.Series]:
        return {"the whole space": tables["importance"].set_index("hyperparameter")["importance"]}


class Dependence(Method):
    title, keys = "partial dependence", ("n_points", "n_samples", "seed")
    most_shown: ClassVar[dict[str, int]] = {"curves": 0}

    def tables(self, objective: Objective) -> Tables:
        curves = analysis.partial_dependence(objective, self.space, **self.options)
        scores = curves.groupby("hyperparameter")["score"]
        best, worst = (
            curves["value"][rows].to_numpy() for rows in (scores.idxmax(), scores.idxmin())
        )
        ranges = (scores.max() - scores.min()).to_frame("range").assign(best=best, worst=worst)
        return {
            "ranges": ranges.sort_values("range", ascending=False).reset_index(),
            "curves": curves,
        }

    def importances(self, tables: Tables) -> dict[str, pd.Series]:
        return {"the whole space": tables["ranges"].set_index("hyperparameter")["range"]}


METHODS: dict[str, type[Method]] = {
    "lpi": Lpi,
    "ablation": Ablation,
    "hypershap": Hypershap,
    "fanova": Fanova,
    "pdp": Dependence,
}


def shared_top(whole: pd.Series, refitted: Iterable[pd.Series]) -> pd.Series:
    """How much of each top k of a ranking its refits share with it, on average."""
    shares = pd.DataFrame(analysis.importance_agreement(whole, each) for each in refitted)
    return shares.mean().drop("rmse")


def _by_configuration(table: pd.DataFrame, column: str) -> dict[str, pd.Series]:
    groups = table.set_index("hyperparameter").groupby("configuration", sort=False)
    return {label: rows[column] for label, rows in groups}
