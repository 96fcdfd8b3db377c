"""Box2D's sequential impulses for the three bodies together.

The sweeps stop well short of convergence, and landing depends on how far they get: with fewer of
them, or without last step's impulses to start from, the legs fold. So their number and their
order are the original's.
"""

import math
from collections import OrderedDict
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool

from tunescape.generate.fusion import packed
from tunescape.generate.lunar_lander.collision import Manifold
from tunescape.generate.lunar_lander.contacts import PointImpulses, Support, push_out
from tunescape.generate.lunar_lander.geometry import Motion, put, stack, take, where
from tunescape.generate.lunar_lander.joints import Joint, JointImpulses, realign
from tunescape.generate.lunar_lander.scene import (
    HULL,
    LEG_FRICTION,
    LEG_INERTIA,
    LEG_SIGNS,
    LEGS,
)

_VELOCITY_SWEEPS = 180
_GPU_SWEEPS_AT_ONCE = 2  # the most that XLA keeps in one kernel
_MAX_POSITION_SWEEPS = 60
_CORRECTION_SHARE = 0.2
_ALLOWED_OVERLAP = 0.015
_MAX_TRAVEL = 2.0
_MAX_TURN = math.pi / 2

_LAST_LEG_FIRST = tuple(reversed(LEGS))


def solve_velocities(
    pose: Motion,
    velocity: Motion,
    joint_impulses: JointImpulses,
    point_impulses: PointImpulses,
    manifold: Manifold,
    edges: Sequence[int],
) -> tuple[Motion, JointImpulses, PointImpulses]:
    """The velocities that the joints and the legs' contacts with `edges` allow, and the impulses.

    The hull's contacts are left to the impacts, since the first one ends the episode.
    """
    poses, bodies = _each_body(pose), _each_body(velocity)
    joints = {leg: Joint.at(LEG_SIGNS[leg], poses[HULL], poses[leg]) for leg in _LAST_LEG_FIRST}
    supports = {
        (edge, leg): Support.at(manifold.select(edge, leg), poses[leg], LEG_INERTIA, LEG_FRICTION)
        for leg in LEGS
        for edge in edges
    }

    by_joint = {leg: take(joint_impulses, index) for index, leg in enumerate(LEGS)}
    by_support = {}
    for (edge, leg), support in supports.items():
        remembered = take(point_impulses, np.s_[:, edge, leg])
        by_support[edge, leg], bodies[leg] = support.warm_start(remembered, bodies[leg])
    for leg, joint in joints.items():
        bodies[HULL], bodies[leg] = joint.warm_start(by_joint[leg], bodies[HULL], bodies[leg])

    constraints = packed((OrderedDict(joints), OrderedDict(supports)))  # JAX would sort a dict

    def sweep(_: int, carry: tuple[list, dict, dict]) -> tuple[list, dict, dict]:
        bodies, by_joint, by_support = carry
        joints, supports = constraints()
        for leg, joint in joints.items():
            by_joint[leg], bodies[HULL], bodies[leg] = joint.sweep(
                by_joint[leg], bodies[HULL], bodies[leg]
            )
        for (edge, leg), support in supports.items():
            by_support[edge, leg], bodies[leg] = support.sweep(by_support[edge, leg], bodies[leg])
        return bodies, by_joint, by_support

    unroll = 1 if jax.default_backend() == "cpu" else _GPU_SWEEPS_AT_ONCE
    bodies, by_joint, by_support = jax.lax.fori_loop(
        0, _VELOCITY_SWEEPS, sweep, (bodies, by_joint, by_support), unroll=unroll
    )
    for (edge, leg), impulses in by_support.items():
        point_impulses = put(point_impulses, np.s_[:, edge, leg], stack(impulses))
    return stack(bodies), stack([by_joint[leg] for leg in LEGS]), point_impulses


def solve_positions(
    pose: Motion, manifold: Manifold, edges: Sequence[int], active: Bool[Array, " lane"]
) -> tuple[Motion, Bool[Array, " lane"]]:
    """Undo the drift into the ground and out of the joints. Also: did that succeed?"""
    manifolds = {leg: [manifold.select(edge, leg) for edge in edges] for leg in LEGS}

    def sweep(carry: tuple[int, list[Motion], Array]) -> tuple[int, list[Motion], Array]:
        count, before, solved = carry
        poses, fine = list(before), jnp.ones_like(solved)
        for leg in LEGS:
            poses[leg], overlap = push_out(
                manifolds[leg], poses[leg], LEG_INERTIA, _CORRECTION_SHARE
            )
            fine &= overlap <= _ALLOWED_OVERLAP
        for leg in _LAST_LEG_FIRST:
            poses[HULL], poses[leg], aligned = realign(LEG_SIGNS[leg], poses[HULL], poses[leg])
            fine &= aligned
        return count + 1, where(solved, before, poses), solved | fine

    def unfinished(carry: tuple[int, list[Motion], Array]) -> Array:
        count, _, solved = carry
        return (count < _MAX_POSITION_SWEEPS) & ~solved.all()

    _, poses, solved = jax.lax.while_loop(unfinished, sweep, (0, _each_body(pose), ~active))
    return stack(poses), solved


def limited(velocity: Motion, duration: Array | float) -> Motion:
    """Slowed, if need be, to Box2D's largest move in one step."""
    travel, turn = velocity.linear.length() * duration, jnp.abs(velocity.angular) * duration
    return Motion(
        velocity.linear * (_MAX_TRAVEL / jnp.maximum(travel, _MAX_TRAVEL)),
        velocity.angular * (_MAX_TURN / jnp.maximum(turn, _MAX_TURN)),
    )


def _each_body(motion: Motion) -> list[Motion]:
    return [take(motion, body) for body in (HULL, *LEGS)]
