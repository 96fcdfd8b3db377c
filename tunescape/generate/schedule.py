"""How long a run really is: ARLBench rounds up to whole blocks between checkpoints.

A block is some vector steps and the updates that follow them. `settings` are one run's.
"""

from collections.abc import Mapping
from typing import Any


def block_length(settings: Mapping[str, Any]) -> int:
    """In environment steps."""
    return settings["n_envs"] * settings["n_steps" if "n_steps" in settings else "train_freq"]


def blocks_per_checkpoint(settings: Mapping[str, Any]) -> int:
    return -(-settings["total_steps"] // (settings["n_checkpoints"] * block_length(settings)))


def run_length(settings: Mapping[str, Any]) -> int:
    """In environment steps."""
    return settings["n_checkpoints"] * blocks_per_checkpoint(settings) * block_length(settings)
