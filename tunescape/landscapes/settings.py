"""Everything that can be set for a run, under ARLBench's names, and the values that are legal.

Legal values are wider than any search range: several baseline values lie outside those.
"""

import math
import numbers
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tunescape.errors import InputError

Value = bool | int | float | str


@dataclass(frozen=True)
class Setting:
    kind: type
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()
    baseline: Value | None = None  # taken by a hyperparameter that is not searched
    switch: str | None = None  # the boolean without which this has no effect

    def legal(self, value: Any, where: str) -> Any:
        """`value` as a plain Python value of this setting's kind."""
        if not self._allows(value):
            raise InputError(f"{where} must be {self._description()}, not {_shown(value)}")
        return self.kind(value)

    def optional(self, value: Any, where: str) -> Any:
        return None if value is None else self.legal(value, where)

    def _allows(self, value: Any) -> bool:
        if self.kind is str:
            return isinstance(value, str) and (value in self.choices or not self.choices)
        if isinstance(value, bool | np.bool_):
            return self.kind is bool
        if not isinstance(value, numbers.Real):
            return False
        if self.kind is bool:
            return value in (0, 1)
        if self.kind is int:
            return self.low <= value <= min(self.high, 2**31 - 1) and value == int(value)  # type: ignore[operator, call-overload]
        return self.low <= value <= min(self.high, 3.4e38)  # type: ignore[operator]

    def _description(self) -> str:
        if self.kind is str:
            return " or ".join(self.choices) or "a name"
        if self.kind is bool:
            return "true or false"
        if self.kind is int:
            return f"a whole number from {self.low} to {min(self.high, 2**31 - 1):,}"
        bounded = self.high < math.inf
        return f"a number from {self.low} to {self.high}" if bounded else "a number, 0 or more"


def _shown(value: Any) -> str:
    return "empty" if value is None else repr(value) if isinstance(value, str) else str(value)


FLAG = Setting(bool)
COUNT = Setting(int, low=1)
NATURAL = Setting(int)
AMOUNT = Setting(float)
_SHARE = Setting(float, high=1)

# Protocol fields that a space may search all the same, as in ARLBench.
_SEARCHABLE = {"gamma": _SHARE, "hidden_size": COUNT, "normalize_observations": FLAG}
_SCHEDULE = {
    "ppo": {"n_steps": COUNT, "update_epochs": COUNT},
    "dqn": {"train_freq": COUNT, "gradient_steps": COUNT},
    "sac": {"train_freq": COUNT, "gradient_steps": COUNT},
}
ALGORITHM = Setting(str, choices=tuple(_SCHEDULE))
_PROTOCOL = {
    "algorithm": ALGORITHM,
    "suite": Setting(str, choices=("gymnax", "envpool", "brax", "xland")),
    "environment": Setting(str),
    "total_steps": COUNT,
    "n_checkpoints": replace(COUNT, high=10_000),
    "n_eval_episodes": COUNT,
    "n_envs": COUNT,
    "float64": FLAG,
    "activation": Setting(str, choices=("tanh", "relu")),
}

_LEARNING_RATE = replace(AMOUNT, baseline=3e-4)
_REPLAY = {
    "buffer_size": replace(COUNT, baseline=1_000_000),
    "buffer_prio_sampling": replace(FLAG, baseline=False),
    "buffer_alpha": replace(AMOUNT, baseline=0.9, switch="buffer_prio_sampling"),
    "buffer_beta": replace(AMOUNT, baseline=0.9, switch="buffer_prio_sampling"),
    "buffer_epsilon": replace(AMOUNT, baseline=0.001, switch="buffer_prio_sampling"),
    "learning_rate": _LEARNING_RATE,
    "learning_starts": replace(NATURAL, baseline=128),
    "use_target_network": replace(FLAG, baseline=True),
}
_HYPERPARAMETERS = {
    "ppo": {
        "clip_eps": replace(AMOUNT, baseline=0.2),
        "ent_coef": replace(AMOUNT, baseline=0.0),
        "gae_lambda": replace(_SHARE, baseline=0.95),
        "learning_rate": _LEARNING_RATE,
        "max_grad_norm": replace(AMOUNT, baseline=0.5),
        "minibatch_size": replace(COUNT, baseline=64),
        "normalize_advantage": replace(FLAG, baseline=True),
        "vf_clip_eps": replace(AMOUNT, baseline=0.2),
        "vf_coef": replace(AMOUNT, baseline=0.5),
    },
    "dqn": _REPLAY
    | {
        "buffer_batch_size": replace(COUNT, baseline=16),
        "initial_epsilon": replace(_SHARE, baseline=1.0),
        "target_epsilon": replace(_SHARE, baseline=0.05),
        "target_update_interval": replace(COUNT, baseline=1000, switch="use_target_network"),
    },
    "sac": _REPLAY
    | {
        "buffer_batch_size": replace(COUNT, baseline=256),
        "reward_scale": replace(AMOUNT, baseline=1.0),
        "tau": replace(_SHARE, baseline=1.0, switch="use_target_network"),
    },
}


def protocol_fields(algorithm: str) -> dict[str, Setting]:
    return _PROTOCOL | _SEARCHABLE | _SCHEDULE[algorithm]


def hyperparameters(algorithm: str) -> dict[str, Setting]:
    """All that a space or a table of configurations may set."""
    return _HYPERPARAMETERS[algorithm] | _SEARCHABLE | _SCHEDULE[algorithm]
