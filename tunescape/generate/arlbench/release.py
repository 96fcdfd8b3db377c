"""One run with the ARLBench release, on the protocol of its published landscapes."""

import functools
import math
from typing import Any

import jax
import numpy as np
from arlbench.core.algorithms import DQN, PPO, SAC
from arlbench.core.environments import make_env
from arlbench.core.environments.envpool_env import ATARI_ENVS
from arlbench.core.wrappers import Wrapper

from tunescape.generate.schedule import block_length, run_length

Settings = dict[str, Any]
_ALGORITHMS = {"ppo": PPO, "dqn": DQN, "sac": SAC}
# What the published landscapes fixed, and tunescape therefore has no setting for.
_FIXED: dict[str, Settings] = {
    "ppo": {},
    "dqn": {"tau": 1.0, "exploration_fraction": 0.1},
    "sac": {"alpha": 1.0, "target_update_interval": 1},
}


class _ScaledRewards(Wrapper):
    def __init__(self, environment: Any, scale: float) -> None:
        super().__init__(environment)
        self._scale = scale

    def step(self, state: Any, action: Any, key: Any) -> Any:
        state, (observation, reward, done, info) = self._env.step(state, action, key)
        return state, (observation, self._scale * reward, done, info)


def train(settings: Settings, seed: int) -> tuple[int, list[float]]:
    """The steps between checkpoints, and the mean return at each."""
    name = settings["algorithm"]
    settings = settings | _FIXED[name]
    training = _environment(settings, seed, training=True)
    if name != "ppo":
        # No more than it can fill: the baseline's million Atari transitions would take 56 GB.
        enough = max(run_length(settings) + 1, settings["buffer_batch_size"])
        settings["buffer_size"] = min(settings["buffer_size"], enough)
    if name == "sac":
        # The release ignores the scale, and counts `learning_starts` in vector steps.
        training = _ScaledRewards(training, settings["reward_scale"])
        settings["learning_starts"] = math.ceil(settings["learning_starts"] / settings["n_envs"])
    algorithm = _ALGORITHMS[name](
        settings,
        training,
        eval_env=_environment(settings, seed + 1, training=False),
        deterministic_eval=settings["environment"] != "DoubleDunk-v5",
        cnn_policy=settings["environment"] in ATARI_ENVS,
        nas_config=settings,
    )
    _, result = algorithm.train(
        *algorithm.init(jax.random.PRNGKey(seed)),
        settings["total_steps"],
        settings["n_checkpoints"],
        settings["n_eval_episodes"],
    )
    steps = run_length(settings) // settings["n_checkpoints"]
    return steps, result.eval_rewards.mean(axis=1).tolist()


def bytes_per_run(shape: Settings) -> int:
    """Of the observations that it keeps, which are most of a large run."""
    _, observations = jax.eval_shape(_environment(shape, 0, True).reset, jax.random.PRNGKey(0))
    each = observations.size // shape["n_envs"] * np.dtype(observations.dtype).itemsize
    return 2 * each * shape.get("capacity", block_length(shape))


def _environment(settings: Settings, seed: int, training: bool) -> Any:
    suite, name, n_envs = settings["suite"], settings["environment"], settings["n_envs"]
    if suite != "envpool":
        return _stateless_environment(suite, name, n_envs)
    is_atari = name in ATARI_ENVS
    options = {"episodic_life": training, "reward_clip": training} if is_atari else {}
    return make_env(suite, name, is_atari, n_envs, seed, options)


@functools.cache
def _stateless_environment(suite: str, name: str, n_envs: int) -> Any:
    options = {"backend": "mjx"} if suite == "brax" else {}
    return make_env(suite, name, n_envs=n_envs, env_kwargs=options)
