"""HPO-RL-Bench: a JSON file for each run, whose name holds its configuration and seed."""

import logging
import re
from pathlib import Path

import numpy as np
import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes.importers.assembly import assemble, curve_results
from tunescape.landscapes.importers.inferred_spaces import inferred
from tunescape.landscapes.importers.members import expecting, members
from tunescape.landscapes.importers.options import MAXIMIZE, Options, chosen
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.tables import plain
from tunescape.landscapes.tasks import Task

_NUMBER = r"\d+(?:\.\d+)?(?:e-\d+)?"
# Schedules (lr_-3-3-4) and stray reruns (_eval_1.json) do not match.
_STATIC_RUN = re.compile(
    rf"(?P<environment>.+)_(?P<algorithm>PPO|A2C|DQN|DDPG|SAC|TD3)(?:_random)?"
    rf"_lr_(?P<exponent>-\d)_gamma_(?P<gamma>{_NUMBER})"
    rf"(?P<others>(?:_(?:clip|epsilon|tau|layers|units)_{_NUMBER})*)"
    r"_seed(?P<seed>\d+)(?:_eval)?\.json"
)
log = logging.getLogger(__name__)


def read(path: Path, options: Options) -> Landscape:
    """One grid, named like Enduro-v0_PPO or Enduro-v0_PPO_extended. Curves align by position."""
    options.allow("HPO-RL-Bench", "task", "budget")
    environments: dict[str, str] = {}
    curves: dict[tuple[tuple[tuple[str, float], ...], int], np.ndarray] = {}
    n_others = 0
    for member in members(path):
        if not (run := _STATIC_RUN.fullmatch(member.name)):
            n_others += member.name.endswith(".json")
            continue
        name = f"{run['environment']}_{run['algorithm']}" + "_extended" * (
            "layers" in run["others"]
        )
        environments[name] = run["environment"]
        if plain(name) == plain(options.name or next(iter(environments))):
            key = (_config(run), int(run["seed"]))
            if key in curves:
                raise InputError(f"{member.where} repeats a run of another file; give one folder")
            with expecting(member.where, "a run of HPO-RL-Bench"):
                returns = np.array(member.json()["returns_eval"], dtype=float).reshape(-1)
            curves[key] = returns if returns.size else np.array([np.nan])
    name = chosen(options.name, sorted(environments), "task", path)

    configs = {config: row for row, config in enumerate(sorted({config for config, _ in curves}))}
    rows = curve_results(
        [
            (configs[config], seed, np.arange(len(returns)) + 1, returns)
            for (config, seed), returns in curves.items()
        ]
    )
    task = Task.recorded(name, "HPO-RL-Bench", "return", MAXIMIZE, environment=environments[name])
    searched = inferred(pd.DataFrame(map(dict, configs)), path)
    if n_others:
        log.info("%s: %d files of schedules and reruns are left out", path, n_others)
    return assemble(task, searched, rows, path, options.budget)


def _config(run: re.Match[str]) -> tuple[tuple[str, float], ...]:
    words = run["others"].split("_")[1:]
    return (
        ("learning_rate", float(f"1e{run['exponent']}")),
        ("gamma", float(run["gamma"])),
        *zip(words[::2], map(float, words[1::2]), strict=True),
    )
