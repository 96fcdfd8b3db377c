"""Train PPO with rejax: a JSON list of runs on stdin, their returns on stdout.

Runs of one minibatch size share a compilation and are vmapped `lanes` at a time. rejax has no
value clip of its own size and always normalises advantages, so those two settings are left out.
"""

import itertools
import json
import sys
import time

import jax
import jax.numpy as jnp
from rejax import PPO

TRACED = ("learning_rate", "gae_lambda", "clip_eps", "vf_coef", "ent_coef", "max_grad_norm")


def compile_group(run):
    ppo = PPO.create(
        env=run["environment"],
        agent_kwargs={
            "activation": run["activation"],
            "hidden_layer_sizes": (run["hidden_size"],) * 2,
        },
        total_timesteps=run["total_steps"],
        eval_freq=run["total_steps"] // run["n_checkpoints"],
        skip_initial_evaluation=True,
        num_envs=run["n_envs"],
        num_steps=run["n_steps"],
        num_epochs=run["update_epochs"],
        num_minibatches=run["n_envs"] * run["n_steps"] // run["minibatch_size"],
        gamma=run["gamma"],
    )

    def train(values, seed):
        _, (_, returns) = ppo.replace(**values).train(jax.random.PRNGKey(seed))
        return returns.mean(axis=1)

    return jax.jit(jax.vmap(train))


def train_all(runs):
    for _, group in itertools.groupby(runs, key=lambda run: run["minibatch_size"]):
        group = list(group)
        train, lanes = compile_group(group[0]), group[0]["lanes"]
        for start in range(0, len(group), lanes):
            batch, began = group[start : start + lanes], time.perf_counter()
            values = {
                name: jnp.resize(jnp.array([run[name] for run in batch]), lanes)
                for name in (*TRACED, "seed")
            }
            returns = train(values, values.pop("seed")).tolist()[: len(batch)]
            seconds = (time.perf_counter() - began) / len(batch)
            facts = {"seconds": seconds, "device": jax.devices()[0].device_kind}
            yield from ({"returns": curve} | facts for curve in returns)


if __name__ == "__main__":
    json.dump(list(train_all(json.load(sys.stdin))), sys.stdout)
