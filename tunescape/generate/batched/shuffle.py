"""Random orders without a sort."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int

_ROUNDS = 6
_SMALLEST = 64  # below this, halves of so few bits mix badly, and sorting costs nothing


def permutation(key: Array, size: int) -> Int[Array, " size"]:
    """The numbers below `size` in a random order.

    `jax.random.permutation` sorts, which costs a tenth of a PPO run. Where the size is a power of
    two, as ARLBench's rollouts are, a Feistel network computes each position's number on its own:
    scrambling one half of the bits by a hash of the other half can be undone, so no two collide.
    """
    if size < _SMALLEST or size.bit_count() != 1:
        return jax.random.permutation(key, size)
    n_bits = size.bit_length() - 1
    low_bits = n_bits // 2
    numbers = jnp.arange(size, dtype=jnp.uint32)
    for secret in jax.random.bits(key, (_ROUNDS,), jnp.uint32):
        high_bits = n_bits - low_bits
        high, low = numbers >> low_bits, numbers & (2**low_bits - 1)
        numbers = (low << high_bits) | (high ^ (_hash(low ^ secret) >> (32 - high_bits)))
        low_bits = high_bits
    return numbers.astype(jnp.int32)


def _hash(bits: Array) -> Array:
    """Each of the result's high bits depends on all of `bits`."""
    bits = bits * jnp.uint32(0x85EBCA6B)
    return (bits ^ (bits >> 15)) * jnp.uint32(0xC2B2AE35)
