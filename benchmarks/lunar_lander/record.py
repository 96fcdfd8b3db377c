"""Record the envpool episodes that the tests replay."""

from pathlib import Path

import numpy as np

from benchmarks.lunar_lander.policies import fixed_policies
from benchmarks.lunar_lander.simulators import envpool, play

FOLDER = Path(__file__).parents[2] / "tests" / "data" / "lunar_lander"
POLICIES = ("discrete uniform", "discrete heuristic", "continuous uniform", "continuous heuristic")
N_EPISODES = 4


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for index, policy in enumerate(p for p in fixed_policies() if p.name in POLICIES):
        seeds = index * N_EPISODES + np.arange(N_EPISODES)
        with envpool(policy.task, N_EPISODES, seeds[0]) as simulator:
            recording = play(simulator, policy)
        path = FOLDER / f"{policy.name.replace(' ', '-')}.npz"
        np.savez_compressed(path, seeds=seeds, **recording._asdict())


if __name__ == "__main__":
    main()
