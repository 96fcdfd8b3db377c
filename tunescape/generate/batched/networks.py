"""ARLBench's network: two hidden layers, orthogonal weights, zero biases."""

import math
import os
from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from tunescape.generate.fusion import once

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"tanh": jnp.tanh, "relu": jax.nn.relu}


class Dense(nn.Module):
    """A linear layer with the batch as the last axis.

    With the batch first, the weights' gradient needs a transposed product, for which XLA has only
    a slow CPU kernel, and the few inputs and outputs leave vector registers mostly empty.
    """

    n_outputs: int
    gain: float

    @nn.compact
    def __call__(self, inputs: Float[Array, "input batch"]) -> Float[Array, "output batch"]:
        shape = (self.n_outputs, len(inputs))
        weights = self.param("weights", nn.initializers.orthogonal(self.gain), shape)
        bias = self.param("bias", nn.initializers.zeros, (self.n_outputs, 1))
        return _product(weights, inputs) + bias


class MLP(nn.Module):
    hidden_size: int
    activation: str
    n_outputs: int
    output_gain: float

    @nn.compact
    def __call__(self, inputs: Float[Array, "input batch"]) -> Float[Array, "output batch"]:
        activate = ACTIVATIONS[self.activation]
        hidden = activate(Dense(self.hidden_size, math.sqrt(2), name="first")(inputs))
        hidden = activate(Dense(self.hidden_size, math.sqrt(2), name="second")(hidden))
        return Dense(self.n_outputs, self.output_gain, name="output")(hidden)


@jax.custom_vjp
def _product(weights: Array, inputs: Array) -> Array:
    return _multiply(weights, inputs)


def _product_gradients(operands: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    weights, inputs = operands
    if len(gradient) == 1:  # the product is then elementwise, and would redo the loss for each row
        gradient = once(gradient)
    # Transposed on their own, the weights go to the fast kernel too.
    transposed = jax.lax.optimization_barrier(weights.T)
    return _multiply(gradient, inputs, right_axis=1), _multiply(transposed, gradient)


_product.defvjp(lambda *operands: (_multiply(*operands), operands), _product_gradients)


def _multiply(left: Array, right: Array, right_axis: int = 0) -> Array:
    if os.environ.get("JAX_DEFAULT_MATMUL_PRECISION") == "BF16_BF16_F32":  # a CPU would ignore it
        left, right = left.astype(jnp.bfloat16), right.astype(jnp.bfloat16)
    axes = (((1,), (right_axis,)), ((), ()))
    return jax.lax.dot_general(left, right, axes, preferred_element_type=jnp.float32)
