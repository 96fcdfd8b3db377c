"""A short fidelity check. The long ones are in benchmarks/fidelity.py."""

import pytest

import tunescape
from benchmarks.common import published_subset
from benchmarks.fidelity import compare
from tunescape.generate import generate


@pytest.fixture(scope="module")
def cartpole(published):
    landscape = tunescape.load(published / "cc_cartpole_ppo.csv.gz")
    one_shape = landscape.configs.index[landscape.configs["minibatch_size"] >= 256]
    return landscape.select(configs=one_shape[:24])


@pytest.mark.slow
def test_retrained_cartpole_passes_for_published_seeds(cartpole, tmp_path):
    ours = generate("cc_cartpole_ppo", tmp_path, configs=cartpole.configs, n_seeds=2)
    assert compare(ours.returns, cartpole.returns).passed


@pytest.mark.slow
def test_training_that_ignores_the_learning_rate_fails(cartpole, tmp_path):
    configs = cartpole.configs.drop(columns="learning_rate")
    ours = generate("cc_cartpole_ppo", tmp_path, configs=configs, n_seeds=1)
    assert not compare(ours.returns, cartpole.returns).passed


def test_returns_a_fifth_worse_fail_though_their_order_is_right(published):
    returns = published_subset(published, "cc_acrobot_ppo", 128).returns
    assert compare(returns[:, :2], returns[:, 2:]).passed
    worse = compare(1.2 * returns[:, :2], returns[:, 2:])
    assert worse.spearman >= worse.least_spearman
    assert not worse.passed
