"""Lunar Lander in JAX, as envpool 0.8.4 simulates it with Box2D 2.4.1.

From the outside in: `environments` (gymnax's interface), `rules` (the task), `world` (a physics
step), `solver` and `impacts` (its two stages), `joints`, `contacts` and `collision` (their parts).
"""

from tunescape.generate.lunar_lander.environments import (
    LunarLander,
    LunarLanderContinuous,
    register,
)
from tunescape.generate.lunar_lander.heuristic import continuous_heuristic, discrete_heuristic
from tunescape.generate.lunar_lander.rules import LanderState

__all__ = [
    "LanderState",
    "LunarLander",
    "LunarLanderContinuous",
    "continuous_heuristic",
    "discrete_heuristic",
    "register",
]
