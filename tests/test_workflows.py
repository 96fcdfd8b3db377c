"""`explain`, `reduce`, `optimize` and `describe` on surrogates, and what they would train."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tunescape
from tests.helpers import contents
from tests.synthetic import TASK, landscape_of, launch_on_the_peak, peak, peaked, random_configs
from tests.workflow import run, walk
from tunescape import InputError, surrogates, workflows
from tunescape.cli import main
from tunescape.generate import objective, sweep
from tunescape.landscapes.spaces import load_space

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def fitted():
    return {"landscape": peaked(), "surrogate": surrogates.fit(peaked()), "n_refits": 0}


@pytest.fixture
def folder(tmp_path):
    """The same landscape, as if imported, with runs of its task's own length."""
    landscape = peaked(40)
    landscape.budgets[:] = np.arange(1, 5) * TASK.budgets[-1] // 4
    tunescape.export(landscape, tmp_path / "cc_cartpole_dqn.csv")
    tunescape.import_file(tmp_path / "cc_cartpole_dqn.csv", tmp_path / "landscape")
    return tmp_path / "landscape"


@pytest.mark.parametrize("method", ["lpi", "ablation", "hypershap", "fanova", "pdp"])
def test_each_method_names_what_matters_and_shows_the_fit(fitted, method):
    result = workflows.explain(method=method, **fitted)
    first = next(iter(result.tables.values()))["hyperparameter"].dropna().iloc[0]
    assert first == "learning_rate"
    assert "limit set by seed noise" in str(result)
    assert fitted["surrogate"].quality.verdict in result.notes[-1]


def test_a_ranking_of_noise_is_unstable_and_a_true_one_is_not(fitted):
    def top_of_three_refits(landscape, **options):
        tables = workflows.explain(landscape, "fanova", n_samples=256, n_refits=3, **options).tables
        return next(table for title, table in tables.items() if "stability" in title).iloc[0]

    noise = landscape_of(np.random.default_rng(0).random((40, 1, 1)), random_configs(40))
    assert top_of_three_refits(noise)["top-3"] < 0.8
    assert top_of_three_refits(fitted["landscape"], surrogate=fitted["surrogate"])["top-3"] == 1


def test_configurations_are_chosen_by_percentile_position_or_file(fitted, tmp_path):
    landscape = fitted["landscape"]
    landscape.configs.iloc[[7]].to_csv(tmp_path / "one.csv", index=False, sep=";")
    where = {"percentile": [0, 100], "position": 7, "configs": tmp_path / "one.csv"}
    chosen = workflows.explain(**fitted, **where).about["at"]
    best, worst = landscape.scores().idxmax(), landscape.scores().idxmin()
    labels = [f"best (position {best})", f"percentile 100 (position {worst})", "position 7"]
    assert list(chosen) == [*labels, "given 1"]
    assert chosen["given 1"] == pytest.approx(chosen["position 7"])


def test_reduce_keeps_what_matters_and_writes_a_space(fitted, tmp_path):
    result = workflows.reduce(out=tmp_path / "space.yaml", size=2, **fitted | {"n_refits": 2})
    space = load_space(tmp_path / "space.yaml", TASK)
    assert set(space) == {"learning_rate", "buffer_prio_sampling"}
    assert space["learning_rate"] == fitted["landscape"].space["learning_rate"]
    assert result.about["best when reduced"] == pytest.approx(result.about["best"], abs=0.05)
    assert "2 of 2 halves make the same choice." in result.notes
    assert any("target_update_interval=100 for 1000" in note for note in result.notes)


def test_reduce_shows_what_the_baseline_loses_and_keeps_no_child_without_its_switch(tmp_path):
    configs = random_configs(100)
    scores = configs["buffer_alpha"].fillna(0) * 0.6 + peak(configs.assign(buffer_alpha=0)) * 0.2
    landscape = landscape_of(scores.to_numpy()[:, None, None], configs)
    result = workflows.reduce(landscape, tmp_path / "space.yaml", 1, n_refits=0)
    assert list(load_space(tmp_path / "space.yaml", TASK)) == ["buffer_prio_sampling"]
    assert result.about["best when reduced"] < result.about["best"] - 0.05


def test_a_search_on_a_surrogate_stores_a_result_and_no_runs(folder, tmp_path, capsys):
    surrogates.fit(tunescape.load(folder)).save(tmp_path / "model")
    before = contents(folder)
    keys = [f"landscape={folder}", f"surrogate={tmp_path / 'model'}", "optimizer=tpe", "n_trials=8"]
    assert main(["optimize", *keys]) == 0
    (result,) = workflows.stored_results(folder).values()
    assert contents(folder).keys() - before.keys() == {result.path}
    assert str(result) in capsys.readouterr().out
    trials = result.tables["best trials"]
    assert trials["score"].tolist() == pytest.approx(
        surrogates.load(tmp_path / "model").predict(trials)
    )


def test_results_are_kept_whole_beside_the_landscape(folder, capsys):
    for words in (["describe"], ["explain", "method=hypershap", "n_sources=5", "n_refits=0"]):
        assert main([*words, f"landscape={folder}"]) == 0
    described, game = workflows.stored_results(folder).values()
    assert capsys.readouterr().out == f"{described}\n{game}\n"
    assert len(described.tables["configurations"]) == 40
    assert len(game.tables["Moebius values"]) >= 255
    assert game.about["scale"] == vars(tunescape.load(folder).scale)
    game.path.write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="format 2, not 1"):
        workflows.stored_results(folder)


@pytest.mark.parametrize("launch", sorted(ROOT.glob("slurm/ground_truth/*")), ids=lambda p: p.stem)
def test_the_papers_launches_count_their_runs_and_write_nothing(
    launch, folder, capsys, monkeypatch
):
    (folder.parent / "tunescape").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (folder.parent / "tunescape").chmod(0o755)
    place = {"PATH": str(folder.parent), "RUNS": str(folder.parent), "LANDSCAPES": folder.name}
    keys = [ROOT / "slurm/profiles/gpu.yaml", "dry_run=true"]
    before = contents(folder)
    assert main(subprocess.check_output([launch, *keys], text=True, env=place).splitlines()) == 0
    count = int(re.search(r"real training: (\S+)", capsys.readouterr().err)[1].replace(",", ""))
    assert count % 30 == 0
    assert 3 * 30 * 500 < count < 3 * 30 * 907 if launch.stem == "lpi" else 5000 < count < 20000
    assert contents(folder) == before


def test_bad_questions_are_refused_with_their_cause(folder, fitted, tmp_path, capsys):
    fitted["surrogate"].save(tmp_path / "short")
    (tmp_path / "gamma.csv").write_text(random_configs(1).assign(gamma=0.5).to_csv(index=False))
    for words, cause in [
        ("explain method=shap", "did you mean hypershap"),
        ("explain percentile=120", "percentile must be a number from 0 to 100"),
        ("explain position=40", "position must be a whole number from 0 to 39"),
        ("explain position=best", "position takes numbers"),
        ("explain n_sources=5", "method=lpi takes no n_sources"),
        ("explain method=fanova position=1", "takes no configurations"),
        ("explain n_seeds=5", "n_seeds needs ground_truth=true"),
        (f"explain configs={tmp_path}/gamma.csv", "gamma is outside the space"),
        (f"explain surrogate={tmp_path}/short", "is of runs of 4000 steps"),
        ("reduce out=x size=13", "size must be a whole number from 1 to 12"),
        ("optimize name=sample", "design 'sample' is not this search's"),
        ("explain method=hypershap position=1 n_sources=5", "n_sources is for random sources"),
        (f"describe out={tmp_path}", "is not a regular file"),
        ("optimize name=../x", "design must be lower-case"),
    ]:
        assert main([*words.split(), f"landscape={folder}"]) == 2
        assert cause in capsys.readouterr().err
    with pytest.raises(InputError, match="`import` makes one"):
        workflows.explain(**fitted, ground_truth=True)


def test_a_result_replaces_neither_its_input_nor_another_surrogates(folder, capsys):
    source = folder.parent / "cc_cartpole_dqn.csv"
    assert main(["describe", f"landscape={source}", f"out={source}"]) == 2
    assert "is the input" in capsys.readouterr().err
    for rows in (range(40), range(30)):
        model = surrogates.fit(tunescape.load(folder).select(rows), n_folds=3)
        workflows.explain(folder, surrogate=model, n_refits=0)
    assert len(workflows.stored_results(folder)) == 2


def test_a_search_resumes_beside_a_design_of_any_name_but_not_under_other_options(
    folder, monkeypatch
):
    monkeypatch.setattr(objective, "launch", launch_on_the_peak)
    other = folder.parent / "other"
    tunescape.import_file(folder.parent / "cc_cartpole_dqn.csv", other, design="mine")
    for n_trials in (8, 12):
        workflows.optimize(other, "random", n_trials, runner=workflows.Runner(n_seeds=2))
    assert tunescape.load(other, "random").counts()["done"] == 24
    for change, key in [({"seed": 1}, "seed"), ({"runner": workflows.Runner(1)}, "n_seeds")]:
        with pytest.raises(InputError, match=f"its {key} differs"):
            workflows.optimize(other, "random", 16, **change)


def test_joined_designs_keep_each_hyperparameters_kind_of_range(tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "launch", launch_on_the_peak)
    for name in ("ppo_hypershap", "ppo_expert"):
        sweep.generate("cc_acrobot_ppo", tmp_path, space=name, design=name, n_configs=3, n_seeds=1)
    joined = tunescape.load(tmp_path, "ppo_hypershap+ppo_expert")
    assert (
        joined.space["learning_rate"]
        == tunescape.load(tmp_path, "ppo_expert").space["learning_rate"]
    )
    assert (joined.configs["learning_rate"][:3] == joined.task.baseline["learning_rate"]).all()
    assert joined.select([0]).space == joined.space


def test_a_users_table_is_explained_and_reduced_but_not_trained(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stream = np.random.default_rng(0)
    table = pd.DataFrame({"kind": stream.choice(["sgd", "adam"], 60), "rate": stream.random(60)})
    table["momentum"] = pd.Series(stream.random(60)).where(table["kind"] == "sgd")
    table.assign(loss=2 - table["momentum"].fillna(0) + table["rate"] / 50).to_csv(
        "t.csv", index=False
    )
    table.head(1).to_csv("one.csv", index=False)
    keys = ["landscape=t.csv", "score=loss", "direction=minimize", "n_refits=0"]
    assert "given 1:" in run(capsys, "explain", *keys, "configs=one.csv").out
    assert "with the rest at rate=" in " ".join(
        run(capsys, "reduce", *keys, "size=2", "out=s.yaml").out.split()
    )
    reduced = tunescape.load("t.csv", score="loss", direction="minimize", space="s.yaml").space
    assert (list(reduced), len(reduced.conditions)) == (["kind", "momentum"], 1)
    assert main(["optimize", *keys[:3]]) == 2
    assert "cannot train" in capsys.readouterr().err


def test_the_workflow_from_a_sweep_to_checked_explanations(
    unbroken, tmp_path, capsys, monkeypatch, kept_workers
):
    monkeypatch.chdir(tmp_path)
    alone = ["launcher.workers=1"]
    walk(unbroken, capsys, alone, lambda words: run(capsys, *words, *alone).err)
