"""tunescape maps how hyperparameters affect reinforcement learning.

usage: tunescape COMMAND key=value ...
"""

import inspect
import logging
import os
import sys
from collections.abc import Sequence

from tunescape.cli import exchange, explaining, modelling, reporting, studying, training
from tunescape.errors import InputError, TunescapeError, unknown

# Each imports what it needs when it runs, so that help is quick.
COMMANDS = {
    "example": exchange.example,
    "generate": training.generate,
    "status": training.status,
    "wait": training.wait,
    "cancel": training.cancel,
    "import": exchange.import_,
    "export": exchange.export,
    "fit": modelling.fit,
    "describe": explaining.describe,
    "explain": explaining.explain,
    "reduce": explaining.reduce,
    "optimize": explaining.optimize,
    "study": studying.study,
    "report": reporting.report,
    "install-arlbench": training.install_arlbench,
}
_HELP = {"-h", "--help", "help"}


def main(argv: Sequence[str] | None = None) -> int:
    """Exits with 2 for bad input, 1 for work that could not be finished, and 130 for Ctrl-C."""
    log, handler = logging.getLogger("tunescape"), logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (TunescapeError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) and not error.filename else None
        print("tunescape:", *(cause or str(error)).split(), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("tunescape: interrupted; the same command goes on from here", file=sys.stderr)
        return 130
    finally:
        log.removeHandler(handler)
    return 0


def _dispatch(words: Sequence[str]) -> None:
    if not words or words[0] in _HELP:
        print(__doc__)
        for name, command in COMMANDS.items():
            print(f"  {name:18}{str(command.__doc__).splitlines()[0]}")
        print("\n`tunescape COMMAND --help` lists a command's keys.")
    elif words[0] not in COMMANDS:
        raise unknown("command", words[0], COMMANDS)
    elif _HELP.intersection(words):
        print(inspect.getdoc(COMMANDS[words[0]]))
    else:
        COMMANDS[words[0]](_arguments(words[1:]))


def _arguments(words: Sequence[str]) -> dict[str, str]:
    arguments: dict[str, str] = {}
    for word in words:
        key, _, value = word.partition("=")
        if not value:
            raise InputError(f"arguments are key=value, not {word!r}")
        if key in arguments:
            raise InputError(f"{key}= is given twice")
        arguments[key] = value
    return arguments
