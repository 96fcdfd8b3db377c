"""Running many landers as one batch, quickly. Nothing here changes a result."""

import functools
from collections.abc import Callable
from typing import Any, cast

import jax
import jax.numpy as jnp
from jax.custom_batching import custom_vmap
from jax.experimental.xla_metadata import set_xla_metadata
from jaxtyping import Array

# A block's solver data fit in a core's first-level cache, and LLVM does not vectorize the loops
# of much narrower ones.
_CPU_BLOCK = 64


def across_lanes[Function: Callable[..., Any]](function: Function) -> Function:
    """Turn a function of a batch, held as the last axis of every array, into one of one lander.

    However many `vmap`s wrap the result, `function` gets all their landers in one flat batch. So
    its loops can stop when every lander is done, and no short axis ends up innermost.
    """
    function = cast(Function, jax.jit(function))  # traced once for each width

    @custom_vmap
    def batched(*args: Any) -> Any:
        return jax.lax.platform_dependent(
            *args, cpu=functools.partial(_in_blocks, function), default=function
        )

    @batched.def_vmap
    def merge_axis(size: int, is_mapped: Any, *args: Any) -> tuple[Any, Any]:
        def merge(leaf: Array, mapped: bool) -> Array:
            leaf = leaf if mapped else jnp.broadcast_to(leaf, (size, *leaf.shape))
            return _join_lanes(leaf)

        results = batched(*jax.tree.map(merge, args, tuple(is_mapped)))
        results = jax.tree.map(lambda leaf: _split_lanes(leaf, size), results)
        return results, jax.tree.map(lambda _: True, results)

    @functools.wraps(function)
    def single(*args: Any) -> Any:
        results = batched(*jax.tree.map(lambda leaf: jnp.asarray(leaf)[..., None], args))
        return jax.tree.map(lambda leaf: leaf[..., 0], results)

    return cast(Function, single)


def _in_blocks(function: Callable[..., Any], *args: Any) -> Any:
    n_lanes = jax.tree.leaves(args)[0].shape[-1]
    n_blocks = -(-n_lanes // _CPU_BLOCK)

    def split(leaf: Array) -> Array:
        padding = [(0, 0)] * (leaf.ndim - 1) + [(0, -n_lanes % _CPU_BLOCK)]
        return _split_lanes(jnp.pad(leaf, padding, mode="edge"), n_blocks)

    def as_one_kernel(block: Any) -> Any:
        # Otherwise XLA's runtime dispatches each operation of each sweep, which takes longer
        # than the operation.
        return set_xla_metadata(function(*block), xla_cpu_small_call="true", inlineable="false")

    results = jax.lax.map(as_one_kernel, jax.tree.map(split, args))
    return jax.tree.map(lambda leaf: _join_lanes(leaf)[..., :n_lanes], results)


def _join_lanes(leaf: Array) -> Array:
    """[group, ..., lane] to [..., group * lane]"""
    return jnp.moveaxis(leaf, 0, -2).reshape(*leaf.shape[1:-1], -1)


def _split_lanes(leaf: Array, n_groups: int) -> Array:
    """[..., group * lane] to [group, ..., lane]"""
    return jnp.moveaxis(leaf.reshape(*leaf.shape[:-1], n_groups, -1), -2, 0)
