"""How the ground pushes back on a body that touches it, and what is remembered of that."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Int

from tunescape.generate.fusion import once
from tunescape.generate.lunar_lander.collision import NO_FEATURE, SKIN, Manifold
from tunescape.generate.lunar_lander.geometry import Inertia, Motion, Vec, take, where
from tunescape.generate.lunar_lander.scene import IS_LEG

_SLOP = 0.005  # the overlap of the skins that is left alone, so that contacts last
_MAX_CORRECTION = 0.2
_MAX_CONDITION_NUMBER = 1000.0


class PointImpulses(NamedTuple):
    """What the ground has applied at a point during a step."""

    normal: Array
    friction: Array


class Contacts(NamedTuple):
    """What one step leaves for the next."""

    feature: Int[Array, "point edge body lane"]
    impulses: PointImpulses  # [point, edge, body, lane]
    flag: Bool[Array, "body lane"]

    @property
    def touching(self) -> Bool[Array, "edge body lane"]:
        return touching(self.feature)

    def refreshed(self, feature: Int[Array, "point edge body lane"]) -> "Contacts":
        """Points that last keep their impulses, and flags follow the contacts that begin or end.

        As in the original, leaving one edge clears a leg's flag even if it rests on the next.
        """
        impulses = PointImpulses(jnp.zeros(()), jnp.zeros(()))
        for point in range(2):
            lasts = (feature == self.feature[point]) & (feature != NO_FEATURE)
            impulses = where(lasts, take(self.impulses, point), impulses)
        began = either(touching(feature) & ~self.touching)
        ended = either(self.touching & ~touching(feature))
        return Contacts(feature, impulses, (self.flag | began) & ~(ended & IS_LEG))


class _Point(NamedTuple):
    normal_lever: Array
    normal_mass: Array  # zero, like the other, for a point that is not there
    friction_lever: Array
    friction_mass: Array


class Support(NamedTuple):
    """One edge's hold on one body, frozen for the velocity sweeps of one step."""

    inertia: Inertia
    friction: ArrayLike
    normal: Vec
    points: tuple[_Point, _Point]
    coupling: Array  # how much a normal impulse at one point lifts the other
    pair_masses: tuple[Array, Array]  # the first row of the two points' mass matrix

    @classmethod
    def at(
        cls, manifold: Manifold, pose: Motion, inertia: Inertia, friction: ArrayLike
    ) -> "Support":
        """`manifold` is that of one edge, and of the bodies that `pose` covers."""
        normal, arm, distance = manifold.locate(pose)
        midway = arm + normal * (distance * jnp.where(manifold.side_is_body, 0.5, -0.5))
        normal_lever, friction_lever = once((midway.cross(normal), midway.cross(normal.left())))

        def response(lever: Array, other_lever: Array) -> Array:
            return inertia.inverse_mass + inertia.inverse_moment * lever * other_lever

        own = response(normal_lever, normal_lever)
        coupling = response(normal_lever[0], normal_lever[1])
        determinant = own[0] * own[1] - coupling * coupling
        first, second = manifold.feature != NO_FEATURE
        # Two points that nearly coincide count as one.
        both = first & second & (own[0] * own[0] < _MAX_CONDITION_NUMBER * determinant)
        used = jnp.stack([first, both | (second & ~first)])
        points = _Point(
            normal_lever,
            used / own,
            friction_lever,
            used / response(friction_lever, friction_lever),
        )
        pair_masses = where(
            both, (own[1] / determinant, -coupling / determinant), (jnp.zeros(()), jnp.zeros(()))
        )
        return cls(
            inertia, friction, normal, (take(points, 0), take(points, 1)), coupling, pair_masses
        )

    def warm_start(
        self, remembered: PointImpulses, body: Motion
    ) -> tuple[list[PointImpulses], Motion]:
        impulses = []
        for index, point in enumerate(self.points):
            impulse = PointImpulses(*(part[index] * (point.normal_mass > 0) for part in remembered))
            body = self._lift(self._drag(body, point, impulse.friction), point, impulse.normal)
            impulses.append(impulse)
        return impulses, body

    def sweep(
        self, impulses: list[PointImpulses], body: Motion
    ) -> tuple[list[PointImpulses], Motion]:
        """Correct a velocity for friction at each point, then for both normals together."""
        drags = []
        for point, (normal, friction) in zip(self.points, impulses, strict=True):
            slip = body.linear.dot(self.normal.left()) + body.angular * point.friction_lever
            grip = self.friction * normal
            drag = once(jnp.clip(-point.friction_mass * slip, -grip - friction, grip - friction))
            body = self._drag(body, point, drag)
            drags.append(drag)

        lifts = self._lifts(impulses, body)
        for point, lift in zip(self.points, lifts, strict=True):
            body = self._lift(body, point, lift)
        totals = [
            PointImpulses(before.normal + lift, before.friction + drag)
            for before, lift, drag in zip(impulses, lifts, drags, strict=True)
        ]
        return totals, body

    def _lifts(self, impulses: list[PointImpulses], body: Motion) -> tuple[Array, Array]:
        """The changes after which neither point sinks, and neither pulls.

        Box2D tries the four cases in turn. Clamping the first point's unconstrained solution,
        then settling the second and the first again, gives the same answer without branches.
        """
        rise = [body.linear.dot(self.normal) + body.angular * p.normal_lever for p in self.points]

        def settle(index: int, other_lift: Array) -> Array:
            lift = -self.points[index].normal_mass * (rise[index] + self.coupling * other_lift)
            return once(jnp.maximum(lift, -impulses[index].normal))

        unconstrained = -(self.pair_masses[0] * rise[0] + self.pair_masses[1] * rise[1])
        second = settle(1, jnp.maximum(unconstrained, -impulses[0].normal))
        return settle(0, second), second

    def _lift(self, body: Motion, point: _Point, impulse: Array) -> Motion:
        return body.pushed(self.inertia, self.normal * impulse, point.normal_lever * impulse)

    def _drag(self, body: Motion, point: _Point, impulse: Array) -> Motion:
        along = self.normal.left()
        return body.pushed(self.inertia, along * impulse, point.friction_lever * impulse)


def push_out(
    manifolds: list[Manifold], pose: Motion, inertia: Inertia, share: float
) -> tuple[Motion, Array]:
    """Remove a share of each point's overlap from a pose. Also gives the deepest overlap met."""
    deepest = jnp.zeros_like(pose.angular)
    for manifold in manifolds:
        for point in range(2):
            normal, arm, distance = manifold.point(point).locate(pose)
            overlap = once(jnp.where(manifold.feature[point] != NO_FEATURE, SKIN - distance, 0.0))
            normal, lever = once((normal, arm.cross(normal)))
            correction = jnp.clip(share * (overlap - _SLOP), 0, _MAX_CORRECTION)
            impulse = correction / (inertia.inverse_mass + inertia.inverse_moment * lever * lever)
            pose = pose.pushed(inertia, normal * impulse, lever * impulse)
            deepest = jnp.maximum(deepest, overlap)
    return pose, deepest


def touching(feature: Int[Array, "point ..."]) -> Bool[Array, "..."]:
    return either(feature != NO_FEATURE)


def either(pair: Bool[Array, "2 ..."]) -> Bool[Array, "..."]:
    return pair[0] | pair[1]
