"""Sine and cosine that a CPU can vectorise.

XLA calls the C library for them one number at a time, which also keeps the physics around them
from being vectorised. These agree with it to 3e-7 for angles up to 10,000.
"""

import math

import jax.numpy as jnp
from jax.extend.core import primitives
from jax.interpreters import mlir
from jaxtyping import Array

# Pi in pieces so short that their multiples are exact in float32, and what is left of it.
_PI_PIECES = (201 / 2**6, 507 / 2**19, math.pi - 201 / 2**6 - 507 / 2**19)
_TAYLOR = [(-1) ** n / math.factorial(2 * n + 1) for n in range(1, 6)]


def sin(angle: Array) -> Array:
    half_turns = jnp.floor(angle * (1 / math.pi) + 0.5)
    return _sign(half_turns) * _sin_of_rest(angle, half_turns)


def cos(angle: Array) -> Array:
    half_turns = jnp.floor(angle * (1 / math.pi))
    return -_sign(half_turns) * _sin_of_rest(angle, half_turns + 0.5)


def use_on_cpu() -> None:
    """Compile every sine and cosine of this process this way. They are float32 in a worker."""
    for primitive, function in ((primitives.sin_p, sin), (primitives.cos_p, cos)):
        rule = mlir.lower_fun(lambda x, f=function, **_: f(x), multiple_results=False)
        mlir.register_lowering(primitive, rule, platform="cpu")


def _sign(half_turns: Array) -> Array:
    return 1 - 2 * (half_turns - 2 * jnp.floor(0.5 * half_turns))


def _sin_of_rest(angle: Array, half_turns: Array) -> Array:
    """sin(angle - half_turns * pi), for a rest within a quarter turn."""
    rest = angle
    for piece in _PI_PIECES:
        rest -= half_turns * piece
    series = jnp.zeros_like(rest)
    for coefficient in reversed(_TAYLOR):
        series = (series + coefficient) * rest**2
    return jnp.clip(rest + rest * series, -1, 1)
