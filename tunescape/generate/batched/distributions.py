"""How a policy's outputs become actions: a choice among several, or a point in a box.

Noise is drawn apart from its use, so that a whole rollout's noise takes one call.
"""

import math
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from gymnax.environments import spaces
from jaxtyping import Array, Float


class PolicyOutput(NamedTuple):
    location: Float[Array, "output batch"]  # logits, or a Gaussian's means
    log_std: Float[Array, "output 1"]


class Distribution(Protocol):
    n_outputs: int

    def noise(self, key: Array, shape: tuple[int, ...]) -> Array: ...
    def sample(self, output: PolicyOutput, noise: Float[Array, "output batch"]) -> Array: ...
    def mode(self, output: PolicyOutput) -> Array: ...
    def log_prob(self, output: PolicyOutput, action: Array) -> Float[Array, " batch"]: ...
    def mean_entropy(self, output: PolicyOutput) -> Float[Array, ""]: ...
    def for_environment(self, action: Array) -> Array: ...


class Categorical:
    def __init__(self, n_actions: int) -> None:
        self.n_outputs = n_actions

    def noise(self, key: Array, shape: tuple[int, ...]) -> Array:
        return jax.random.gumbel(key, shape)

    def sample(self, output: PolicyOutput, noise: Array) -> Array:
        return jnp.argmax(output.location + noise, axis=0)

    def mode(self, output: PolicyOutput) -> Array:
        return jnp.argmax(output.location, axis=0)

    def log_prob(self, output: PolicyOutput, action: Array) -> Array:
        # A mask, because the gradient of indexing is a scatter, which is slow under vmap.
        chosen = jax.nn.one_hot(action, self.n_outputs, dtype=bool, axis=0)
        return jnp.sum(jax.nn.log_softmax(output.location, axis=0), axis=0, where=chosen)

    def mean_entropy(self, output: PolicyOutput) -> Array:
        log_probs = jax.nn.log_softmax(output.location, axis=0)
        return -jnp.sum(jnp.exp(log_probs) * log_probs, axis=0).mean()

    def for_environment(self, action: Array) -> Array:
        return action


class Gaussian:
    """A diagonal Gaussian. The environment gets the clipped action, the loss the unclipped one.

    An entropy bonus can drive log std into the hundreds. ARLBench trains some tasks in float64,
    which holds such actions, and those runs go on. To go on as well in float32, an action is kept
    as [mantissa, exponent], for mantissa * e^exponent, and is lost only where ARLBench's would be.
    """

    def __init__(self, box: spaces.Box, float64: bool) -> None:
        self.box, self.float64 = box, float64
        self._largest_exponent = math.log(np.finfo(np.float64 if float64 else np.float32).max)
        self.n_outputs = math.prod(box.shape)

    def noise(self, key: Array, shape: tuple[int, ...]) -> Array:
        return jax.random.normal(key, shape)

    def sample(self, output: PolicyOutput, noise: Array) -> Float[Array, "2 output batch"]:
        exponent = jnp.maximum(output.log_std, 0)
        mantissa = output.location * jnp.exp(-exponent) + noise * jnp.exp(output.log_std - exponent)
        mantissa = jnp.where(exponent < self._largest_exponent, mantissa, jnp.nan)
        return jnp.stack(jnp.broadcast_arrays(mantissa, exponent))

    def mode(self, output: PolicyOutput) -> Float[Array, "2 output batch"]:
        return self.exactly(output.location)

    @staticmethod
    def exactly(point: Float[Array, "output batch"]) -> Float[Array, "2 output batch"]:
        return jnp.stack([point, jnp.zeros_like(point)])

    def log_prob(self, output: PolicyOutput, action: Array) -> Array:
        (mantissa, exponent), (mean, log_std) = action, output
        deviation = mantissa * jnp.exp(exponent - log_std) - mean * jnp.exp(-log_std)
        return -jnp.sum(0.5 * deviation**2 + log_std + 0.5 * math.log(math.tau), axis=0)

    def mean_entropy(self, output: PolicyOutput) -> Array:
        return jnp.sum(output.log_std + 0.5 * math.log(math.tau * math.e))

    def for_environment(self, action: Float[Array, "2 output"]) -> Array:
        mantissa, exponent = action
        point = mantissa * jnp.exp(jnp.minimum(exponent, 80))  # far outside any box, yet finite
        return jnp.clip(point.reshape(self.box.shape), self.box.low, self.box.high)
