"""The task: engines, observations, rewards and endings.

Nothing here is random: `start` and `advance` are given their draws, each uniform in [0, 1) and in
the order in which envpool makes them. They take one lander, and `vmap` makes the batch.
"""

from typing import NamedTuple

import jax.numpy as jnp
from flax import struct
from gymnax.environments.environment import EnvState
from jaxtyping import Array, Bool, Float

from tunescape.generate.lunar_lander import scene
from tunescape.generate.lunar_lander.geometry import Vec, direction, take, where
from tunescape.generate.lunar_lander.lanes import across_lanes
from tunescape.generate.lunar_lander.scene import HEIGHT, HULL, PIXEL, TIME_STEP, WIDTH
from tunescape.generate.lunar_lander.world import World

N_START_DRAWS = 9  # seven for the terrain, then the first shove's y and x
N_STEP_DRAWS = 2  # the exhaust's scatter

_MAX_SHOVE = 1000.0
_MAIN_ENGINE_POWER = 13.0
_SIDE_ENGINE_POWER = 0.6
_MAIN_FUEL_COST = 0.3
_SIDE_FUEL_COST = 0.03
_FINAL_REWARD = 100.0


class Throttle(NamedTuple):
    main: Array  # in [0, 1]
    side: Array  # in [-1, 1]


@struct.dataclass
class LanderState(EnvState):
    world: World
    observation: Float[Array, " 8"]

    @property
    def landed(self) -> Bool[Array, ""]:
        return self.world.asleep

    @property
    def crashed(self) -> Bool[Array, ""]:
        return self.world.contacts.flag[HULL]

    @property
    def out_of_bounds(self) -> Bool[Array, ""]:
        return jnp.abs(self.observation[0]) >= 1

    @property
    def terminated(self) -> Bool[Array, ""]:
        return self.landed | self.crashed | self.out_of_bounds


@across_lanes
def start(draws: Float[Array, " 9"]) -> LanderState:
    """New terrain, and a lander at the top that a random force has pushed for one step."""
    world = World.at_rest(scene.terrain(draws[:7]), origin=Vec(WIDTH / 2, HEIGHT))
    force = Vec(2 * draws[8] - 1, 2 * draws[7] - 1) * _MAX_SHOVE
    world = world.kicked(force * TIME_STEP, scene.HULL_CENTRE)
    world = world.step(active=~world.asleep, airborne=True)
    return LanderState(jnp.zeros_like(world.still_steps), world, _observe(world))


@across_lanes
def advance(
    state: LanderState, throttle: Throttle, draws: Float[Array, " 2"]
) -> tuple[LanderState, Float[Array, ""]]:
    """The next state and the reward. A terminated lander stays as it is, and earns nothing."""
    active = ~state.terminated
    world = _fire(state.world, throttle, scatter=(2 * draws - 1) * PIXEL).step(active)
    world, observation = where(active, (world, _observe(world)), (state.world, state.observation))
    after = LanderState(state.time + 1, world, observation)

    fuel = _MAIN_FUEL_COST * throttle.main + _SIDE_FUEL_COST * jnp.abs(throttle.side)
    reward = _potential(observation) - _potential(state.observation) - fuel
    reward = jnp.where(after.terminated, -_FINAL_REWARD, reward)
    reward = jnp.where(after.landed, _FINAL_REWARD, reward)
    return after, jnp.where(active, reward, 0.0)


def _fire(world: World, throttle: Throttle, scatter: Array) -> World:
    """Each engine pushes against its nozzle's offset, so the scatter changes its strength too."""
    heading = direction(world.pose.angular[HULL])
    down, left = Vec(0.0, -1.0).rotated(heading), -heading

    nozzle = down * (4 * PIXEL + 2 * scatter[0]) + left * scatter[1]
    world = world.kicked(nozzle * (-_MAIN_ENGINE_POWER * throttle.main), nozzle)

    nozzle = down * scatter[0] + left * (12 * PIXEL * jnp.sign(throttle.side) + 3 * scatter[1])
    mount = Vec(-17 * heading.y, 14 * heading.x) * PIXEL  # not a rotation, in the original too
    return world.kicked(nozzle * (-_SIDE_ENGINE_POWER * jnp.abs(throttle.side)), mount + nozzle)


def _observe(world: World) -> Float[Array, "8 lane"]:
    origin, velocity = world.hull_origin, take(world.velocity, HULL)
    return jnp.stack(
        [
            (origin.x - WIDTH / 2) / (WIDTH / 2),
            (origin.y - (scene.PAD_HEIGHT + scene.LEG_DOWN)) / (HEIGHT / 2),
            velocity.linear.x * (WIDTH / 2 * TIME_STEP),
            velocity.linear.y * (HEIGHT / 2 * TIME_STEP),
            world.pose.angular[HULL],
            velocity.angular * (20 * TIME_STEP),
            *(world.contacts.flag[leg] for leg in scene.LEGS),
        ]
    )


def _potential(observation: Float[Array, "8 lane"]) -> Float[Array, " lane"]:
    x, y, x_speed, y_speed, angle, _, right_leg, left_leg = observation
    error = Vec(x, y).length() + Vec(x_speed, y_speed).length() + jnp.abs(angle)
    return 10 * (right_leg + left_leg) - 100 * error
