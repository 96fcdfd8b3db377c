"""The running mean and standard deviation of observations."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float


class Normalizer(NamedTuple):
    """Leaves observations as they are until its first update."""

    n_seen: Float[Array, ""]
    mean: Float[Array, "feature 1"]
    variance: Float[Array, "feature 1"]

    @classmethod
    def start(cls, n_features: int) -> "Normalizer":
        return cls(jnp.zeros(()), jnp.zeros((n_features, 1)), jnp.ones((n_features, 1)))

    def updated(self, observations: Float[Array, "feature batch"]) -> "Normalizer":
        """The statistics of everything seen so far, pooled with this batch's."""
        n_seen = self.n_seen + observations.shape[1]
        share = observations.shape[1] / n_seen
        shift = observations.mean(axis=1, keepdims=True) - self.mean
        within = (1 - share) * self.variance + share * observations.var(axis=1, keepdims=True)
        return Normalizer(
            n_seen, self.mean + share * shift, within + share * (1 - share) * shift**2
        )

    def __call__(self, observations: Float[Array, "feature batch"]) -> Array:
        return (observations - self.mean) / jnp.clip(jnp.sqrt(self.variance), 1e-6, 1e6)
