"""PPO's arithmetic against numbers recorded from the ARLBench release."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tunescape
from tests.parity import TOLERANCE, Recording, relative_error
from tunescape.generate.batched import ppo
from tunescape.generate.batched.normalization import Normalizer

LAYERS = {
    "actor": ("dense0", "dense1", "out_layer"),
    "critic": ("critic0", "critic1", "critic_out"),
}


class Case(Recording):
    def __init__(self, name):
        super().__init__("ppo_parity.npz", name, "cc_pendulum_ppo")

    def weights(self, moment):
        actor, critic = (self.network(moment, layers) for layers in LAYERS.values())
        return ppo.Weights(actor, critic, self[f"{moment}/log_std"][:, None])

    def action(self):
        if self.name == "discrete":
            return self["action"]
        mantissa = np.moveaxis(self["action"], -1, 0)
        return np.stack([mantissa, np.zeros_like(mantissa)])

    def weights_after_five_updates(self):
        learner = self.algorithm.agent.start(jax.random.key(0)).learner._replace(
            weights=self.weights("before"),
            normalizer=Normalizer(self["count"], self["mean"][:, None], self["std"][:, None] ** 2),
        )
        rollout = ppo.Rollout(
            np.moveaxis(self["obs"], -1, 0),
            self.action(),
            self["log_prob"],
            self["reward"],
            self["done"],
            self["last_obs"].T,
        )
        learn = jax.jit(lambda *inputs: self.algorithm.learn(*inputs, jax.random.key(0)))
        return learn(learner, rollout, self.hyperparameters).weights

    def loss_and_gradients(self):
        action = self.action()
        samples = ppo.Samples(
            self["seen_obs"].reshape(-1, self["seen_obs"].shape[-1]).T,
            action.reshape(*action.shape[:-2], -1),
            *(self[name].ravel() for name in ("log_prob", "value", "advantage")),
        )
        differentiate = jax.jit(jax.value_and_grad(lambda *inputs: self.algorithm.loss(*inputs)))
        return differentiate(self.weights("after"), samples, self.hyperparameters)

    def errors(self):
        """The largest relative error of any array, for each thing that is compared."""
        with jax.default_matmul_precision("highest"):
            loss, gradients = self.loss_and_gradients()
            weights = self.weights_after_five_updates()
        return {
            "loss": relative_error(loss, self["loss"]),
            "gradients": relative_error(gradients, self.weights("gradients")),
            "weights": relative_error(weights, self.weights("after")),
        }


@pytest.mark.parametrize("name", ["discrete", "continuous"])
def test_loss_gradients_and_updated_weights_match_arlbench(name):
    case = Case(name)
    assert case["done"].any()
    errors = case.errors()
    assert all(error < TOLERANCE for error in errors.values()), errors


@pytest.mark.parametrize("ignored", ppo.Hyperparameters._fields)
def test_parity_catches_an_ignored_hyperparameter(ignored):
    case = Case("continuous")
    baseline = tunescape.load_task("cc_pendulum_ppo").baseline[ignored]
    case.hyperparameters = case.hyperparameters._replace(**{ignored: baseline})
    assert max(case.errors().values()) > 10 * TOLERANCE


def test_parity_catches_frozen_observation_statistics():
    case = Case("continuous")
    case.algorithm = replace(case.algorithm, normalize_observations=False)
    assert case.errors()["weights"] > 10 * TOLERANCE


def unclipped_value_loss(value, minibatch, clip_eps):
    return 0.5 * jnp.mean((value - minibatch.advantage - minibatch.value) ** 2)


def unclipped_policy_loss(ratio, advantage, hyperparameters):
    return -jnp.mean(ratio * (advantage - advantage.mean()) / advantage.std())


@pytest.mark.parametrize(
    ("term", "wrong"),
    [("value_loss", unclipped_value_loss), ("policy_loss", unclipped_policy_loss)],
)
def test_parity_catches_a_wrong_loss_term(term, wrong, monkeypatch):
    monkeypatch.setattr(ppo, term, wrong)
    assert Case("discrete").errors()["gradients"] > 10 * TOLERANCE
