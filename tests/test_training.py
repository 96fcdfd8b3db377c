"""The pieces of a run, and runs as lanes."""

import logging
import re
from functools import partial

import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnax.environments import spaces
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import tunescape
from tests.helpers import PROTOCOL, TINY, by_lane
from tests.training import KEY, USUAL_EMITTERS, curves, programs, shape_of
from tests.workers import curves_from_a_worker
from tunescape.generate import trigonometry
from tunescape.generate.batched import evaluation, lanes, ppo
from tunescape.generate.batched.algorithms import algorithm_for
from tunescape.generate.batched.distributions import Gaussian, PolicyOutput
from tunescape.generate.batched.environments import SHORTEST_EPISODE, Environment
from tunescape.generate.batched.evaluation import mean_returns
from tunescape.generate.batched.normalization import Normalizer
from tunescape.generate.batched.shuffle import permutation

LANDER = tunescape.load_task("box2d_continuous_lunar_lander_ppo", **PROTOCOL | {"n_steps": 64})


@pytest.mark.parametrize(
    "task", [TINY, pytest.param(LANDER, marks=pytest.mark.slow)], ids=lambda task: task.name
)
def test_a_run_depends_on_neither_its_lane_nor_its_neighbours(task, unbroken):
    """`unbroken` has compiled the first task's programs."""
    shape = task.baseline | {"n_eval_episodes": 8 if task is TINY else 40, "minibatch_size": 128}
    first = curves_from_a_worker(shape, [0, 1, 2, 3], learning_rate=[1e-4, 1e-3, 1e-2, 1e-1])
    assert np.isfinite(first).all()
    assert len(np.unique(first)) == first.size
    moved = curves_from_a_worker(shape, [3, 7, 8, 0], learning_rate=[1e-1, 1e30, 1e-2, 1e-4])
    np.testing.assert_array_equal(moved[[3, 0]], first[[0, 3]])


def test_a_diverged_run_does_not_harm_its_neighbours():
    healthy = curves(TINY.baseline, [0, 1, 2, 3])
    mixed = curves(TINY.baseline, [0, 1, 2, 3], learning_rate=[3e-4, 1e30, 3e-4, 3e-4])
    assert np.isnan(mixed[1, -1])
    np.testing.assert_array_equal(mixed[[0, 2, 3]], healthy[[0, 2, 3]])


def test_steps_round_up_to_whole_rollouts_between_checkpoints():
    shape = TINY.baseline | {"total_steps": 300}  # 150 a checkpoint, in rollouts of 128
    assert [steps for steps, _ in lanes.train(shape, by_lane(shape, 4), range(4))] == [256, 256]


def test_other_traced_values_seeds_and_lengths_compile_nothing(caplog):
    def compilations(shape, seeds, **changes):
        caplog.clear()
        with jax.log_compiles(), caplog.at_level(logging.WARNING):
            curves(shape, seeds, **changes)
        return re.findall(r"Compiling jit\((start|advance|evaluate)\)", caplog.text)

    curves(TINY.baseline, [0, 1, 2, 3])
    longer = TINY.baseline | {"total_steps": 4000}
    assert compilations(longer, [4, 5, 6, 7], gamma=0.9, normalize_advantage=False) == []
    assert compilations(TINY.baseline | {"minibatch_size": 48}, [0, 1, 2, 3]) == ["advance"]


@pytest.fixture
def as_if_on_a_gpu(monkeypatch):
    """JAX's caches do not know that traces depend on the backend."""
    jax.clear_caches()
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    yield
    jax.clear_caches()


@pytest.mark.parametrize(
    "task", ["cc_acrobot_dqn", "cc_pendulum_sac", "cc_pendulum_ppo", "box2d_lunar_lander_ppo"]
)
def test_programs_lower_for_cuda_without_host_callbacks(task, as_if_on_a_gpu):
    shape = shape_of(task, buffer_prio_sampling=True, normalize_observations=True)
    for program, arguments in programs(shape, 1024):
        text = program.trace(*arguments).lower(lowering_platforms=("cuda",)).as_text()
        assert "stablehlo" in text
        assert not re.search(r"callback|infeed|outfeed|stablehlo\.(send|recv)|lapack|xla_cpu", text)


# MNISTBandit downloads its images.
@pytest.mark.parametrize("name", sorted(set(gymnax.registered_envs) - {"MNISTBandit-bsuite"}))
def test_every_gymnax_environment_fits_the_programs(name):
    _, (train, arguments), (evaluate, learners) = programs(TINY.baseline | {"environment": name}, 2)
    # Weak types too, or the next checkpoint would compile again.
    assert jax.eval_shape(train, *arguments) == arguments[0]
    assert jax.eval_shape(evaluate, *learners).shape == (2,)


def test_a_rollout_replays_in_gymnax_and_restarts_each_episode_afresh():
    shape = TINY.baseline | {"environment": "CartPole-v1", "n_steps": 100}
    algorithm = algorithm_for(shape)
    _, rollout = jax.jit(lambda key: algorithm.collect(algorithm.agent.start(key), key))(KEY)
    seen = np.concatenate([rollout.observation, rollout.last_observation[:, None]], axis=1)
    env, params = gymnax.make("CartPole-v1")

    @jax.vmap
    def replay(observation, action):
        state = env.reset(KEY)[1].replace(
            **dict(zip(("x", "x_dot", "theta", "theta_dot"), observation, strict=True))
        )
        return env.step_env(KEY, state, action, params)

    expected, _, reward, done, _ = replay(seen[:, :-1].reshape(4, -1).T, rollout.action.ravel())
    following = seen[:, 1:].reshape(4, -1).T
    np.testing.assert_array_equal(rollout.done.ravel(), done)
    np.testing.assert_array_equal(rollout.reward.ravel(), reward)
    np.testing.assert_allclose(following[~done], expected[~done], atol=1e-6)
    assert done.sum() > 20
    assert np.abs(following[done]).max() <= 0.05
    assert len(np.unique(following[done], axis=0)) == done.sum()


@pytest.mark.parametrize(
    ("name", "haste"),
    [
        ("Acrobot-v1", lambda observation: 2 * (observation[5] > 0)),
        ("CartPole-v1", lambda observation: jnp.ones(observation.shape[1], int)),
        ("MountainCar-v0", lambda observation: 2 * (observation[1] > 0)),
    ],
)
def test_no_hasty_episode_is_as_short_as_the_shortest_allowed(name, haste):
    environment, keys = Environment(name), jax.random.split(KEY, 1024)

    def step(episodes, _):
        result = environment.step(keys, episodes, haste(episodes.observation))
        return result.episodes, result.done

    done = jax.lax.scan(step, environment.reset(keys), length=150)[1]
    assert done.any()
    assert not done[: SHORTEST_EPISODE[name]].any()


def test_evaluation_counts_each_episode_once_to_its_own_end():
    """Five policies, whose poles fall after 8 steps to never, share the room of four teams."""
    env, params = gymnax.make("CartPole-v1")
    gains, n_episodes = jnp.array([-1, 0, 0.01, 0.02, 1]), 37
    keys = jax.random.split(KEY, len(gains))

    def act(gain, seen):
        return 1 * (seen[2] + gain * seen[3] > 0)

    def length(gain, key):
        def step(carry, _):
            observation, state, _, fell, late, _ = env.step(key, carry[1], act(gain, carry[0]))
            return (observation, state), fell | late

        return 1 + jax.lax.scan(step, env.reset(key, params), length=500)[1].argmax()

    reset_keys = jax.vmap(lambda key: jax.random.split(key, (2, n_episodes))[0])(keys)
    jit = partial(jax.jit, compiler_options=USUAL_EMITTERS)  # the others round the two apart
    lengths = jit(jax.vmap(jax.vmap(length, (None, 0))))(gains, reset_keys)
    assert lengths.min() < 25 and lengths.max() == 500
    ours = jit(partial(mean_returns, Environment("CartPole-v1"), act, n_episodes=n_episodes))(
        gains, keys
    )
    np.testing.assert_allclose(ours, lengths.mean(axis=1), rtol=1e-6)


def test_a_lane_with_long_episodes_gets_the_room_of_those_that_have_finished():
    running = np.zeros((4, 128), bool)
    running[1, ::3] = running[3, 7] = True
    lanes_seated, members = evaluation.teams(running)
    assert lanes_seated.tolist() == [1, 3, 1, 1]
    assert sorted(members[members < 128].tolist()) == sorted([*range(0, 128, 3), 7])


def test_advantages_worked_by_hand():
    rollout = ppo.Rollout(
        None, None, None, jnp.array([[1.0], [2], [3]]), jnp.array([[False], [True], [False]]), None
    )
    hyperparameters = ppo.Hyperparameters(*[0.5] * 9)
    advantage = ppo.advantages(
        rollout, jnp.array([[4.0], [6], [8]]), jnp.array([20.0]), hyperparameters
    )
    # delta = 1 + 3 - 4, 2 - 6, 3 + 10 - 8; the first takes a quarter of the second.
    np.testing.assert_allclose(advantage.ravel(), [-1, -4, 5])


@pytest.mark.parametrize(
    ("log_std", "float64", "survives"),
    [
        (-3, False, True),
        (80, False, True),
        (90, False, False),
        (700, True, True),
        (720, True, False),
    ],
)
def test_a_gaussian_overflows_only_where_arlbench_does(log_std, float64, survives):
    gaussian = Gaussian(spaces.Box(-2.0, 2.0, (1,)), float64)
    output = PolicyOutput(jnp.array([[0.5]]), jnp.array([[float(log_std)]]))
    action = gaussian.sample(output, jnp.array([[-1.0]]))
    expected = stats.norm.logpdf(-1) - log_std if survives else np.nan
    np.testing.assert_allclose(gaussian.log_prob(output, action), [expected], rtol=1e-5)
    point = max(0.5 - np.exp(log_std), -2) if survives else np.nan
    np.testing.assert_allclose(gaussian.for_environment(action[..., 0]), [point], rtol=1e-5)


@given(st.lists(st.sampled_from([1, 7]), min_size=2, max_size=6), st.integers(0, 1000))
def test_running_statistics_equal_those_of_all_observations(sizes, seed):
    random = np.random.default_rng(seed)
    batches = [random.normal(3, 2, (2, size)) for size in sizes]
    normalizer = Normalizer.start(2)
    for batch in batches:
        normalizer = normalizer.updated(batch)
    everything = np.hstack(batches)
    np.testing.assert_allclose(normalizer(everything), stats.zscore(everything, axis=1), atol=1e-3)


@pytest.mark.parametrize("size", [8, 64, 100, 128, 1024, 16384])
def test_a_shuffle_holds_each_number_once(size):
    np.testing.assert_array_equal(np.sort(permutation(KEY, size)), np.arange(size))


@pytest.mark.parametrize("size", [64, 512])
def test_shuffles_are_uniform_for_positions_and_for_pairs(size):
    orders = np.array(jax.vmap(lambda key: permutation(key, size))(jax.random.split(KEY, 20_000)))
    assert stats.chisquare(np.bincount(orders[:, 0])).pvalue > 1e-3
    for other in (1, 2, size // 2, size - 1):
        distances = (orders[:, 0] - orders[:, other]) % size
        assert stats.chisquare(np.bincount(distances)[1:]).pvalue > 1e-3


@pytest.mark.parametrize("reach", [1e-3, 4, 10_000])
def test_sine_and_cosine_agree_with_float64(reach):
    angles = np.random.default_rng(0).uniform(-reach, reach, 100_000).astype(np.float32)
    for ours, exact in [(trigonometry.sin, np.sin), (trigonometry.cos, np.cos)]:
        np.testing.assert_allclose(
            jax.jit(ours)(angles), exact(angles.astype(float)), rtol=0, atol=3e-7
        )
