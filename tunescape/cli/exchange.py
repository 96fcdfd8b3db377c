"""The commands that bring results in and take them out."""

import tunescape
from tunescape import configs
from tunescape.cli.common import as_task, given, loaded, require, take


def import_(arguments: dict[str, str]) -> None:
    """Store a CSV file in ARLBench's layout as a landscape.

    usage: tunescape import path=FILE out=DIR [task=NAME] [design=sample]

    The task comes from the file's name unless task= gives it, with any task.FIELD=VALUE. The
    budgets always come from the file.
    """
    require(arguments, "path", "out")
    texts = take(arguments, "path", "out", "design")
    config = configs.compose("import", arguments, other_keys=texts)
    task = as_task(arguments["task"], config["task"]) if "task" in arguments else None
    print(tunescape.import_file(task=task, **given(texts)))


def export(arguments: dict[str, str]) -> None:
    """Write a landscape as a CSV file in ARLBench's layout.

    usage: tunescape export landscape=DIR out=FILE.csv [design=sample]
    """
    require(arguments, "landscape", "out", optional=("design", "task"))
    landscape = loaded(arguments)
    tunescape.export(landscape, arguments["out"])
    print(f"{landscape}\nwritten to {arguments['out']}")
