"""The landscape that comes with the package."""

import numpy as np
import pandas as pd
import pytest

import tunescape
from benchmarks.ship_example import ship
from tests.helpers import contents, parts, stored_rows
from tests.synthetic import launch_on_the_peak
from tunescape.cli import main
from tunescape.generate import generate, sweep
from tunescape.landscapes import shipped

TASK = "cc_acrobot_ppo"


@pytest.fixture
def made_up_training(monkeypatch):
    monkeypatch.setattr(sweep, "launch", launch_on_the_peak)


def test_the_copy_is_whole_and_a_second_one_changes_nothing(tmp_path, capsys):
    assert main(["example", f"out={tmp_path}"]) == 0
    assert "512 configurations x 3 seeds" in capsys.readouterr().out
    columns = ["identity", "seed", "status", "returns", "lanes", "device", "versions"]
    ours, theirs = (
        stored_rows(folder)[columns].sort_values(columns[:2], ignore_index=True)
        for folder in (tmp_path, shipped.FOLDER)
    )
    pd.testing.assert_frame_equal(ours, theirs)
    assert "Becktepe" in (tmp_path / "CREDIT.txt").read_text()

    before = contents(tmp_path)
    assert tunescape.example(tmp_path).returns.shape == (512, 3, 10)
    assert contents(tmp_path) == before
    parts(tmp_path)[0].unlink()
    tunescape.example(tmp_path)
    assert len(stored_rows(tmp_path)) == len(theirs)


def test_more_seeds_and_configurations_reuse_its_runs(tmp_path):
    """After a new revision of the engine, the example must be trained again."""
    example = tunescape.example(tmp_path)
    configs = tmp_path / "published.csv"
    grown = generate(TASK, tmp_path, configs=configs, n_configs=520, n_seeds=4, dry_run=True)
    np.testing.assert_array_equal(grown.returns[:512, :3], example.returns)
    assert grown.counts()["done"] == example.counts()["done"] > 0


def test_a_folder_s_own_runs_and_files_stand(tmp_path, made_up_training):
    generate(TASK, tmp_path, configs=shipped.FOLDER / "published.csv", n_configs=40, n_seeds=4)
    (tmp_path / "published.csv").write_text("mine")
    own, before = tunescape.load(tmp_path), contents(tmp_path)
    with pytest.raises(tunescape.InputError, match="would enlarge design 'sample'"):
        tunescape.example(tmp_path)
    assert contents(tmp_path) == before
    both = tunescape.example(tmp_path, design="example")
    assert before.items() <= contents(tmp_path).items()
    np.testing.assert_array_equal(tunescape.load(tmp_path).returns, own.returns)
    np.testing.assert_array_equal(both.returns[:40], own.returns[:, :3])
    np.testing.assert_array_equal(both.returns[40:], tunescape.load(shipped.FOLDER).returns[40:])


def test_another_sample_needs_a_name_and_another_protocol_is_refused(
    tmp_path, copy, made_up_training, capsys
):
    other = tmp_path / "other"
    generate(TASK, other, n_configs=2, n_seeds=1)
    before = contents(tmp_path)
    for out, cause in [(other, "add design=NAME"), (copy, "another protocol")]:
        assert main(["example", f"out={out}"]) == 2
        assert cause in capsys.readouterr().err
    assert contents(tmp_path) == before
    assert main(["example", f"out={other}", "design=example"]) == 0
    assert [len(tunescape.load(other, name).configs) for name in (None, "example")] == [2, 512]


def test_it_begins_with_the_published_configurations_and_ranks_them_alike(published):
    ours, theirs = tunescape.load(shipped.FOLDER), tunescape.load(published / f"{TASK}.csv.gz")
    pd.testing.assert_frame_equal(ours.configs.head(256), theirs.configs)
    assert ours.scores("auc").corr(theirs.scores("auc"), method="spearman") > 0.8


def test_shipping_keeps_the_sample_s_results_in_one_part_without_timings(copy, tmp_path):
    out, before = tmp_path / "shipped", contents(copy)
    ship(copy, out)
    np.testing.assert_array_equal(ship(copy, out).returns, tunescape.load(copy).returns)
    assert contents(copy) == before
    assert len(parts(out)) == 1
    assert "seconds" not in stored_rows(out)
    parts(copy)[0].unlink()
    with pytest.raises(SystemExit, match="finish it"):
        ship(copy, out)


def test_what_is_shipped_is_complete_and_small():
    assert tunescape.load(shipped.FOLDER).counts()["done"] == 512 * 3
    assert sum(map(len, contents(shipped.FOLDER).values())) < 500_000
