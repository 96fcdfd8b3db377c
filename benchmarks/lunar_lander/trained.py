"""Do policies that PPO trained here, good and bad, fare the same in envpool?"""

import argparse
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.lunar_lander import outcomes
from benchmarks.lunar_lander.policies import CONTINUOUS, DISCRETE, LAYERS, load_network
from benchmarks.lunar_lander.simulators import environment, jit, new_key
from tunescape.generate.batched.ppo import PPO, Agent, Hyperparameters, State

FOLDER = Path("runs/lunar_lander")
N_ITERATIONS = 70

_GOOD = {
    "learning_rate": 1e-3,
    "gamma": 0.999,
    "gae_lambda": 0.98,
    "clip_eps": 0.2,
    "vf_clip_eps": 100.0,
    "ent_coef": 0.01,
    "vf_coef": 0.5,
    "max_grad_norm": 0.5,
    "normalize_advantage": True,
}
CONFIGURATIONS = {
    "good": _GOOD,
    "slow": _GOOD | {"learning_rate": 1e-5},
    "unstable": _GOOD | {"learning_rate": 3e-2},
}


def train(task: str, seed: int) -> list[Path]:
    """Train each configuration and save its policy network."""
    agent = Agent(environment(task), n_envs=16, hidden_size=64, activation="tanh")
    ppo = PPO(agent, n_steps=1024, update_epochs=4, minibatch_size=64, normalize_observations=False)

    def run(hyperparameters: Hyperparameters, key: jax.Array) -> State:
        def iterate(state: State, key: jax.Array) -> tuple[State, None]:
            return ppo.iterate(state, hyperparameters, key), None

        keys = jax.random.split(key, 1 + N_ITERATIONS)
        return jax.lax.scan(iterate, agent.start(keys[0]), keys[1:])[0]

    stacked = jax.tree.map(lambda *values: jnp.array(values), *CONFIGURATIONS.values())
    keys = jax.random.split(new_key(seed), len(CONFIGURATIONS))
    actors = jit(jax.vmap(run))(Hyperparameters(**stacked), keys).learner.weights.actor["params"]

    FOLDER.mkdir(parents=True, exist_ok=True)
    paths = [network_path(task, name) for name in CONFIGURATIONS]
    for lane, path in enumerate(paths):
        arrays = {f"{n}_{part}": actors[n][part][lane] for n in LAYERS for part in actors[n]}
        np.savez(path, **arrays)
    return paths


def network_path(task: str, configuration: str) -> Path:
    return FOLDER / f"{'discrete' if task == DISCRETE else 'continuous'}-{configuration}.npz"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=outcomes.N_EPISODES)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    paths = [path for task in (DISCRETE, CONTINUOUS) for path in train(task, options.seed)]
    return outcomes.check(map(load_network, paths), options.episodes, options.seed)


if __name__ == "__main__":
    sys.exit(main())
