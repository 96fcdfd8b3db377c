"""The commands. Each imports what it needs when it runs, so that help is quick."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tunescape
from tunescape import configs
from tunescape.errors import InputError, unknown

if TYPE_CHECKING:
    from tunescape import Landscape


def generate(arguments: dict[str, str]) -> None:
    """Train the runs that a landscape lacks, and print its best configurations.

    usage: tunescape generate task=NAME out=DIR [key=value ...]

      task=NAME             such as cc_acrobot_ppo; or gymnax_ppo with task.environment=NAME
      task.FIELD=VALUE      any protocol field, such as task.total_steps=100000
      out=DIR               the landscape; the same command resumes or extends it
      n_configs=256         how many configurations
      n_seeds=10            how many seeds for each
      configs=FILE.csv      train these first: a column per hyperparameter, empty if inactive
      space=NAME|FILE       the space to sample, if not the task's
      sampler_seed=0        which sample
      design=sample         the name under which the folder keeps this list of runs
      engine.lanes=N        runs at once on each core or GPU, if not chosen from the device
      engine.snapshot_seconds=60   save unfinished runs at a checkpoint after this much work
      launcher.workers=N    the most cores or GPUs to use, if not all
      dry_run=true          say what would be trained, and write nothing
    """
    _require(arguments, "task", "out")
    texts = _take(arguments, "out", "configs", "space", "design")
    config = configs.compose("generate", arguments, other_keys=texts)
    task = _task(arguments["task"], config.pop("task"))
    options = config.pop("engine") | config.pop("launcher") | config | _given(texts)

    from tunescape.generate import generate

    landscape = generate(task, **options)
    print(landscape)
    if not config["dry_run"]:
        _print_best(landscape)


def status(arguments: dict[str, str]) -> None:
    """Count a landscape's runs, and show its failures and best configurations.

    usage: tunescape status landscape=DIR [design=sample]
           tunescape status landscape=FILE.csv [task=NAME]
    """
    _require(arguments, "landscape", optional=("design", "task"))
    landscape = _load(arguments)
    print(landscape)
    for error, count in Counter(landscape.errors[landscape.status == "failed"]).most_common():
        print(f"{count} failed: {error}")
    if Path(arguments["landscape"]).expanduser().is_dir():
        from tunescape.landscapes.store import Store

        print("designs:", ", ".join(Store(arguments["landscape"]).designs.names()))
    _print_best(landscape)


def import_(arguments: dict[str, str]) -> None:
    """Store a CSV file in ARLBench's layout as a landscape.

    usage: tunescape import path=FILE out=DIR [task=NAME] [design=sample]

    The task comes from the file's name unless task= gives it, with any task.FIELD=VALUE. The
    budgets always come from the file.
    """
    _require(arguments, "path", "out")
    texts = _take(arguments, "path", "out", "design")
    config = configs.compose("import", arguments, other_keys=texts)
    task = _task(arguments["task"], config["task"]) if "task" in arguments else None
    print(tunescape.import_file(task=task, **_given(texts)))


def export(arguments: dict[str, str]) -> None:
    """Write a landscape as a CSV file in ARLBench's layout.

    usage: tunescape export landscape=DIR out=FILE.csv [design=sample]
    """
    _require(arguments, "landscape", "out", optional=("design", "task"))
    landscape = _load(arguments)
    tunescape.export(landscape, arguments["out"])
    print(f"{landscape}\nwritten to {arguments['out']}")


COMMANDS = {"generate": generate, "status": status, "import": import_, "export": export}


def _require(
    arguments: dict[str, str], *keys: str, optional: tuple[str, ...] | None = None
) -> None:
    """With `optional`, also refuse every other key. Without it, that is left to Hydra's config."""
    if optional is not None:
        for key in arguments.keys() - {*keys, *optional}:
            raise unknown("key", key, [*keys, *optional])
    for key in keys:
        if key not in arguments:
            raise InputError(f"{key}= is missing; --help lists the keys")


def _take(arguments: dict[str, str], *keys: str) -> dict[str, str | None]:
    """Remove paths and names, whose commas and brackets Hydra's grammar would trip on."""
    return {key: arguments.pop(key, None) for key in keys}


def _given(texts: dict[str, str | None]) -> dict[str, Any]:
    return {key: text for key, text in texts.items() if text is not None}


def _load(arguments: dict[str, str]) -> "Landscape":
    return tunescape.load(arguments["landscape"], arguments.get("design"), arguments.get("task"))


def _task(name: str, config: dict[str, Any]) -> Any:
    from tunescape.landscapes.tasks import Task

    return Task.from_config(name, config)


def _print_best(landscape: "Landscape") -> None:
    best = landscape.best()
    if len(best):
        final = landscape.final_returns()[best.index].map("{:.1f}".format)
        best.insert(1, "return", final)
        print("\nBest configurations, by final score over seeds:")
        print(
            best.rename_axis("config", axis=1).to_string(float_format="{:.3g}".format, na_rep="-")
        )
