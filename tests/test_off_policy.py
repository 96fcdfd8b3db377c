"""DQN and SAC: losses worked by hand, their schedules, and environments whose values are known."""

import re
from dataclasses import replace

import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from gymnax.environments import spaces
from gymnax.environments.environment import Environment, EnvParams, EnvState

import tunescape
from tests.training import KEY, USUAL_EMITTERS, programs, shape_of, states
from tunescape.generate.batched.algorithms import algorithm_for, bytes_per_run, hyperparameters_for
from tunescape.generate.batched.replay import Transitions
from tunescape.generate.batched.wide_adam import wide_adam


class TwoSteps(Environment):
    """The first step pays nothing. The second pays 1 for action 0 and 2 for action 1."""

    default_params = EnvParams(max_steps_in_episode=2)

    def action_space(self, params=None):
        return spaces.Discrete(2)

    def pay(self, action):
        return 1.0 + action

    def reset_env(self, key, params):
        return jnp.zeros(1), EnvState(time=0)

    def step_env(self, key, state, action, params):
        after = EnvState(time=state.time + 1)
        return jnp.full(1, 1.0 * after.time), after, state.time * self.pay(action), False, {}


class TwoSmoothSteps(TwoSteps):
    """The second step pays 2 whatever is done."""

    def action_space(self, params=None):
        return spaces.Box(-3.0, 5.0, (1,))

    def pay(self, action):
        return 2.0


gymnax.register("TwoSteps", TwoSteps)
gymnax.register("TwoSmoothSteps", TwoSmoothSteps)
PROBE = {
    "n_envs": 4,
    "train_freq": 1,
    "gradient_steps": 2,
    "total_steps": 4 * 1009,  # a prime number of blocks, so that an iteration is one vector step
    "n_checkpoints": 1,
    "hidden_size": 16,
    "buffer_batch_size": 32,
    "learning_rate": 0.01,
    "learning_starts": 0,
    "target_update_interval": 20,
    "gamma": 0.5,
}
DQN = shape_of("cc_cartpole_dqn", environment="TwoSteps", buffer_prio_sampling=True, **PROBE)
SAC = shape_of("cc_pendulum_sac", environment="TwoSmoothSteps", **PROBE)
BOTH_STEPS = np.array([[0.0, 1.0]])


def lane(tree, index):
    return jax.tree.map(lambda leaf: leaf[index], tree)


def history(shape, part, n_steps, **changes):
    """[time, lane]: one number that changes whenever `part` of the learner does."""
    every = zip(range(n_steps + 1), states(shape, 2, **changes), strict=False)
    return np.array(
        [part(state.learner)["params"]["output"]["bias"].sum((1, 2)) for _, state in every]
    )


def times_of_change(numbers):
    return (1 + np.flatnonzero(np.diff(numbers))).tolist()


def test_dqn_learns_a_probe_s_values_with_and_without_a_target_network():
    *_, last = states(
        DQN, 2, use_target_network=[True, False], gamma=[0.5, 0.9], target_epsilon=1.0
    )
    for index, first_value in enumerate([1, 1.8]):
        values = algorithm_for(DQN).agent.values(lane(last.learner.online, index), BOTH_STEPS)
        np.testing.assert_allclose(values, [[first_value, 1], [first_value, 2]], atol=0.06)


def test_dqn_learns_and_copies_its_target_on_arlbench_s_schedule():
    settings = {"learning_starts": [0, 23], "target_update_interval": [9, 16]}
    online = history(DQN, lambda learner: learner.online, 12, **settings)
    target = history(DQN, lambda learner: learner.target, 12, **settings)
    assert [times_of_change(each)[0] for each in online.T] == [1, 6]  # once t > floor(23 / 4)
    assert [times_of_change(each) for each in target.T] == [[3, 6, 9, 12], [8, 12]]
    assert target[8, 1] == online[7, 1]


@pytest.mark.parametrize("shape", [DQN, SAC], ids=["dqn", "sac"])
def test_a_run_that_waits_to_learn_is_untouched_by_a_neighbour_that_learns(shape):
    def waiting_lane(neighbour_starts):
        every = states(shape, 2, learning_starts=[neighbour_starts, 23])
        *_, (_, state) = zip(range(10), every, strict=False)
        return lane(state, 1)

    jax.tree.map(np.testing.assert_array_equal, waiting_lane(0), waiting_lane(23))


def test_a_long_block_copies_the_target_if_any_of_its_steps_would():
    agent, hyperparameters = algorithm_for(DQN).agent, hyperparameters_for(DQN, DQN)  # every 5
    learner = jax.eval_shape(agent.start, KEY).learner._replace(online=1, target=0)
    copied = [agent.move_target(learner, time, 3, hyperparameters).target for time in (3, 6, 9, 12)]
    assert copied == [0, 1, 0, 1]


def test_exploration_falls_linearly_over_the_first_tenth():
    agent = replace(algorithm_for(DQN).agent, n_envs=40_000, total_steps=40_000 * 100)
    hyperparameters = hyperparameters_for(
        DQN, DQN | {"initial_epsilon": 0.8, "target_epsilon": 0.2}
    )
    noise = agent.exploration_noise(KEY, jnp.array([0, 5, 10, 70]), hyperparameters)
    for action in (0, 1):
        np.testing.assert_allclose((noise == action).mean(1), [0.4, 0.25, 0.1, 0.1], atol=0.01)


def test_stored_priorities_are_powers_of_the_errors():
    settings = {"learning_rate": 0.0, "buffer_alpha": [0.5, 1], "buffer_epsilon": [0.0, 0.25]}
    *_, (_, state) = zip(range(3), states(DQN, 2, **settings), strict=False)
    priorities = state.replay.priorities.levels[0].reshape(2, -1)[:, :8]
    rows = Transitions(*np.split(state.replay.rows[0, :8].T, 5))
    batch = rows._replace(reward=rows.reward[0], done=rows.done[0])
    agent, learner = algorithm_for(DQN).agent, lane(state.learner, 0)
    targets = agent.targets(learner, batch, hyperparameters_for(DQN, DQN))
    _, errors = agent.loss(learner.online, batch, 1.0, targets)
    assert errors.min() > 0.01
    np.testing.assert_allclose(priorities, [errors**0.5, errors + 0.25], rtol=1e-4)


def test_sac_learns_a_probe_s_scaled_values_and_stores_actions_at_the_environment_s_scale():
    *_, last = states(SAC, 2, reward_scale=[1.0, 3.0], tau=0.1)
    agent = algorithm_for(SAC).agent
    for index, scale in enumerate([1, 3]):
        critics = lane(last.learner.critics.weights, index)
        values = agent.values(critics, BOTH_STEPS, np.zeros((1, 2)))
        np.testing.assert_allclose(values, [[scale, 2 * scale]] * 2, rtol=0.06)
    assert (last.learner.log_temperature.weights < -3).all()  # a free choice has entropy to spare
    actions = last.replay.rows[..., 1]
    assert -3 <= actions.min() < -2.5 and 4.5 < actions.max() <= 5


def test_sac_learns_and_moves_its_target_on_arlbench_s_schedule():
    settings = {"learning_starts": [0, 21], "tau": [1.0, 0.25]}
    online = history(SAC, lambda learner: learner.critics.weights[0], 9, **settings)
    target = history(SAC, lambda learner: learner.target_critics[0], 9, **settings)
    assert [times_of_change(each)[0] for each in online.T] == [1, 7]  # once t > ceil(21 / 4)
    expected = target[:-1] + np.array(settings["tau"]) * (online[:-1] - target[:-1])
    np.testing.assert_allclose(target[1:], expected, rtol=1e-5)

    agent, hyperparameters = algorithm_for(SAC).agent, hyperparameters_for(SAC, SAC | {"tau": 0.5})
    learner = constant_sac(critics=(8.0, 8.0), targets=(0.0, 0.0))
    moved = agent.move_target(learner, 3, 3, hyperparameters).target_critics
    assert moved[0]["params"]["output"]["bias"] == 7


def constant(network, outputs):
    """A network of the same shape that gives `outputs` whatever it sees."""
    network = jax.tree.map(lambda leaf: np.zeros(leaf.shape, np.float32), network)
    network["params"]["output"]["bias"][:, 0] = outputs
    return network


def constant_sac(critics, targets):
    """Its policy is tanh of a unit Gaussian, and its temperature is 2."""
    learner = jax.eval_shape(algorithm_for(SAC).agent.start, KEY).learner
    return learner._replace(
        actor=learner.actor._replace(weights=constant(learner.actor.weights, [0, 0])),
        critics=learner.critics._replace(
            weights=(*map(constant, learner.target_critics, critics),)
        ),
        log_temperature=learner.log_temperature._replace(weights=np.log(2)),
        target_critics=(*map(constant, learner.target_critics, targets),),
    )


BATCH = Transitions(BOTH_STEPS, np.array([[1, 0]]), np.array([1, 5]), np.array([0, 1]), BOTH_STEPS)
WEIGHTS = np.array([1, 0.5])


def test_dqn_s_loss_worked_by_hand():
    agent = algorithm_for(DQN).agent
    learner = jax.eval_shape(agent.start, KEY).learner
    learner = learner._replace(
        online=constant(learner.online, [1, 2]), target=constant(learner.target, [8, 6])
    )
    targets = agent.targets(learner, BATCH, hyperparameters_for(DQN, DQN))
    assert targets.tolist() == [1 + 0.5 * 8, 5]
    loss, errors = agent.loss(learner.online, BATCH, WEIGHTS, targets)
    assert errors.tolist() == [3, 4]
    assert loss == (9 / 2 + 0.5 * 16 / 2) / 2


def test_sac_s_losses_worked_by_hand():
    agent, learner = algorithm_for(SAC).agent, constant_sac(critics=(1, 3), targets=(8, 6))
    noise, log_prob = np.ones((1, 2)), -0.5 - 0.5 * np.log(2 * np.pi) - np.log(1 - np.tanh(1) ** 2)
    hyperparameters = hyperparameters_for(SAC, SAC | {"reward_scale": 3.0})
    targets = agent.targets(learner, BATCH, noise, hyperparameters)
    np.testing.assert_allclose(targets, [3 + 0.5 * (6 - 2 * log_prob), 15], rtol=1e-6)

    loss, errors = agent.critic_loss(learner.critics.weights, BATCH, WEIGHTS, np.array([2, 5]))
    assert errors.tolist() == [1, 3]
    assert loss == 0.5 * ((1 + 0.5 * 16) / 2 + (1 + 0.5 * 4) / 2)
    loss, entropy = agent.actor_loss(learner.actor.weights, learner, BATCH, WEIGHTS, noise)
    np.testing.assert_allclose([loss, entropy], [0.75 * (2 * log_prob - 1), -log_prob], rtol=1e-6)
    np.testing.assert_allclose(agent.temperature_loss(np.log(2), 0.5), 2 * (0.5 + 1))


def test_wide_adam_is_adam_and_goes_on_where_float32_s_sticks():
    def changes(optimizer, gradients):
        def step(state, gradient):
            return optimizer.update(gradient, state)[::-1]

        return jax.lax.scan(step, optimizer.init(jnp.zeros(())), gradients)[1]

    gradients = jax.random.normal(KEY, (50,))
    expected = changes(optax.adam(0.1, eps=1e-5), gradients)
    np.testing.assert_allclose(changes(wide_adam(0.1, 1e-5), gradients), expected, atol=1e-5)
    np.testing.assert_allclose(changes(wide_adam(0.1, 1e-5), 1e30 * gradients), expected, atol=1e-4)
    assert not changes(optax.adam(0.1, eps=1e-5), 1e30 * gradients).any()


@pytest.mark.parametrize("task", ["cc_cartpole_dqn", "cc_pendulum_sac"])
def test_the_compiled_step_holds_no_copy_of_the_buffer(task):
    shape = shape_of(task, total_steps=10**6, hidden_size=8, buffer_prio_sampling=True)
    _, (train, arguments), _ = programs(shape, 4)
    state, compiled = arguments[0], train.lower(*arguments).compile(USUAL_EMITTERS)
    assert jax.eval_shape(train, *arguments) == state
    priorities = state.replay.priorities.levels[0]
    assert compiled.memory_analysis().temp_size_in_bytes < priorities.size * 4 / 10
    for array in (state.replay.rows, priorities):
        kind = re.escape(f"f32[{','.join(map(str, array.shape))}]")
        made_by = set(re.findall(kind + r"\S* ([\w-]+)\(", compiled.as_text()))
        assert "scatter" in made_by and not {"copy", "select"} & made_by
    held = compiled.memory_analysis().argument_size_in_bytes / 4
    assert held < bytes_per_run(shape) < 1.1 * held


@pytest.mark.parametrize(
    ("task", "environment"), [("cc_cartpole_dqn", "Pendulum-v1"), ("cc_pendulum_sac", "Acrobot-v1")]
)
def test_the_wrong_kind_of_action_is_refused(task, environment):
    with pytest.raises(tunescape.InputError, match=f"cannot train on {environment}'s"):
        algorithm_for(shape_of(task, environment=environment))
