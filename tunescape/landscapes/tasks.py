"""A task: an algorithm, an environment, and how runs are trained and evaluated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tunescape import configs
from tunescape.errors import InputError, unknown
from tunescape.landscapes import settings


@dataclass(frozen=True)
class Task:
    name: str
    space: str  # the space that is searched unless another is given
    protocol: dict[str, Any]
    trainable: bool = True

    @classmethod
    def recorded(cls, name: str, source: str, score: str, direction: str, **details: Any) -> "Task":
        """Of results that tunescape cannot train. `bounds` or `environment` set their scale."""
        protocol = {"source": source, "dataset": name, "score": score, "direction": direction}
        return cls(name, "", protocol | details, trainable=False)

    @classmethod
    def from_config(cls, name: str, config: Mapping[str, Any]) -> "Task":
        fields = settings.protocol_fields(
            settings.ALGORITHM.legal(config["algorithm"], "algorithm")
        )
        for key in config.keys() - fields.keys() - {"space"}:
            raise unknown("protocol field", key, fields)
        protocol = {
            key: field.legal(config.get(key), f"task.{key}") for key, field in fields.items()
        }
        if protocol["total_steps"] < protocol["n_checkpoints"]:
            raise InputError("task.total_steps must be at least task.n_checkpoints")
        return cls(name, str(config["space"]), protocol)

    @property
    def hyperparameters(self) -> dict[str, settings.Setting]:
        return settings.hyperparameters(self.protocol["algorithm"]) if self.trainable else {}

    @property
    def baseline(self) -> dict[str, Any]:
        """Every setting's value in a run whose configuration does not set it."""
        if not self.trainable:
            return {}
        return {name: item.baseline for name, item in self.hyperparameters.items()} | self.protocol

    @property
    def score_name(self) -> str:
        """What its runs recorded."""
        return self.protocol.get("score", "return")

    @property
    def higher_is_better(self) -> bool:
        return self.protocol.get("direction") != "minimize"

    @property
    def budgets(self) -> list[int]:
        """The nominal number of environment steps at each checkpoint."""
        total, count = self.protocol["total_steps"], self.protocol["n_checkpoints"]
        return [total * checkpoint // count for checkpoint in range(1, count + 1)]


def load_task(name: str, **changes: Any) -> Task:
    """A named task, with any protocol field changed: `load_task(name, total_steps=100_000)`."""
    return Task.from_config(name, configs.option("task", name) | changes)


def as_task(task: str | Task) -> Task:
    return task if isinstance(task, Task) else load_task(task)
