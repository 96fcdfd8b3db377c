"""The controller that comes with the original task. A batch may be the last axis."""

import jax.numpy as jnp
from jaxtyping import Array, Float, Int


def discrete_heuristic(observation: Float[Array, "8 *batch"]) -> Int[Array, "*batch"]:
    lift, turn = _wishes(observation)
    side = jnp.where(turn < -0.05, 3, jnp.where(turn > 0.05, 1, 0))
    return jnp.where(lift > jnp.maximum(jnp.abs(turn), 0.05), 2, side)


def continuous_heuristic(observation: Float[Array, "8 *batch"]) -> Float[Array, "2 *batch"]:
    lift, turn = _wishes(observation)
    return jnp.clip(jnp.stack([20 * lift - 1, -20 * turn]), -1, 1)


def _wishes(observation: Array) -> tuple[Array, Array]:
    """Lean towards the pad and stay high while far from it. Once a leg is down, only brake."""
    x, y, x_speed, y_speed, angle, spin, right_leg, left_leg = observation
    lean = jnp.clip(0.5 * x + x_speed, -0.4, 0.4)
    flying = (right_leg == 0) & (left_leg == 0)
    lift = jnp.where(flying, 0.5 * (0.55 * jnp.abs(x) - y), 0.0) - 0.5 * y_speed
    return lift, jnp.where(flying, 0.5 * (lean - angle) - spin, 0.0)
