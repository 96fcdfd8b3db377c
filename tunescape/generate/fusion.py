"""Steering which operations XLA joins into one kernel. Nothing here changes a result."""

from collections.abc import Callable

import jax
import jax.numpy as jnp


def once[Tree](values: Tree) -> Tree:
    """The same finite values, computed once however often they are used.

    XLA's CPU compiler copies a cheap expression into each of its users, which multiplies the work
    of a chain of them. It never copies a division, and it cannot fold this one away.
    """
    if jax.default_backend() != "cpu":
        return values
    return jax.tree.map(lambda value: value / (0 * value + 1), values)


def packed[Tree](values: Tree) -> Callable[[], Tree]:
    """Stack the arrays, all of one shape and type. The result gives `values` back inside a loop.

    XLA splits a GPU kernel that would have too many operands, and a stack counts as one.
    """
    if jax.default_backend() == "cpu":
        return lambda: values
    leaves, structure = jax.tree.flatten(values)
    places = [place for place, leaf in enumerate(leaves) if isinstance(leaf, jax.Array)]
    stack = jax.lax.optimization_barrier(jnp.stack([leaves[place] for place in places]))

    def unpacked() -> Tree:
        rows = dict(zip(places, stack, strict=True))
        return jax.tree.unflatten(structure, [rows.get(*each) for each in enumerate(leaves)])

    return unpacked
