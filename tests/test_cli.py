import re
import subprocess
import sys

import numpy as np
import pytest

import tunescape
from tests.helpers import contents, tiny_arguments
from tunescape.cli import COMMANDS, main


def test_generate_shows_progress_and_the_best_configurations(
    unbroken, tmp_path, capsys, kept_workers
):
    out = tmp_path / "odd [name], ${x}=1"
    assert main(tiny_arguments(out)) == 0
    printed = capsys.readouterr()
    assert re.search(r"30/30 runs, [\d.]+k? steps/s, .* ETA", printed.err)
    best = tunescape.load(unbroken).best().index
    assert [int(line.split()[0]) for line in printed.out.splitlines()[-5:]] == best.tolist()


def test_export_import_and_status(unbroken, tmp_path, capsys):
    file, out = tmp_path / "runs.csv", tmp_path / "imported"
    assert main(["export", f"landscape={unbroken}", f"out={file}"]) == 0
    assert main(["import", f"path={file}", f"out={out}"]) == 2
    assert "add task=NAME" in capsys.readouterr().err
    assert main(["status", f"landscape={file}", "task=cc_pendulum_ppo"]) == 0
    assert main(["import", f"path={file}", f"out={out}", "task=cc_pendulum_ppo"]) == 0
    original, imported = tunescape.load(unbroken), tunescape.load(out)
    np.testing.assert_array_equal(imported.returns, original.returns)
    assert imported.configs.equals(original.configs)
    assert imported.budgets.tolist() == [1024, 2048]
    capsys.readouterr()
    assert main(["status", f"landscape={out}"]) == 0
    assert "(30 done, 0 diverged, 0 failed, 0 missing)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"task": "cc_acrobat_ppo"}, "unknown task 'cc_acrobat_ppo'; did you mean cc_acrobot_ppo"),
        ({"n_config": 3}, "unknown key 'n_config'; did you mean n_configs"),
        ({"task.total_step": 3}, "did you mean task.total_steps"),
        ({"engine": "fast"}, "unknown engine"),
        ({"space": "nowhere.yaml"}, "unknown space"),
        ({"n_seeds": 0}, "n_seeds must be a whole number from 1"),
        ({"n_configs": "1,2"}, "cannot read"),
        ({"n_configs": 10**9}, "limit of 50,000,000 returns"),
        ({"n_configs": 1, "n_seeds": 3 * 10**6}, "10 configurations x 3,000,000 seeds"),
        ({"task.gamma": 1.5}, "task.gamma must be a number from 0 to 1, not 1.5"),
        (
            {"task.total_steps": 4096},
            "another protocol: task.total_steps is 2048 there and 4096 here",
        ),
        ({"sampler_seed": 1}, "holds other runs"),
        ({"design": "../up"}, "design must be"),
        ({"configs": "configs.csv"}, "configs.csv, row 3, column minibatch_size must be a whole"),
        ({"out": "configs.csv"}, "is a file"),
        ({"out": "new", "task": "brax_ant_ppo"}, "but not ant; add engine=arlbench"),
        ({"out": "new", "task.environment": "Acrobot-v2"}, "did you mean Acrobot-v1"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(changes, message, copy, capfd, monkeypatch):
    monkeypatch.chdir(copy)
    (copy / "configs.csv").write_text("minibatch_size\n64\n0.5\n")
    before = contents(copy)
    assert main(tiny_arguments(**{"out": copy} | changes)) == 2
    printed = capfd.readouterr()
    assert printed.out == ""
    assert len(printed.err.splitlines()) == 1
    assert message in printed.err
    assert contents(copy) == before
    assert not (copy / "new").exists()


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"install-arlbench"}))
def test_each_command_has_help_and_names_a_missing_key(command, capsys):
    assert main([command, "--help"]) == 0
    assert f"usage: tunescape {command}" in capsys.readouterr().out
    assert main([command]) == 2
    assert "= is missing" in capsys.readouterr().err


def test_planning_and_status_do_not_import_jax(unbroken, tmp_path):
    commands = [tiny_arguments(tmp_path, dry_run="true"), ["status", f"landscape={unbroken}"]]
    program = f"""
import sys
from tunescape.cli import main
assert [main(words) for words in {commands}] == [0, 0]
assert "jax" not in sys.modules
"""
    planned = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert planned.returncode == 0, planned.stderr
    assert "30 runs to train" in planned.stderr
    assert not any(tmp_path.iterdir())
