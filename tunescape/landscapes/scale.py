"""How returns become scores."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tunescape.landscapes.arrays import Floats
from tunescape.landscapes.tasks import Task

# environment: (floor, low, high). The bounds are those of the surrogate paper's Table 4, which
# repeats MountainCar's for the continuous task. The floors are ARLBench's: without them, one
# Brax run at -1e17 flattens its whole landscape.
_REFERENCES: dict[str, tuple[float | None, float, float]] = {
    "Acrobot-v1": (None, -1000, -100),
    "CartPole-v1": (None, 0, 500),
    "MountainCar-v0": (None, -200, -110),
    "MountainCarContinuous-v0": (None, -100, 100),
    "Pendulum-v1": (None, -1300, -200),
    "BipedalWalker-v3": (-200, -200, 300),
    "LunarLander-v2": (-200, -200, 287),
    "LunarLanderContinuous-v2": (-200, -200, 287),
    "ant": (-2000, -2000, 8379),
    "halfcheetah": (-2000, -2000, 15000),
    "hopper": (-2000, -2000, 3300),
    "humanoid": (-2000, -2000, 12292),
    "BattleZone-v5": (None, 2360, 37187),
    "DoubleDunk-v5": (None, -18.6, -16.4),
    "NameThisGame-v5": (None, 2292, 8049),
    "Phoenix-v5": (None, 761, 7242),
    "Qbert-v5": (None, 163, 13455),
    "MiniGrid-DoorKey-5x5": (None, 0, 1),
    "MiniGrid-EmptyRandom-5x5": (None, 0, 1),
    "MiniGrid-FourRooms": (None, 0, 1),
    "MiniGrid-Unlock": (None, 0, 1),
    # HPO-RL-Bench's
    "Alien-v0": (None, 227.8, 6875),
    "Asteroids-v0": (None, 719.1, 13157),
    "BankHeist-v0": (None, 14.2, 753.1),
    "BeamRider-v0": (None, 363.9, 16926.5),
    "Bowling-v0": (None, 23.1, 160.7),
    "Boxing-v0": (None, 0.1, 12.1),
    "Breakout-v0": (None, 1.7, 4.3),
    "Enduro-v0": (None, 0, 309.6),
    "Pong-v0": (None, -20.7, 9.3),
    "Riverraid-v0": (None, 1339, 13513),
    "Seaquest-v0": (None, 68.4, 20182),
    "Skiing-v0": (None, -17098.1, -4336.9),
    "SpaceInvaders-v0": (None, 148, 1668.7),
    "Tennis-v0": (None, -23.8, -8.3),
}
# Table 4 gives these no rows of their own, as ARLBench has their like.
_REFERENCES |= {
    "Ant-v2": _REFERENCES["ant"],
    "Hopper-v2": _REFERENCES["hopper"],
    "Humanoid-v2": _REFERENCES["humanoid"],
    "Pendulum-v0": _REFERENCES["Pendulum-v1"],
    "Phoenix-v0": _REFERENCES["Phoenix-v5"],
}


def looks_negated(returns: Floats, environment: str) -> bool:
    """Does every return have the sign that neither of the environment's bounds has?"""
    _, low, high = _REFERENCES.get(environment, (None, -1, 1))
    signed = returns[np.isfinite(returns) & (returns != 0)]
    wrong = (high < 0) & (signed > 0) | (low >= 0) & (signed < 0)
    return bool(wrong.size and wrong.all())


@dataclass(frozen=True)
class Scale:
    """Maps `low` to `high` onto scores from 0 to 1, where higher is better.

    Returns outside the bounds give scores outside [0, 1], so a kept scale never rescales anything.
    """

    low: float
    high: float
    fill: float  # stands in for the return of a run that has diverged
    floor: float | None = None  # worse returns count as this
    higher_is_better: bool = True

    @classmethod
    def fit(cls, returns: Floats, environment: str, floor: bool = True) -> "Scale":
        """The environment's reference bounds widened to `returns`, whose worst is the fill."""
        lowest, low, high = _REFERENCES.get(environment, (None, math.inf, -math.inf))
        lowest = lowest if floor else None
        seen = returns[np.isfinite(returns)]
        seen = np.clip([seen.min(), seen.max()], lowest, None) if seen.size else seen
        low, high = float(seen.min(initial=low)), float(seen.max(initial=high))
        if low > high:  # no reference and no returns
            low = high = 0.0
        return cls(low, high, fill=float(seen.min()) if seen.size else low, floor=lowest)

    @classmethod
    def of(cls, task: Task, returns: Floats) -> "Scale":
        """As `fit`, with the direction and any natural bounds of an imported task."""
        floor, higher = task.protocol.get("floor"), task.higher_is_better
        if floor is not None:
            returns = _floored(returns, floor, higher)
        scale = cls.fit(returns, task.protocol.get("environment", ""))
        scale = replace(scale, floor=scale.floor if floor is None else floor)
        if not higher:
            scale = replace(scale, fill=scale.high, higher_is_better=False)
        ends = [scale.low, scale.high, *map(float, task.protocol.get("bounds") or [])]
        return replace(scale, low=min(ends), high=max(ends))

    def __call__(self, returns: Floats) -> Floats:
        returns = np.where(np.isfinite(returns), returns, self.fill)
        returns = _floored(returns, self.floor, self.higher_is_better)
        gain = returns - self.low if self.higher_is_better else self.high - returns
        return gain / (self.high - self.low or 1.0)


def _floored(returns: Floats, floor: float | None, higher: bool) -> Floats:
    return np.clip(returns, floor, None) if higher else np.clip(returns, None, floor)
