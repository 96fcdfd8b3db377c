"""The tools that tunescape is measured against, each in an environment of its own."""

import subprocess
from pathlib import Path

from uv import find_uv_bin

from tunescape.generate.arlbench import installation

FOLDER = Path(__file__).parent
_REJAX = ["rejax==0.1.3", "gymnax==0.0.9", "jax==0.6.2", "flax<0.11"]


def interpreter(peer):
    """The Python of "arlbench" or "rejax", whose environment is made on first use."""
    if peer == "arlbench":
        return installation.interpreter(installation.install())
    environment = FOLDER.with_name(".peers") / peer
    python, ready = environment / "bin" / "python", environment / "ready"
    if not ready.exists():
        uv = [find_uv_bin(), "--quiet", "--no-config"]
        subprocess.run([*uv, "venv", "--clear", "--python", "3.11", environment], check=True)
        subprocess.run(
            [*uv, "pip", "install", "--compile-bytecode", "-p", python, *_REJAX], check=True
        )
        ready.touch()
    return python
