"""Scores and scales, worked by hand."""

import numpy as np
import pytest

import tunescape
from tunescape import Scale

# CartPole's bounds are 0 and 500. Configuration 1 diverged once, 2 has one seed, 3 was cut short.
CURVES = {
    (0, 0): [400, 200],
    (0, 1): [100, 300],
    (1, 0): [500, 450],
    (1, 1): [50, ""],
    (2, 1): [500, 250],
    (3, 0): [500],
}


@pytest.fixture
def landscape(tmp_path):
    lines = [
        f"{config},{seed},{budget},{value},{config / 10}"
        for (config, seed), curve in CURVES.items()
        for budget, value in zip([10, 20], curve, strict=False)
    ]
    path = tmp_path / "cc_cartpole_ppo.csv"
    path.write_text("\n".join(["run_id,seed,budget,performance,hp_config.ent_coef", *lines]))
    return tunescape.load(path)


def test_only_divergence_is_imputed(landscape):
    assert landscape.counts() == {"done": 4, "diverged": 1, "failed": 1, "missing": 2}
    assert landscape.scale == Scale(low=0, high=500, fill=50)
    assert landscape.scores("final").to_dict() == pytest.approx({0: 0.5, 1: 0.5, 2: 0.5})
    assert landscape.scores("max").to_dict() == pytest.approx({0: 0.7, 1: 0.55, 2: 1})
    assert landscape.scores("auc").to_dict() == pytest.approx({0: 0.5, 1: 0.525, 2: 0.75})
    assert landscape.final_returns().to_dict() == {0: 250, 1: 250, 2: 250}


def test_ties_go_by_auc_then_by_position(landscape):
    assert landscape.best().index.tolist() == [2, 1, 0]
    assert landscape.select(configs=[0, 2, 2]).best().index.tolist() == [1, 2, 0]


def test_a_selection_keeps_the_scale(landscape):
    part = landscape.select(configs=[2, 0], seeds=[1])
    assert part.scale == landscape.scale
    assert part.configs["ent_coef"].tolist() == [0.2, 0]
    assert part.scores().tolist() == [0.5, 0.6]
    with pytest.raises(tunescape.InputError, match="seeds takes positions from 0 to 1"):
        landscape.select(seeds=[2])


def test_the_floor_comes_before_the_bounds_widen():
    returns = np.array([-1e17, np.nan, 50, 300])
    floored = Scale.fit(returns, "LunarLander-v2")
    np.testing.assert_allclose(floored(returns), [0, 0, 0.5, 1])
    assert floored(np.array([800.0])) == 2
    assert Scale.fit(returns, "LunarLander-v2", floor=False).low == -1e17


@pytest.mark.parametrize(
    ("returns", "scores"), [([2, 4, 3], [0, 1, 0.5]), ([7, 7], [0, 0]), ([np.nan], [0])]
)
def test_an_environment_without_bounds_is_scaled_by_its_returns(returns, scores):
    returns = np.array(returns, float)
    np.testing.assert_allclose(Scale.fit(returns, "Catch-bsuite")(returns), scores)


def test_a_lower_loss_scores_higher():
    scale = Scale(low=0, high=4, fill=4, higher_is_better=False)
    np.testing.assert_allclose(scale(np.array([1, np.nan])), [0.75, 0])
