"""Files that would give a wrong result if they were read at face value."""

import gzip
import json

import numpy as np
import optuna
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tunescape
from tests.importing import imported, written
from tests.test_importers_formats import TRIALS, pd1_line
from tunescape import InputError
from tunescape.workflows.studies.data import Data

LOSSES = [0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9]
X = list(range(len(LOSSES)))


@pytest.fixture
def load(tmp_path):
    """Of a text, or of columns beside `x` and `loss`."""

    def loaded(table, score="loss", **options):
        if isinstance(table, dict):
            table = pd.DataFrame({"x": X, "loss": LOSSES} | table).to_csv(index=False)
        return tunescape.load(written(tmp_path / "a.csv", table), score=score, **options)

    return loaded


def first(cell, others):
    return [cell] + [others] * (len(X) - 1)


def curves(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def history(folder, costs):
    data = [[n + 1, None, 0, None, cost, 1, 1] for n, cost in enumerate(costs)]
    configs = {str(n + 1): {"x": n} for n in range(len(costs))}
    return written(folder / "runhistory.json", json.dumps({"data": data, "configs": configs}))


def journal(folder, costs):
    backend = optuna.storages.journal.JournalFileBackend(str(folder / "study.log"))
    study = optuna.create_study(storage=optuna.storages.JournalStorage(backend), study_name="a")
    study.optimize(lambda t: 0 * t.suggest_float("x", 0, 1) + costs[t.number], len(costs))
    return folder / "study.log"


def test_a_prefix_counts_only_beside_its_tools_columns(load, caplog):
    assert list(load({"param_noise": X}).configs) == ["param_noise", "x"]
    assert list(load({"param_noise": X, "mean_fit_time": X}).configs) == ["noise"]
    assert "not taken as hyperparameters: x, mean_fit_time" in caplog.text


def test_measures_are_told_from_settings(load):
    measures = ["f1_macro", "acc_top5", "elapsed", "mean_ep_len", "max_return", "time_per_step"]
    settings = ["entropy_cost", "grad_acc_steps", "loss_weight", "max_time", "n_steps"]
    settings += ["noise_std", "reward_scale", "value_loss_coef", "x"]
    assert list(load(dict.fromkeys(measures + settings, X)).configs) == settings


@pytest.mark.parametrize("name", ["config/seed", "params_seed", "env_seed", "fold"])
def test_seeds_under_other_names(name, load):
    landscape = load(f"x,{name},loss\n1,4,1\n1,5,2\n2,4,3\n2,5,4")
    assert (landscape.seeds.tolist(), landscape.returns.shape) == ([4, 5], (2, 2, 1))


def test_folds_beside_seeds_are_averaged_too(load):
    rows = [(x, seed, fold, x + fold) for x in (1, 2) for seed in (0, 1) for fold in (0, 1)]
    assert load(curves("x,seed,fold,loss", rows)).final_returns().tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    "column",
    [
        {"run_status": first("crashed", "done")},
        {"TrialState": first("FAIL", "COMPLETE")},
        {"status": first("crashed", "")},
        {"error": first("CUDA OOM", "")},
        {"error_message": first("CUDA OOM", "no error")},
        {"traceback": first("line 3", "None")},
        {"has_error": first(True, False)},
        {"exit_code": first(137, 0)},
    ],
    ids=str,
)
def test_a_crashed_row_does_not_win(column, load):
    assert load(column).status.ravel().tolist() == first("failed", "done")


def test_what_only_sounds_like_a_state_is_none(load):
    landscape = load({"error": LOSSES, "init_state": first("zero", "random")})
    assert (landscape.counts()["done"], list(landscape.configs)) == (7, ["init_state", "x"])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"status": first("", "done")}, {}, "row 2, .* no state .* ignore=status"),
        ({"loss": [-1000, *LOSSES[1:]]}, {}, "row 2, .* placeholder=-1000 "),
        ({"loss": [-57.3, *LOSSES[1:]]}, {}, "placeholder=-57.3 "),
        ({"loss": [0, *LOSSES[1:]]}, {}, "placeholder=0 "),
        ({"loss": [-1, -2, *LOSSES[2:]]}, {}, "placeholder=-2,-1 "),
        ({"loss": [1e9, *LOSSES[1:]]}, {"direction": "max"}, r"placeholder=1e\+09 "),
        ({"loss": [-1, -999, *LOSSES[2:]]}, {"placeholder": -999}, "placeholder=-999,-1 "),
        ({}, {"placeholder": -1}, "has no score -1"),
        ("name,x,loss\na,1,2\nb,2,3\nTotal,3,5", {}, "row 4 looks like a summary"),
        ("name,x,loss\na,1,2\nb,2,3\nMin,1,2\nspread,1,1", {}, "row 4 looks like a summary"),
        ("x;layers;loss\n1;64,64;80\n2;64,32;81", {}, "'64,64' in row 2, .* ambiguous"),
        ("x;loss\n0,001;0.5\n0,01;0.6", {}, "mixes decimal points and commas"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_may_mislead_is_refused(table, options, message, load):
    with pytest.raises(InputError, match=message):
        load(table, **options)


@pytest.mark.parametrize(
    "returns",
    [[500, 9.3, 9.8, 9.4], [2431.7, 0, 3.5, 20], [0.95, 0, 1e-6, 1e-5], [250, -300, -200, -180]],
    ids=str,
)
def test_a_lone_run_that_learns_is_no_placeholder(returns, load):
    landscape = load(curves("x,return", enumerate(returns)), "return")
    assert landscape.final_returns().tolist() == returns


def test_placeholders_may_be_several_and_float32(load, tmp_path):
    table = {"loss": [-1, -99.9, *LOSSES[2:]]}
    assert load(table, placeholder="-99.9,none").ranking()[0] == 0
    pd.DataFrame(table, dtype="float32").assign(x=X).to_parquet(tmp_path / "a.parquet")
    landscape = tunescape.load(tmp_path / "a.parquet", score="loss", placeholder=[-99.9, -1])
    assert landscape.ranking()[0] == 2


@pytest.mark.parametrize(("save", "optimizer"), [(history, "smac"), (journal, "optuna")])
def test_optimizers_files_have_the_same_check(save, optimizer, tmp_path):
    path = save(tmp_path, [-1, 0.5, 1.5, 1e6])
    with pytest.raises(InputError, match="add placeholder=-1 "):
        tunescape.load(path)
    landscape = imported(path, tmp_path, placeholder=-1, floor=2.5)
    assert (landscape.scores().tolist(), landscape.optimizer) == ([0, 1, 0.5, 0], optimizer)
    with pytest.raises(InputError, match="budget="):
        tunescape.load(path, budget="last")


@pytest.mark.parametrize("name", ["timesteps", "steps", "total_timesteps", "epoch"])
def test_steps_under_other_names(name, load, caplog):
    rows = [(x, step, 10 * step, x + step) for x in (1, 2) for step in (1, 2, 3)]
    text = curves(f"x,{name},global_step,loss", rows)
    assert_array_equal(load(text).returns[:, 0], [[2, 3, 4], [3, 4, 5]])
    assert "hyperparameters=NAME,... with it undoes that" in caplog.text
    assert len(load(text, hyperparameters=["x", name]).configs) == 6


def test_curves_that_end_at_different_steps(load):
    rows = [(x, 1000 * n + x, x / n) for x in (1, 2, 3) for n in range(1, 2 * x + 1)]
    text = curves("x,step,loss", [*rows, (4, 1004, 0.25), (4, 2004, "nan")])
    with pytest.raises(InputError, match="only 1 of 3 runs reach step 6003; add budget=last"):
        load(text)
    assert_array_equal(load(text, budget="last").returns.ravel(), [0.5, 0.5, 0.5, np.nan])


def test_a_score_at_every_second_epoch(load):
    rows = [(x, n, "" if n % 2 else x + n) for x in (1, 2) for n in range(1, 6)]
    landscape = load(curves("x,epoch,loss", [*rows, (3, 1, "")]))
    assert landscape.budgets.tolist() == [2, 4]
    assert landscape.status.ravel().tolist() == ["done", "done", "diverged"]


@pytest.mark.parametrize("separator", ",;")
def test_commas_are_text_where_the_score_has_points(separator, load):
    frame = pd.DataFrame({"layers": ["64,64", "128,128", "64"], "loss": LOSSES[:3]})
    landscape = load(frame.to_csv(index=False, sep=separator))
    assert landscape.configs["layers"].tolist() == ["64,64", "128,128", "64"]


def test_a_last_choice_called_mean_is_no_summary(load):
    assert len(load("pool,x,loss\nmax,1,2\nmax,2,3\nmean,1,5").configs) == 3


def test_inferred_types_and_direction(load):
    decays = [0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2]
    table = {"decay": [*decays, 0], "mix": first(0.0, 1.0), "units": [None, *X[1:]]}
    landscape = load(table | {"brier_score": LOSSES}, "brier_score")
    assert list(landscape.space["decay"].sequence) == decays
    assert landscape.space["mix"].legal_value(0.5)
    assert not landscape.space["units"].legal_value(1.5)
    assert landscape.ranking()[0] == 0


@pytest.mark.parametrize(("name", "layout"), [("a.json", "columns"), ("a.jsonl", "records")])
def test_json_tables_are_named_as_such(name, layout, tmp_path):
    frame = pd.DataFrame({"x": X, "loss": LOSSES})
    frame.to_json(tmp_path / name, orient=layout, lines=layout == "records")
    with pytest.raises(InputError, match="JSON tables are not read"):
        tunescape.load(tmp_path / name, score="loss")


def test_dates_in_parquet_are_text(tmp_path):
    days = pd.to_datetime(first("2020-01-01", "2020-01-02"))
    pd.DataFrame({"day": days, "loss": LOSSES}).to_parquet(tmp_path / "a.parquet")
    landscape = tunescape.load(tmp_path / "a.parquet", score="loss")
    assert landscape.configs["day"][0] == "2020-01-01 00:00:00"


def test_imported_searches_are_no_samples(tmp_path):
    for folder, design in [("smac_mf", "sample"), ("other", "a"), ("other", "pbt")]:
        path = written(tmp_path / folder / "cc_acrobot_ppo.csv", TRIALS)
        tunescape.import_file(path, tmp_path / "out", design=design)
    found = [entry.optimizer for entry in Data.found([tmp_path / "out"]).entries]
    assert found == ["unknown", "pbt", "smac_mf"]  # in the order of the designs' names
    assert tunescape.load(tmp_path / "out", design="sample+a").optimizer is None


def test_studies_find_every_format(tmp_path, caplog):
    for run in "12":
        history(tmp_path / "mlp" / run, LOSSES)
        name = f"Pong-v0_DQN_random_lr_-{run}_gamma_0.9_seed0_eval.json"
        written(tmp_path / "DQN/Pong-v0" / name, '{"returns_eval": [1]}')
    journal(tmp_path, LOSSES[:2])
    lines = pd1_line(1, [0.9, 0.2]) + pd1_line(2, [0.9, 0.4])
    (tmp_path / "renamed.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    written(tmp_path / "settings.json", "{}")
    names = [entry.name for entry in Data.found([tmp_path]).entries]
    assert names == ["Pong-v0_DQN", "mlp_1 smac", "mlp_2 smac", "wrn,cifar,256", "a optuna"]
    assert "left out" not in caplog.text


def test_studies_without_data_name_a_command(tmp_path):
    table = written(tmp_path / "a.csv", "x,loss\n1,2")
    for source in (tmp_path / "nothing", tmp_path, table):
        with pytest.raises(InputError, match="`tunescape import path="):
            Data.found([source])
