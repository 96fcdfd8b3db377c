"""Do policies that PPO trained here, good and bad, fare the same in envpool?"""

import argparse
import sys
from pathlib import Path

import numpy as np

import tunescape
from benchmarks.lunar_lander import outcomes
from benchmarks.lunar_lander.policies import LAYERS, load_network
from tunescape.generate.batched import lanes
from tunescape.generate.batched.algorithms import algorithm_for, hyperparameters_for

FOLDER = Path("runs/lunar_lander")
N_ITERATIONS = 70

_GOOD = {"gamma": 0.999, "gae_lambda": 0.98, "vf_clip_eps": 100.0, "ent_coef": 0.01}
LEARNING_RATES = {
    "box2d_lunar_lander_ppo": {
        "discrete-good": 1e-3,
        "discrete-slow": 1e-5,
        "discrete-unstable": 3e-2,
    },
    "box2d_continuous_lunar_lander_ppo": {"continuous-good": 1e-3, "continuous-unstable": 3e-2},
}


def train(task: str, seed: int) -> list[Path]:
    """Train with each of the task's learning rates, and save the policy networks."""
    settings, rates = tunescape.load_task(task).baseline | _GOOD, LEARNING_RATES[task]
    traced = {name: [value] * len(rates) for name, value in settings.items()}
    hyperparameters = hyperparameters_for(settings, traced | {"learning_rate": [*rates.values()]})
    algorithm, seeds = algorithm_for(settings), np.full(len(rates), seed, np.uint32)
    start, _ = lanes.agent_programs(algorithm.agent, settings["n_eval_episodes"])
    state = lanes.training_program(algorithm)(start(seeds), hyperparameters, seeds, 0, N_ITERATIONS)
    actors = state.learner.weights.actor["params"]

    FOLDER.mkdir(parents=True, exist_ok=True)
    paths = [FOLDER / f"{name}.npz" for name in rates]
    for lane, path in enumerate(paths):
        arrays = {f"{n}_{part}": actors[n][part][lane] for n in LAYERS for part in actors[n]}
        np.savez(path, **arrays)
    return paths


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=outcomes.N_EPISODES)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    paths = [path for task in LEARNING_RATES for path in train(task, options.seed)]
    *others, hovering = map(load_network, paths)
    failed = outcomes.check(others, options.episodes, options.seed)
    # envpool keeps every exhaust particle, so it takes seconds for a hovering episode.
    return outcomes.check([hovering], options.episodes // 10, options.seed) or failed


if __name__ == "__main__":
    sys.exit(main())
