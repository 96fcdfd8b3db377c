"""Where a body touches an edge of the ground, and when a moving one first will."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from tunescape.generate.fusion import once
from tunescape.generate.lunar_lander.geometry import (
    Motion,
    Segment,
    Vec,
    direction,
    greatest,
    least,
    take,
    where,
)
from tunescape.generate.lunar_lander.scene import FACES, N_CORNERS

SKIN = 0.02  # shapes this close are touching
NO_FEATURE = -1
_POINT = np.arange(2, dtype=np.int32).reshape(2, 1, 1, 1)  # an index along the point axis

_IMPACT_DISTANCE = 0.005
_IMPACT_TOLERANCE = 0.00125
_IMPACT_REFINEMENTS = 3
NEVER = 1.0  # as a time of impact: not before the end of the move


class Manifold(NamedTuple):
    """Up to two points of contact, each where one shape meets a flat side of the other."""

    side_is_body: Bool[Array, "edge body lane"]
    normal: Vec  # from the ground to the body, in the frame of the shape that has the flat side
    on_body: Vec  # [point, edge, body, lane], in the body's frame
    on_ground: Vec
    feature: Int[Array, "point edge body lane"]  # tells a point again in the next step

    def select(self, *index: int) -> "Manifold":
        """That of one edge, or of one edge and one body."""
        points = take((self.on_body, self.on_ground, self.feature), (slice(None), *index))
        return Manifold(self.side_is_body[index], take(self.normal, index), *points)

    def point(self, index: int) -> "Manifold":
        points = take((self.on_body, self.on_ground, self.feature), index)
        return Manifold(self.side_is_body, self.normal, *points)

    def locate(self, pose: Motion) -> tuple[Vec, Vec, Array]:
        """The normal, the arm from the centre of mass, and the distance between the shapes."""
        heading = direction(pose.angular)
        normal = where(self.side_is_body, self.normal.rotated(heading), self.normal)
        body_arm, ground_arm = self.on_body.rotated(heading), self.on_ground - pose.linear
        arm = where(self.side_is_body, ground_arm, body_arm)
        return normal, arm, normal.dot(body_arm - ground_arm)


def collide(edges: Segment, pose: Motion) -> Manifold:
    """Box2D's rule: take the side that best separates the shapes, and clip the other to it."""
    heading = direction(pose.angular)
    edge = once(edges.seen_from(pose.linear, heading))
    above, below, *beyond_faces = once([least(gaps) for gaps in _gaps(edge)])
    beyond_edge, beyond_face = jnp.maximum(above, below), greatest(beyond_faces)
    # The edge wins near-ties, so that a resting body does not flicker between the two.
    side_is_body = beyond_face - SKIN > 0.98 * (beyond_edge - SKIN) + 0.001

    upward = jnp.where(above >= below, 1.0, -1.0)
    facing_edge = [-upward * face.tangent.dot(edge.tangent) for face in FACES]
    face_index, face = _best_face(where(side_is_body, beyond_faces, facing_edge))
    side = where(side_is_body, face, edge)
    points, clipped, overlaps = _clip(where(side_is_body, edge, face), side)

    distance = side.height_of(points) * jnp.where(side_is_body, 1.0, upward)
    touches = overlaps & (greatest([beyond_edge, beyond_face, distance]) <= SKIN)
    return Manifold(
        side_is_body,
        normal=where(side_is_body, -face.tangent.left(), edges.tangent.left() * upward),
        on_body=where(side_is_body, face.start, points),
        on_ground=where(side_is_body, pose.linear + points.rotated(heading), edges.start),
        feature=jnp.where(touches, _feature(side_is_body, face_index, clipped), NO_FEATURE),
    )


def time_of_impact(edges: Segment, start: Motion, end: Motion) -> Float[Array, "edge body lane"]:
    """The fraction of a move after which a body is about to cut into an edge, or `NEVER`."""

    def gaps_at(pose: Motion) -> list[list[Array]]:
        return _gaps(once(edges.seen_from(pose.linear, direction(pose.angular))))

    final_gaps = gaps_at(end)

    def time_to_close(gap: Array, final: Array) -> Array:
        closes = final < _IMPACT_DISTANCE - _IMPACT_TOLERANCE
        time = jnp.where(closes, (gap - _IMPACT_DISTANCE) / (gap - final), NEVER)
        return jnp.where(gap > _IMPACT_DISTANCE + _IMPACT_TOLERANCE, time, 0.0)

    def advance(_: int, time: Array) -> Array:
        # A side keeps the shapes apart until its first gap closes, and they meet when no side
        # does. Gaps are taken to close at constant speed, which the next round corrects.
        sides = zip(gaps_at(start.towards(end, time)), final_gaps, strict=True)
        more = greatest(least(map(time_to_close, gaps, final)) for gaps, final in sides)
        return jnp.where(more < NEVER, time + (1 - time) * more, NEVER)

    time = jax.lax.fori_loop(0, _IMPACT_REFINEMENTS, advance, jnp.zeros_like(edges.start.x))
    already_cut = greatest(least(gaps) for gaps in gaps_at(start)) <= 0
    return jnp.where(already_cut, NEVER, time)


def _gaps(edge: Segment) -> list[list[Array]]:
    """For the edge's top, its underside and each face: the other shape's corners' heights."""
    above = [edge.height_of(face.start) for face in FACES]
    beyond_faces = [[face.height_of(edge.start), face.height_of(edge.end)] for face in FACES]
    return [above, [-height for height in above], *beyond_faces]


def _best_face(scores: Sequence[Array]) -> tuple[Array, Segment]:
    best_score, index = scores[0], jnp.zeros_like(scores[0])
    for candidate, score in enumerate(scores[1:], 1):
        index = jnp.where(score > best_score, candidate, index)
        best_score = jnp.maximum(score, best_score)
    index, face = once(index), FACES[0]
    for candidate in range(1, len(FACES)):
        face = where(index == candidate, FACES[candidate], face)
    return index.astype(jnp.int32), once(face)


def _clip(segment: Segment, side: Segment) -> tuple[Vec, Array, Array]:
    """Cut a segment to a side's extent: its ends, which of them moved, and if any of it is left."""
    is_start = _POINT == 0
    point = where(is_start, segment.start, segment.end)
    other = where(is_start, segment.end, segment.start)
    here, there, length = (side.tangent.dot(p - side.start) for p in (point, other, side.end))
    overlaps = (jnp.maximum(here, there) >= 0) & (jnp.minimum(here, there) <= length)
    shortfall = jnp.clip(here, 0, length) - here
    clipped = overlaps & (shortfall != 0)
    share = jnp.where(clipped, shortfall, 0.0) / jnp.where(clipped, there - here, 1.0)
    return once(point + (other - point) * share), clipped, overlaps


def _feature(side_is_body: Array, face_index: Array, clipped: Array) -> Array:
    """A corner of the body has one number, through whichever of its faces it was found."""
    corner = face_index + _POINT
    corner = jnp.where(corner == N_CORNERS, 0, corner)
    other = len(FACES) + 8 * face_index + 4 * side_is_body + 2 * clipped + _POINT
    return jnp.where(side_is_body | clipped, other, corner)
