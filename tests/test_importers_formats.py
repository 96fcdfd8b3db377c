"""Small files of each dataset's and each library's layout, and downloads from a local server."""

import gzip
import hashlib
import json
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace, EqualsCondition
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from smac import Scenario
from smac.runhistory import RunHistory, StatusType, TrialInfo

import tunescape
from tests.importing import imported, written
from tunescape.cli import main
from tunescape.landscapes.importers import lcbench, members, public

TRIALS = """\
config_id,budget,performance,hp_config.learning_rate,optimisation_seed,seed
0,500.0,-90,0.3,4,0
1,1000.0,-200,0.2,4,0
2,1000.0,2.2250738585072014e-308,0.1,4,0
0,1000.0,-100,0.4,1,0
"""


@pytest.mark.parametrize("on_hub", [False, True])
def test_arlbench_trials_keep_their_order_and_budgets_apart(on_hub, tmp_path):
    text = TRIALS
    if on_hub:
        steps = pd.read_csv(written(tmp_path / "a.csv", text)).assign(
            optimization_step=[1, 2, 2, 1]
        )
        text = steps.to_csv().replace("isation", "ization").replace("budget", "training_steps")
    path = written(tmp_path / "cc_acrobot_ppo.csv", text)
    landscape = imported(path, tmp_path)
    assert landscape.configs["learning_rate"].tolist() == [0.2, 0.1, 0.4]
    assert_array_equal(landscape.final_returns(), [-200, -200, -100])
    assert tunescape.load(path, budget=500).returns.item() == -90
    assert tunescape.load(path, optimizer_seed=1).returns.item() == -100
    assert json.loads((tmp_path / "stored-0/landscape.json").read_text())["format"] == 1


def test_arlbench_parquet_tells_its_task_by_its_columns(tmp_path, caplog):
    columns = {"run_id": [0, 1, 0], "budget": 10, "seed": 0, "hp_config.clip_eps": [0.1, 0.2, 0.1]}
    frame = pd.DataFrame(columns).assign(
        performance=[-20.0, -500.0, -7.0], environment=["CartPole-v1", "CartPole-v1", "Acrobot-v1"]
    )
    (tmp_path / "ppo_data").mkdir()
    frame.to_parquet(tmp_path / "all.parquet")
    frame[:2].to_parquet(tmp_path / "ppo_data/0000.parquet")
    assert tunescape.load(tmp_path / "all.parquet", task="cc_acrobot_ppo").returns.item() == -7
    assert "negated" not in caplog.text
    assert tunescape.load(tmp_path / "ppo_data").task.name == "cc_cartpole_ppo"
    assert "negated" in caplog.text
    restored = tunescape.load(tmp_path / "ppo_data", task="cc_cartpole_ppo", direction="minimize")
    assert restored.returns.ravel().tolist() == [20, 500]


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_hpo_rl_bench(packing, tmp_path):
    runs = {
        "DQN_random_lr_-4_gamma_0.9_epsilon_0.1_seed0_eval": [1, 2],
        "DQN_random_lr_-4_gamma_0.9_epsilon_0.1_seed0_eval_1": [9, 9],
        "DQN_random_lr_-3-3-4_gamma_0.950.980.99_seed0_eval": [9, 9],
        "DQN_random_lr_-2_gamma_1.0_epsilon_0.1_seed0_eval": [8],
        "DQN_random_lr_-2_gamma_1.0_epsilon_0.1_seed3_eval": [3, 4],
        "DQN_lr_-2_gamma_1.0_epsilon_0.1_layers_1_units_32_seed0": [5],
        "DQN_lr_-2_gamma_1.0_epsilon_0.1_layers_2_units_64_seed0": [6],
    }
    path = tmp_path / "data"
    for name, curve in runs.items():
        written(path / f"DQN/Pong-v0/Pong-v0_{name}.json", json.dumps({"returns_eval": curve}))
    path = shutil.make_archive(path, packing, path) if packing else path
    with pytest.raises(tunescape.InputError, match="task= with one of Pong-v0_DQN Pong-v0_DQN_ext"):
        tunescape.load(path)
    landscape = imported(path, tmp_path, task="pong-v0_dqn")
    assert landscape.configs.to_dict("list") == {"gamma": [0.9, 1], "learning_rate": [1e-4, 1e-2]}
    assert landscape.status.tolist() == [["done", "missing"], ["failed", "done"]]
    assert_allclose(landscape.scores(), [22.7 / 30, 24.7 / 30])
    assert tunescape.load(path, task="Pong-v0_DQN_extended").configs["units"].tolist() == [32, 64]


def lcbench_config(n):
    sizes = {"batch_size": 16 + n, "max_units": 64 + n, "num_layers": 1 + n, "network": "mlp"}
    rates = dict.fromkeys(["learning_rate", "max_dropout", "weight_decay"], 0.01 + n / 100)
    return sizes | rates | {"momentum": 0.5 + n / 10}


def lcbench_run(final, epochs=3, seed=1):
    curve = [0.01, *(final * epoch / epochs for epoch in range(1, epochs + 1)), final]
    stated = {"final_test_balanced_accuracy": final, "final_test_accuracy": 100 * final}
    log = {"Train/test_balanced_accuracy": curve, "Train/test_result": [100 * v for v in curve]}
    return stated | {"seed": seed, "budget": epochs}, log | {"Train/loss": [nan, -np.inf, np.inf]}


def lcbench_json(**finals):
    def entry(n, final):
        return dict(
            zip(("config", "results", "log"), (lcbench_config(n), *lcbench_run(final)), strict=True)
        )

    return json.dumps(
        {
            name: {str(n): entry(n, v) for n, v in enumerate(values)}
            for name, values in finals.items()
        }
    )


def test_lcbench_of_one_seed(tmp_path, monkeypatch):
    monkeypatch.setattr(lcbench, "_CHUNK_BYTES", 7)  # which cuts through every kind of word
    text = lcbench_json(higgs=[0.1, 0.2], **{"numerai28.6": [0.3, nan, 0.9]})
    path = written(tmp_path / "data_2k_lw.json", text)
    landscape = imported(path, tmp_path, task="numerai28.6")
    assert_allclose(landscape.returns[:, 0], [[0.1, 0.2, 0.3], [nan] * 3, [0.3, 0.6, 0.9]])
    assert_allclose(landscape.scores(), [0.3, 0.1, 0.9])
    assert_allclose(tunescape.load(path, task="higgs", score="test_accuracy").scores(), [0.1, 0.2])
    for task, message in [(None, "holds higgs, numerai28.6"), ("higs", "did you mean higgs")]:
        with pytest.raises(tunescape.InputError, match=message):
            tunescape.load(path, task=task)


def test_lcbench_of_three_seeds(tmp_path):
    def entry(n, epochs):
        runs = {
            str(seed): lcbench_run(epochs / 100 + seed / 10, epochs, seed) for seed in (1, 2, 3)
        }
        results, log = ({seed: run[part] for seed, run in runs.items()} for part in (0, 1))
        return {"config": lcbench_config(n), "results": results, "log": log}

    data = {"higgs": {str(n): {"6": entry(n, 6), "12": entry(n, 12)} for n in (0, 2)}}
    path = written(tmp_path / "bench_full.json", json.dumps(data))
    landscape = imported(path, tmp_path)
    assert landscape.returns.shape == (2, 3, 12)
    assert_allclose(landscape.run_scores(), [[0.22, 0.32, 0.42]] * 2)
    assert_allclose(tunescape.load(path, budget=6).run_scores()[0], [0.16, 0.26, 0.36])


def test_lcbench_lite(tmp_path):
    (folder := tmp_path / "lite/higgs").mkdir(parents=True)
    parts = {
        "config": map(lcbench_config, (0, 1)),
        "results": [lcbench_run(v)[0] for v in (0.6, 0.3)],
    }
    for name, rows in parts.items():
        frame = pd.DataFrame(rows).rename_axis("trial")
        frame[:: -1 if name == "results" else 1].to_parquet(folder / f"{name}.parquet.gzip")
    landscape = imported(tmp_path / "lite", tmp_path)
    assert (landscape.scores().tolist(), landscape.budgets.tolist()) == ([0.6, 0.3], [3])


def pd1_line(n, errors, status="done", group="wrn,cifar", size=256):
    rates = {
        f"hps.lr_hparams.{key}": n / 10 for key in ("initial_value", "power", "decay_steps_factor")
    }
    trial = rates | {"hps.opt_hparams.momentum": n / 10, "hps.batch_size": size}
    trial |= {"study_group": f"{group},{size}", "trial_dir": f"t/{n}", "status": status}
    steps = errors and [size * step for step in range(len(errors))]
    return json.dumps(trial | {"global_step": steps, "valid/error_rate": errors}) + "\n"


def test_pd1(tmp_path):
    lines = [pd1_line(1, [0.9, 0.2, 0.4]), pd1_line(2, [0.9, 0.1], "diverged")]
    lines += [pd1_line(3, None, "diverged"), pd1_line(4, [0.9, 0.5], size=512)]
    written(tmp_path / "pd1/pd1_matched_phase1_results.jsonl", "".join(lines))
    other = pd1_line(5, [0.9, 0.8, 0.7]) + pd1_line(6, [0.9, 0.1], group="cnn,mnist")
    (tmp_path / "pd1/pd1_unmatched_phase1_results.jsonl.gz").write_bytes(
        gzip.compress(other.encode())
    )
    path = shutil.make_archive(tmp_path / "all", "gztar", tmp_path, "pd1")
    landscape = imported(path, tmp_path, task="wrn,cifar,256")
    assert landscape.status.ravel().tolist() == ["done", "diverged", "diverged", "done"]
    assert_allclose(landscape.scores(), [0.6, 0.1, 0.1, 0.3])
    assert landscape.scores("max")[0] == pytest.approx(0.8)
    joined = imported(tmp_path / "pd1", tmp_path, task="wrn", part="matched_phase1")
    assert joined.configs["batch_size"].tolist() == [256, 256, 256, 512]
    assert_array_equal(joined.returns.ravel(), [0.4, nan, nan, 0.5])


@pytest.mark.parametrize("has_space", [True, False])
def test_hpolib(has_space, tmp_path):
    text = "fold,LOG_x,kind,duration,performance\nCAT,CONT,CAT,TARGET,TARGET\n"
    text += "FALSE,kind=1,FALSE,TARGET,TARGET\n"
    text += "0,0.5,0,9,0.4\n1,0.5,0,9,0.2\n0,-2.5,1,9,0.1\n0,0.5,1,9,0.5\n"
    written(tmp_path / "other.pcs", "y [0, 1] [0.5]\n")
    if has_space:
        written(tmp_path / "a.pcs", "kind {0, 1} [0]\nLOG_x [-1, 3] [0.5]\nLOG_x | kind in {1}\n")
    landscape = imported(written(tmp_path / "a_fastrf_results.csv", text), tmp_path)
    name = "LOG_x" if has_space else "log_x"
    assert_array_equal(landscape.configs[name], [nan, -2.5, 0.5])
    assert (landscape.space[name].lower, landscape.space[name].upper) == (
        -2.5,
        3 if has_space else 0.5,
    )
    assert_allclose(landscape.scores(), [0.5, 1, 0])


def test_hpolib_grids(tmp_path):
    lda = written(tmp_path / "lda.csv", "0.5,4,16,2000,9,\n1.0,16,1,1500,8,\n")
    header = "lrate,l2_reg,batchsize,n_epochs,validation_error,test_error,time\n"
    logreg = written(tmp_path / "a.csv", header + "0,0,20,5,0.3,0.1,4\n1,1,40,10,0.2,0.4,5\n")
    for path, n_names in [(lda, 3), (logreg, 4)]:
        landscape = tunescape.load(path)
        assert (len(landscape.space), landscape.scores().tolist()) == (n_names, [0, 1])


def test_smac_with_crashes_budgets_and_two_objectives(tmp_path):
    space = ConfigurationSpace({"C": (0.1, 9.0), "kernel": ["rbf", None], "degree": (1, 5)}, seed=0)
    space.add(EqualsCondition(space["degree"], space["kernel"], None))
    scenario = Scenario(space, "svm", tmp_path, objectives=["error", "time"])
    scenario.save()
    configs, history = space.sample_configuration(6), RunHistory()
    for n, config in enumerate(configs[:5]):
        status = StatusType.CRASHED if n == 1 else StatusType.SUCCESS
        history.add(config, [0 if n == 1 else 9 - n, n], seed=7, budget=1 / 3, status=status)
    history.add(configs[3], [2, 30], seed=7, budget=1)
    history.add_running_trial(TrialInfo(configs[5], seed=7, budget=1))
    history.save(scenario.output_directory / "runhistory.json")

    with pytest.raises(tunescape.InputError, match="score= with one of error time"):
        tunescape.load(tmp_path / "svm")
    landscape = imported(tmp_path / "svm", tmp_path, score="error", budget=0.3333)
    assert_array_equal(landscape.returns.ravel(), [9, nan, 7, 6, 5])
    assert (landscape.errors[1, 0], landscape.best(1).index[0]) == ("it crashed", 4)
    assert landscape.configs["kernel"].tolist() == [str(c["kernel"]) for c in configs[:5]]
    assert landscape.configs["degree"].fillna(0).tolist() == [
        c.get("degree", 0) for c in configs[:5]
    ]
    full = tunescape.load(tmp_path / "svm", score="time")
    assert (full.budgets.tolist(), full.returns[3].tolist()) == ([1 / 3, 1], [[3, 30]])


@pytest.mark.parametrize("journal", [False, True])
def test_optuna(journal, tmp_path):
    def objective(trial):
        rate = trial.suggest_float("Rate", 1e-5, 1, log=True)
        if trial.number == 1:
            raise ArithmeticError
        trial.suggest_categorical("norm", [None, "batch"])
        for layer in range(trial.suggest_int("layers", 1, 3)):
            trial.suggest_int(f"units_{layer}", 4, 64)
        if trial.number == 2:
            trial.report(99, 0)
            raise optuna.TrialPruned
        return nan if trial.number == 3 else rate

    path = tmp_path / "my study #1"
    storage = f"sqlite:///{tmp_path}/study.db"
    if journal:
        storage = optuna.storages.JournalStorage(
            optuna.storages.journal.JournalFileBackend(f"{tmp_path}/study.db")
        )
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(
        storage=storage, sampler=sampler, study_name="a", direction="maximize"
    )
    study.optimize(objective, 14, catch=ArithmeticError)
    study.ask()
    shutil.copy(tmp_path / "study.db", path)

    landscape, trials = imported(path, tmp_path), [study.trials[0], *study.trials[2:14]]
    assert path.read_bytes() == (tmp_path / "study.db").read_bytes()
    assert landscape.errors[:4, 0].tolist() == [None, "it was pruned", "it failed", None]
    assert landscape.best(1)["Rate"].item() == study.best_value
    assert len(landscape.space.conditions) == 2
    assert (len(landscape.space), landscape.space["Rate"].lower) == (6, 1e-5)
    for (_, row), trial in zip(landscape.configs.iterrows(), trials, strict=True):
        assert row.dropna().to_dict() == trial.params | {"norm": str(trial.params["norm"])}
    study.trials_dataframe().to_csv(tmp_path / "trials.csv")
    table = tunescape.load(tmp_path / "trials.csv", score="value", direction="maximize")
    assert (landscape.optimizer, table.optimizer) == ("optuna", "optuna")
    assert table.best(1)["rate"].item() == pytest.approx(study.best_value)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("study.pkl", "", "never opened"),
        ("study.db", "SQLite format 3\0", "no study"),
        ("data_2k.json", '{"a": 1}', "not of LCBench"),
        ("a.json", '{"a": {"0": {"con', "cut short"),
        ("pd1_a.jsonl", '{"a": 1}', "lacks 'study_group'"),
        ("lda.csv", "a,b,c,d,e\n1,2,3,4,5", "not HPOlib's LDA grid"),
        ("a.zip", "PK", "not a whole zip or tar"),
        ("a.parquet", "PAR1", "cannot be read as Parquet"),
        ("runhistory.json", '{"data": [[[1], [2]]]}', "not a run history"),
    ],
)
def test_a_damaged_or_foreign_file_gets_one_line(name, content, message, tmp_path):
    with pytest.raises(tunescape.InputError, match=message) as caught:
        tunescape.load(written(tmp_path / name, content))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["data_2k_lw.json", "pd1.tar.gz", "pd1_a.jsonl"])
def test_a_stream_past_the_limit_is_refused_unread(name, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.truncate(members.LARGEST_STREAM + 1)
    with pytest.raises(tunescape.InputError, match="limit of 32 GB"):
        tunescape.load(tmp_path / name)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The folder that a local server gives in the owners' place."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("TUNESCAPE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(public, "user_cache_path", lambda _: tmp_path / "cache")
        yield tmp_path / "mirror"
        server.shutdown()


def test_a_name_is_downloaded_once_with_progress_and_credit(mirror, tmp_path, capsys):
    served = written(mirror / "arlbench/smac/cc_acrobot_ppo.csv", TRIALS)
    assert main(["import", "path=arlbench:smac/cc_acrobot_ppo", f"out={tmp_path / 'out'}"]) == 0
    shown = capsys.readouterr().err
    assert "100%" in shown
    assert "Becktepe" in shown
    served.unlink()
    landscape = tunescape.load("arlbench:smac/cc_acrobot_ppo")
    assert (landscape.counts()["done"], landscape.optimizer) == (2, "smac")


def test_a_bad_download_is_not_kept(mirror, tmp_path, monkeypatch):
    written(tmp_path / "packed/data_2k_lw.json", lcbench_json(higgs=[0.25, 0.5]))
    archive = shutil.make_archive(mirror / "lcbench/data_2k_lw", "zip", tmp_path / "packed")
    written(mirror / "hpo_rl_bench/data.archive", "<!DOCTYPE html>Quota exceeded")
    causes = {"lcbench:higgs": "checksum", "hpo_rl_bench:x": "web page", "pd1:x": "not found"}
    causes |= {"lcbnch:x": "did you mean lcbench", "arlbench:../x": "unknown optimiser"}
    for name, cause in causes.items():
        with pytest.raises(tunescape.TunescapeError, match=cause):
            tunescape.load(name)
    assert not any(path.is_file() for path in tmp_path.glob("cache/**/*"))
    checksum = f"md5:{hashlib.md5(Path(archive).read_bytes()).hexdigest()}"
    monkeypatch.setitem(
        public.DATASETS, "lcbench", replace(public.DATASETS["lcbench"], checksum=checksum)
    )
    assert tunescape.load("lcbench:higgs").scores().tolist() == [0.25, 0.5]
