"""Every study, on small landscapes that are built to agree with the papers or not to."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import tunescape
from tests.synthetic import landscape_of, launch_on_the_peak, peak, peaked, random_configs
from tunescape import workflows
from tunescape.analysis import proposals
from tunescape.cli import main, studying
from tunescape.generate import objective
from tunescape.workflows.studies import lab, prediction, properties, running
from tunescape.workflows.studies.data import Data

QUICKEST = {"quick": True, "n_trials": 1, "workers": 1}


def stored(landscape, folder, design="sample"):
    budgets = np.arange(1, 5) * landscape.task.budgets[-1] // 4
    returns = 500 * landscape.returns
    source = folder.parent.parent / "cc_cartpole_dqn.csv"
    tunescape.export(replace(landscape, budgets=budgets, returns=returns), source)
    tunescape.import_file(source, folder, design=design)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A smooth landscape with two searches, one of noise, a reduced one, and a user's grid."""
    folder = tmp_path_factory.mktemp("studies") / "data"
    stored(peaked(40, 3), folder / "smooth")
    for seed, name in enumerate(["smac", "rs"], start=1):
        stored(peaked(16, 3, seed=seed), folder / "smooth", name)
    noise = np.random.default_rng(0).random((30, 3, 4))
    stored(landscape_of(noise, random_configs(30)), folder / "=noise")
    grid = pd.DataFrame(product(range(6), range(6)), columns=["a", "b"])
    grid.assign(loss=(grid["a"] - 2) ** 2 + grid["b"] + 1.5).to_csv(
        folder.parent / "grid.csv", index=False
    )
    tunescape.import_file(
        folder.parent / "grid.csv", folder / "grid", score="loss", direction="minimize"
    )
    (folder / "notes.csv").write_text("no,landscape\n1,2\n")
    return folder


def study(name, data):
    return workflows.study(name, data, data.parent / "out", **QUICKEST)[name]


def test_data_is_found_and_sorted_by_kind(data, caplog):
    found = Data.found([data])
    assert [entry.name for entry in found.samples()] == ["=noise", "grid", "smooth"]
    assert [entry.optimizer for entry in found.searches()["cc_cartpole_dqn"]] == ["rs", "smac"]
    assert "left out" in caplog.text
    assert "notes.csv" in caplog.text


def test_a_study_writes_tables_and_figures_and_resumes(data, monkeypatch):
    first = study("quality", data)
    fits = first.tables["fits"].query("data == 'whole'").set_index("landscape")
    assert fits.loc["smooth", "spearman"] > fits.loc["=noise", "spearman"] + 0.3
    assert (first.path / "suites.pdf").read_bytes().startswith(b"%PDF")
    assert "'=noise" in (first.path / "fits.csv").read_text()

    calls, fitted = [], lab.fitted
    monkeypatch.setattr(lab, "fitted", lambda *arguments: calls.append(1) or fitted(*arguments))
    next(first.path.parent.glob(".units/*")).write_bytes(b"cut")
    assert str(study("quality", data)) == str(first)
    assert len(calls) == 1


@pytest.fixture
def lighter(monkeypatch):
    """With three folds, and charts that are checked against Vega-Lite's schema but not drawn."""
    protocol = lab.Lab.protocol
    monkeypatch.setattr(lab.Lab, "protocol", lambda *given: protocol(*given) | {"n_folds": 3})
    monkeypatch.setattr(running.figures, "save", lambda chart, path: chart.to_dict())


def test_the_landscape_studies_tell_noise_from_a_smooth_landscape(data, lighter):
    spreads = study("spreads", data).tables["landscapes"].set_index("landscape")
    assert spreads.loc["grid", "spread"] == 1
    reached = study("reachability", data).tables["landscapes"].query("k == 5 and tolerance == 0")
    assert reached.set_index("landscape").loc["grid", "share"] == 1
    noisy = study("noise", data)
    widths = noisy.tables["intervals"].groupby("landscape")["width"].mean()
    assert widths["=noise"] > 5 * widths["smooth"]
    assert (
        "Levene's test rejects equal noise in nearly every case. Here: 0 of 4. Does not"
        in noisy.notes[1]
    )
    alike = study("mds", data).tables["medians"].set_index("suite")["correlation"]
    assert alike.drop("ARLBench").item() > 0.95


def test_a_map_of_one_configuration_is_refused():
    with pytest.raises(tunescape.InputError, match="no neighbour"):
        properties.mapped(peaked(4, 3).select([0]))


def test_the_surrogate_studies_vary_what_they_say(data, lighter):
    models = study("models", data / "smooth").tables["medians"].set_index("model")["rmse"]
    assert (len(models), models.idxmin()) == (5, "auto")
    assert study("metrics", data / "smooth").tables["medians"]["metric"].tolist() == [
        "final",
        "max",
        "auc",
    ]
    steps = study("scaling", data / "smooth").tables["medians"][["of", "n"]].values.tolist()
    assert steps == [["configurations", 32], ["configurations", 40], ["seeds", 1], ["seeds", 3]]
    better = study("better_data", data / "smooth").tables["medians"].set_index("data")["rmse"]
    assert better.nunique() == 3
    tops = study("hypershap", data / "smooth").tables["top five"].query("of == 'all'")
    assert len(tops) == 5
    assert tops["coalition"].iloc[0] == "learning_rate"


def test_tunability_is_zero_with_one_trial_to_choose_from(data, lighter, monkeypatch):
    monkeypatch.setattr(prediction, "_PAPER_MODELS", ("rf", "xgb"))
    table = workflows.study(
        "tunability", [data / "smooth", data / "=noise"], data.parent / "out", **QUICKEST
    )
    assert table["tunability"].tables["tunability"].values.tolist() == [["ARLBench", 0, 0]]


def test_a_reduced_space_is_compared_with_the_whole(data, lighter):
    configs = random_configs(40, 5)[["learning_rate"]]
    curves = np.tile(peak(configs.assign(buffer_alpha=0))[:, None, None], (1, 3, 4))
    stored(landscape_of(curves, configs), data.parent / "more" / "small")
    found = workflows.study(
        "reduced_spaces", [data / "smooth", data.parent / "more"], data.parent / "out", **QUICKEST
    )
    assert found["reduced_spaces"].tables["findings"]["agrees"].tolist() == [True]


def test_stored_ground_truth_judges_new_surrogates(data, lighter, monkeypatch):
    monkeypatch.setattr(objective, "launch", launch_on_the_peak)
    stored(peaked(32, 1), folder := data.parent / "checked" / "one")
    for method, options in {"lpi": {"n_points": 5}, "ablation": {}}.items():
        workflows.explain(folder, method, ground_truth=True, n_refits=0, **options)
    agreement = study("ground_truth", folder).tables["agreement"]
    assert agreement.query("model == 'auto'").set_index("method")["top-1"].to_dict() == {
        "lpi": 1,
        "ablation": 1,
    }


def test_the_supplements_studies(data, lighter, monkeypatch):
    errors = study("regressors", data / "grid").tables["RMSE"].iloc[0]
    assert errors["gb"] < errors["linear"] / 2
    parts = study("left_out", data).tables["with paired tests"]
    assert parts["regressor"].tolist() == ["gb", "rf", "gp", "knn", "auto"]

    # With every optimiser a random search, all have the same results on the real grid.
    for name in ("smac", "gp", "tpe"):
        monkeypatch.setitem(proposals.PROPOSERS, name, proposals.PROPOSERS["random"])
    table = study("optimizers", data).tables["best scores"].set_index("benchmark")
    assert table.loc["real", "best"].nunique() == 1
    assert (table.loc["real", "best"] == table.loc["real", "truly"]).all()
    assert (table.loc["real", "p"] == 1).all()
    assert len(table) == 15


def test_yahpos_model_has_its_known_accuracy(published):
    shared = published.parents[1]
    landscape = tunescape.load(shared / "lcbench/LCBenchLite/vehicle")
    files = (shared / "yahpo/lcbench" / name for name in ("model.onnx", "encoding.json"))
    found = prediction.queried(landscape, False, *files).iloc[0]
    assert found[["spearman", "rmse"]].tolist() == pytest.approx([0.966, 0.041], abs=0.001)


def test_a_study_that_lacks_data_names_the_command_that_makes_it(data, capsys):
    keys = [f"data={data / 'grid'}", f"out={data.parent / 'out'}"]
    for name, command in [
        ("ground_truth", "tunescape explain"),
        ("reduced_spaces", "tunescape reduce"),
        ("left_out", "tunescape optimize"),
        ("yahpo", "tunescape import path=lcbench"),
        ("scaling", "tunescape generate"),
        ("spread", "did you mean spreads"),
    ]:
        assert main(["study", f"study={name}", *keys]) == 2
        assert command in capsys.readouterr().err
    assert main(["study", "study=scaling,spreads", *keys, "launcher.workers=1"]) == 0
    printed = capsys.readouterr()
    assert "study=scaling: it needs ARLBench's landscapes" in printed.err
    assert printed.out.startswith("spreads: ")
    assert all(name in studying.study.__doc__ for name in running.STUDIES)
