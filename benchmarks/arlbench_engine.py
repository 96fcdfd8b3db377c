"""`engine=arlbench` for real: a short run in each family of environments, and Acrobot whole."""

import argparse
import sys
import tempfile

import pandas as pd

import tunescape
from benchmarks.common import print_checks
from tunescape.generate import generate

SHORT = {"total_steps": 1024, "n_checkpoints": 2, "n_eval_episodes": 2, "n_envs": 2}
TASKS = {
    "cc_acrobot_ppo": {},
    "cc_pendulum_sac": SHORT,
    "box2d_lunar_lander_dqn": SHORT,
    "box2d_bipedal_walker_sac": SHORT,
    "minigrid_door_key_ppo": SHORT,
    "minigrid_four_rooms_dqn": SHORT,
    "atari_qbert_dqn": SHORT,
    "atari_double_dunk_ppo": SHORT | {"n_checkpoints": 1},
    "brax_hopper_ppo": SHORT,
}
SOLVED_ACROBOT = -100  # gymnasium's threshold; an untrained policy gets -500


def check(name):
    task = tunescape.load_task(name, **TASKS[name])
    baseline = pd.DataFrame({"learning_rate": [task.baseline["learning_rate"]]})
    with tempfile.TemporaryDirectory() as scratch:
        landscape = generate(
            task, scratch, configs=baseline, n_seeds=1, engine="arlbench", progress=False
        )
    final = landscape.returns[0, 0, -1]
    row = {
        "Task": name,
        "Steps": f"{task.protocol['total_steps']:,}",
        "Final return": f"{final:.1f}",
    }
    learned = bool(TASKS[name]) or final > SOLVED_ACROBOT
    return row, landscape.status[0, 0] == "done" and learned


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    sys.exit(print_checks(map(check, arguments.parse_args().tasks)))
