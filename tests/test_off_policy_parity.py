"""DQN's and SAC's arithmetic against numbers recorded from the ARLBench release."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tunescape
from tests.parity import TOLERANCE, Recording, relative_error
from tests.training import KEY
from tunescape.generate.batched import dqn, sac
from tunescape.generate.batched.replay import Transitions


class Case(Recording):
    def __init__(self, name):
        super().__init__("off_policy_parity.npz", name, self.task)
        self.agent = self.algorithm.agent

    def errors(self):
        """The largest relative error of any array, for each thing that is compared."""
        observation, action, following = (
            self[name].reshape(*self["reward"].shape, -1).swapaxes(1, 2)
            for name in ("last_obs", "action", "obs")
        )
        batches = Transitions(observation, action, self["reward"], 1.0 * self["done"], following)

        def measure(learner, inputs, hyperparameters):
            def update(learner, inputs):
                batch, weights, noise = inputs
                after, errors = self.agent.update(learner, batch, weights, noise, hyperparameters)
                return after, (errors, self.losses(learner, after, *inputs, hyperparameters))

            after, steps = jax.lax.scan(update, learner, inputs)
            errors, (losses, gradients) = jax.tree.map(lambda leaf: leaf[0], steps)
            return losses, errors, gradients, self.trained(after)

        with jax.default_matmul_precision("highest"):
            fresh = jax.tree.map(jnp.zeros_like, jax.eval_shape(self.agent.start, KEY).learner)
            inputs = (batches, self["weights"], self.noise())
            ours = jax.jit(measure)(self.before(fresh), inputs, self.hyperparameters)
        errors = map(relative_error, ours, self.expected())
        return dict(zip(("losses", "TD errors", "gradients", "weights"), errors, strict=True))


class DQNCase(Case):
    task = "cc_cartpole_dqn"

    def weights(self, moment):
        return self.network(moment, ("dense0", "dense1", "out_layer"))

    def before(self, fresh):
        return fresh._replace(online=self.weights("before"), target=self.weights("target"))

    def noise(self):
        return None

    def losses(self, learner, after, batch, weights, noise, hyperparameters):
        targets = self.agent.targets(learner, batch, hyperparameters)
        differentiate = jax.value_and_grad(self.agent.loss, has_aux=True)
        (loss, _), gradients = differentiate(learner.online, batch, weights, targets)
        return loss, gradients

    def trained(self, learner):
        return learner.online

    def expected(self):
        return self["loss"], self["errors"], self.weights("gradients"), self.weights("after")


class SACCase(Case):
    task = "cc_pendulum_sac"

    def actor(self, moment):
        network = self.network(f"{moment}/actor", ("dense0", "dense1", "mean_out_layer"))
        heads = network["params"]["output"], self.layer(f"{moment}/actor/log_std_out_layer")
        network["params"]["output"] = jax.tree.map(lambda *parts: np.concatenate(parts), *heads)
        return network

    def critics(self, prefix):
        both = self.network(f"{prefix}/VmapSACMLPCritic_0", ("critic0", "critic1", "critic_out"))
        return tuple(jax.tree.map(lambda leaf, i=i: leaf[i], both) for i in range(2))

    def weights(self, moment):
        return self.actor(moment), self.critics(f"{moment}/critics"), self[f"{moment}/log_alpha"]

    def before(self, fresh):
        pairs = zip(fresh, self.weights("before"), strict=False)
        trained = (part._replace(weights=weights) for part, weights in pairs)
        return sac.Learner(*trained, self.critics("target"), fresh.normalizer)

    def noise(self):
        return self["noise"].swapaxes(-1, -2)

    def losses(self, learner, after, batch, weights, noise, hyperparameters):
        targets = self.agent.targets(learner, batch, noise[0], hyperparameters)
        (critic_loss, _), critic_gradients = jax.value_and_grad(
            self.agent.critic_loss, has_aux=True
        )(learner.critics.weights, batch, weights, targets)
        (actor_loss, entropy), actor_gradients = jax.value_and_grad(
            self.agent.actor_loss, has_aux=True
        )(learner.actor.weights, learner._replace(critics=after.critics), batch, weights, noise[1])
        temperature_loss = self.agent.temperature_loss(learner.log_temperature.weights, entropy)
        return [critic_loss, actor_loss, temperature_loss], (actor_gradients, critic_gradients)

    def trained(self, learner):
        return [part.weights for part in learner[:3]]

    def expected(self):
        gradients = self.actor("gradients"), self.critics("gradients/critics")
        return list(self["losses"]), self["errors"], gradients, self.weights("after")


@pytest.mark.parametrize(
    ("kind", "name"), [(DQNCase, "dqn"), (DQNCase, "dqn_without_target"), (SACCase, "sac")]
)
def test_losses_gradients_and_updated_weights_match_arlbench(kind, name):
    case = kind(name)
    assert case["done"][0].any()
    errors = case.errors()
    assert all(error < TOLERANCE for error in errors.values()), errors


@pytest.mark.parametrize(
    ("kind", "name", "ignored"),
    [
        (DQNCase, "dqn", "learning_rate"),
        (DQNCase, "dqn", "gamma"),
        (DQNCase, "dqn_without_target", "use_target_network"),
        (SACCase, "sac", "learning_rate"),
        (SACCase, "sac", "gamma"),
        (SACCase, "sac", "reward_scale"),
    ],
)
def test_parity_catches_an_ignored_hyperparameter(kind, name, ignored):
    case = kind(name)
    baseline = tunescape.load_task(case.task).baseline[ignored]
    case.hyperparameters = case.hyperparameters._replace(**{ignored: baseline})
    assert max(case.errors().values()) > 10 * TOLERANCE


@pytest.mark.parametrize(
    ("kind", "name", "owner", "loss"),
    [(DQNCase, "dqn", dqn.Agent, "loss"), (SACCase, "sac", sac.Agent, "actor_loss")],
)
def test_parity_catches_a_loss_without_its_weights(kind, name, owner, loss, monkeypatch):
    right = getattr(owner, loss)
    monkeypatch.setattr(owner, loss, lambda *inputs: right(*inputs[:-2], 1.0, inputs[-1]))
    assert kind(name).errors()["gradients"] > 10 * TOLERANCE
