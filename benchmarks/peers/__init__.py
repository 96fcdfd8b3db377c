"""The tools that tunescape is measured against, each in an environment of its own."""

import subprocess
from pathlib import Path

from tunescape.generate.arlbench import installation

FOLDER = Path(__file__).parent
REJAX_PPO = FOLDER / "rejax_ppo.py"
# The newest JAX is its fastest. rejax fails on later gymnax, and this one needs six unannounced.
_REJAX = ["rejax==0.1.3", "gymnax==0.0.9", "six", "jax==0.12.2", "flax==0.12.13"]


def interpreter(peer):
    """The Python of "arlbench" or "rejax", whose environment is made on first use."""
    if peer == "arlbench":
        return installation.interpreter(installation.install())
    environment = FOLDER.with_name(".peers") / peer
    python, ready = environment / "bin" / "python", environment / "ready"
    if not (ready.exists() and ready.read_text().split() == _REJAX):
        from uv import find_uv_bin

        uv = [find_uv_bin(), "--quiet", "--no-config"]
        subprocess.run([*uv, "venv", "--clear", "--python", "3.14", environment], check=True)
        subprocess.run(
            [*uv, "pip", "install", "--compile-bytecode", "-p", python, *_REJAX], check=True
        )
        ready.write_text(" ".join(_REJAX))
    return python


def ppo_runs(published, n_seeds):
    """As `REJAX_PPO` takes them, but for their lanes."""
    configs = published.configs.sort_values("minibatch_size").to_dict("records")
    protocol = published.task.protocol
    return [protocol | config | {"seed": seed} for config in configs for seed in range(n_seeds)]


def tenth_of(run):
    return run | {"total_steps": run["total_steps"] // 10, "n_checkpoints": 1}
