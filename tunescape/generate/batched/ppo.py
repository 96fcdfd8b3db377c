"""One PPO run, as in the code behind ARLBench's published landscapes.

The quirks that it keeps on purpose are listed in docs/arlbench.md. Batches are the last axis.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float

from tunescape.generate.batched import runs
from tunescape.generate.batched.distributions import PolicyOutput
from tunescape.generate.batched.environments import Episodes, Step
from tunescape.generate.batched.networks import MLP
from tunescape.generate.batched.normalization import Normalizer
from tunescape.generate.batched.runs import State
from tunescape.generate.batched.shuffle import permutation


class Hyperparameters(NamedTuple):
    """Traced: runs that differ only in these share one compiled program."""

    learning_rate: Array
    gamma: Array
    gae_lambda: Array
    clip_eps: Array
    vf_clip_eps: Array
    ent_coef: Array
    vf_coef: Array
    max_grad_norm: Array
    normalize_advantage: Array


class Weights(NamedTuple):
    actor: Any
    critic: Any
    log_std: Float[Array, "output 1"]


class Learner(NamedTuple):
    weights: Weights
    optimizer_state: optax.OptState
    normalizer: Normalizer


class Rollout(NamedTuple):
    observation: Float[Array, "feature step env"]
    action: Array
    log_prob: Float[Array, "step env"]
    reward: Float[Array, "step env"]
    done: Bool[Array, "step env"]
    last_observation: Float[Array, "feature env"]


class Samples(NamedTuple):
    observation: Float[Array, "feature sample"]
    action: Array
    log_prob: Float[Array, " sample"]
    value: Float[Array, " sample"]
    advantage: Float[Array, " sample"]


class Agent(runs.Agent):
    @property
    def actor(self) -> MLP:
        n_outputs = self.environment.actions.n_outputs
        return MLP(self.hidden_size, self.activation, n_outputs, output_gain=0.01)

    @property
    def critic(self) -> MLP:
        return MLP(self.hidden_size, self.activation, n_outputs=1, output_gain=1.0)

    def start(self, key: Array) -> State:
        reset_key, actor_key, critic_key = jax.random.split(key, 3)
        episodes = self.environment.reset(jax.random.split(reset_key, self.n_envs))
        weights = Weights(
            actor=self.actor.init(actor_key, episodes.observation),
            critic=self.critic.init(critic_key, episodes.observation),
            log_std=jnp.zeros((self.actor.n_outputs, 1)),
        )
        normalizer = Normalizer.start(len(episodes.observation))
        return State(Learner(weights, _optimizer(0, 0).init(weights), normalizer), episodes)

    def policy(self, weights: Weights, observation: Array) -> PolicyOutput:
        return PolicyOutput(
            jnp.asarray(self.actor.apply(weights.actor, observation)), weights.log_std
        )

    def value(self, weights: Weights, observation: Array) -> Float[Array, " batch"]:
        return self.critic.apply(weights.critic, observation)[0]

    def best_action(self, learner: Learner, observation: Array) -> Array:
        weights, _, normalizer = learner
        return self.environment.actions.mode(self.policy(weights, normalizer(observation)))


@dataclass(frozen=True)
class PPO:
    agent: Agent
    n_steps: int
    update_epochs: int
    minibatch_size: int
    normalize_observations: bool

    @property
    def steps_per_iteration(self) -> int:
        return self.n_steps * self.agent.n_envs

    def empty_replay(self, episodes: Episodes) -> None:
        """PPO learns from its latest rollout alone."""

    def iterate(
        self, state: State, hyperparameters: Hyperparameters, key: Array, count: Array
    ) -> State:
        """Collect one rollout and learn from it."""
        collect_key, learn_key = jax.random.split(key)
        episodes, rollout = self.collect(state, collect_key)
        return State(self.learn(state.learner, rollout, hyperparameters, learn_key), episodes)

    def collect(self, state: State, key: Array) -> tuple[Episodes, Rollout]:
        """Play `n_steps`. What does not depend on the previous step is done outside the loop."""
        agent, environment = self.agent, self.agent.environment
        actions = environment.actions
        weights, _, normalizer = state.learner
        noise_key, step_key, reset_key = jax.random.split(key, 3)
        noise = actions.noise(noise_key, (self.n_steps, actions.n_outputs, agent.n_envs))
        step_keys = jax.random.split(step_key, (self.n_steps, agent.n_envs))
        restart = environment.restarter(reset_key, self.n_steps, agent.n_envs)

        def step(previous: Step, inputs: tuple[Array, Array, Array]) -> tuple[Step, Any]:
            time, noise, keys = inputs
            # Restarted here: right after the step, XLA would recompute `done` for every leaf.
            episodes = restart(previous, time)
            output = agent.policy(weights, normalizer(episodes.observation))
            action = actions.sample(output, noise)
            record = (episodes.observation, output.location, action, previous.reward, previous.done)
            return environment.step(keys, episodes, action), record

        first = Step(state.episodes, jnp.zeros(agent.n_envs), jnp.zeros(agent.n_envs, bool))
        last, records = jax.lax.scan(step, first, (jnp.arange(self.n_steps), noise, step_keys))
        episodes = restart(last, self.n_steps)

        observation, location, action, reward, done = (jnp.moveaxis(r, 0, -2) for r in records)
        reward = jnp.concatenate([reward[1:], last.reward[None]])
        done = jnp.concatenate([done[1:], last.done[None]])
        output = PolicyOutput(_flat(location), weights.log_std)
        log_prob = actions.log_prob(output, _flat(action)).reshape(reward.shape)
        return episodes, Rollout(observation, action, log_prob, reward, done, episodes.observation)

    def learn(
        self, learner: Learner, rollout: Rollout, hyperparameters: Hyperparameters, key: Array
    ) -> Learner:
        weights, _, normalizer = learner
        observation = _flat(rollout.observation)
        value = self.agent.value(weights, normalizer(observation))
        if self.normalize_observations:
            # As in ARLBench, the log-probabilities and values keep the old statistics.
            normalizer = normalizer.updated(observation)
        last_value = self.agent.value(weights, normalizer(rollout.last_observation))
        advantage = advantages(
            rollout, value.reshape(rollout.reward.shape), last_value, hyperparameters
        )
        samples = Samples(
            normalizer(observation),
            _flat(rollout.action),
            _flat(rollout.log_prob),
            value,
            _flat(advantage),
        )
        n_samples = len(value)
        n_whole = n_samples - n_samples % self.minibatch_size

        def update_on(learner: Learner, indices: Array) -> tuple[Learner, None]:
            minibatch = jax.tree.map(
                lambda leaf: leaf.at[..., indices].get(mode="promise_in_bounds"), samples
            )
            return self.update(learner, minibatch, hyperparameters), None

        def epoch(learner: Learner, order: Array) -> tuple[Learner, None]:
            learner, _ = jax.lax.scan(
                update_on, learner, order[:n_whole].reshape(-1, self.minibatch_size)
            )
            return update_on(learner, order[n_whole:]) if n_whole < n_samples else (learner, None)

        keys = jax.random.split(key, self.update_epochs)
        orders = jax.vmap(lambda key: permutation(key, n_samples))(keys)
        return jax.lax.scan(epoch, learner._replace(normalizer=normalizer), orders)[0]

    def update(
        self, learner: Learner, minibatch: Samples, hyperparameters: Hyperparameters
    ) -> Learner:
        gradients = jax.grad(self.loss)(learner.weights, minibatch, hyperparameters)
        optimizer = _optimizer(hyperparameters.learning_rate, hyperparameters.max_grad_norm)
        changes, optimizer_state = optimizer.update(gradients, learner.optimizer_state)
        weights = optax.apply_updates(learner.weights, changes)
        return Learner(weights, optimizer_state, learner.normalizer)

    def loss(self, weights: Weights, minibatch: Samples, hyperparameters: Hyperparameters) -> Array:
        """policy loss + vf_coef * value loss - ent_coef * entropy"""
        actions = self.agent.environment.actions
        output = self.agent.policy(weights, minibatch.observation)
        ratio = jnp.exp(actions.log_prob(output, minibatch.action) - minibatch.log_prob)
        value = self.agent.value(weights, minibatch.observation)
        return (
            policy_loss(ratio, minibatch.advantage, hyperparameters)
            + hyperparameters.vf_coef * value_loss(value, minibatch, hyperparameters.vf_clip_eps)
            - hyperparameters.ent_coef * actions.mean_entropy(output)
        )


def advantages(
    rollout: Rollout,
    value: Float[Array, "step env"],
    last_value: Float[Array, " env"],
    hyperparameters: Hyperparameters,
) -> Float[Array, "step env"]:
    """A = delta + gamma lambda (1 - done) A', with delta = r + gamma (1 - done) V' - V."""
    discount = hyperparameters.gamma * ~rollout.done
    delta = rollout.reward + discount * jnp.concatenate([value[1:], last_value[None]]) - value

    def step_back(later: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        advantage = now[0] + now[1] * later
        return advantage, advantage

    decay = discount * hyperparameters.gae_lambda
    last = jnp.zeros_like(last_value)
    return jax.lax.scan(step_back, last, (delta, decay), reverse=True, unroll=8)[1]


def policy_loss(ratio: Array, advantage: Array, hyperparameters: Hyperparameters) -> Array:
    """-mean min(ratio A, clip(ratio, 1 - eps, 1 + eps) A)"""
    standardized = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    advantage = jnp.where(hyperparameters.normalize_advantage, standardized, advantage)
    clipped = jnp.clip(ratio, 1 - hyperparameters.clip_eps, 1 + hyperparameters.clip_eps)
    return -jnp.minimum(ratio * advantage, clipped * advantage).mean()


def value_loss(value: Array, minibatch: Samples, clip_eps: Array) -> Array:
    """0.5 mean max((V - G)^2, (V_old + clip(V - V_old, -eps, eps) - G)^2), with G = A + V_old"""
    target = minibatch.advantage + minibatch.value
    clipped = minibatch.value + jnp.clip(value - minibatch.value, -clip_eps, clip_eps)
    return 0.5 * jnp.maximum((value - target) ** 2, (clipped - target) ** 2).mean()


def _optimizer(learning_rate: Any, max_grad_norm: Any) -> optax.GradientTransformation:
    return optax.chain(
        optax.clip_by_global_norm(max_grad_norm), optax.adam(learning_rate, eps=1e-5)
    )


def _flat(steps: Float[Array, "... step env"]) -> Float[Array, "... sample"]:
    return steps.reshape(*steps.shape[:-2], -1)
