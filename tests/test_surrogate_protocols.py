"""The paper's search and the supplement's comparison, against scikit-learn and XGBoost."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.surrogates.speed import plain_trial
from tests.synthetic import SPACE, landscape_of, peak, peaked, random_configs
from tunescape import InputError, surrogates
from tunescape.landscapes.encoding import features
from tunescape.surrogates import comparison, search, tuning_gain
from tunescape.surrogates.examples import cross_validation
from tunescape.surrogates.fitting import examples_for
from tunescape.surrogates.metrics import rmse
from tunescape.surrogates.regressors import random_settings, regressor

LANDSCAPE = peaked(60, n_seeds=10)
UNSEEN = random_configs(300, seed=9)


@given(st.integers(10, 300), st.integers(3, 10), st.integers(0, 99))
def test_every_row_is_tested_once_and_never_on_two_sides(n_rows, n_folds, seed):
    splits = cross_validation(n_rows, n_folds, seed, validation=True)
    for parts in [*splits, [s.test for s in splits], [s.validation for s in splits]]:
        assert sorted(np.concatenate(parts)) == list(range(n_rows))


def test_ten_folds_are_80_10_10():
    assert {tuple(map(len, s)) for s in cross_validation(200, 10, 0, True)} == {(160, 20, 20)}


def test_the_supplement_has_a_column_for_each_choice_and_defaults_for_the_inactive():
    configs = UNSEEN[~UNSEEN["buffer_prio_sampling"]]
    encoded = features(SPACE, configs, one_hot=True)
    assert encoded.shape[1] == 9 + len(SPACE["buffer_batch_size"].choices) + 2 + 2
    default = (SPACE["buffer_alpha"].default_value - 0.01) / 0.99
    assert np.isclose(encoded, default).all(axis=0).sum() == 2  # buffer_alpha and buffer_beta


def test_shared_trees_give_exactly_the_errors_of_a_plain_loop():
    examples = examples_for(LANDSCAPE, "rf", "final")
    splits = cross_validation(len(examples), 10, 0, validation=True)[:2]
    trials = random_settings("rf", 8, 0)
    trials += [trial | {"n_estimators": 17, "min_samples_split": 2} for trial in trials]
    plain = [plain_trial(t, examples.inputs, examples.scores.ravel(), splits) for t in trials]
    np.testing.assert_array_equal(search.errors("rf", trials, examples, splits, 0, 2, False), plain)


def test_the_search_refits_the_best_on_validation_and_reports_the_test_folds():
    fitted = surrogates.fit(LANDSCAPE, "xgb", n_trials=3, n_repeats=2, n_folds=4, workers=1)
    examples, trials = examples_for(LANDSCAPE, "xgb", "final"), random_settings("xgb", 6, 0)
    inputs, scores = examples.inputs, examples.scores.ravel()

    def errors(trial):
        for training, *unseen in cross_validation(60, 4, 0, validation=True):
            trees = regressor("xgb", trial, 0).fit(inputs[training], scores[training])
            yield [rmse(scores[rows], trees.predict(inputs[rows])) for rows in unseen]

    validation, test = np.array([np.mean(list(errors(trial)), axis=0) for trial in trials]).T
    winners = validation.reshape(2, 3).argmin(axis=1) + np.array([0, 3])
    assert [each["settings"] for each in fitted.searches] == [trials[i] for i in winners]
    assert [each["rmse"] for each in fitted.searches] == pytest.approx(test[winners], rel=1e-4)
    assert fitted.settings == trials[validation.argmin()]


def _trials():
    yield from (("rf", trial) for trial in random_settings("rf", 1, 0))
    yield "xgb", random_settings("xgb", 1, 0)[0] | {"min_child_weight": 1, "reg_alpha": 0.001}
    yield from (("gp", {"kernel": name, "alpha": 1e-6}) for name in ("rbf", "matern-1.5"))
    svm = random_settings("svm", 1, 0)[0] | {"epsilon": 0.1, "degree": 3}
    yield "svm", svm | {"epsilon": 0.9}
    for kernel, gamma in [
        ("linear", "auto"),
        ("rbf", "scale"),
        ("poly", "auto"),
        ("sigmoid", "scale"),
    ]:
        yield "svm", svm | {"kernel": kernel, "gamma": gamma}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("model", "settings"), list(_trials()))
def test_a_saved_model_predicts_as_its_library_does(model, settings, tmp_path):
    surrogates.fit(LANDSCAPE, model, settings=settings, n_folds=3, workers=1).save(tmp_path)
    seen = features(SPACE, LANDSCAPE.configs, one_hot=True)
    library = regressor(model, settings, 0).fit(seen, LANDSCAPE.scores())
    for configs in (UNSEEN, LANDSCAPE.configs):  # the second lie on XGBoost's thresholds
        expected = library.predict(features(SPACE, configs, one_hot=True))
        np.testing.assert_allclose(surrogates.load(tmp_path).predict(configs), expected, atol=1e-5)


def test_a_forest_learns_curves_with_the_budget_as_an_input():
    settings = random_settings("rf", 1, 0)[0] | {"n_estimators": 16, "max_features": 1}
    fitted = surrogates.fit(peaked(), "rf", curves=True, settings=settings, workers=1)
    assert rmse(peak(UNSEEN) / 4, fitted.predict(UNSEEN, 1000)) < 0.05
    assert rmse(peak(UNSEEN), fitted.predict(UNSEEN)) < 0.1


def test_bad_settings_and_too_many_scores_are_refused():
    with pytest.raises(InputError, match="kernel must be rbf or"):
        surrogates.fit(LANDSCAPE, "gp", settings={"kernel": "ref", "alpha": 1e-6})
    with pytest.raises(InputError, match="at most 5,000 scores, not 8,000"):
        surrogates.fit(peaked(2000), "gp", curves=True)


def test_tunability_follows_the_papers_equation():
    assert tuning_gain.gain(np.array([[0.1, 0.3], [0.5, 0.2]])) == pytest.approx(0.15 - 0.25)
    noise = landscape_of(np.random.default_rng(0).random((60, 1, 1)), LANDSCAPE.configs)
    options = {"model": "svm", "n_trials": 8, "workers": 1}
    assert surrogates.tunability([LANDSCAPE, LANDSCAPE], **options) == 0
    assert surrogates.tunability([LANDSCAPE, noise], **options) < 0


def test_the_comparison_finds_the_regressor_that_made_the_data():
    configs = random_configs(50)
    scores = configs["initial_epsilon"] + configs["target_epsilon"] + configs["use_target_network"]
    found = surrogates.compare(landscape_of(scores.to_numpy()[:, None, None], configs), workers=1)
    table, errors = found.table, found.parts["rmse"]
    assert table.index.tolist() == ["gb", "rf", "svr", "gp", "nusvr", "knn", "linear", "ridge"]
    assert table.loc["linear", "rmse"] < 1e-9
    assert table.loc["knn", "rmse_p"] == stats.ttest_rel(errors["linear"], errors["knn"]).pvalue
    assert table["rmse_as_good"][["linear", "knn"]].tolist() == [True, False]


def test_per_run_the_seed_is_an_input():
    scores = np.tile([[0.0], [1.0]], (30, 1, 1)) + peak(random_configs(30))[:, None, None] / 100
    landscape = landscape_of(scores, random_configs(30))
    found = surrogates.compare(landscape, ["linear"], per_run=True, workers=1)
    assert len(found.predictions) == 60
    assert found.table.loc["linear", "rmse"] < 0.01


def test_a_left_out_optimisers_configurations_are_never_trained_on(monkeypatch):
    landscapes = {
        "rs": LANDSCAPE.select(range(40)),
        "smac": LANDSCAPE.select(range(25, 60), [0, 1]),
    }
    sizes, tested = {}, comparison._tested

    def watched(name, part, training, test, *rest):
        sizes[part] = len(training), len(test)
        return tested(name, part, training, test, *rest)

    monkeypatch.setattr(comparison, "_tested", watched)
    found = surrogates.leave_one_optimizer_out(landscapes, ["knn", "auto"], workers=1)
    assert sizes == {"rs": (20, 40), "smac": (25, 35)}
    assert found.table["rmse"].idxmin() == "auto"
