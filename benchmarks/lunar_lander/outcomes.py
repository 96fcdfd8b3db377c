"""Under one policy and independent draws, can episodes here be told from envpool's?"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.stats import ks_2samp

from benchmarks.common import print_checks
from benchmarks.lunar_lander.policies import Policy, fixed_policies, load_network
from benchmarks.lunar_lander.simulators import Ours, Recording, envpool, play

N_EPISODES = 2000
MAX_STANDARD_ERRORS = 4
MIN_P_VALUE = 0.001
MEASURES = (
    "Return",
    "Length",
    "Landed %",
    "Crashed %",
    "Out of bounds %",
    "Time limit %",
    "Below -400 %",
)


def measures(recording: Recording) -> list[np.ndarray]:
    """Each of `MEASURES`, for each episode."""
    episode, lengths = np.arange(len(recording.lengths)), recording.lengths
    returns = recording.rewards.sum(axis=0, dtype=float)
    last_reward = recording.rewards[lengths - 1, episode]
    outside = np.abs(recording.observations[lengths, 0, episode]) >= 1
    landed, failed = last_reward == 100, last_reward == -100
    events = (landed, failed & ~outside, failed & outside, ~landed & ~failed, returns < -400)
    return [returns, lengths, *(100.0 * event for event in events)]


def standard_errors_apart(ours: np.ndarray, theirs: np.ndarray) -> float:
    difference = abs(ours.mean() - theirs.mean())
    error = np.sqrt(ours.var(ddof=1) / len(ours) + theirs.var(ddof=1) / len(theirs))
    return difference / error if difference else 0.0


def compare(policy: Policy, n_episodes: int, seed: int) -> tuple[dict[str, str], bool]:
    with envpool(policy.task, n_episodes, seed) as simulator:
        theirs = measures(play(simulator, policy))
    ours = measures(play(Ours(policy.task, n_episodes, seed), policy))

    pairs = list(zip(ours, theirs, strict=True))
    worst = max(standard_errors_apart(*pair) for pair in pairs)
    p_value = ks_2samp(ours[0], theirs[0]).pvalue
    means = [f"{a.mean():.1f} / {b.mean():.1f}" for a, b in pairs]
    row = {"Policy": policy.name, **dict(zip(MEASURES, means, strict=True))}
    row |= {"Largest gap, in standard errors": f"{worst:.1f}", "KS p": f"{p_value:.3f}"}
    return row, worst <= MAX_STANDARD_ERRORS and p_value >= MIN_P_VALUE


def check(policies: Iterable[Policy], n_episodes: int, seed: int) -> int:
    print(f"Means over {n_episodes} episodes, here / in envpool:\n")
    return print_checks(compare(policy, n_episodes, seed) for policy in policies)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "networks", nargs="*", type=Path, help=".npz files to play instead of the fixed policies"
    )
    parser.add_argument("--episodes", type=int, default=N_EPISODES)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    policies = [load_network(path) for path in options.networks] or fixed_policies(options.seed)
    return check(policies, options.episodes, options.seed)


if __name__ == "__main__":
    sys.exit(main())
