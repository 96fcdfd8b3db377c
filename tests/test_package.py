"""The layout's rules, and the package as it is installed."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.helpers import command, tiny_command

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "configs": {"errors"},
    "landscapes": {"configs", "errors"},
    "generate": {"__version__", "configs", "errors", "landscapes", "lazy", "wording"},
    "surrogates": {"errors", "landscapes", "lazy"},
    "analysis": {"errors", "landscapes", "lazy"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    source = "".join(path.read_text() for path in (ROOT / "tunescape" / layer).rglob("*.py"))
    imported = set(re.findall(r"(?:from|import) tunescape(?:\.| import )(\w+)", source))
    assert imported
    assert imported <= MAY_IMPORT[layer] | {layer}


def test_the_wheel_alone_runs_the_main_job(tmp_path, monkeypatch):
    subprocess.run([find_uv_bin(), "build", "-q", "--wheel", "-o", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    where = subprocess.check_output([sys.executable, "-c", "import tunescape; print(tunescape)"])
    assert str(tmp_path / "site") in where.decode()
    assert b"512 configurations" in subprocess.check_output(command("example", out="example"))
    assert b"30 done" in subprocess.check_output(tiny_command("landscape"))


def test_the_readme_and_ci_run_the_same_tests():
    (line,) = re.findall(r"^.*pytest$", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert line in (ROOT / ".ci/run").read_text().splitlines()
