"""gymnax's interface to the task, with discrete or continuous actions."""

from typing import Any

import gymnax
import jax
import jax.numpy as jnp
from gymnax.environments import spaces
from gymnax.environments.environment import Environment, EnvParams
from jaxtyping import Array

from tunescape.generate.lunar_lander import rules
from tunescape.generate.lunar_lander.rules import LanderState, Throttle


class LunarLander(Environment[LanderState, EnvParams]):
    """Actions: 0 does nothing, 1 leans left, 2 fires the main engine, 3 leans right."""

    @property
    def name(self) -> str:
        return "LunarLander-v2"

    @property
    def default_params(self) -> EnvParams:
        return EnvParams(max_steps_in_episode=1000)

    @property
    def num_actions(self) -> int:
        return 4

    def action_space(self, params: EnvParams | None = None) -> spaces.Space:
        return spaces.Discrete(self.num_actions)

    def observation_space(self, params: EnvParams | None = None) -> spaces.Box:
        return spaces.Box(-jnp.inf, jnp.inf, (8,), jnp.float32)

    def throttle(self, action: Array) -> Throttle:
        return Throttle(jnp.float32(action == 2), jnp.float32(action == 3) - (action == 1))

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, LanderState]:
        state = rules.start(jax.random.uniform(key, (rules.N_START_DRAWS,), jnp.float32))
        return state.observation, state

    def step_env(
        self, key: Array, state: LanderState, action: Any, params: EnvParams
    ) -> tuple[Array, LanderState, Array, Array, dict[str, Any]]:
        draws = jax.random.uniform(key, (rules.N_STEP_DRAWS,), jnp.float32)
        state, reward = rules.advance(state, self.throttle(jnp.asarray(action)), draws)
        return state.observation, state, reward, state.terminated, {}

    def get_obs(self, state: LanderState, params: Any = None, key: Any = None) -> Array:
        return state.observation

    def is_terminated(self, state: LanderState, params: EnvParams) -> Array:
        return state.terminated


class LunarLanderContinuous(LunarLander):
    """Actions: (main, side) in [-1, 1]. Each engine is off, or at half power or more."""

    @property
    def name(self) -> str:
        return "LunarLanderContinuous-v2"

    @property
    def num_actions(self) -> int:
        return 2

    def action_space(self, params: EnvParams | None = None) -> spaces.Space:
        return spaces.Box(-1.0, 1.0, (self.num_actions,), jnp.float32)

    def throttle(self, action: Array) -> Throttle:
        # NaN fails both comparisons, so it leaves an engine off and never reaches the physics.
        main, side = jnp.clip(jnp.float32(action), -1, 1)
        return Throttle(
            jnp.where(main > 0, (main + 1) / 2, 0.0), jnp.where(jnp.abs(side) > 0.5, side, 0.0)
        )


def register() -> None:
    """Let `gymnax.make` build both by name. Calling this again does nothing."""
    for environment in (LunarLander, LunarLanderContinuous):
        if environment().name not in gymnax.registered_envs:
            gymnax.register(environment().name, environment)
