"""The tools that tunescape is measured against, each in an environment of its own."""

import subprocess
from pathlib import Path

from uv import find_uv_bin

FOLDER = Path(__file__).parent
_REQUIREMENTS = {
    # With today's versions of its dependencies, the release fails on import.
    "arlbench": ["--exclude-newer", "2024-06-30", "arlbench[envpool]", "numpy<2"],
    "rejax": ["rejax==0.1.3", "gymnax==0.0.9", "jax==0.6.2", "flax<0.11"],
}


def interpreter(peer):
    """The Python of a peer's environment, which is made on first use."""
    environment = FOLDER.with_name(".peers") / peer
    python, ready = environment / "bin" / "python", environment / "ready"
    if not ready.exists():
        uv = [find_uv_bin(), "--quiet", "--no-config"]
        subprocess.run([*uv, "venv", "--clear", "--python", "3.11", environment], check=True)
        install = ["pip", "install", "--compile-bytecode", "-p", python]
        subprocess.run([*uv, *install, *_REQUIREMENTS[peer]], check=True)
        ready.touch()
    return python
