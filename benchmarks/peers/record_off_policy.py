"""Record tests/data/off_policy_parity.npz by running the ARLBench release.

    python -m benchmarks.peers arlbench record_off_policy.py tests/data/off_policy_parity.npz

Each case holds weights part-way through training, five batches from its prioritised buffer, the
losses and gradients on the first, and the weights after all five. The release ignores SAC's
reward scale, so it is handed rewards that are scaled already.
"""

import json
import sys

import distrax
import jax
import numpy as np
from arlbench.core.algorithms import DQN, SAC
from arlbench.core.environments import make_env
from flax.traverse_util import flatten_dict

COMMON = {
    "n_envs": 4,
    "train_freq": 3,
    "gradient_steps": 1,
    "hidden_size": 16,
    "activation": "tanh",
    "normalize_observations": False,
    "learning_rate": 0.01,
    "learning_starts": 0,
    "gamma": 0.9,
    "buffer_size": 1024,
    "buffer_batch_size": 128,
    "buffer_prio_sampling": True,
    "buffer_alpha": 0.7,
    "buffer_beta": 0.6,
    "buffer_epsilon": 0.01,
    "use_target_network": True,
}
DQN_CASE = {
    "environment": "CartPole-v1",
    "initial_epsilon": 1.0,
    "target_epsilon": 0.2,
    "exploration_fraction": 0.1,
    "target_update_interval": 130,
    "tau": 1.0,
}
SAC_CASE = {
    "environment": "Pendulum-v1",
    "reward_scale": 0.3,
    "target_update_interval": 1,
    "tau": 0.05,
    "alpha": 1.0,
}
N_BLOCKS, N_UPDATES = 70, 5  # past Pendulum's time limit


def named(prefix, weights):
    return {f"{prefix}/{k}": v for k, v in flatten_dict(weights["params"], sep="/").items()}


def part_way(kind, settings):
    """The algorithm, its runner's state, and batches with their weights."""
    environment = make_env("gymnax", settings["environment"], n_envs=settings["n_envs"])
    algorithm = kind(settings, environment, nas_config=settings)
    n_steps = N_BLOCKS * settings["train_freq"] * settings["n_envs"]
    (runner, buffer), _ = algorithm.train(*algorithm.init(jax.random.PRNGKey(0)), n_steps, 1, 4)
    batches = []
    for update in range(N_UPDATES):
        batch = algorithm.buffer.sample(buffer, jax.random.PRNGKey(update))
        weights = batch.priorities ** -settings["buffer_beta"]
        batches.append((batch.experience, weights / weights.max()))
    return algorithm, runner, batches


def stacked(batches):
    fields = ("last_obs", "action", "reward", "done", "obs")
    arrays = {name: np.stack([getattr(batch, name) for batch, _ in batches]) for name in fields}
    return arrays | {"weights": np.stack([weights for _, weights in batches])}


def with_fresh_optimizer(state):
    return state.replace(opt_state=state.tx.init(state.params))


def record_dqn(settings):
    dqn, runner, batches = part_way(DQN, settings)
    state = with_fresh_optimizer(runner.train_state)
    arrays = named("before", state.params) | named("target", state.target_params)
    for update, (batch, weights) in enumerate(batches):
        state, loss, errors, gradients = dqn.update(
            state, batch.last_obs, weights, batch.action, batch.obs, batch.reward, batch.done
        )
        if not update:
            arrays |= {"loss": loss, "errors": abs(errors)} | named("gradients", gradients)
    return arrays | named("after", state.params) | stacked(batches)


def action_noise(key, shape):
    """What an update that is handed `key` draws."""
    unit = distrax.MultivariateNormalDiag(np.zeros(shape, np.float32), np.ones(shape, np.float32))
    return unit.sample(seed=jax.random.split(key)[1])


def record_sac(settings):
    sac, runner, batches = part_way(SAC, settings)
    states = (runner.actor_train_state, runner.critic_train_state, runner.alpha_train_state)
    actor, critics, temperature = map(with_fresh_optimizer, states)

    def everything(moment):
        return (
            named(f"{moment}/actor", actor.params)
            | named(f"{moment}/critics", critics.params)
            | named(moment, temperature.params)
        )

    arrays, noise = everything("before") | named("target", critics.target_params), []
    for update, (batch, weights) in enumerate(batches):
        batch = batch.replace(reward=settings["reward_scale"] * batch.reward)
        keys = jax.random.split(jax.random.PRNGKey(update))
        noise.append([action_noise(key, batch.action.shape) for key in keys])
        critics, critic_loss, errors, critic_gradients, _ = sac.update_critic(
            actor, critics, temperature, batch, weights, keys[0]
        )
        actor, actor_loss, entropy, actor_gradients, _ = sac.update_actor(
            actor, critics, temperature, batch, weights, keys[1]
        )
        temperature, temperature_loss = sac.update_alpha(temperature, entropy)
        if not update:
            arrays |= named("gradients/actor", actor_gradients)
            arrays |= named("gradients/critics", critic_gradients)
            arrays["losses"] = [critic_loss, actor_loss, temperature_loss]
            arrays["errors"] = errors.mean(axis=0)
    return arrays | everything("after") | stacked(batches) | {"noise": noise}


CASES = {
    "dqn": (record_dqn, DQN_CASE),
    "dqn_without_target": (record_dqn, DQN_CASE | {"use_target_network": False}),
    "sac": (record_sac, SAC_CASE),
}

if __name__ == "__main__":
    recorded = {}
    for case, (record, settings) in CASES.items():
        arrays = record(COMMON | settings) | {"settings": json.dumps(COMMON | settings)}
        recorded |= {f"{case}/{name}": np.asarray(array) for name, array in arrays.items()}
    np.savez_compressed(sys.argv[1], **recorded)
