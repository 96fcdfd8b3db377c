"""Record tests/data/ppo_parity.npz by running the ARLBench release.

    python -m benchmarks.peers arlbench record_ppo.py tests/data/ppo_parity.npz

Each case holds weights part-way through training, one rollout, the loss and gradients on it, and
the weights after five updates. The minibatch is the whole rollout, so shuffling plays no part.
"""

import json
import sys

import jax
import numpy as np
from arlbench.core import running_statistics
from arlbench.core.algorithms import PPO
from arlbench.core.environments import make_env
from flax.traverse_util import flatten_dict

# Large steps and narrow clips, so that every clip binds within five updates.
COMMON = {
    "n_envs": 4,
    "n_steps": 64,
    "minibatch_size": 256,
    "update_epochs": 5,
    "hidden_size": 16,
    "activation": "tanh",
    "learning_rate": 0.01,
    "gamma": 0.97,
    "gae_lambda": 0.9,
    "clip_eps": 0.03,
    "vf_clip_eps": 0.05,
    "ent_coef": 0.1,
    "vf_coef": 0.3,
    "max_grad_norm": 0.05,
}
CASES = {
    "discrete": {
        "environment": "CartPole-v1",
        "normalize_advantage": True,
        "normalize_observations": False,
    },
    "continuous": {
        "environment": "Pendulum-v1",
        "normalize_advantage": False,
        "normalize_observations": True,
    },
}


def named(prefix, weights):
    return {f"{prefix}/{k}": v for k, v in flatten_dict(weights["params"], sep="/").items()}


def record(settings):
    environment = make_env("gymnax", settings["environment"], n_envs=settings["n_envs"])
    ppo = PPO(settings, environment, nas_config=settings, track_trajectories=True)
    runner = ppo.init(jax.random.PRNGKey(0)).runner_state
    for _ in range(3):  # away from zero biases, and up to Pendulum's time limit
        runner, _ = ppo._update_step(runner, None)
    before = ppo.init(runner.rng, network_params=runner.train_state.params).runner_state
    before = runner._replace(train_state=before.train_state)  # with a fresh optimiser

    _, rollout = jax.lax.scan(ppo._env_step, before, None, settings["n_steps"])
    after, (_, seen) = ppo._update_step(before, None)
    last_seen = running_statistics.normalize(after.obs, after.normalizer_state)
    _, last_value = ppo.network.apply(before.train_state.params, last_seen)
    advantage, target = ppo._calculate_gae(seen, last_value)

    # At the final weights, where the ratios have left 1 and the clips bind.
    batch = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), (seen, advantage, target))
    differentiate = jax.value_and_grad(ppo._loss_fn, has_aux=True)
    (loss, _), gradients = differentiate(after.train_state.params, *batch)
    return {
        "settings": json.dumps(settings),
        **named("before", before.train_state.params),
        **named("after", after.train_state.params),
        **named("gradients", gradients),
        **{
            name: getattr(rollout, name) for name in ("obs", "action", "log_prob", "reward", "done")
        },
        **{name: getattr(before.normalizer_state, name) for name in ("count", "mean", "std")},
        "last_obs": after.obs,
        "seen_obs": seen.obs,
        "value": seen.value,
        "advantage": advantage,
        "loss": loss,
    }


if __name__ == "__main__":
    arrays = {
        f"{case}/{name}": np.asarray(array)
        for case, settings in CASES.items()
        for name, array in record(COMMON | settings).items()
    }
    np.savez_compressed(sys.argv[1], **arrays)
