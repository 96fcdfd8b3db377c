"""Continuous collision: a body that would cut into the ground during a step is stopped at it.

As in Box2D, each body is treated alone, without its joints, which the next step has to mend.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from tunescape.generate.lunar_lander.collision import NEVER, Manifold, collide, time_of_impact
from tunescape.generate.lunar_lander.contacts import (
    Contacts,
    PointImpulses,
    Support,
    either,
    push_out,
    touching,
)
from tunescape.generate.lunar_lander.geometry import Motion, Segment, where
from tunescape.generate.lunar_lander.scene import FRICTIONS, INERTIAS, TIME_STEP
from tunescape.generate.lunar_lander.solver import limited

_MAX_IMPACTS = 9  # of one body on one edge in one step
_MAX_POSITION_SWEEPS = 20
_CORRECTION_SHARE = 0.75
_ALLOWED_OVERLAP = 0.0075
_VELOCITY_SWEEPS = 8  # Box2D makes 180, but without joints a few converge


class Move(NamedTuple):
    """What is left of each body's step."""

    start: Motion
    end: Motion
    velocity: Motion
    contacts: Contacts
    duration: Float[Array, "body lane"]
    impacts_left: Int[Array, "edge body lane"]
    struck: Bool[Array, "body lane"]


def resolve_impacts(
    edges: Segment,
    start: Motion,
    end: Motion,
    velocity: Motion,
    contacts: Contacts,
    active: Bool[Array, " lane"],
) -> Move:
    def next_impact(carry: tuple[Move, Array]) -> tuple[Move, Array]:
        move, _ = carry
        times = jnp.where(move.impacts_left > 0, time_of_impact(edges, move.start, move.end), NEVER)
        found = (times < NEVER).any()
        return jax.lax.cond(found, lambda: _strike(edges, move, times), lambda: move), found

    whole_step = Move(
        start,
        end,
        velocity,
        contacts,
        duration=jnp.full_like(start.angular, TIME_STEP),
        impacts_left=jnp.broadcast_to(active * _MAX_IMPACTS, edges.start.x.shape),
        struck=jnp.zeros_like(contacts.flag),
    )
    return jax.lax.while_loop(lambda carry: carry[1], next_impact, (whole_step, active.any()))[0]


def _strike(edges: Segment, move: Move, times: Float[Array, "edge body lane"]) -> Move:
    """Rewind each body to its earliest impact, stop it there, and start the rest of its step."""
    time = jnp.minimum(times[0], times[1])
    is_earliest = jnp.stack([times[0] == time, times[0] != time]) & (time < NEVER)
    pose = move.start.towards(move.end, time)
    manifold = collide(edges, pose)
    struck = either(is_earliest & touching(manifold.feature))
    # A near miss changes nothing, and that edge is not tried again.
    impacts_left = jnp.where(is_earliest, (move.impacts_left - 1) * struck, move.impacts_left)

    manifolds = [manifold.select(edge) for edge in range(2)]
    pose = _separate(manifolds, pose, struck)
    duration = move.duration * (1 - time)
    velocity = limited(_stop(manifolds, pose, move.velocity), duration)
    contacts = move.contacts.refreshed(manifold.feature)
    rest = Move(
        pose, pose.after(velocity, duration), velocity, contacts, duration, impacts_left, struck
    )
    return where(struck, rest, move)._replace(impacts_left=impacts_left)


def _separate(manifolds: list[Manifold], pose: Motion, struck: Array) -> Motion:
    def sweep(carry: tuple[int, Motion, Array]) -> tuple[int, Motion, Array]:
        count, before, too_deep = carry
        after, overlap = push_out(manifolds, before, INERTIAS, _CORRECTION_SHARE)
        return count + 1, where(too_deep, after, before), too_deep & (overlap > _ALLOWED_OVERLAP)

    def unfinished(carry: tuple[int, Motion, Array]) -> Array:
        count, _, too_deep = carry
        return (count < _MAX_POSITION_SWEEPS) & too_deep.any()

    return jax.lax.while_loop(unfinished, sweep, (0, pose, struck))[1]


def _stop(manifolds: list[Manifold], pose: Motion, velocity: Motion) -> Motion:
    """The velocity after the impact. Its impulses start from zero and are not remembered."""
    supports = [Support.at(manifold, pose, INERTIAS, FRICTIONS) for manifold in manifolds]

    def sweep(_: int, carry: tuple[list, Motion]) -> tuple[list, Motion]:
        impulses, velocity = carry
        for edge, support in enumerate(supports):
            impulses[edge], velocity = support.sweep(impulses[edge], velocity)
        return impulses, velocity

    zero = jnp.zeros_like(velocity.angular)
    none = [[PointImpulses(zero, zero)] * 2 for _ in supports]
    return jax.lax.fori_loop(0, _VELOCITY_SWEEPS, sweep, (none, velocity))[1]
