"""Fitting, predicting, sampling and saving, on landscapes whose truth is known."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
import smac
from scipy.optimize import approx_fprime

import tunescape
from benchmarks.surrogates import accuracy
from tests.synthetic import landscape_of, peak, peaked, random_configs
from tunescape import InputError, surrogates
from tunescape.cli import main
from tunescape.landscapes import parquet
from tunescape.surrogates.auto import process
from tunescape.surrogates.metrics import measure, noise_limit, rmse

UNSEEN = random_configs(200, seed=9)


@pytest.fixture(scope="module")
def model():
    return surrogates.fit(peaked())


@pytest.fixture(scope="module")
def on_curves():
    return surrogates.fit(peaked(), curves=True)


def test_auto_learns_the_function_and_reports_its_true_error(model):
    error = rmse(peak(UNSEEN), model.predict(UNSEEN))
    assert error < 0.1 * peak(UNSEEN).std()
    assert error < model.quality.held_out.rmse < 3 * error  # held-out scores are noisy
    assert model.quality.limit.rmse == pytest.approx(0.02 / np.sqrt(5), rel=0.1)
    assert model.quality.verdict.startswith("Trust it for ranking and the main effects, not")


@pytest.mark.parametrize("options", [{}, {"curves": True}, {"model": "xgb", "n_trials": 2}])
def test_noise_is_not_taken_for_a_landscape_though_configurations_repeat(options):
    stream = np.random.default_rng(0)
    scores = stream.random((60, 1, 1)) + stream.normal(0, 0.01, (60, 3, 2))
    landscape = landscape_of(scores, random_configs(60)).select(np.tile(np.arange(60), 4))
    quality = surrogates.fit(landscape, workers=1, **options).quality
    assert quality.positions.tolist() == list(range(60))
    assert quality.held_out.rmse > 0.95 * quality.scores.std()
    assert quality.verdict.startswith("Do not rely on it")


def test_auto_beats_the_tuned_forest_on_a_published_landscape(published):
    found = accuracy.measured(tunescape.load(published / "box2d_lunar_lander_ppo.csv.gz"))
    assert found["auto rmse"] < 0.8 * found["forest rmse"]
    assert found["auto tau"] > found["forest tau"] + 0.05
    assert 0.85 < found["covered"] < 0.95
    assert found["crps ratio"] < 1


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        (0.01, "Trust it to rank configurations, and as a benchmark"),
        (0.15, "Trust it for a rough ranking"),
        (0.25, "Trust it for broad trends only"),
        (3, "Do not rely on it"),
    ],
)
def test_the_verdict_follows_the_error(model, error, verdict):
    scores = np.linspace(0, 1, 120)
    predicted = np.random.default_rng(0).normal(scores, error)
    assert replace(model.quality, scores=scores, predicted=predicted).verdict.startswith(verdict)


def test_the_process_has_the_gradient_of_its_posterior():
    stream = np.random.default_rng(0)
    blocks = [(process._pieces(stream.random((15, 3))), stream.normal(size=(15, 2)))] * 2
    at = stream.normal(0, 0.5, 3 * (8 + 3) + 2)
    numeric = approx_fprime(at, lambda p: process.negative_log_posterior(p, 3, blocks)[0], 1e-6)
    np.testing.assert_allclose(process.negative_log_posterior(at, 3, blocks)[1], numeric, atol=1e-3)


def test_the_process_learns_from_rows_beyond_its_centres(monkeypatch):
    monkeypatch.setattr(process, "_MOST_CENTRES", 30)
    monkeypatch.setattr(process, "_BLOCK", 50)
    stream = np.random.default_rng(0)
    points = stream.random((2000, 2))
    truth = np.sin(3 * points[:, :1]) * points[:, 1:]
    fitted = process.fit(points, stream.normal(truth, 0.2), stream)
    assert len(fitted.centres) == 30
    assert rmse(truth, fitted(points)) < 0.03  # 30 noisy rows alone could not


def test_a_fit_is_the_same_on_any_number_of_cores(model):
    alone = surrogates.fit(peaked(), workers=1)
    assert (alone.predict(UNSEEN) == model.predict(UNSEEN)).all()


def test_metrics_have_the_values_worked_by_hand():
    found = measure(np.array([0.0, 1, 2, 3]), np.array([0.0, 2, 1, 7]))
    assert found == pytest.approx((4 / 6, 0.8, np.sqrt(18 / 4), 4))


def test_the_noise_limit_is_what_knowing_the_true_means_gives():
    stream = np.random.default_rng(0)
    truth = stream.random(3000)
    runs = stream.normal(truth[:, None], 0.1, (3000, 4))
    runs[::2, 1] = np.nan
    assert noise_limit(runs) == pytest.approx(measure(np.nanmean(runs, axis=1), truth), rel=0.1)


def test_curves_are_predicted_at_and_between_checkpoints(on_curves):
    for budget in (1000, 2500, 4000, np.linspace(1000, 4000, len(UNSEEN))):
        assert rmse(peak(UNSEEN) * budget / 4000, on_curves.predict(UNSEEN, budget)) < 0.03
    assert (on_curves.predict(UNSEEN) == on_curves.predict(UNSEEN, 4000)).all()
    assert on_curves.sample(UNSEEN, 50, 1000).mean() == pytest.approx(peak(UNSEEN).mean() / 4, 0.1)


@pytest.mark.parametrize(("metric", "share"), [("max", 1), ("auc", 0.625)])
def test_other_metrics_are_predicted(metric, share):
    fitted = surrogates.fit(peaked(), metric=metric, n_folds=3)
    assert rmse(share * peak(UNSEEN), fitted.predict(UNSEEN)) < 0.03


def test_samples_are_two_peaked_only_where_runs_are():
    """The mean is the same on both sides of the switch, so only the spread tells them apart."""
    configs, stream = random_configs(200), np.random.default_rng(0)
    means = 0.25 + 0.5 * peak(configs)[:, None]
    all_or_nothing = stream.random((200, 10)) < means
    runs = np.where(
        configs[["use_target_network"]], stream.normal(means, 0.01, (200, 10)), all_or_nothing
    )
    fitted = surrogates.fit(landscape_of(runs[..., None], configs))
    draws, steady = fitted.sample(UNSEEN, 400, seed=0), UNSEEN["use_target_network"].to_numpy()
    assert np.isin(draws[~steady], [0, 1]).mean() > 0.9
    assert np.median(draws[steady].std(axis=1)) < 0.07
    assert rmse(draws[steady].mean(axis=1), fitted.predict(UNSEEN[steady])) < 0.005


def test_a_seed_repeats_a_sample(model):
    assert (model.sample(UNSEEN, 3, seed=1) == model.sample(UNSEEN, 3, seed=1)).all()
    assert (model.sample(UNSEEN, 3) != model.sample(UNSEEN, 3)).any()
    assert model.sample(UNSEEN.head(0), 3).shape == (0, 3)


def test_any_form_of_a_configuration_gives_one_prediction(model):
    table = UNSEEN[~UNSEEN["buffer_prio_sampling"]].head(3)
    expected = model.predict(table)
    for form in (
        table.to_dict("records"),
        table.assign(buffer_alpha=7, note="unused", gamma=0.99).iloc[:, ::-1],
        table.drop(columns="buffer_alpha"),
        table.astype(float),
    ):
        np.testing.assert_array_equal(model.predict(form), expected)
    assert model.predict(table.iloc[0]) == pytest.approx(expected[:1])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"learning_rate": 0.5}, "learning_rate must be a number from 1e-06 to 0.1, not 0.5"),
        ({"learning_rate": np.nan}, "learning_rate must be .*, not empty"),
        ({"learning_rate": "fast"}, "not 'fast'"),
        ({"buffer_size": 2000.5}, "buffer_size must be a whole number"),
        ({"buffer_batch_size": 17}, "buffer_batch_size must be .* or .*, not 17"),
        ({"buffer_prio_sampling": True, "buffer_alpha": None}, "buffer_alpha must be"),
        ({"gamma": 0.5}, "gamma is outside the space: it was 0.99 in every run"),
    ],
)
def test_a_configuration_outside_the_space_is_refused(model, change, cause):
    with pytest.raises(InputError, match=cause):
        model.predict(UNSEEN.assign(**change))


def test_a_missing_column_or_an_unknown_budget_is_refused(model, on_curves):
    with pytest.raises(InputError, match="no column learning_rate"):
        model.predict(UNSEEN.drop(columns="learning_rate"))
    with pytest.raises(InputError, match="only budget 4000; fit with curves=true"):
        model.predict(UNSEEN, 2000)
    with pytest.raises(InputError, match="budget must be from 1000 to 4000"):
        on_curves.predict(UNSEEN, 0.5)


def test_too_little_to_learn_from_is_refused():
    with pytest.raises(InputError, match=r"at least 10 different configurations.* has 3"):
        surrogates.fit(peaked().select([0, 1, 2] * 5))
    with pytest.raises(InputError, match="nothing to learn"):
        surrogates.fit(landscape_of(np.full((20, 3, 2), 0.1), random_configs(20)))


def test_one_seed_few_configurations_and_one_success_are_reported_honestly():
    scores = np.zeros((12, 1, 1))
    scores[5] = 1
    fitted = surrogates.fit(landscape_of(scores, random_configs(12)))
    assert fitted.quality.limit is None
    assert "too few to judge" in fitted.quality.verdict
    assert "With one seed" in fitted.quality.verdict
    draws = fitted.sample(UNSEEN, 5)
    assert ((draws >= 0) & (draws <= 1)).all()


def test_runs_without_a_result_are_left_out():
    landscape = peaked(40)
    status = landscape.status.copy()
    status[:5], status[5:, 0] = "missing", "failed"
    returns = np.where((status == "done")[..., None], landscape.returns, np.nan)
    fitted = surrogates.fit(replace(landscape, status=status, returns=returns))
    expected = landscape.select(seeds=[1, 2, 3, 4]).scores()[5:]
    pd.testing.assert_series_equal(fitted.quality.predictions["score"], expected, check_names=False)
    assert np.isfinite(fitted.sample(UNSEEN, 20)).all()


def test_a_saved_surrogate_is_the_same_in_a_new_process(on_curves, tmp_path):
    on_curves.save(tmp_path)
    UNSEEN.to_parquet(tmp_path / "configs.parquet")
    program = """
import json, pickle, sys, pandas
from tunescape import surrogates
pickle.loads = pickle.load = None
model, configs = surrogates.load("."), pandas.read_parquet("configs.parquet")
found = model.predict(configs, 1500).tolist(), model.sample(configs, seed=1).tolist(), str(model)
print(json.dumps([*found, "jax" in sys.modules]))
"""
    found = json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path))
    expected = on_curves.predict(UNSEEN, 1500).tolist(), on_curves.sample(UNSEEN, seed=1).tolist()
    assert found == [*expected, str(on_curves), False]
    loaded = surrogates.load(tmp_path)
    assert (loaded.space, loaded.scale) == (on_curves.space, on_curves.scale)


def test_a_surrogate_of_format_1_still_predicts_what_it_learnt():
    kept = surrogates.load(Path(__file__).parent / "data/surrogate_1")
    assert rmse(peak(UNSEEN), kept.predict(UNSEEN)) < 0.03
    assert rmse(peak(UNSEEN), kept.sample(UNSEEN, 100, seed=0).mean(axis=1)) < 0.03
    assert "Trust it" in str(kept)


def test_a_damaged_newer_or_foreign_file_is_refused(model, tmp_path):
    with pytest.raises(InputError, match="is not a surrogate"):
        surrogates.load(tmp_path)
    model.save(tmp_path)
    path = tmp_path / "surrogate.parquet"
    whole = path.read_bytes()
    table, note = parquet.from_bytes(whole)
    for content, cause in [
        (whole[:500] + b"?" + whole[501:], "is damaged"),
        (parquet.to_bytes(table, note | {"format": 2}), "format 2, not 1; upgrade"),
        (parquet.to_bytes(table, note | {"surrogate": {"part": "exec", "fields": {}}}), "damaged"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            surrogates.load(tmp_path)


def test_smac_optimises_a_surrogate_over_budgets(on_curves, tmp_path):
    on_curves.save(tmp_path)
    benchmark = surrogates.load(tmp_path)
    budgets = {"min_budget": benchmark.budgets[0], "max_budget": benchmark.budgets[-1]}
    scenario = smac.Scenario(benchmark.space, output_directory=tmp_path, n_trials=30, **budgets)
    best = smac.HyperbandFacade(
        scenario, benchmark.smac_objective(), logging_level=False
    ).optimize()
    assert benchmark.score(best) > np.quantile(peak(UNSEEN), 0.85)


def test_optuna_optimises_a_noisy_surrogate(model):
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(model.optuna_objective(noisy=True), n_trials=40)
    assert model.score(study.best_params) > np.quantile(peak(UNSEEN), 0.9)
    assert study.best_value != model.score(study.best_params)
    assert study.best_value == model.score(study.best_params, seed=study.best_trial.number)
    for trial in study.trials:
        assert ("buffer_alpha" in trial.params) == trial.params["buffer_prio_sampling"]


def test_the_command_saves_and_gives_a_verdict(tmp_path, capsys):
    source = tmp_path / "cc_cartpole_dqn.csv"
    tunescape.export(peaked(40), source)
    assert main(["fit", f"landscape={source}", f"out={tmp_path / 'a, [b]'}", "metric=auc"]) == 0
    printed = capsys.readouterr().out
    assert str(surrogates.load(tmp_path / "a, [b]")) in printed
    assert "predicts the auc score" in printed
    assert "limit set by seed noise" in printed
    for words, cause in [
        ([f"landscape={source}", "model=forest"], "unknown model 'forest'"),
        ([f"landscape={source}", "n_trials=5"], "are for the search"),
        ([f"landscape={source}", f"out={source}/inside"], "not a writable folder"),
    ]:
        assert main(["fit", *words]) == 2
        assert cause in capsys.readouterr().err
