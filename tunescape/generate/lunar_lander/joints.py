"""The joint between the hull and a leg: a pin, a motor that acts as a spring, and two limits."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array

from tunescape.generate.fusion import once
from tunescape.generate.lunar_lander.geometry import Motion, Vec, direction
from tunescape.generate.lunar_lander.scene import (
    HULL_CENTRE,
    HULL_INERTIA,
    LEG_AWAY,
    LEG_DOWN,
    LEG_INERTIA,
    TIME_STEP,
)

REST_ANGLE = 0.05  # times the leg's sign, like the motor's speed
_MOTOR_SPEED = 0.3
_MAX_MOTOR_IMPULSE = 40 * TIME_STEP
_LIMITS = {-1.0: (0.4, 0.9), 1.0: (-0.9, -0.4)}
_AXIAL_MASS = 1 / (HULL_INERTIA.inverse_moment + LEG_INERTIA.inverse_moment)

_LINEAR_SLOP = 0.005
_ANGULAR_SLOP = math.radians(2)
_MAX_ANGULAR_CORRECTION = math.radians(8)


class JointImpulses(NamedTuple):
    """What a joint has applied to its leg during a step. The next step starts from these."""

    pin: Vec
    motor: Array
    lower: Array
    upper: Array


class Pin(NamedTuple):
    """Where the pin is, from each body's centre of mass."""

    hull_arm: Vec
    leg_arm: Vec

    @classmethod
    def at(cls, sign: float, hull_pose: Motion, leg_pose: Motion) -> "Pin":
        return cls(
            (-HULL_CENTRE).rotated(direction(hull_pose.angular)),
            Vec(sign * LEG_AWAY, LEG_DOWN).rotated(direction(leg_pose.angular)),
        )

    def impulse_to_cancel(self, error: Vec) -> Vec:
        """Solve K impulse = -error, where K is the bodies' inverse mass as felt at the pin."""
        arms = [(self.hull_arm, HULL_INERTIA), (self.leg_arm, LEG_INERTIA)]
        xx = sum(body.inverse_mass + body.inverse_moment * arm.y * arm.y for arm, body in arms)
        yy = sum(body.inverse_mass + body.inverse_moment * arm.x * arm.x for arm, body in arms)
        xy = -sum(body.inverse_moment * arm.x * arm.y for arm, body in arms)
        determinant = xx * yy - xy * xy
        return Vec(
            (xy * error.y - yy * error.x) / determinant, (xy * error.x - xx * error.y) / determinant
        )

    def push(self, hull: Motion, leg: Motion, impulse: Vec) -> tuple[Motion, Motion]:
        return (
            hull.pushed(HULL_INERTIA, -impulse, -self.hull_arm.cross(impulse)),
            leg.pushed(LEG_INERTIA, impulse, self.leg_arm.cross(impulse)),
        )


class Joint(NamedTuple):
    """A joint's geometry, frozen for the velocity sweeps of one step."""

    pin: Pin
    per_slip_x: Vec  # the impulse that cancels a unit slip of the pin along x
    per_slip_y: Vec
    motor_speed: float
    slowest: Array  # the relative spins that would just reach a limit within the step
    fastest: Array

    @classmethod
    def at(cls, sign: float, hull_pose: Motion, leg_pose: Motion) -> "Joint":
        pin = Pin.at(sign, hull_pose, leg_pose)
        angle = _angle(sign, hull_pose, leg_pose)
        lower, upper = _LIMITS[sign]
        return cls(
            pin,
            pin.impulse_to_cancel(Vec(1.0, 0.0)),
            pin.impulse_to_cancel(Vec(0.0, 1.0)),
            motor_speed=sign * _MOTOR_SPEED,
            slowest=jnp.minimum(lower - angle, 0) / TIME_STEP,
            fastest=jnp.maximum(upper - angle, 0) / TIME_STEP,
        )

    def warm_start(
        self, impulses: JointImpulses, hull: Motion, leg: Motion
    ) -> tuple[Motion, Motion]:
        hull, leg = _twist(hull, leg, impulses.motor + impulses.lower + impulses.upper)
        return self.pin.push(hull, leg, impulses.pin)

    def sweep(
        self, impulses: JointImpulses, hull: Motion, leg: Motion
    ) -> tuple[JointImpulses, Motion, Motion]:
        """Correct the two velocities for the motor, each limit and the pin, in turn."""
        spin = leg.angular - hull.angular

        def to_reach(speed: Array | float) -> Array:
            return _AXIAL_MASS * (speed - spin)

        motor = once(
            jnp.clip(
                to_reach(self.motor_speed),
                -_MAX_MOTOR_IMPULSE - impulses.motor,
                _MAX_MOTOR_IMPULSE - impulses.motor,
            )
        )
        lower = once(jnp.maximum(to_reach(self.slowest) - motor, -impulses.lower))
        upper = once(jnp.minimum(to_reach(self.fastest) - motor - lower, -impulses.upper))
        hull, leg = _twist(hull, leg, motor + lower + upper)

        slip = leg.at(self.pin.leg_arm) - hull.at(self.pin.hull_arm)
        pin = once(self.per_slip_x * slip.x + self.per_slip_y * slip.y)
        totals = JointImpulses(
            impulses.pin + pin,
            impulses.motor + motor,
            impulses.lower + lower,
            impulses.upper + upper,
        )
        return totals, *self.pin.push(hull, leg, pin)


def realign(sign: float, hull: Motion, leg: Motion) -> tuple[Motion, Motion, Array]:
    """Move two poses back within the limits and onto the pin. Also: were they close enough?"""
    lower, upper = _LIMITS[sign]
    angle = _angle(sign, hull, leg)
    excess = angle - jnp.clip(angle, lower - _ANGULAR_SLOP, upper + _ANGULAR_SLOP)
    excess = once(jnp.clip(excess, -_MAX_ANGULAR_CORRECTION, _MAX_ANGULAR_CORRECTION))
    hull, leg = _twist(hull, leg, -_AXIAL_MASS * excess)

    pin = Pin.at(sign, hull, leg)
    gap = once((leg.linear - hull.linear) + (pin.leg_arm - pin.hull_arm))
    aligned = (gap.dot(gap) <= _LINEAR_SLOP**2) & (jnp.abs(excess) <= _ANGULAR_SLOP)
    return *pin.push(hull, leg, pin.impulse_to_cancel(gap)), aligned


def _angle(sign: float, hull_pose: Motion, leg_pose: Motion) -> Array:
    return leg_pose.angular - hull_pose.angular - sign * REST_ANGLE


def _twist(hull: Motion, leg: Motion, impulse: Array) -> tuple[Motion, Motion]:
    return hull.turned(HULL_INERTIA, -impulse), leg.turned(LEG_INERTIA, impulse)
