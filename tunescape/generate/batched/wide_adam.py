"""Adam for one float32 number whose gradient may be too large to square."""

import math
from typing import Any

import jax.numpy as jnp
import optax
from jaxtyping import Array

_B1, _B2 = 0.9, 0.999


def wide_adam(learning_rate: Any, eps: float) -> optax.GradientTransformation:
    """It keeps the root of the second moment, so it acts as float64's does for any gradient."""

    def init(_: Any) -> Any:
        return jnp.zeros(()), jnp.zeros(()), jnp.zeros(())

    def update(gradient: Any, state: Any, params: Any = None) -> tuple[Array, Any]:
        count, mean, root = state
        count += 1
        mean = _B1 * mean + (1 - _B1) * gradient
        root = jnp.hypot(math.sqrt(_B2) * root, math.sqrt(1 - _B2) * gradient)
        step = mean / (1 - _B1**count) / (root / jnp.sqrt(1 - _B2**count) + eps)
        return -learning_rate * step, (count, mean, root)

    return optax.GradientTransformation(init, update)
