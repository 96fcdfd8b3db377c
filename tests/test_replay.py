"""The replay buffer and its sum tree, against known answers."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.training import KEY
from tunescape.generate.batched.replay import Replay, Transitions
from tunescape.generate.batched.sum_tree import SumTree

CAPACITY, N_AT_ONCE = 40, 4
add, draw = jax.jit(Replay.add), jax.jit(Replay.draw)
reprioritized = jax.jit(Replay.reprioritized)


def words(*shape):
    return jax.random.bits(KEY, shape)


def numbered(first):
    """Transitions whose every part tells which they are."""
    n = first + np.arange(N_AT_ONCE)
    return Transitions(np.stack([n, n + 0.25]), -n[None], 10.0 * n, n % 2, np.stack([n + 0.5] * 2))


def filled(n_added, size, prioritized):
    replay = Replay.empty(CAPACITY, 2, 1, SumTree.zeros(CAPACITY, 5000) if prioritized else None)
    for first in range(0, n_added, N_AT_ONCE):
        replay = add(replay, numbered(first), size)
    return replay


@given(st.integers(1, 25), st.integers(1, CAPACITY), st.booleans())
def test_a_ring_of_any_size_gives_its_newest_transitions_evenly_and_whole(
    n_adds, size, prioritized
):
    n_added = N_AT_ONCE * n_adds
    replay = filled(n_added, size, prioritized)
    slots, weights = draw(replay, words(4000), size, 0.7)
    batch = replay.fetch(slots, n_features=2)
    n = np.array(batch.observation[0], int)
    n_drawable = n_added if n_added < size else max(1, size - (1 if prioritized else 2))
    drawn, counts = np.unique(n, return_counts=True)
    assert drawn.tolist() == list(range(n_added - n_drawable, n_added))
    assert len(drawn) == 1 or stats.chisquare(counts).pvalue > 1e-4
    assert (weights == 1).all()
    np.testing.assert_array_equal(
        np.vstack(batch), [n, n + 0.25, -n, 10 * n, n % 2, n + 0.5, n + 0.5]
    )
    assert not replay.rows[size:].any()


@pytest.mark.parametrize(("prioritized", "ends"), [(False, [43, 16]), (True, [30, 29])])
def test_the_least_and_the_greatest_word_draw_the_ends_of_the_ring(prioritized, ends):
    replay = filled(44, 30, prioritized)
    slots, _ = draw(replay, np.array([0, 2**32 - 1], np.uint32), 30, 0.5)
    assert replay.fetch(slots, n_features=2).observation[0].tolist() == ends


def test_draws_follow_priorities_and_weights_undo_them():
    priorities = np.array([1.0, 4, 0.25, 16])
    replay = reprioritized(filled(4, 30, True), jnp.arange(4), priorities, True)
    slots, _ = jax.vmap(lambda bits: replay.draw(bits, 30, 0.5))(words(20_000, 2))
    expected = priorities / priorities.sum() * slots.size
    assert stats.chisquare(np.bincount(slots.ravel()), expected).pvalue > 1e-3

    slots, weights = draw(replay, words(85), 30, 0.5)  # one from each quarter of a unit
    assert np.bincount(slots).tolist() == [4, 16, 1, 64]
    np.testing.assert_allclose(weights, np.array([0.5, 0.25, 1, 0.125])[slots], rtol=1e-6)


def test_new_transitions_get_the_highest_priority_ever_stored():
    replay = reprioritized(
        filled(4, 30, True), jnp.array([0, 0, 2, 3]), jnp.r_[50.0, 2, 9, 3], True
    )
    replay = reprioritized(replay, jnp.arange(4), jnp.full(4, 99.0), False)
    replay = reprioritized(replay, jnp.array([2, 2, 2, 2]), jnp.full(4, 0.5), True)
    replay = add(replay, numbered(4), 30)
    assert replay.priorities.weights(jnp.arange(9)).tolist() == [2, 1, 0.5, 3, 9, 9, 9, 9, 0]


@jax.jit
def set_and_find(slots, weights, shares):
    return SumTree.zeros(5000, 5000).set(slots, weights).find(shares)


@given(st.integers(0, 1000))
def test_the_tree_finds_what_a_running_sum_does(seed):
    random = np.random.default_rng(seed)
    slots = np.sort(random.choice(5000, 300, replace=False))
    weights = random.integers(1, 100, 300).astype(float)
    points = random.integers(0, weights.sum(), 200) + 0.5
    found = set_and_find(slots, weights, points / weights.sum())
    np.testing.assert_array_equal(found, slots[np.searchsorted(weights.cumsum(), points)])


@pytest.mark.parametrize("seed", range(5))
def test_rounding_never_finds_an_empty_slot(seed):
    random = np.random.default_rng(seed)
    slots, weights = random.choice(5000, 300, replace=False), 10 ** random.uniform(-9, 9, 300)
    shares = np.r_[0, 1, 1 - 2.0 ** -np.arange(1, 25), random.random(174)]
    assert np.isin(set_and_find(slots, weights, shares), slots).all()
