"""Each method on functions whose answers are known, with interactions and conditions."""

from itertools import permutations

import ConfigSpace as CS  # noqa: N817
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tunescape
from benchmarks.features.game import Game
from tests.synthetic import SPACE, peak, peaked, random_configs
from tunescape import InputError, analysis
from tunescape.analysis.objective import valid
from tunescape.landscapes.encoding import check_allowed
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.spaces import load_space

CUBE = CS.ConfigurationSpace({"a": (0.0, 1.0), "b": (0.0, 1.0), "c": (0.0, 1.0)})
ZEROS, ONES = dict.fromkeys(CUBE, 0.0), dict.fromkeys(CUBE, 1.0)
GRID_VARIANCE = np.linspace(0, 1, 100).var()

# `depth` acts only when `on`, and `kind` has no order.
NESTED = CS.ConfigurationSpace({"a": (0.0, 1.0), "on": [True, False], "kind": ["x", "y", "z"]})
NESTED.add(CS.Integer("depth", (1, 9), default=3))
NESTED.add(CS.EqualsCondition(NESTED["depth"], NESTED["on"], True))
OFF = {"a": 0.0, "on": False, "kind": "x"}
ON = {"a": 1.0, "on": True, "kind": "x", "depth": 8}


def nested(configs):
    assert configs["on"].dtype == bool
    assert (configs["depth"].notna() == configs["on"]).all()
    return 2 * configs["a"] + configs["depth"].fillna(0).astype(float)


def interacting(configs):
    return configs["a"] + 2 * configs["b"] + 4 * configs["a"] * configs["c"]


def noisy(function, spread, n_seeds):
    stream = np.random.default_rng(0)
    return lambda configs: stream.normal(
        function(configs).to_numpy()[:, None], spread, (len(configs), n_seeds)
    )


class Counted:
    def __init__(self, function):
        self.function, self.sizes = function, []

    def __call__(self, configs):
        self.sizes.append(len(configs))
        return self.function(configs)


def test_lpi_depends_on_where_it_looks():
    at_zeros, at_ones = analysis.lpis(interacting, CUBE, [ZEROS, ONES])
    assert at_zeros["importance"].to_dict() == pytest.approx({"a": 1 / 5, "b": 4 / 5, "c": 0})
    assert (at_ones["variance"] / GRID_VARIANCE).to_dict() == pytest.approx(
        {"a": 25, "c": 16, "b": 4}
    )


def test_lpi_counts_a_switch_and_not_what_it_turns_off():
    found = analysis.lpi(nested, NESTED, OFF | {"depth": 9})["variance"]
    # Turned on, depth takes its default of 3.
    expected = {"on": 1.5**2, "a": 4 * GRID_VARIANCE, "depth": 0, "kind": 0}
    assert found.to_dict() == pytest.approx(expected)
    assert analysis.lpi(nested, NESTED, ON).loc["depth", "variance"] == pytest.approx(80 / 12)


@pytest.mark.parametrize(("task", "n_rows"), [("ppo", 705), ("dqn", 907)])
def test_lpi_asks_for_the_papers_number_of_rows(task, n_rows):
    space = load_space(None, tunescape.load_task(f"box2d_lunar_lander_{task}"))
    config = {name: item.default_value for name, item in space.items()}
    objective = Counted(lambda configs: np.log(configs["learning_rate"]))
    found = analysis.lpi(objective, space, config | {"buffer_prio_sampling": True})
    assert objective.sizes == [n_rows]
    even_in_log = GRID_VARIANCE * np.log(1e5) ** 2
    assert found.loc["learning_rate"].tolist() == pytest.approx([1, even_in_log])


def test_a_flat_objective_makes_nothing_important():
    flat = lambda configs: np.full(len(configs), 0.1)  # noqa: E731
    assert not analysis.lpi(flat, CUBE, ONES)["importance"].any()
    assert not analysis.fanova(flat, CUBE, 64).effects.any(axis=None)


def test_corrected_lpi_leaves_out_seed_noise():
    found = analysis.lpi(noisy(interacting, 1.5, 10), CUBE, ZEROS, n_points=10_000)
    assert found.loc["c", "importance"] > 0.15
    assert found["corrected"].to_dict() == pytest.approx({"a": 0.2, "b": 0.8, "c": 0}, abs=0.04)
    assert found.loc["b", "corrected_low"] < 0.8 < found.loc["b", "corrected_high"]
    assert found["importance"].between(found["low"], found["high"]).all()


@pytest.mark.parametrize("n_seeds", [3, 5])
def test_lpis_intervals_cover_the_truth_at_few_seeds(n_seeds):
    objective = noisy(interacting, 0.4, n_seeds)
    found = [table.loc["b"] for table in analysis.lpis(objective, CUBE, [ZEROS] * 60)]
    assert np.mean([row["corrected_low"] < 0.8 < row["corrected_high"] for row in found]) > 0.88
    assert "low" not in analysis.lpi(noisy(interacting, 0.4, 2), CUBE, ZEROS)


def test_an_ablation_path_takes_the_best_change_first():
    path = analysis.ablation_path(interacting, CUBE, ZEROS, ONES)
    assert path["hyperparameter"].tolist() == [None, "b", "a", "c"]
    assert path["score"].tolist() == [0, 2, 3, 7]
    assert path["gain"].tolist() == [0, 2, 1, 4]
    assert len(analysis.ablation_path(interacting, CUBE, ONES, ONES)) == 1


def test_a_switch_carries_its_conditional_hyperparameter_along_the_path():
    forth = analysis.ablation_path(nested, NESTED, OFF, ON)
    assert forth[["hyperparameter", "score"]].values.tolist() == [[None, 0], ["on", 8], ["a", 10]]
    back = analysis.ablation_path(nested, NESTED, ON, OFF)
    assert back["hyperparameter"].tolist() == [None, "a", "on"]


def test_paths_advance_together_and_have_intervals():
    objective = Counted(noisy(interacting, 0.1, 20))
    steps = analysis.ablation_steps(objective, CUBE, [ZEROS, ZEROS | {"a": 0.5}], ONES)
    assert len(objective.sizes) == 3
    last = steps.query("chosen and source == 0").iloc[-1]
    assert last["gain_low"] < 4 < last["gain_high"]
    assert last["high"] - last["low"] == pytest.approx(2 * 2.09 * 0.1 / np.sqrt(20), rel=0.3)


def test_ablation_accuracy_judges_only_the_large_steps_of_the_true_path():
    def linear(*slopes):
        return lambda configs: configs[["a", "b", "c"]] @ np.array(slopes)

    truth = analysis.ablation_steps(linear(10, 0.5, 0.1), CUBE, [ZEROS], ONES)
    for slopes, expected in [((3, 1, 2), [1, 1]), ((2, 3, 1), [0, 1]), ((1, 2, 3), [0, 0])]:
        estimate = analysis.ablation_steps(linear(*slopes), CUBE, [ZEROS], ONES, follow=truth)
        found = analysis.ablation_accuracy(truth, estimate)
        assert found.to_dict() == {"top-1": expected[0], "top-2": expected[1], "steps": 1}
    with pytest.raises(InputError, match="the same sources"):
        analysis.ablation_steps(linear(1, 1, 1), CUBE, [ZEROS, ZEROS], ONES, follow=truth)


def test_importance_agreement_ignores_the_order_within_the_top():
    truth = pd.Series([0.4, 0.3, 0.15, 0.1, 0.05, 0], list("abcdef"))
    found = analysis.importance_agreement(truth, pd.Series(truth.values, list("badcfe")))
    error = np.sqrt((2 * 0.1**2 + 4 * 0.05**2) / 6)
    assert found.tolist() == pytest.approx([0, 2 / 3, 4 / 5, error])


def test_hypershap_finds_the_interaction():
    game = analysis.hypershap(interacting, CUBE, ONES, sources=[ZEROS])
    nonzero = {names: value for names, value in game.moebius["moebius"].items() if value}
    assert nonzero == {("a",): 1, ("b",): 2, ("a", "c"): 4}
    assert game.shapley["shapley"].to_dict() == {"a": 3, "b": 2, "c": 2}


@given(st.lists(st.floats(-1, 1), min_size=8, max_size=8))
def test_shapley_values_are_mean_gains_over_all_orders(worths):
    def worth(configs):
        return np.array(worths)[(configs[["a", "b", "c"]] @ np.array([1, 2, 4])).astype(int)]

    expected = np.zeros(3)
    for order in permutations(range(3)):
        expected[list(order)] += (
            np.diff(np.array(worths)[np.cumsum([0, *2 ** np.array(order)])]) / 6
        )
    found = analysis.hypershap(worth, CUBE, ONES, sources=ZEROS).shapley["shapley"]
    np.testing.assert_allclose(found.sort_index(), expected, atol=1e-12)


def test_hypershap_gives_an_inactive_hyperparameter_nothing():
    forth = analysis.hypershap(nested, NESTED, ON, sources=OFF).shapley["shapley"]
    assert forth.to_dict() == {"on": 8, "a": 2, "kind": 0, "depth": 0}
    sources = valid(NESTED, sample(NESTED, 50, 0))
    back = analysis.hypershap(nested, NESTED, OFF, 50).shapley["shapley"]
    assert back["depth"] == 0
    assert back["on"] == pytest.approx(-sources["depth"].sum() / 50)
    assert back.sum() == pytest.approx(-nested(sources).mean())


def test_hypershap_matches_the_hypershap_package():
    names = ["learning_rate", "initial_epsilon", "buffer_size", "use_target_network"]
    assert Game(peaked(), 3, names).largest_difference() < 1e-8


def test_fanova_has_the_ishigami_functions_known_shares():
    def ishigami(configs):
        a, b, c = (np.pi * (2 * configs[name] - 1) for name in "abc")
        return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)

    for objective, error in [(ishigami, 0.01), (noisy(ishigami, 3, 4), 0.03)]:
        effects, pairs = analysis.fanova(objective, CUBE)
        expected = [[0.3139, 0.5576], [0.4424, 0.4424], [0, 0.2437]]
        np.testing.assert_allclose(
            effects.sort_index()[["importance", "total"]], expected, atol=error
        )
        assert pairs.index[0] == ("a", "c")
        np.testing.assert_allclose(pairs["importance"], [0.2437, 0, 0], atol=error)


def test_fanova_gives_a_lone_hyperparameter_everything():
    effects, pairs = analysis.fanova(lambda c: c["a"], CS.ConfigurationSpace({"a": (0.0, 1.0)}), 64)
    assert effects.loc["a"].tolist() == pytest.approx([1, 1])
    assert pairs.empty


def test_fanova_splits_a_conditional_effect_between_it_and_its_switch():
    effects, pairs = analysis.fanova(nested, NESTED)
    variances = {"on": 2.5**2, "depth": 80 / 12 / 4, "a": 4 / 12, "kind": 0}
    total = sum(variances.values()) + 80 / 12 / 4
    assert (effects["importance"] * total).to_dict() == pytest.approx(variances, abs=0.05)
    assert pairs["importance"].iloc[0] * total == pytest.approx(80 / 12 / 4, abs=0.05)
    assert not effects.loc["kind"].any()


def test_partial_dependence_averages_where_a_hyperparameter_acts():
    found = analysis.partial_dependence(nested, NESTED, n_points=3, n_samples=2000)
    curves = {
        name: dict(rows[["value", "score"]].values)
        for name, rows in found.groupby("hyperparameter")
    }
    assert curves["depth"] == pytest.approx({1: 2, 5: 6, 9: 10}, abs=0.05)
    assert curves["on"] == pytest.approx({True: 6, False: 1}, abs=0.15)
    assert curves["a"] == pytest.approx({0: 2.5, 0.5: 3.5, 1: 4.5}, abs=0.15)


def test_a_hyperparameter_may_be_called_self():
    space = CS.ConfigurationSpace({"self": (0.0, 1.0)})
    found = analysis.partial_dependence(lambda configs: configs["self"], space, n_points=3)
    assert found["score"].tolist() == pytest.approx([0, 0.5, 1])


@pytest.mark.parametrize("optimizer", ["smac", "tpe", "gp"])
def test_an_optimiser_uses_its_warm_start_for_a_whole_batch(optimizer, monkeypatch):
    # SMAC's slow steps, which are replaced by their names.
    monkeypatch.setattr("smac.runhistory.RunHistory._update_objective_bounds", None)
    monkeypatch.setattr("smac.main.config_selector.ConfigSelector._get_x_best", None)
    known, objective = random_configs(40), Counted(peak)
    trials = analysis.optimize(objective, SPACE, optimizer, 8, known=(known, peak(known)))
    assert objective.sizes == [8]
    assert trials["score"].tolist() == pytest.approx(peak(trials))
    assert trials["score"].mean() > peak(known).mean() + 0.2
    assert not trials.duplicated().any()
    assert (trials["buffer_alpha"].notna() == trials["buffer_prio_sampling"]).all()


def test_a_search_goes_on_from_its_first_trials():
    objective = Counted(nested)
    whole = analysis.optimize(objective, NESTED, "tpe", 20)
    assert objective.sizes == [8, 8, 4]
    resumed = analysis.optimize(nested, NESTED, "tpe", 20, started=whole.head(16))
    pd.testing.assert_frame_equal(resumed, whole)


def test_a_search_outlasts_a_space_of_two_configurations():
    space = CS.ConfigurationSpace({"on": [True, False]})
    assert len(analysis.optimize(lambda configs: configs["on"], space, "smac", 16)) == 16


def test_bad_questions_and_answers_are_refused():
    wide = CS.ConfigurationSpace({f"h{index}": (0.0, 1.0) for index in range(30)})
    limited = CS.ConfigurationSpace({"a": [0, 1]})
    limited.add(CS.ForbiddenEqualsClause(limited["a"], 1))
    for ask, cause in [
        (lambda: analysis.lpi(len, limited, {"a": 0}), "forbids some combinations"),
        (lambda: check_allowed(limited, pd.DataFrame({"a": [0, 1]}), {}), "1 is Forbidden"),
        (lambda: analysis.lpi(interacting, CUBE, {"a": 0, "b": 0}), "no column c"),
        (lambda: analysis.lpi(interacting, CUBE, ONES | {"a": 2}), "a must be a number from 0"),
        (lambda: analysis.lpi(lambda c: c["a"] * np.nan, CUBE, ONES), "not a finite number"),
        (lambda: analysis.lpi(lambda c: [1], CUBE, ONES), "gave shape"),
        (lambda: analysis.hypershap(len, wide, dict.fromkeys(wide, 0)), "over the limit"),
        (lambda: analysis.optimize(interacting, CUBE, "spearmint"), "unknown optimizer"),
    ]:
        with pytest.raises(InputError, match=cause):
            ask()
