"""The replay buffer of DQN and SAC: a ring of a traced size inside a fixed allocation."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, UInt32

from tunescape.generate.batched.sum_tree import SumTree


class Transitions(NamedTuple):
    observation: Float[Array, "feature batch"]
    action: Float[Array, "action batch"]
    reward: Float[Array, " batch"]
    done: Float[Array, " batch"]
    next_observation: Float[Array, "feature batch"]


class Replay(NamedTuple):
    rows: Float[Array, "slot number"]  # a transition lies in one piece, to be fetched in one
    n_added: Int[Array, ""]
    priorities: SumTree | None  # None for uniform sampling
    highest_priority: Float[Array, ""]

    @classmethod
    def empty(
        cls, capacity: int, n_features: int, action_size: int, priorities: SumTree | None
    ) -> "Replay":
        rows = jnp.zeros((capacity, 2 * n_features + action_size + 2))
        return cls(rows, jnp.zeros((), int), priorities, jnp.ones(()))

    def add(self, transitions: Transitions, size: Array) -> "Replay":
        """Overwrite the oldest of `size` slots. New transitions get the highest priority so far."""
        rows = jnp.vstack(transitions, dtype=self.rows.dtype).T
        n_new, n_added = len(rows), self.n_added + len(rows)
        # Where more arrive than fit, the first that fits stands in for those before it.
        kept = jnp.maximum(jnp.arange(n_new), n_new - size)
        slots = (self.n_added + kept) % size
        replay = self._replace(
            rows=self.rows.at[slots].set(rows[kept], mode="promise_in_bounds"), n_added=n_added
        )
        if self.priorities is None:
            return replay
        # As in ARLBench, the slot that is next to be overwritten is never drawn.
        slots = jnp.append(slots, n_added % size)
        priority = jnp.where((slots == slots[-1]) & (size > 1), 0, self.highest_priority)
        return replay._replace(priorities=self.priorities.set(slots, priority))

    def draw(
        self, bits: UInt32[Array, " n"], size: Array, beta: Array
    ) -> tuple[Int[Array, " n"], Float[Array, " n"]]:
        """A slot for each random word, with replacement, and the weights of their losses."""
        n = len(bits)
        if self.priorities is None:
            # As in ARLBench, a full ring's two oldest transitions are never drawn.
            n_drawable = jnp.where(self.n_added < size, self.n_added, jnp.maximum(size - 2, 1))
            ages = jax.lax.mulhi(bits, jnp.full_like(bits, n_drawable)).astype(int)
            slots = (self.n_added - 1) % size - ages
            return jnp.where(slots < 0, slots + size, slots), jnp.ones(n)
        slots = self.priorities.find((jnp.arange(n) + bits / 2.0**32) / n)
        priorities = self.priorities.weights(slots)
        return slots, (priorities.min() / priorities) ** beta

    def fetch(self, slots: Int[Array, " n"], n_features: int) -> Transitions:
        numbers = self.rows.at[slots].get(mode="promise_in_bounds").T
        observation, middle, next_observation = jnp.split(
            numbers, [n_features, len(numbers) - n_features]
        )
        return Transitions(observation, middle[:-2], middle[-2], middle[-1], next_observation)

    def reprioritized(
        self, slots: Int[Array, " n"], priorities: Float[Array, " n"], wanted: Bool[Array, ""]
    ) -> "Replay":
        """`slots` are in order, as `draw` gives them. A repeated slot takes its last priority."""
        if self.priorities is None:
            return self
        is_last = jnp.append(slots[1:] != slots[:-1], True)
        last = jax.lax.cummin(jnp.where(is_last, jnp.arange(len(slots)), len(slots)), reverse=True)
        priorities = jnp.maximum(priorities[last], np.finfo(np.float32).tiny)
        priorities = jnp.where(wanted, priorities, self.priorities.weights(slots))
        return self._replace(
            priorities=self.priorities.set(slots, priorities),
            highest_priority=jnp.maximum(self.highest_priority, priorities.max()),
        )
