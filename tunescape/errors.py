"""Errors that a user can act on. The command line prints them as one line."""

import difflib
from collections.abc import Iterable


class TunescapeError(Exception):
    """Work could not be finished."""


class InputError(TunescapeError, ValueError):
    """An argument, a file or a folder cannot be used as it is."""


def unknown(kind: str, name: object, known: Iterable[str], where: str = "") -> InputError:
    """An error that offers the nearest known names, or all of them if none is near."""
    known = sorted(known)
    near = difflib.get_close_matches(str(name), known)
    advice = f"did you mean {' or '.join(near)}?" if near else f"choose from {', '.join(known)}"
    return InputError(f"{where}{': ' if where else ''}unknown {kind} {name!r}; {advice}")
