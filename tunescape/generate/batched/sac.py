"""SAC, as in the code behind ARLBench's published landscapes. `off_policy.py` has its loop.

The quirks that it keeps on purpose are listed in docs/arlbench.md. Batches are the last axis.
"""

import math
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from tunescape.generate.batched import off_policy
from tunescape.generate.batched.distributions import Gaussian
from tunescape.generate.batched.networks import MLP
from tunescape.generate.batched.normalization import Normalizer
from tunescape.generate.batched.replay import Transitions
from tunescape.generate.batched.runs import State
from tunescape.generate.batched.wide_adam import wide_adam
from tunescape.generate.fusion import once

_LOG_STD_RANGE = (-20, 2)
_ADAM_EPS = 1e-5


class Hyperparameters(NamedTuple):
    """Traced: runs that differ only in these share one compiled program."""

    learning_rate: Array
    gamma: Array
    reward_scale: Array
    tau: Array
    learning_starts: Array
    buffer_size: Array
    buffer_alpha: Array
    buffer_beta: Array
    buffer_epsilon: Array


class Trained(NamedTuple):
    weights: Any
    optimizer_state: optax.OptState

    def stepped(self, optimizer: optax.GradientTransformation, gradients: Any) -> "Trained":
        changes, optimizer_state = optimizer.update(gradients, self.optimizer_state)
        return Trained(optax.apply_updates(self.weights, changes), optimizer_state)


class Learner(NamedTuple):
    actor: Trained
    critics: Trained  # a pair
    log_temperature: Trained
    target_critics: Any
    normalizer: Normalizer


class Agent(off_policy.Agent):
    @property
    def actions(self) -> Gaussian:
        return cast(Gaussian, self.environment.actions)

    @property
    def action_size(self) -> int:
        return self.actions.n_outputs

    @property
    def actor(self) -> MLP:
        """Its outputs are the means, then the log standard deviations."""
        return MLP(self.hidden_size, self.activation, 2 * self.action_size, output_gain=0.01)

    @property
    def critic(self) -> MLP:
        return MLP(self.hidden_size, self.activation, n_outputs=1, output_gain=1.0)

    def start(self, key: Array) -> State:
        reset_key, actor_key, *critic_keys = jax.random.split(key, 4)
        episodes = self.environment.reset(jax.random.split(reset_key, self.n_envs))
        n_features = len(episodes.observation)
        actor = self.actor.init(actor_key, episodes.observation)
        inputs = jnp.zeros((n_features + self.action_size, 1))
        critics = tuple(self.critic.init(key, inputs) for key in critic_keys)
        learner = Learner(
            Trained(actor, _adam(0).init(actor)),
            Trained(critics, _adam(0).init(critics)),
            Trained(jnp.zeros(()), self.temperature_optimizer(0).init(jnp.zeros(()))),
            target_critics=critics,
            normalizer=Normalizer.start(n_features),
        )
        return State(learner, episodes)

    def temperature_optimizer(self, learning_rate: Any) -> optax.GradientTransformation:
        # In float64, a runaway temperature grows until the run diverges. In float32 it sticks.
        return (wide_adam if self.actions.float64 else optax.adam)(learning_rate, eps=_ADAM_EPS)

    def policy(self, actor: Any, observation: Array, noise: Any) -> tuple[Array, Array]:
        """a = tanh(mean + std * noise) in [-1, 1], and its log-probability."""
        mean, log_std = jnp.split(jnp.asarray(self.actor.apply(actor, observation)), 2)
        log_std = jnp.clip(log_std, *_LOG_STD_RANGE)
        point = mean + jnp.exp(log_std) * noise
        log_density = -0.5 * noise**2 - log_std - 0.5 * math.log(math.tau)
        log_slope = 2 * (math.log(2) - point - jax.nn.softplus(-2 * point))
        return jnp.tanh(point), jnp.sum(log_density - log_slope, axis=0)

    def values(self, critics: Any, observation: Array, action: Array) -> Float[Array, "2 batch"]:
        inputs = jnp.concatenate([observation, action])
        return jnp.stack([self.critic.apply(critic, inputs)[0] for critic in critics])

    def best_action(self, learner: Learner, observation: Array) -> Array:
        return self.explore(learner, learner.normalizer(observation), noise=0.0)[0]

    def exploration_noise(
        self, key: Array, times: Int[Array, " step"], hyperparameters: Hyperparameters
    ) -> Float[Array, "step action env"]:
        return jax.random.normal(key, (len(times), self.action_size, self.n_envs))

    def explore(self, learner: Learner, observation: Array, noise: Any) -> tuple[Array, Array]:
        """As in ARLBench, what is stored has the environment's scale, not the policy's."""
        box = self.actions.box
        low, high = (
            np.broadcast_to(np.where(np.isfinite(bound).all(), bound, unit), box.shape).reshape(
                -1, 1
            )
            for bound, unit in ((box.low, -1), (box.high, 1))
        )
        action, _ = self.policy(learner.actor.weights, observation, noise)
        action = low + (action + 1) * 0.5 * (high - low)
        return self.actions.exactly(action), action

    def idle_steps(self, hyperparameters: Hyperparameters) -> Array:
        return -(-hyperparameters.learning_starts // self.n_envs)

    def move_target(
        self, learner: Learner, time: Array, n_steps: int, hyperparameters: Hyperparameters
    ) -> Learner:
        """A Polyak step for each vector step, all toward the same critics."""
        rate = 1 - (1 - hyperparameters.tau) ** n_steps
        moved = optax.incremental_update(learner.critics.weights, learner.target_critics, rate)
        return learner._replace(target_critics=moved)

    def update_noise(self, key: Array, batch_size: int) -> Float[Array, "2 action batch"]:
        return jax.random.normal(key, (2, self.action_size, batch_size))

    def update(
        self,
        learner: Learner,
        batch: Transitions,
        weights: Array,
        noise: Array,
        hyperparameters: Hyperparameters,
    ) -> tuple[Learner, Array]:
        """The critics, then the actor against the updated critics, then the temperature."""
        target_noise, actor_noise = noise
        rate = hyperparameters.learning_rate

        targets = self.targets(learner, batch, target_noise, hyperparameters)
        gradients, errors = jax.grad(self.critic_loss, has_aux=True)(
            learner.critics.weights, batch, weights, targets
        )
        critics = learner.critics.stepped(_adam(rate), gradients)
        # Or the step is taken again, with strides, inside the transposes for the actor's gradient.
        learner = learner._replace(critics=critics._replace(weights=once(critics.weights)))

        gradients, entropy = jax.grad(self.actor_loss, has_aux=True)(
            learner.actor.weights, learner, batch, weights, actor_noise
        )
        learner = learner._replace(actor=learner.actor.stepped(_adam(rate), gradients))

        gradient = jax.grad(self.temperature_loss)(learner.log_temperature.weights, entropy)
        stepped = learner.log_temperature.stepped(self.temperature_optimizer(rate), gradient)
        return learner._replace(log_temperature=stepped), errors

    def targets(
        self, learner: Learner, batch: Transitions, noise: Array, hyperparameters: Hyperparameters
    ) -> Float[Array, " batch"]:
        """y = scale r + gamma (1 - done) (min Q_target(s', a') - alpha log pi(a' | s'))"""
        action, log_prob = self.policy(learner.actor.weights, batch.next_observation, noise)
        value = self.values(learner.target_critics, batch.next_observation, action).min(axis=0)
        soft_value = value - jnp.exp(learner.log_temperature.weights) * log_prob
        discount = hyperparameters.gamma * (1 - batch.done)
        return hyperparameters.reward_scale * batch.reward + discount * soft_value

    def critic_loss(
        self, critics: Any, batch: Transitions, weights: Array, targets: Array
    ) -> tuple[Array, Float[Array, " batch"]]:
        """mean w (Q(s, a) - y)^2 / 2 summed over the critics, and |Q - y| averaged over them"""
        errors = self.values(critics, batch.observation, batch.action) - targets
        return 0.5 * jnp.mean(weights * errors**2, axis=1).sum(), jnp.abs(errors).mean(axis=0)

    def actor_loss(
        self, actor: Any, learner: Learner, batch: Transitions, weights: Array, noise: Array
    ) -> tuple[Array, Array]:
        """mean w (alpha log pi(a | s) - min Q(s, a)), and the entropy H = -mean log pi"""
        action, log_prob = self.policy(actor, batch.observation, noise)
        value = self.values(learner.critics.weights, batch.observation, action).min(axis=0)
        temperature = jnp.exp(learner.log_temperature.weights)
        return jnp.mean(weights * (temperature * log_prob - value)), -log_prob.mean()

    def temperature_loss(self, log_temperature: Array, entropy: Array) -> Array:
        """alpha (H + dim A)"""
        return jnp.exp(log_temperature) * (entropy + self.action_size)


def _adam(learning_rate: Any) -> optax.GradientTransformation:
    return optax.adam(learning_rate, eps=_ADAM_EPS)
