"""Generating through the Python interface, with real workers."""

import errno
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tunescape
from tests.helpers import N_CONFIGS, N_SEEDS, TINY, contents, generate_tiny, parts, stored_rows
from tunescape.generate import generate
from tunescape.generate.local.devices import Device, choose_lanes, gpu_devices, with_room_for

pytestmark = pytest.mark.usefixtures("kept_workers")


def test_every_run_is_stored_once_with_how_it_was_made(unbroken):
    landscape = tunescape.load(unbroken)
    assert landscape.returns.shape == (N_CONFIGS, N_SEEDS, 2)
    assert (landscape.status == "done").all()
    assert landscape.budgets.tolist() == [1024, 2048]
    assert len(np.unique(landscape.returns[..., -1])) > N_CONFIGS * N_SEEDS / 2
    rows = stored_rows(unbroken)
    assert len(rows) == N_CONFIGS * N_SEEDS
    assert rows[["lanes", "device", "versions"]].notna().all(axis=None)


def test_a_finished_landscape_is_left_alone(copy, caplog):
    before = contents(copy)
    caplog.set_level("INFO", "tunescape")
    assert generate_tiny(copy, n_configs=3, n_seeds=1).returns.shape == (3, 1, 2)
    assert "n_configs=10 n_seeds=3 in all, with 0 runs missing" in caplog.text
    generate_tiny(copy)
    assert contents(copy) == before


def test_more_configurations_and_seeds_train_only_what_is_new(unbroken, tmp_path):
    generate_tiny(tmp_path, n_configs=3, n_seeds=2, workers=1)
    grown = generate_tiny(tmp_path)
    assert len(stored_rows(tmp_path)) == N_CONFIGS * N_SEEDS
    np.testing.assert_array_equal(grown.returns, tunescape.load(unbroken).returns)
    np.testing.assert_array_equal(tunescape.load(tmp_path).returns, grown.returns)


def test_another_design_reuses_runs_and_leaves_the_sample_as_it_was(copy, tmp_path):
    sample = tunescape.load(copy)
    given = pd.concat(
        [sample.configs.iloc[[4, 2]], sample.configs.iloc[[0, 0]].assign(vf_coef=7.0)]
    )
    given.to_csv(tmp_path / "configs.csv", float_format="%.12g")
    with pytest.raises(tunescape.InputError, match="design=NAME"):
        generate_tiny(copy, configs=given, n_configs=None)

    other = generate_tiny(copy, configs=tmp_path / "configs.csv", n_configs=None, design="other")
    assert len(stored_rows(copy)) == (N_CONFIGS + 1) * N_SEEDS
    np.testing.assert_array_equal(other.returns[:2], sample.returns[[4, 2]])
    np.testing.assert_array_equal(other.returns[2], other.returns[3])
    assert other.space["vf_coef"].upper == 7
    pd.testing.assert_series_equal(tunescape.load(copy).scores(), sample.scores())


def test_given_configurations_come_first_and_the_rest_are_sampled(unbroken, tmp_path):
    given = pd.DataFrame({"hp_config.learning_rate": [0.5, 0.25]})
    configs = generate_tiny(tmp_path / "out", configs=given, dry_run=True).configs
    assert configs["learning_rate"][:2].tolist() == [0.5, 0.25]
    assert configs["minibatch_size"][:2].tolist() == [64, 64]
    pd.testing.assert_frame_equal(configs[2:], tunescape.load(unbroken).configs[2:])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("argument", [{"configs": [{"gamma": 1}]}, {"space": {"gamma": (0, 1)}}])
def test_an_argument_of_another_type_is_bad_input(argument, tmp_path):
    with pytest.raises(tunescape.InputError, match=r"must be .*, not a (list|dict)"):
        generate_tiny(tmp_path, **argument)


def test_imported_runs_do_not_answer_for_generated_ones(unbroken, tmp_path):
    tunescape.export(tunescape.load(unbroken), tmp_path / "runs.csv")
    tunescape.import_file(tmp_path / "runs.csv", tmp_path / "out", task=TINY, design="imported")
    assert (generate_tiny(tmp_path / "out", dry_run=True).status == "missing").all()


def test_a_diverged_run_is_a_result_and_scores_as_the_worst(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])  # as notebooks do; Python skips a Path
    configs = pd.DataFrame({"learning_rate": [1e-3, 1e30], "minibatch_size": 128})
    landscape = generate(TINY, tmp_path, configs=configs, n_seeds=2)
    assert landscape.status.tolist() == [["done", "done"], ["diverged", "diverged"]]
    assert landscape.scores()[1] <= landscape.run_scores()[0].min()
    before = contents(tmp_path)
    generate(TINY, tmp_path, configs=configs, n_seeds=2)
    assert contents(tmp_path) == before


def test_any_gymnax_environment_learns_by_name(tmp_path, quick_workers):
    task = tunescape.load_task("gymnax_ppo", environment="Catch-bsuite", total_steps=40_000)
    landscape = generate(
        task, tmp_path, configs=pd.DataFrame({"learning_rate": [0, 3e-3]}), n_seeds=2
    )
    idle, learner = landscape.final_returns()
    assert idle < 0
    assert learner > 0.9


def test_gpu_lanes_fill_memory_and_spread_evenly():
    gpu = Device("H100", 60 * 10**9, {})
    assert choose_lanes([gpu], TINY.protocol, bytes_per_run=10**6, n_runs=20_480) == 6827
    assert choose_lanes([gpu], TINY.protocol, bytes_per_run=10**8, n_runs=20_480) == 586
    assert choose_lanes([gpu] * 4, TINY.protocol, bytes_per_run=10**6, n_runs=100) == 25


def test_each_gpu_worker_sees_one_of_the_gpus_that_were_granted(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3, GPU-5f2a")
    devices = gpu_devices([("H100", 1), ("H100", 1)])
    assert [device.environment["CUDA_VISIBLE_DEVICES"] for device in devices] == ["3", "GPU-5f2a"]


def test_fewer_cores_train_when_each_run_needs_more_than_a_core_s_share():
    cores = [Device("core", 10**9, {}, cores=[0])] * 8
    assert len(with_room_for(cores, 10**9)) == 8
    roomy = with_room_for(cores, 3 * 10**9)
    assert len(roomy) == 2
    assert choose_lanes(roomy, TINY.protocol, 3 * 10**9, n_runs=100) == 1
    with pytest.raises(tunescape.InputError, match=r"needs 9\.0 GB of memory, and at most 8\.0"):
        with_room_for(cores, 9 * 10**9)


def test_a_run_that_cannot_fit_is_refused_with_its_size(tmp_path):
    task = tunescape.load_task("gymnax_dqn", environment="Breakout-MinAtar", total_steps=10**9)
    configs = pd.DataFrame({"buffer_size": [2 * 10**9]})
    # A billion transitions, of two 400-number observations and three numbers more.
    with pytest.raises(tunescape.InputError, match=r"one run needs 3,212\.0 GB"):
        generate(task, tmp_path / "out", configs=configs, n_seeds=1)
    assert not (tmp_path / "out").exists()


def test_a_folder_from_release_0_1_opens_whole_and_grows(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "data/format_1", tmp_path / "old")
    old = tunescape.load(folder)
    assert old.configs["learning_rate"][0] == 0.0007072430638977076
    assert old.returns[1, 1].tolist() == [-1299.02587890625, -1344.822509765625]
    grown = generate_tiny(folder, n_configs=2, n_seeds=3, workers=1)
    np.testing.assert_array_equal(grown.returns[:, :2], old.returns)
    assert len(stored_rows(folder)) == grown.counts()["done"] == 6


def test_a_part_that_another_node_compacted_away_is_no_error(copy, monkeypatch):
    stale, read_bytes = parts(copy)[0], Path.read_bytes

    def over_nfs(path):
        if path != stale:
            return read_bytes(path)
        path.rename(path.with_name("part-merged.parquet"))
        raise OSError(errno.ESTALE, "Stale file handle")

    monkeypatch.setattr(Path, "read_bytes", over_nfs)
    assert (tunescape.load(copy).status == "done").all()
