"""From a shape group's settings to its algorithm, and to the memory that one run of it needs."""

import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from tunescape.errors import InputError
from tunescape.generate.batched import dqn, ppo, sac
from tunescape.generate.batched.distributions import Categorical
from tunescape.generate.batched.environments import Environment
from tunescape.generate.batched.off_policy import OffPolicy
from tunescape.generate.batched.runs import Algorithm, n_bytes
from tunescape.generate.schedule import blocks_per_checkpoint, run_length

HYPERPARAMETERS: dict[str, Any] = {
    "ppo": ppo.Hyperparameters,
    "dqn": dqn.Hyperparameters,
    "sac": sac.Hyperparameters,
}
_MOST_STEPS_DRAWN_AT_ONCE = 64

_environment = functools.cache(Environment)


def algorithm_for(shape: Mapping[str, Any]) -> Algorithm:
    name = shape["algorithm"]
    environment = _environment(shape["environment"], shape["suite"], shape["float64"])
    common = (environment, shape["n_envs"], shape["hidden_size"], shape["activation"])
    if name == "ppo":
        return ppo.PPO(
            ppo.Agent(*common),
            shape["n_steps"],
            shape["update_epochs"],
            shape["minibatch_size"],
            shape["normalize_observations"],
        )
    kind = "discrete" if isinstance(environment.actions, Categorical) else "continuous"
    if (name == "dqn") != (kind == "discrete"):
        raise InputError(f"{name.upper()} cannot train on {shape['environment']}'s {kind} actions")
    most_blocks = max(1, _MOST_STEPS_DRAWN_AT_ONCE // shape["train_freq"])
    n_blocks = blocks_per_checkpoint(shape)
    return OffPolicy(
        dqn.Agent(*common, shape["total_steps"]) if name == "dqn" else sac.Agent(*common),
        shape["train_freq"],
        shape["gradient_steps"],
        shape["buffer_batch_size"],
        shape["buffer_prio_sampling"],
        shape["normalize_observations"],
        shape["capacity"],
        run_length(shape),
        n_blocks=max(count for count in range(1, most_blocks + 1) if n_blocks % count == 0),
    )


def hyperparameters_for(shape: Mapping[str, Any], traced: Mapping[str, Any]) -> Any:
    kind = HYPERPARAMETERS[shape["algorithm"]]
    return kind(*(jnp.asarray(np.array(traced[name])) for name in kind._fields))


def bytes_per_run(shape: Mapping[str, Any]) -> int:
    """An estimate from above, without compiling."""
    algorithm = algorithm_for(shape)
    learner, episodes, _ = jax.eval_shape(algorithm.agent.start, jax.random.key(0))
    replay = jax.eval_shape(algorithm.empty_replay, episodes)
    n_steps, n_envs = algorithm.steps_per_iteration, shape["n_envs"]
    n_resets = algorithm.agent.environment.most_resets(n_steps // n_envs) * n_envs
    playing = 4 * n_bytes(episodes) // n_envs * max(n_resets, shape["n_eval_episodes"])
    per_sample = 4 * (2 * shape["hidden_size"] + 32 + 4 * len(episodes.observation))
    samples = per_sample * max(n_steps, shape["n_eval_episodes"])
    batch_size = shape.get("minibatch_size") or shape["buffer_batch_size"]
    per_hidden_unit = 64 if shape["algorithm"] == "sac" else 32
    update = batch_size * per_hidden_unit * shape["hidden_size"]
    if isinstance(algorithm, OffPolicy):  # a random word for each transition that is drawn
        update += 4 * algorithm.n_blocks * algorithm.gradient_steps * batch_size
    return 3 * n_bytes(learner) + n_bytes(replay) + playing + samples + update
