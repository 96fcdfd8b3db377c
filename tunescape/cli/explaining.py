"""The commands that explain, reduce and search a landscape."""

from typing import Any

from tunescape import configs
from tunescape.cli.common import given, require, take, take_landscape
from tunescape.cli.launching import composed
from tunescape.errors import InputError

_TRAINING_KEYS = ("n_seeds", "engine", "launcher", "dry_run")


def describe(arguments: dict[str, str]) -> None:
    """Print a landscape's statistics: spread, reachability and noise.

    usage: tunescape describe landscape=DIR [metric=final] [design=sample] [out=FILE.json]

    The result, with each configuration's interval and place on an MDS map, is kept in DIR/results.
    """
    source = take_landscape(arguments)
    require(arguments, optional=("metric", "out"))
    from tunescape import workflows

    print(workflows.describe(**source | arguments))


def explain(arguments: dict[str, str]) -> None:
    """Say which hyperparameters matter, by a surrogate and, if asked, by real training.

    usage: tunescape explain landscape=DIR [method=lpi] [key=value ...]

      method=lpi           importance near a configuration, by default the best; n_points=100
      method=ablation      the path from a configuration, by default the median, to the target
      method=hypershap     Shapley and Moebius values of going to the target; n_sources=100
      method=fanova        shares of the variance over the whole space; n_samples=4096
      method=pdp           partial dependence; n_points=20 n_samples=256

      percentile=0,25,50   configurations by rank, counted from the best
      position=3,17        or by position
      configs=FILE.csv     or from a file
      target=N|FILE.csv    where paths and games end, if not at the best

      surrogate=DIR        from `fit`; by default model=auto is fitted
      n_refits=5           how many refits test the ranking's stability
      metric=final  design=sample  seed=0
      out=FILE.json        keep the result here, not in DIR/results

      ground_truth=true    do the same on real training, and compare; the same command resumes
        n_seeds=N            if not as many as the landscape has
        dry_run=true         only count the runs and estimate their time
        engine=, launcher=   and their keys, as for `generate`
    """
    texts = take_landscape(arguments) | take(arguments, "configs", "surrogate", "out")
    lists = given(take(arguments, "percentile", "position"))
    options = {key: [_number(key, item) for item in text.split(",")] for key, text in lists.items()}
    target = arguments.pop("target", "")
    config, runner, training_keys = _with_runner(
        "explain", arguments, [*texts, "percentile", "position", "target"]
    )
    if not isinstance(config["ground_truth"], bool):
        raise InputError(f"ground_truth must be true or false, not {config['ground_truth']!r}")
    if training_keys and not config["ground_truth"]:
        raise InputError(f"{training_keys[0]} needs ground_truth=true")
    from tunescape import workflows

    config["ground_truth"] = config["ground_truth"] and runner
    config["target"] = int(target) if target.isdecimal() else target or None
    if result := workflows.explain(**given(config | texts | options)):
        print(result)


def reduce(arguments: dict[str, str]) -> None:
    """Write a smaller space, of the hyperparameters whose HyperSHAP coalitions weigh most.

    usage: tunescape reduce landscape=DIR out=SPACE.yaml [size=3] [key=value ...]

      surrogate=DIR    from `fit`; by default model=auto is fitted
      n_refits=10      how many halves of the landscape test the choice's stability
      n_sources=100  metric=final  design=sample  seed=0

    `generate space=SPACE.yaml` fixes the other hyperparameters at ARLBench's baseline values.
    """
    require(arguments, "landscape", "out")
    texts = take_landscape(arguments) | take(arguments, "out", "surrogate")
    config = configs.compose("reduce", arguments, other_keys=texts)
    from tunescape import workflows

    print(workflows.reduce(**given(config | texts)))


def optimize(arguments: dict[str, str]) -> None:
    """Search for better configurations, starting from what the landscape knows.

    usage: tunescape optimize landscape=DIR [optimizer=smac] [n_trials=256] [key=value ...]

      optimizer=smac       or tpe, gp or random
      batch_size=N         configurations trained at a time; by default an eighth of n_trials
      warm_start=false     ignore the landscape's scores
      metric=final  design=sample  seed=0
      surrogate=DIR        search on this, not on real training

    On real training the same command resumes or extends the search:
      name=NAME            the design that keeps its runs; by default the optimiser's name
      n_seeds=N            if not as many as the landscape has
      dry_run=true         only count the runs and estimate their time
      engine=, launcher=   and their keys, as for `generate`
    """
    texts = take_landscape(arguments) | take(arguments, "surrogate", "name")
    config, runner, training_keys = _with_runner("optimize", arguments, list(texts))
    if training_keys and texts["surrogate"]:
        raise InputError(f"{training_keys[0]} is for real training, not for surrogate=")
    from tunescape import workflows

    runner = None if texts["surrogate"] else runner
    if result := workflows.optimize(**given(config | texts), runner=runner):
        print(result)


def _with_runner(
    command: str, arguments: dict[str, str], other_keys: list[str]
) -> tuple[dict[str, Any], Any, list[str]]:
    """The command's own config, its `Runner`, and the keys that were given for that."""
    keys = [key for key in arguments if key.startswith(_TRAINING_KEYS)]
    config, how = composed(command, arguments, other_keys)
    if not any(key.startswith("engine") for key in keys):
        del how["engine"]
    from tunescape.workflows import Runner

    return config, Runner(config.pop("n_seeds"), dry_run=config.pop("dry_run"), **how), keys


def _number(key: str, text: str) -> float:
    try:
        return float(text.strip("[] "))
    except ValueError as error:
        raise InputError(f"{key} takes numbers with commas between them, not {text!r}") from error
