"""DQN, as in the code behind ARLBench's published landscapes. `off_policy.py` has its loop.

The quirks that it keeps on purpose are listed in docs/arlbench.md. Batches are the last axis.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int

from tunescape.generate.batched import off_policy
from tunescape.generate.batched.networks import MLP
from tunescape.generate.batched.normalization import Normalizer
from tunescape.generate.batched.replay import Transitions
from tunescape.generate.batched.runs import State

_EXPLORATION_FRACTION = 0.1
_GREEDY = -1


class Hyperparameters(NamedTuple):
    """Traced: runs that differ only in these share one compiled program."""

    learning_rate: Array
    gamma: Array
    initial_epsilon: Array
    target_epsilon: Array
    learning_starts: Array
    use_target_network: Array
    target_update_interval: Array
    buffer_size: Array
    buffer_alpha: Array
    buffer_beta: Array
    buffer_epsilon: Array


class Learner(NamedTuple):
    online: Any
    target: Any
    optimizer_state: optax.OptState
    normalizer: Normalizer


@dataclass(frozen=True)
class Agent(off_policy.Agent):
    total_steps: int

    @property
    def action_size(self) -> int:
        return 1

    @property
    def network(self) -> MLP:
        n_actions = self.environment.actions.n_outputs
        return MLP(self.hidden_size, self.activation, n_actions, output_gain=1.0)

    def start(self, key: Array) -> State:
        reset_key, network_key = jax.random.split(key)
        episodes = self.environment.reset(jax.random.split(reset_key, self.n_envs))
        online = self.network.init(network_key, episodes.observation)
        normalizer = Normalizer.start(len(episodes.observation))
        return State(Learner(online, online, optax.adam(0).init(online), normalizer), episodes)

    def values(self, network: Any, observation: Array) -> Float[Array, "action batch"]:
        return jnp.asarray(self.network.apply(network, observation))

    def best_action(self, learner: Learner, observation: Array) -> Array:
        return self.values(learner.online, learner.normalizer(observation)).argmax(axis=0)

    def exploration_noise(
        self, key: Array, times: Int[Array, " step"], hyperparameters: Hyperparameters
    ) -> Int[Array, "step env"]:
        """A random action with probability epsilon, which falls linearly and then stays."""
        progress = jnp.minimum(
            1, times * (self.n_envs / (_EXPLORATION_FRACTION * self.total_steps))
        )
        first, last = hyperparameters.initial_epsilon, hyperparameters.target_epsilon
        epsilon = first + (last - first) * progress
        coin_key, action_key = jax.random.split(key)
        shape = (len(times), self.n_envs)
        action = jax.random.randint(action_key, shape, 0, self.network.n_outputs)
        return jnp.where(jax.random.uniform(coin_key, shape) < epsilon[:, None], action, _GREEDY)

    def explore(self, learner: Learner, observation: Array, noise: Array) -> tuple[Array, Array]:
        greedy = self.values(learner.online, observation).argmax(axis=0)
        action = jnp.where(noise == _GREEDY, greedy, noise)
        return action, action[None]

    def idle_steps(self, hyperparameters: Hyperparameters) -> Array:
        return hyperparameters.learning_starts // self.n_envs

    def move_target(
        self, learner: Learner, time: Array, n_steps: int, hyperparameters: Hyperparameters
    ) -> Learner:
        """A copy at every multiple of the interval, which is rounded up to vector steps."""
        interval = -(-hyperparameters.target_update_interval // self.n_envs)
        due = time % interval < n_steps
        return learner._replace(target=optax.tree.where(due, learner.online, learner.target))

    def update_noise(self, key: Array, batch_size: int) -> None:
        return None

    def update(
        self,
        learner: Learner,
        batch: Transitions,
        weights: Array,
        noise: None,
        hyperparameters: Hyperparameters,
    ) -> tuple[Learner, Array]:
        targets = self.targets(learner, batch, hyperparameters)
        gradients, errors = jax.grad(self.loss, has_aux=True)(
            learner.online, batch, weights, targets
        )
        optimizer = optax.adam(hyperparameters.learning_rate)
        changes, optimizer_state = optimizer.update(gradients, learner.optimizer_state)
        online = optax.apply_updates(learner.online, changes)
        return learner._replace(online=online, optimizer_state=optimizer_state), errors

    def targets(
        self, learner: Learner, batch: Transitions, hyperparameters: Hyperparameters
    ) -> Float[Array, " batch"]:
        """y = r + gamma (1 - done) max Q_target(s')"""
        network = optax.tree.where(
            hyperparameters.use_target_network, learner.target, learner.online
        )
        best = self.values(network, batch.next_observation).max(axis=0)
        return batch.reward + hyperparameters.gamma * (1 - batch.done) * best

    def loss(
        self, online: Any, batch: Transitions, weights: Array, targets: Array
    ) -> tuple[Array, Float[Array, " batch"]]:
        """mean w (Q(s, a) - y)^2 / 2, and each |Q(s, a) - y|"""
        # A mask, because the gradient of indexing is a scatter, which is slow under vmap.
        chosen = batch.action == jnp.arange(self.network.n_outputs)[:, None]
        errors = self.values(online, batch.observation).sum(axis=0, where=chosen) - targets
        return 0.5 * jnp.mean(weights * errors**2), jnp.abs(errors)
