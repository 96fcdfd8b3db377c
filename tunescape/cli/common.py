"""What the commands share: taking their arguments apart, and printing."""

from typing import TYPE_CHECKING, Any

import tunescape
from tunescape.errors import InputError, unknown

if TYPE_CHECKING:
    from tunescape import Landscape


def require(arguments: dict[str, str], *keys: str, optional: tuple[str, ...] | None = None) -> None:
    """With `optional`, also refuse every other key. Without it, that is left to Hydra's config."""
    if optional is not None:
        for key in arguments.keys() - {*keys, *optional}:
            raise unknown("key", key, [*keys, *optional])
    for key in keys:
        if key not in arguments:
            raise InputError(f"{key}= is missing; --help lists the keys")


def take(arguments: dict[str, str], *keys: str) -> dict[str, str | None]:
    """Remove paths and names, whose commas and brackets Hydra's grammar would trip on."""
    return {key: arguments.pop(key, None) for key in keys}


def given(texts: dict[str, Any]) -> dict[str, Any]:
    return {key: text for key, text in texts.items() if text is not None}


def loaded(arguments: dict[str, str]) -> "Landscape":
    return tunescape.load(arguments["landscape"], arguments.get("design"), arguments.get("task"))


def as_task(name: str, config: dict[str, Any]) -> Any:
    from tunescape.landscapes.tasks import Task

    return Task.from_config(name, config)


def print_best(landscape: "Landscape") -> None:
    best = landscape.best()
    if len(best):
        final = landscape.final_returns()[best.index].map("{:.1f}".format)
        best.insert(1, "return", final)
        print("\nBest configurations, by final score over seeds:")
        print(
            best.rename_axis("config", axis=1).to_string(float_format="{:.3g}".format, na_rep="-")
        )
