"""The loop that DQN and SAC share: play a few steps, store them, learn from the replay buffer."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from tunescape.generate.batched import runs
from tunescape.generate.batched.environments import Episodes
from tunescape.generate.batched.replay import Replay, Transitions
from tunescape.generate.batched.runs import LANE_AXIS, State
from tunescape.generate.batched.sum_tree import SumTree


class Agent(runs.Agent):
    """Its learner has a `normalizer`, and it is handed normalized observations."""

    @property
    @abstractmethod
    def action_size(self) -> int: ...

    @abstractmethod
    def exploration_noise(
        self, key: Array, times: Int[Array, " step"], hyperparameters: Any
    ) -> Any:
        """For the vector steps that follow these `times`, each along the first axis."""

    @abstractmethod
    def explore(self, learner: Any, observation: Array, noise: Any) -> tuple[Array, Array]:
        """The actions as the environment takes them, and as they are stored."""

    @abstractmethod
    def idle_steps(self, hyperparameters: Any) -> Array:
        """How many vector steps pass without learning."""

    @abstractmethod
    def move_target(self, learner: Any, time: Array, n_steps: int, hyperparameters: Any) -> Any:
        """As it moves during the `n_steps` vector steps up to `time`."""

    @abstractmethod
    def update_noise(self, key: Array, batch_size: int) -> Any: ...

    @abstractmethod
    def update(
        self, learner: Any, batch: Transitions, weights: Array, noise: Any, hyperparameters: Any
    ) -> tuple[Any, Float[Array, " batch"]]:
        """One gradient step, and the size of each TD error before it."""


@dataclass(frozen=True)
class OffPolicy:
    """A block is `train_freq` vector steps and then `gradient_steps` updates."""

    agent: Agent
    train_freq: int
    gradient_steps: int
    batch_size: int
    prioritized: bool
    normalize_observations: bool
    capacity: int
    run_length: int  # environment steps
    n_blocks: int  # in one iteration, which draws their resets and noise at once

    @property
    def steps_per_iteration(self) -> int:
        return self.n_blocks * self.train_freq * self.agent.n_envs

    def empty_replay(self, episodes: Episodes) -> Replay:
        # The tree's height ignores the capacity, which depends on the other runs of the group.
        priorities = SumTree.zeros(self.capacity, self.run_length) if self.prioritized else None
        n_features = len(episodes.observation)
        return Replay.empty(self.capacity, n_features, self.agent.action_size, priorities)

    def iterate(self, state: State, hyperparameters: Any, key: Array, count: Array) -> State:
        agent, environment = self.agent, self.agent.environment
        n_steps = self.n_blocks * self.train_freq
        start = count * n_steps
        noise_key, step_key, reset_key, draw_key, update_key = jax.random.split(key, 5)
        restart = environment.restarter(reset_key, n_steps, agent.n_envs)
        steps = (
            1 + jnp.arange(n_steps),
            agent.exploration_noise(noise_key, start + jnp.arange(n_steps), hyperparameters),
            jax.random.split(step_key, (n_steps, agent.n_envs)),
        )

        def block(state: State, inputs: tuple[Any, Any]) -> tuple[State, None]:
            steps, draws = inputs
            learner = state.learner

            def step(episodes: Episodes, inputs: Any) -> tuple[Episodes, Transitions]:
                time, noise, keys = inputs
                seen = episodes.observation
                action, stored = agent.explore(learner, learner.normalizer(seen), noise)
                result = environment.step(keys, episodes, action)
                episodes = restart(result, time)
                return episodes, Transitions(
                    seen, stored, result.reward, result.done, episodes.observation
                )

            episodes, played = jax.lax.scan(step, state.episodes, steps)
            state = self.remember(state._replace(episodes=episodes), played, hyperparameters)
            return self.learn(state, hyperparameters, draws, time=start + steps[0][-1]), None

        blocks = jax.tree.map(lambda leaf: leaf.reshape(self.n_blocks, -1, *leaf.shape[1:]), steps)
        # Drawn where it is used, a word would be drawn again for each number of its transition.
        bits = jax.random.bits(draw_key, (self.n_blocks, self.gradient_steps, self.batch_size))
        update_keys = jax.random.split(update_key, bits.shape[:2])
        return jax.lax.scan(block, state, (blocks, (bits, update_keys)))[0]

    def remember(self, state: State, played: Transitions, hyperparameters: Any) -> State:
        """`played` has the step as its first axis."""
        learner, episodes, replay = state
        played = jax.tree.map(lambda leaf: jnp.concatenate(leaf, axis=-1), played)
        if self.normalize_observations:
            learner = learner._replace(normalizer=learner.normalizer.updated(played.observation))
        return State(learner, episodes, replay.add(played, self._size(hyperparameters)))

    def learn(self, state: State, hyperparameters: Any, draws: Any, time: Array) -> State:
        agent, size = self.agent, self._size(hyperparameters)
        learning = time > agent.idle_steps(hyperparameters)

        def update(index: Array, before: tuple[Any, Replay]) -> tuple[Any, Replay]:
            learner, replay = before
            bits, update_key = (each[index] for each in draws)
            slots, weights = replay.draw(bits, size, hyperparameters.buffer_beta)
            batch = replay.fetch(slots, len(state.episodes.observation))
            batch = batch._replace(
                observation=learner.normalizer(batch.observation),
                next_observation=learner.normalizer(batch.next_observation),
            )
            noise = agent.update_noise(update_key, self.batch_size)
            # Until a lane learns, its finite errors weigh nothing, so Adam changes no array.
            # Only single numbers must be held back: the counts of steps, and SAC's temperature.
            updated, errors = agent.update(
                learner, batch, weights * learning, noise, hyperparameters
            )
            learner = jax.tree.map(
                lambda new, old: new if new.ndim else jnp.where(learning, new, old),
                updated,
                learner,
            )
            priorities = (errors + hyperparameters.buffer_epsilon) ** hyperparameters.buffer_alpha
            return learner, replay.reprioritized(slots, priorities, wanted=learning)

        # The lanes share the loop's bound: with one each, every pass would copy their buffers.
        n_updates = self.gradient_steps * jax.lax.pmax(learning.astype(int), LANE_AXIS)
        learner = agent.move_target(state.learner, time, self.train_freq, hyperparameters)
        with jax.named_scope("updates"):
            learner, replay = jax.lax.fori_loop(0, n_updates, update, (learner, state.replay))
        return State(learner, state.episodes, replay)

    def _size(self, hyperparameters: Any) -> Array:
        return jnp.minimum(hyperparameters.buffer_size, self.capacity)
