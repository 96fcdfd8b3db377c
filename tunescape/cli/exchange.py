"""The commands that bring results in and take them out."""

import tunescape
from tunescape import configs
from tunescape.cli.common import (
    READING_KEYS,
    as_task,
    described,
    given,
    loaded,
    print_best,
    require,
    take,
)


def example(arguments: dict[str, str]) -> None:
    """Copy a real Acrobot PPO landscape into a folder, to try the analyses without training.

    usage: tunescape example out=DIR [design=sample]

    It has 512 configurations x 3 seeds. What DIR holds already is kept. This adds two seeds:

      tunescape generate task=cc_acrobot_ppo configs=DIR/published.csv n_configs=512 \\
          n_seeds=5 out=DIR
    """
    require(arguments, "out", optional=("design",))
    landscape = tunescape.example(**arguments)
    print(f"{landscape}\nwritten to {arguments['out']}")
    print_best(landscape)


def import_(arguments: dict[str, str]) -> None:
    """Store results from a file or a public dataset as a landscape.

    usage: tunescape import path=FILE|FOLDER|NAME out=DIR [key=value ...]

    Reads ARLBench, HPO-RL-Bench, LCBench, PD1, HPOlib, SMAC3, Optuna, and your own CSV or Parquet
    table. These names are downloaded: arlbench:TASK, arlbench:smac/TASK, hpo_rl_bench:ENV_ALGO,
    lcbench:DATASET, pd1:GROUP and hpolib:hpnnet_convex.

      task=NAME            which of a file's tasks; for ARLBench, if the file's name does not tell,
                           with any task.FIELD=VALUE
      score=NAME           your table's score column, or which of a dataset's measures
      budget=N             score at this budget, if not the largest
      placeholder=-1,-99   the scores that stand for a crash, or none; a table, SMAC3 or Optuna
      floor=VALUE          count their worse scores as this, so an exploded run flattens nothing
      design=sample        the name under which the folder keeps these runs
      optimizer_seed=N     only one of ARLBench's optimiser runs
      part=matched_phase1  only one of PD1's files

    For your own table:
      direction=maximize   or minimize; needed unless the score's name tells
      space=FILE           .yaml, .json or .pcs; otherwise the space is inferred
      hyperparameters=A,B  only these columns
      ignore=A,B           not these columns
      seed_column=NAME     if not seed; likewise budget_column=NAME
      budget=last          score each run at its last row, if curves end at different steps
      columns=A,B,C        the names of all columns, if there is no header
    """
    require(arguments, "path", "out")
    options = given(take(arguments, "path", "out", *READING_KEYS))
    keys = ["path", "out", *(key for key in READING_KEYS if key != "task")]
    if any(key.startswith("task.") for key in arguments):
        require(options, "task")
        config = configs.compose("import", {"task": options["task"]} | arguments, other_keys=keys)
        options["task"] = as_task(options["task"], config["task"])
    else:
        require(arguments, optional=("task", *keys))
    landscape = tunescape.import_file(**options)
    print(f"{landscape}\n{described(landscape)}")


def export(arguments: dict[str, str]) -> None:
    """Write a landscape as a CSV file in ARLBench's layout.

    usage: tunescape export landscape=DIR out=FILE.csv [design=sample]

    landscape= may also be whatever `tunescape import` reads, with its keys.
    """
    require(arguments, "landscape", "out", optional=READING_KEYS)
    landscape = loaded(arguments)
    tunescape.export(landscape, arguments["out"])
    print(f"{landscape}\nwritten to {arguments['out']}")
