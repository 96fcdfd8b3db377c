"""The ARLBench release as an engine. The first run of these tests installs it."""

import sys

import numpy as np
import pandas as pd
import pytest

import tunescape
from tests.helpers import stored_rows, tiny_arguments
from tunescape import configs
from tunescape.cli import main
from tunescape.generate import Arlbench, generate

SHORT = {"total_steps": 512, "n_checkpoints": 2, "n_eval_episodes": 8, "hidden_size": 8}


@pytest.fixture(scope="module")
def environment():
    return Arlbench().prepared(for_gpus=False).environment


def test_sac_follows_the_published_protocol_and_a_crash_fails_one_run(
    environment, tmp_path, monkeypatch
):
    monkeypatch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")  # the runs are short
    task = tunescape.load_task("cc_pendulum_sac", **SHORT)
    table = pd.DataFrame(
        {
            "learning_starts": [256, 256, 0],
            "reward_scale": [1, 0.01, 1],
            "buffer_batch_size": 32,
            "buffer_size": [1000, 1000, 16],  # the release refuses a buffer smaller than a batch
            "learning_rate": 0.01,
        }
    )
    with pytest.raises(tunescape.TunescapeError, match="1 run failed"):
        generate(task, tmp_path, configs=table, n_seeds=1, engine=Arlbench(environment))
    landscape = tunescape.load(tmp_path)
    assert landscape.status.ravel().tolist() == ["done", "done", "failed"]
    assert "sample_batch_size must be less" in landscape.errors[2, 0]
    # Left to itself, the release would ignore the scale, and start learning at step 2,048.
    (untrained, trained), (also_untrained, scaled) = landscape.returns[:2, 0]
    assert untrained == also_untrained < -500
    assert abs(trained - scaled) > 1 and scaled < -500  # evaluation is not scaled
    assert stored_rows(tmp_path)["versions"].str.contains("arlbench 0.1.3, jax 0.4.26").all()

    batched = generate(task, tmp_path, configs=table, n_seeds=1, design="other", dry_run=True)
    assert np.all(batched.status == "missing")


def test_the_environment_is_made_once(environment, capsys):
    before = (environment / "pyvenv.cfg").stat()
    assert main(["install-arlbench"]) == 0
    assert capsys.readouterr() == (f"{environment}\n", "")
    assert (environment / "pyvenv.cfg").stat().st_mtime_ns == before.st_mtime_ns


def test_another_folder_is_refused_and_left_alone(tmp_path, capsys):
    (tmp_path / "notes.txt").touch()
    assert main(["install-arlbench", f"out={tmp_path}"]) == 2
    assert "is not a Python environment" in capsys.readouterr().err
    keys = {"engine": "arlbench", "engine.environment": sys.prefix}
    assert main(tiny_arguments(tmp_path / "out", **keys)) == 2
    assert "has no ARLBench" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_every_published_task_can_be_planned(tmp_path):
    names = [name for name in configs.options("task") if not name.startswith("gymnax")]
    assert len(names) == 42
    for name in names:
        options = {"engine": "arlbench", "launcher": "slurm", "dry_run": True}
        landscape = generate(name, tmp_path, n_configs=2, n_seeds=1, **options)
        assert landscape.counts()["missing"] == 2
