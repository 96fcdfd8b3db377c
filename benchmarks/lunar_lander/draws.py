"""Replaying an episode of envpool's here: its random draws, and the actions taken in it."""

import functools

import jax
import numpy as np
from jaxtyping import Array

from tunescape.generate.lunar_lander import LanderState, LunarLander, rules


def envpool_draws(seed: int, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The first episode's draws in the environment with this seed: at the start, and per step."""
    n_draws = rules.N_START_DRAWS + (1 + n_steps) * rules.N_STEP_DRAWS
    low, high = np.random.RandomState(seed).randint(2**32, size=(n_draws, 2), dtype=np.uint32).T
    uniform = ((low + high * 2.0**32) / 2.0**64).astype(np.float32)
    per_step = uniform[rules.N_START_DRAWS :].reshape(-1, rules.N_STEP_DRAWS)
    return uniform[: rules.N_START_DRAWS], per_step[1:]  # the reset's own step fires no engine


def replay(
    lander: LunarLander, seeds: np.ndarray, actions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Observations (from the first on), rewards and terminations, with the episode last."""
    start_draws, step_draws = zip(*(envpool_draws(s, len(actions)) for s in seeds), strict=True)
    state = _start(np.stack(start_draws, axis=-1))
    observations, rewards, terminations = [state.observation], [], []
    for action, draws in zip(actions, np.stack(step_draws, axis=-1), strict=True):
        state, reward, terminated = _advance(state, lander.throttle(action), draws)
        observations.append(state.observation)
        rewards.append(reward)
        terminations.append(terminated)
    return np.stack(observations), np.stack(rewards), np.stack(terminations)


_start = jax.jit(jax.vmap(rules.start, in_axes=-1, out_axes=-1))


@jax.jit
@functools.partial(jax.vmap, in_axes=-1, out_axes=-1)
def _advance(
    state: LanderState, throttle: rules.Throttle, draws: Array
) -> tuple[LanderState, Array, Array]:
    state, reward = rules.advance(state, throttle, draws)
    return state, reward, state.terminated
