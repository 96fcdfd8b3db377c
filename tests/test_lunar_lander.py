"""Compiling a step takes seconds, so these tests share two: the replay's and gymnax's `step`."""

import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.lunar_lander.draws import replay
from tests.training import USUAL_EMITTERS
from tunescape.generate.batched.environments import SHORTEST_EPISODE, Environment, Step
from tunescape.generate.lunar_lander import (
    LanderState,
    LunarLander,
    LunarLanderContinuous,
    continuous_heuristic,
    discrete_heuristic,
    register,
    rules,
    scene,
)
from tunescape.generate.lunar_lander.collision import NEVER, NO_FEATURE, collide, time_of_impact
from tunescape.generate.lunar_lander.contacts import Contacts, PointImpulses, Support
from tunescape.generate.lunar_lander.geometry import Motion, Vec, direction, take
from tunescape.generate.lunar_lander.lanes import across_lanes

RECORDINGS = Path(__file__).parent / "data" / "lunar_lander"
LANDERS = {"discrete": LunarLander(), "continuous": LunarLanderContinuous()}
HEURISTICS = {"discrete": discrete_heuristic, "continuous": continuous_heuristic}
BATCH = (5, 16)  # not a whole number of blocks
LEG = scene.LEGS[0]
LEG_HALF_HEIGHT = 8 / 30


def recording(actions: str, policy: str) -> dict[str, np.ndarray]:
    """Episodes of envpool's, from `python -m benchmarks.lunar_lander.record`."""
    return dict(np.load(RECORDINGS / f"{actions}-{policy}.npz"))


@pytest.mark.parametrize("policy", ["uniform", "heuristic"])
@pytest.mark.parametrize("actions", LANDERS)
def test_replay_follows_envpool_through_touchdown(actions: str, policy: str) -> None:
    theirs = recording(actions, policy)
    observations, rewards, _ = replay(LANDERS[actions], theirs["seeds"], theirs["actions"])
    for episode, length in enumerate(theirs["lengths"]):
        expected = theirs["observations"][: length + 1, :, episode]
        touchdown = min([length, *np.flatnonzero(expected[:, 6:].any(axis=1))])
        assert_allclose(
            observations[: touchdown + 1, :, episode], expected[: touchdown + 1], atol=1e-3
        )
        assert_allclose(
            rewards[:touchdown, episode], theirs["rewards"][:touchdown, episode], atol=0.01
        )


@pytest.mark.parametrize("policy", ["uniform", "heuristic"])
@pytest.mark.parametrize("actions", LANDERS)
def test_replay_ends_as_in_envpool_and_then_stands_still(actions: str, policy: str) -> None:
    theirs = recording(actions, policy)
    longer = np.concatenate([theirs["actions"], theirs["actions"][:5]])
    observations, rewards, terminated = replay(LANDERS[actions], theirs["seeds"], longer)
    lengths = terminated.argmax(axis=0) + 1
    # On the ground, rounding can move a contact by a step, after which replayed actions are stale.
    same = np.flatnonzero(np.abs(lengths - theirs["lengths"]) <= 1)
    assert len(same) >= len(lengths) - 1
    last_rewards = theirs["rewards"][theirs["lengths"][same] - 1, same]
    assert_array_equal(rewards[lengths[same] - 1, same], last_rewards)
    assert_allclose(rewards[:, same].sum(axis=0), theirs["rewards"][:, same].sum(axis=0), atol=1)
    assert_array_equal(observations[-1, :, same], observations[lengths[same], :, same])


@pytest.mark.parametrize("actions", LANDERS)
def test_heuristic_repeats_its_recorded_actions(actions: str) -> None:
    theirs = recording(actions, "heuristic")
    chosen = jax.vmap(HEURISTICS[actions])(jnp.asarray(theirs["observations"][:-1]))
    assert_allclose(chosen, theirs["actions"], atol=1e-5)


def test_first_step_snaps_the_legs_in_as_box2d_does() -> None:
    world = rules.start(jnp.full(rules.N_START_DRAWS, 0.5)).world  # no shove
    origin = world.hull_origin
    assert_allclose([origin.x, origin.y], [10.000002, 13.335467], atol=1e-5)
    assert_allclose(world.pose.linear.x[1:], [10.871006, 9.128937], atol=1e-5)
    assert_allclose(world.pose.linear.y[1:], [13.121469, 13.121697], atol=1e-5)
    assert_allclose(world.pose.angular, [0.000007, 0.491896, -0.492157], atol=1e-5)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ((0.0, 0.5), (0, 0)),
        ((0.2, -0.6), (0.6, -0.6)),
        ((np.inf, -np.inf), (1, -1)),
        ((np.nan, np.nan), (0, 0)),
    ],
)
def test_continuous_throttle(action: tuple, expected: tuple) -> None:
    assert_allclose(LunarLanderContinuous().throttle(jnp.array(action)), expected, rtol=1e-6)


class Flight(NamedTuple):
    observation: jax.Array
    state: LanderState
    total: jax.Array = np.float32(0)
    length: jax.Array = np.int32(0)
    reward: jax.Array = np.float32(0)
    terminated: jax.Array = np.False_
    truncated: jax.Array = np.False_


@pytest.fixture(scope="module")
def fly() -> Callable:
    """Plays the first episode of `BATCH` continuous landers, through gymnax's own `step`."""
    register()
    register()
    lander, params = gymnax.make("LunarLanderContinuous-v2")

    def episode(key: jax.Array, override: jax.Array, overridden: jax.Array, limit: int) -> tuple:
        def step(flight: Flight) -> Flight:
            action = jnp.where(overridden, override, continuous_heuristic(flight.observation))
            observation, state, reward, terminated, truncated, _ = lander.step(
                keys[flight.length],
                flight.state,
                action,
                params.replace(max_steps_in_episode=limit),
            )
            total, length = flight.total + reward, flight.length + 1
            return Flight(observation, state, total, length, reward, terminated, truncated)

        keys, start = jax.random.split(key, 400), Flight(*lander.reset(key, params))
        end = jax.lax.while_loop(lambda now: ~(now.terminated | now.truncated), step, start)
        return end.total, end.length, end.reward, end.truncated

    axes = (0, 0, 0, None)
    compiled = jax.jit(jax.vmap(jax.vmap(episode, axes), axes))
    keys = jax.random.split(jax.random.key(0), BATCH)

    def fly(override: tuple = (0, 0), overridden: object = False, limit: int = 400) -> tuple:
        overrides = np.broadcast_to(np.array(override, np.float32), (*BATCH, 2))
        return jax.device_get(compiled(keys, overrides, np.full(BATCH, overridden), limit))

    return fly


def test_heuristic_lands(fly: Callable) -> None:
    returns, _, last_rewards, _ = fly()
    assert np.mean(last_rewards == 100) > 0.95
    assert 270 < np.median(returns) < 300  # envpool's is 285


def test_time_limit_truncates_with_the_ordinary_reward(fly: Callable) -> None:
    _, lengths, last_rewards, truncated = fly(limit=20)
    assert truncated.all()
    assert (lengths == 20).all()
    assert (np.abs(last_rewards) < 20).all()


@pytest.mark.parametrize("action", [(0, 0), (0, 1), (1, 1)])
def test_no_dive_is_as_short_as_the_shortest_episode_allowed(fly: Callable, action: tuple) -> None:
    assert fly(action, True)[1].min() > SHORTEST_EPISODE["LunarLanderContinuous-v2"]


def test_nan_actions_are_a_free_fall_that_leaves_neighbours_alone(fly: Callable) -> None:
    broken = np.arange(BATCH[1]) % 2 == 0
    returns = fly((np.nan, np.nan), broken)[0]
    assert_array_equal(returns[:, broken], fly((0, 0), True)[0][:, broken])
    assert_array_equal(returns[:, ~broken], fly()[0][:, ~broken])


@pytest.mark.parametrize(("suite", "keeps"), [("envpool", True), ("gymnax", False)])
def test_arlbench_restarts_a_lander_but_keeps_its_last_observation(suite: str, keeps: bool) -> None:
    landers = Environment("LunarLander-v2", suite)
    key = jax.random.key(0)
    shapes = jax.eval_shape(landers.reset, jax.random.split(key, 2))
    ended = jax.tree.map(lambda leaf: jnp.full(leaf.shape, 7, leaf.dtype), shapes)
    step = Step(ended, jnp.zeros(2), jnp.array([True, False]))
    observation, state = jax.jit(lambda: landers.restarter(key, 32, 2)(step, 1))()
    assert state.time.tolist() == [0, 7]
    assert_allclose(state.observation[1], [1.41, 7], atol=0.03)
    assert_array_equal(observation, ended.observation if keeps else state.observation)


def test_nested_vmaps_reach_the_function_as_one_batch() -> None:
    @across_lanes
    def count_and_scale(vector: jax.Array, factor: jax.Array) -> tuple[jax.Array, jax.Array]:
        return jnp.full_like(factor, factor.sum()), vector * factor

    vectors, factors = jnp.arange(12.0).reshape(3, 4), jnp.arange(1.0, 17.0)
    inner = jax.vmap(count_and_scale, in_axes=(1, None))
    sums, scaled = jax.vmap(inner, in_axes=(None, 0))(vectors, factors)
    assert_array_equal(sums, np.full((16, 4), 4 * factors.sum()))
    assert_array_equal(scaled, factors[:, None, None] * vectors.T)


def test_a_batch_function_compiles_to_one_cpu_kernel() -> None:
    """The hint is experimental in JAX. Were it dropped, only the speed would show it."""
    compiled = jax.jit(across_lanes(direction)).lower(1.0).compile(USUAL_EMITTERS)
    assert re.search(r" call\(.*xla_cpu_small_call", str(compiled.as_text()))


def over_flat_ground(clearance: npt.ArrayLike, angle: npt.ArrayLike = 0.0) -> tuple:
    """Edges at height 3, and bodies at x = 9 where an upright leg has this clearance."""
    y, angles = (jnp.tile(part, (3, 1)) for part in np.broadcast_arrays(clearance, angle))
    pose = Motion(Vec(jnp.full_like(y, 9.0), y + 3 + LEG_HALF_HEIGHT), angles)
    return scene.nearest_edges(jnp.full((11, y.shape[1]), 3.0), pose.linear.x), pose


def test_a_leg_touches_within_its_skin_and_on_one_corner_when_tilted() -> None:
    manifold = jax.jit(collide)(*over_flat_ground([0.021, 0.019, 0.019], angle=[0.0, 0.0, 0.2]))
    assert_array_equal((manifold.feature[:, :, LEG] != NO_FEATURE).sum(axis=(0, 1)), [0, 2, 1])


def test_time_of_impact() -> None:
    # Cuts in; stops short; would pass right through; had cut in already.
    edges, start = over_flat_ground([0.105, 0.105, 0.105, -0.05])
    _, end = over_flat_ground([-0.095, 0.01, -0.895, -0.1])
    times = jax.jit(time_of_impact)(edges, start, end)[:, LEG].min(axis=0)
    assert_allclose(times, [0.5, NEVER, 0.1, NEVER], atol=1e-4)


def test_two_points_neither_sink_nor_pull() -> None:
    edges, pose = over_flat_ground(np.full(200, 0.01))
    manifold = jax.jit(collide)(edges, pose).select(0, LEG)
    support = jax.jit(Support.at)(manifold, take(pose, LEG), scene.LEG_INERTIA, friction=0.0)
    x, y, spin = np.random.default_rng(0).normal(size=(3, 200))
    none = PointImpulses(jnp.zeros(200), jnp.zeros(200))
    impulses, velocity = support.sweep([none, none], Motion(Vec(x, 0.1 * y), spin))

    pushes = np.array([impulse.normal for impulse in impulses])
    rises = np.array([velocity.at(Vec(half_width, 0.0)).y for half_width in (2 / 30, -2 / 30)])
    assert set(map(tuple, pushes.T > 0)) == set(itertools.product([False, True], repeat=2))
    assert pushes.min() >= 0
    assert rises.min() > -1e-5
    assert_allclose(rises[pushes > 0], 0, atol=1e-5)


def test_leaving_one_edge_clears_a_leg_flag_though_it_rests_on_the_next() -> None:
    none = jnp.full((2, 2, 3, 1), NO_FEATURE)
    contacts = Contacts(none, PointImpulses(0.0 * none, 0.0 * none), jnp.zeros((3, 1), bool))
    leg_flags = []
    for edges in ([0], [0, 1], [1], [0, 1]):
        contacts = contacts.refreshed(none.at[0, edges].set(0))
        leg_flags.append(bool(contacts.flag[LEG, 0]))
        assert contacts.flag[scene.HULL, 0]  # a crash is never taken back
    assert leg_flags == [True, True, False, True]
