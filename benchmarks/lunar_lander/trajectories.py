"""With envpool's draws and actions replayed, do observations agree up to touchdown?"""

import argparse
import sys

import gymnax
import numpy as np

from benchmarks.common import print_checks
from benchmarks.lunar_lander.draws import replay
from benchmarks.lunar_lander.policies import Policy, fixed_policies
from benchmarks.lunar_lander.simulators import envpool, play
from tunescape.generate.lunar_lander import register

TOLERANCE = 1e-3
REQUIRED_SHARE = 0.95


def compare(policy: Policy, n_episodes: int, seed: int) -> tuple[dict[str, str], bool]:
    with envpool(policy.task, n_episodes, seed) as simulator:
        theirs = play(simulator, policy)
    lander, _ = gymnax.make(policy.task)
    ours, _, _ = replay(lander, seed + np.arange(n_episodes), theirs.actions)

    step = np.arange(len(ours))[:, None]
    on_ground = theirs.observations[:, 6:].any(axis=1) | (step == theirs.lengths)
    touchdown = on_ground.argmax(axis=0)
    errors = np.abs(ours - theirs.observations).max(axis=1)

    def worst_error(through: np.ndarray) -> np.ndarray:
        return errors.max(axis=0, initial=0, where=step <= np.minimum(through, theirs.lengths))

    horizons = {"Before touchdown": -1, "Including it": 0, "And ten steps": 10, "All": len(ours)}
    shares = {
        name: np.mean(worst_error(touchdown + extra) <= TOLERANCE)
        for name, extra in horizons.items()
    }
    row = {"Policy": policy.name} | {name: f"{share:.1%}" for name, share in shares.items()}
    return row, shares["Including it"] >= REQUIRED_SHARE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    register()

    print(f"Episodes, of {options.episodes}, whose observations all agree to {TOLERANCE}:\n")
    return print_checks(compare(each, options.episodes, options.seed) for each in fixed_policies())


if __name__ == "__main__":
    sys.exit(main())
