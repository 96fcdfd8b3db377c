"""Train PPO with the ARLBench release: a JSON list of runs on stdin, their returns on stdout.

One process trains all of its runs, so it imports and makes its environments only once.
"""

import functools
import json
import sys

import jax
from arlbench.core.algorithms import PPO
from arlbench.core.environments import make_env


def environment(run, seed):
    return make_env(run["suite"], run["environment"], n_envs=run["n_envs"], seed=seed)


@functools.cache
def stateless_environment(name, n_envs):
    return make_env("gymnax", name, n_envs=n_envs)


def train(run):
    if run["suite"] == "gymnax":
        training = evaluation = stateless_environment(run["environment"], run["n_envs"])
    else:
        training, evaluation = environment(run, run["seed"]), environment(run, run["seed"] + 1)
    ppo = PPO(run, training, eval_env=evaluation, nas_config=run)
    _, result = ppo.train(
        *ppo.init(jax.random.PRNGKey(run["seed"])),
        run["total_steps"],
        run["n_checkpoints"],
        run["n_eval_episodes"],
    )
    return {"returns": result.eval_rewards.mean(axis=1).tolist()}


if __name__ == "__main__":
    json.dump([train(run) for run in json.load(sys.stdin)], sys.stdout)
