"""Landscape statistics on landscapes whose answers are known."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from tests.synthetic import landscape_of, random_configs
from tunescape import analysis
from tunescape.analysis import embedding
from tunescape.landscapes.encoding import features


def varying(**columns):
    size = len(next(iter(columns.values())))
    return random_configs(1).iloc[[0] * size].reset_index(drop=True).assign(**columns)


def along_a_line(scores):
    configs = varying(initial_epsilon=np.linspace(0.5, 1, len(scores)))
    return landscape_of(np.array(scores, float)[:, None, None], configs)


def reached(scores, tolerance):
    found = analysis.reachability(along_a_line(scores), neighbours=[2], tolerances=[tolerance])
    return round(found.iloc[0, 0] * len(scores))


def test_a_valley_blocks_the_way_unless_the_tolerance_spans_it():
    scores = [0.1, 0.3, 0.5, 0.4, 0.6, 0.8, 1, 0.7, 0.2]
    assert [reached(scores, tolerance) for tolerance in (0, 0.04, 0.06)] == [6, 6, 9]


def test_the_tolerance_does_not_add_up_along_a_path():
    assert reached([0.1, 0.56, 0.53, 0.5, 0.47, 0.44, 0.8, 1], tolerance=0.02) == 4


def test_every_tied_best_is_a_goal():
    assert reached([0, 1, 0.5, 0, 0.5, 1, 0], tolerance=0) == 7


def test_the_distribution_is_of_means_over_seeds():
    runs = np.array([[0.1, 0.3], [0.5, 0.5], [0.6, 1.0]])[..., None]
    found = analysis.distribution(landscape_of(runs, random_configs(3)))
    assert found[["min", "50%", "max", "spread"]].tolist() == pytest.approx([0.2, 0.5, 0.8, 0.6])


def test_an_infinite_return_counts_as_the_scales_fill():
    landscape = landscape_of(np.array([[[np.inf], [1.0]]]), random_configs(1))
    assert landscape.final_returns().item() == landscape.scores().item() == 0.5


def test_bootstrap_intervals_agree_with_scipy_on_the_seeds_that_there_are():
    runs = np.random.default_rng(0).random((3, 30))
    landscape = landscape_of(runs[..., None], random_configs(3))
    landscape.status[1, :10] = landscape.status[2, 1:] = "missing"
    found = analysis.bootstrap_intervals(landscape)
    for row, own in enumerate([runs[0], runs[1, 10:]]):
        expected = stats.bootstrap([own], np.mean, method="percentile", random_state=0)
        bounds = found.loc[row, ["low", "high"]].tolist()
        assert bounds == pytest.approx(expected.confidence_interval, abs=0.012)
    assert np.isnan(found.loc[2, "width"])


def test_levene_finds_unequal_noise_only_with_the_configurations_at_the_bounds():
    runs = np.random.default_rng(0).normal(0.5, 0.1, (40, 10))
    runs[:8], runs[8:10] = 0, 1
    found = analysis.levene(landscape_of(runs[..., None], random_configs(40)))
    assert found["configurations"].tolist() == [40, 30]
    assert found["p"].iloc[0] < 1e-8
    assert found["p"].iloc[1] == pytest.approx(stats.levene(*runs[10:]).pvalue)
    assert found["p"].iloc[1] > 0.05


def test_levene_is_scipys_with_gaps_too():
    runs = np.random.default_rng(0).normal(0.5, np.linspace(0.05, 0.1, 20)[:, None], (20, 6))
    landscape = landscape_of(runs[..., None], random_configs(20))
    landscape.status[::3, :2] = "missing"
    expected = stats.levene(*(row[~np.isnan(row)] for row in landscape.run_scores()))
    assert analysis.levene(landscape).loc["all"].tolist() == pytest.approx([20, *expected])


def test_the_common_language_effect_is_the_share_of_pairs_won():
    found = analysis.mann_whitney([1, 2, 3, np.nan], [0, 2])
    assert found[["u", "effect"]].tolist() == [4.5, 0.75]


@pytest.mark.parametrize("n_landmarks", [2048, 30])
def test_mds_keeps_the_distances_of_a_plane(n_landmarks, monkeypatch):
    monkeypatch.setattr(embedding, "_MOST_LANDMARKS", n_landmarks)
    plane = random_configs(200)[["initial_epsilon", "learning_rate"]]
    landscape = landscape_of(np.zeros((200, 1, 1)), varying(**plane))
    true = pdist(features(landscape.space, landscape.configs))
    np.testing.assert_allclose(pdist(analysis.mds(landscape)[["x", "y"]]), true, atol=0.01)


def test_mds_has_less_stress_than_the_principal_plane():
    landscape = landscape_of(np.zeros((150, 1, 1)), random_configs(150))
    points = features(landscape.space, landscape.configs)
    principal = points @ np.linalg.svd(points - points.mean(axis=0))[2][:2].T
    places = analysis.mds(landscape)[["x", "y"]]
    ours, plain = (((pdist(each) - pdist(points)) ** 2).sum() for each in (places, principal))
    assert ours < 0.6 * plain
