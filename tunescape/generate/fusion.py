"""Keeping XLA from computing a value again for each of its users."""

import jax


def once[Tree](values: Tree) -> Tree:
    """The same finite values, computed once however often they are used.

    XLA's CPU compiler copies a cheap expression into each of its users, which multiplies the work
    of a chain of them. It never copies a division, and it cannot fold this one away.
    """
    return jax.tree.map(lambda value: value / (0 * value + 1), values)
