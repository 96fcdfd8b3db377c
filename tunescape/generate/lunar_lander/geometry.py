"""Plane vectors and rigid bodies.

Each component is an array of its own, so that the last axis can be a batch of landers and every
operation fills the vector registers.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

from tunescape.generate import trigonometry
from tunescape.generate.fusion import once


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Vec:
    x: Any
    y: Any

    def __add__(self, other: "Vec") -> "Vec":
        return Vec(self.x + other.x, self.y + other.y)

    def __sub__(self, other: "Vec") -> "Vec":
        return Vec(self.x - other.x, self.y - other.y)

    def __neg__(self) -> "Vec":
        return Vec(-self.x, -self.y)

    def __mul__(self, factor: Any) -> "Vec":
        return Vec(self.x * factor, self.y * factor)

    def dot(self, other: "Vec") -> Array:
        return self.x * other.x + self.y * other.y

    def cross(self, other: "Vec") -> Array:
        return self.x * other.y - self.y * other.x

    def length(self) -> Array:
        return jnp.sqrt(self.dot(self))

    def left(self) -> "Vec":
        """Turned anticlockwise by a right angle."""
        return Vec(-self.y, self.x)

    def rotated(self, by: "Vec") -> "Vec":
        """Turned by the angle whose `direction` is `by`."""
        return by * self.x + by.left() * self.y

    def unrotated(self, by: "Vec") -> "Vec":
        return Vec(by.dot(self), by.cross(self))


def direction(angle: Array) -> Vec:
    return once(Vec(trigonometry.cos(angle), trigonometry.sin(angle)))


class Segment(NamedTuple):
    """An edge of the ground or a face of a body. Its outside is on the left."""

    start: Vec
    end: Vec
    tangent: Vec

    @classmethod
    def between(cls, start: Vec, end: Vec) -> "Segment":
        span = end - start
        length = span.dot(span) ** 0.5  # `**` leaves NumPy constants in NumPy
        return cls(start, end, Vec(span.x / length, span.y / length))

    def height_of(self, point: Vec) -> Array:
        return self.tangent.cross(point - self.start)

    def seen_from(self, origin: Vec, heading: Vec) -> "Segment":
        start, end = ((point - origin).unrotated(heading) for point in (self.start, self.end))
        return Segment(start, end, self.tangent.unrotated(heading))


class Inertia(NamedTuple):
    inverse_mass: Any
    inverse_moment: Any  # about the centre of mass


class Motion(NamedTuple):
    """A body's pose (centre of mass and angle), or its velocity (of that centre, and spin)."""

    linear: Vec
    angular: Array

    def at(self, arm: Vec) -> Vec:
        """The velocity of the point that lies `arm` from the centre of mass."""
        return self.linear + arm.left() * self.angular

    def towards(self, other: "Motion", fraction: Array) -> "Motion":
        return Motion(
            self.linear + (other.linear - self.linear) * fraction,
            self.angular + (other.angular - self.angular) * fraction,
        )

    def after(self, velocity: "Motion", duration: Any) -> "Motion":
        return Motion(
            self.linear + velocity.linear * duration, self.angular + velocity.angular * duration
        )

    def pushed(self, inertia: Inertia, impulse: Vec, angular_impulse: Array) -> "Motion":
        return Motion(
            self.linear + impulse * inertia.inverse_mass,
            self.angular + angular_impulse * inertia.inverse_moment,
        )

    def turned(self, inertia: Inertia, angular_impulse: Array) -> "Motion":
        return Motion(self.linear, self.angular + angular_impulse * inertia.inverse_moment)


def where[Tree](condition: Any, if_true: Tree, if_false: Tree) -> Tree:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)


def take[Tree](tree: Tree, index: Any) -> Tree:
    return jax.tree.map(lambda leaf: leaf[index], tree)


def put[Tree](tree: Tree, index: Any, parts: Tree) -> Tree:
    return jax.tree.map(lambda leaf, part: leaf.at[index].set(part), tree, parts)


def stack[Tree](trees: Sequence[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *trees)


# Elementwise, over a few arrays. Unlike a reduction along an axis, these fuse with what follows.
def least(arrays: Iterable[Array]) -> Array:
    return functools.reduce(jnp.minimum, arrays)


def greatest(arrays: Iterable[Array]) -> Array:
    return functools.reduce(jnp.maximum, arrays)
