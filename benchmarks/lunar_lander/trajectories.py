"""With envpool's draws and actions replayed, do observations agree up to touchdown?"""

import argparse
import sys

import gymnax
import numpy as np

from benchmarks.lunar_lander.draws import replay
from benchmarks.lunar_lander.policies import Policy, fixed_policies
from benchmarks.lunar_lander.simulators import envpool, play
from tunescape.generate.lunar_lander import register

TOLERANCE = 1e-3
REQUIRED_SHARE = 0.95


def compare(policy: Policy, n_episodes: int, seed: int) -> bool:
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

    before, at, later, whole = (worst_error(touchdown + extra) for extra in (-1, 0, 10, len(ours)))
    shares = [np.mean(error <= TOLERANCE) for error in (before, at, later, whole)]
    passed = bool(shares[1] >= REQUIRED_SHARE)
    cells = [policy.name, f"{np.median(at):.0e}", *(f"{share:.1%}" for share in shares)]
    print("|", " | ".join([*cells, "pass" if passed else "FAIL"]), "|", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    register()

    print(f"Episodes, of {options.episodes}, whose observations all agree to {TOLERANCE}:\n")
    print(
        "| Policy | Median error | Before touchdown | Including it | And ten steps "
        "| Whole episode | Check |"
    )
    print("|---" * 7 + "|")
    results = [compare(policy, options.episodes, options.seed) for policy in fixed_policies()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
