"""The lander's three bodies and the ground, in metres, kilograms, seconds and radians.

Arrays that cover all bodies have the axes [body, lane], with the hull first. Those that cover a
body's possible contacts have [edge, body, lane], for the two edges of the ground nearest to it.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from tunescape.generate.lunar_lander.geometry import Inertia, Segment, Vec

TIME_STEP = 0.02
GRAVITY = Vec(0.0, -10.0)
PIXEL = 1 / 30  # the original gives its shapes in pixels

WIDTH = 600 * PIXEL
HEIGHT = 400 * PIXEL
PAD_HEIGHT = HEIGHT / 4
N_EDGES = 10
EDGE_WIDTH = WIDTH / N_EDGES

HULL = 0
LEGS = (1, 2)
LEG_SIGNS = {1: -1.0, 2: 1.0}  # the first leg is on the right

HULL_INERTIA = Inertia(1 / 4.8166666, 1 / 0.78388053)
HULL_CENTRE = Vec(0.0, 0.1013072)  # of mass, from the origin, where the legs are pinned
HULL_FRICTION = 0.1
LEG_INERTIA = Inertia(1 / 0.0711111, 1 / 0.00179095)
LEG_FRICTION = (0.2 * 0.1) ** 0.5
LEG_AWAY = 20 * PIXEL
LEG_DOWN = 18 * PIXEL

# Clockwise, from each body's centre of mass.
HULL_CORNERS = [
    Vec(x * PIXEL, y * PIXEL) - HULL_CENTRE
    for x, y in [(17, -10), (-17, -10), (-17, 0), (-14, 17), (14, 17), (17, 0)]
]
LEG_CORNERS = [Vec(x * PIXEL, y * PIXEL) for x, y in [(2, -8), (-2, -8), (-2, 8), (2, 8)]]


def _per_body(hull: Any, leg: Any) -> Float[np.ndarray, "body 1"]:
    return np.array([[hull], [leg], [leg]], np.float32)


def _corner(index: int) -> Vec:
    """A leg goes round its first corners again, so that all bodies have six faces."""
    hull, leg = HULL_CORNERS[index % len(HULL_CORNERS)], LEG_CORNERS[index % len(LEG_CORNERS)]
    return Vec(_per_body(hull.x, leg.x), _per_body(hull.y, leg.y))


INERTIAS = Inertia(*map(_per_body, HULL_INERTIA, LEG_INERTIA))
FRICTIONS = _per_body(HULL_FRICTION, LEG_FRICTION)
IS_LEG = _per_body(False, True).astype(bool)
N_CORNERS = _per_body(len(HULL_CORNERS), len(LEG_CORNERS)).astype(np.int32)
FACES = [Segment.between(_corner(i), _corner(i + 1)) for i in range(len(HULL_CORNERS))]


def terrain(draws: Float[Array, "7 lane"]) -> Float[Array, "vertex lane"]:
    """The ground's heights, from uniform draws in [0, 1): three left of the pad, four right."""
    pad = jnp.full((5, draws.shape[1]), PAD_HEIGHT)
    rough = jnp.concatenate([draws[:3] * HEIGHT / 2, pad, draws[3:] * HEIGHT / 2])
    return (jnp.roll(rough, 1, axis=0)[:-1] + rough[:-1] + rough[1:]) / 3


def nearest_edges(heights: Float[Array, "vertex lane"], x: Float[Array, "body lane"]) -> Segment:
    """The two edges that meet at the vertex nearest to each body, which can reach no others.

    The even edge comes first, so that an edge keeps its place while a body slides along it.
    """
    vertex = jnp.clip(jnp.round(x / EDGE_WIDTH).astype(jnp.int32), 1, N_EDGES - 1)
    edge = vertex - ((vertex + jnp.arange(2).reshape(2, 1, 1)) & 1)
    lane = jnp.arange(heights.shape[1])
    start, end = (
        Vec(index * EDGE_WIDTH, heights.at[index, lane].get(mode="promise_in_bounds"))
        for index in (edge, edge + 1)
    )
    return Segment.between(start, end)
