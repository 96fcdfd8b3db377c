"""Draws in proportion to weights that keep changing, in logarithmic time."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

FAN_OUT = 16  # a row fills one cache line, and a million weights need five levels
_SUM_OF_THOSE_BEFORE = np.tri(FAN_OUT, k=-1, dtype=np.float32)
_COLUMNS = np.arange(FAN_OUT, dtype=np.uint32)[:, None]


class SumTree(NamedTuple):
    """The weights come first. Each later level holds the sums of the rows of the one before."""

    levels: tuple[Float[Array, "row fan_out"], ...]

    @classmethod
    def zeros(cls, size: int, reach: int) -> "SumTree":
        """`size` weights, under as many levels as `reach` weights would need."""
        levels = [jnp.zeros((math.ceil(size / FAN_OUT), FAN_OUT))]
        while FAN_OUT ** len(levels) < reach:
            levels.append(jnp.zeros((math.ceil(len(levels[-1]) / FAN_OUT), FAN_OUT)))
        return cls(tuple(levels))

    def weights(self, slots: Int[Array, " n"]) -> Float[Array, " n"]:
        return self.levels[0].at[_places(slots)].get(mode="promise_in_bounds")

    def set(self, slots: Int[Array, " n"], weights: Float[Array, " n"]) -> "SumTree":
        """A slot that is repeated must have the same weight each time."""
        levels = []
        for level in self.levels:
            slots, columns = _places(slots)
            levels.append(level.at[slots, columns].set(weights, mode="promise_in_bounds"))
            # Summed afresh: adding differences would let rounding errors pile up.
            weights = levels[-1].at[slots].get(mode="promise_in_bounds").sum(axis=1)
        return SumTree(tuple(levels))

    def find(self, shares: Float[Array, " n"]) -> Int[Array, " n"]:
        """The slot at each share of the total weight. Rounding never leads to an empty one."""
        rest = shares * self.levels[-1].sum()
        slots = jnp.zeros(len(shares), jnp.uint32)
        for level in reversed(self.levels):
            children = level.at[slots].get(mode="promise_in_bounds").T
            starts = jnp.matmul(_SUM_OF_THOSE_BEFORE, children, precision="highest")
            reached = (starts <= rest) & (children > 0)
            slots = (slots * FAN_OUT + reached * _COLUMNS).max(axis=0)
            rest -= jnp.where(reached, starts, 0).max(axis=0)
        return slots.astype(int)


def _places(slots: Int[Array, " n"]) -> tuple[Array, Array]:
    """Rows and columns. Without a sign, they take a shift and a mask."""
    return jnp.divmod(slots.astype(jnp.uint32), FAN_OUT)
