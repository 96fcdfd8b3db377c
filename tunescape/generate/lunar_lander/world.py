"""The physical state of a batch of landers, and one step of Box2D 2.4.1's pipeline on it."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from tunescape.generate.lunar_lander import scene
from tunescape.generate.lunar_lander.collision import NO_FEATURE, collide
from tunescape.generate.lunar_lander.contacts import Contacts, PointImpulses
from tunescape.generate.lunar_lander.geometry import Motion, Vec, direction, stack, take, where
from tunescape.generate.lunar_lander.impacts import resolve_impacts
from tunescape.generate.lunar_lander.joints import REST_ANGLE, JointImpulses
from tunescape.generate.lunar_lander.scene import HULL, TIME_STEP
from tunescape.generate.lunar_lander.solver import limited, solve_positions, solve_velocities

_STILL_SPEED = 0.01
_STILL_SPIN = math.radians(2)
_STEPS_TO_SLEEP = 25


class World(NamedTuple):
    heights: Float[Array, "vertex lane"]
    pose: Motion  # [body, lane]
    velocity: Motion
    joints: JointImpulses  # [leg, lane]
    contacts: Contacts
    still_steps: Int[Array, " lane"]
    asleep: Bool[Array, " lane"]

    @classmethod
    def at_rest(cls, heights: Float[Array, "vertex lane"], origin: Vec) -> "World":
        """As the original builds it: with the legs too high, for the first step to snap in."""

        def full(value: float, *axes: int) -> Array:
            return jnp.full((*axes, heights.shape[1]), value, jnp.result_type(value))

        def pose(centre: Vec, angle: float) -> Motion:
            return Motion(Vec(full(centre.x), full(centre.y)), full(angle))

        legs = [
            pose(origin - Vec(sign * scene.LEG_AWAY, 0.0), sign * REST_ANGLE)
            for sign in scene.LEG_SIGNS.values()
        ]
        per_body, per_leg, per_point = full(0.0, 3), full(0.0, 2), full(0.0, 2, 2, 3)
        return cls(
            heights,
            pose=stack([pose(origin + scene.HULL_CENTRE, 0.0), *legs]),
            velocity=Motion(Vec(per_body, per_body), per_body),
            joints=JointImpulses(Vec(per_leg, per_leg), per_leg, per_leg, per_leg),
            contacts=Contacts(
                full(NO_FEATURE, 2, 2, 3), PointImpulses(per_point, per_point), full(False, 3)
            ),
            still_steps=full(0),
            asleep=full(False),
        )

    @property
    def hull_origin(self) -> Vec:
        hull = take(self.pose, HULL)
        return hull.linear - scene.HULL_CENTRE.rotated(direction(hull.angular))

    def kicked(self, impulse: Vec, from_origin: Vec) -> "World":
        """After an impulse on the hull, applied at `from_origin` (both in the world's axes)."""
        arm = from_origin - scene.HULL_CENTRE.rotated(direction(self.pose.angular[HULL]))
        pushed = self.velocity.pushed(scene.HULL_INERTIA, impulse, arm.cross(impulse))
        return self._replace(velocity=where(scene.IS_LEG, self.velocity, pushed))

    def step(self, active: Bool[Array, " lane"], airborne: bool = False) -> "World":
        """Loops do not wait for lanes that are not `active`, whose results mean nothing.

        `airborne` promises that the ground is out of reach, and compiles no code for it.
        """
        edges = scene.nearest_edges(self.heights, self.pose.linear.x)
        manifold = collide(edges, self.pose)
        contacts = self.contacts if airborne else self.contacts.refreshed(manifold.feature)
        within_reach = () if airborne else (0, 1)

        falling = self.velocity._replace(linear=self.velocity.linear + scene.GRAVITY * TIME_STEP)
        velocity, joints, impulses = solve_velocities(
            self.pose, falling, self.joints, contacts.impulses, manifold, within_reach
        )
        contacts = contacts._replace(impulses=impulses)
        velocity = limited(velocity, TIME_STEP)
        pose, solved = solve_positions(
            self.pose.after(velocity, TIME_STEP), manifold, within_reach, active
        )

        # Box2D keeps a timer for each body, but only the shortest counts.
        disturbed = (contacts.touching != self.contacts.touching).any(axis=(0, 1))
        still_steps = (jnp.where(disturbed, 0, self.still_steps) + 1) * _is_still(velocity)
        asleep = solved & (still_steps >= _STEPS_TO_SLEEP)
        velocity = jax.tree.map(lambda part: jnp.where(asleep, 0.0, part), velocity)

        if not airborne:
            move = resolve_impacts(edges, self.pose, pose, velocity, contacts, active & ~asleep)
            pose, velocity, contacts = move.end, move.velocity, move.contacts
            still_steps = jnp.where(move.struck.any(axis=0), 0, still_steps)
        return World(self.heights, pose, velocity, joints, contacts, still_steps, asleep)


def _is_still(velocity: Motion) -> Bool[Array, " lane"]:
    slow = velocity.linear.dot(velocity.linear) <= _STILL_SPEED**2
    return (slow & (jnp.abs(velocity.angular) <= _STILL_SPIN)).all(axis=0)
