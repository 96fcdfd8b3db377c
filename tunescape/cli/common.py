"""What the commands share: taking their arguments apart, and printing."""

import logging
from typing import TYPE_CHECKING, Any

import tunescape
from tunescape.errors import InputError, unknown

if TYPE_CHECKING:
    from tunescape import Landscape

# What `tunescape.load` takes beside a path. A command that takes these keys reads any file.
READING_KEYS = (
    *("design", "task", "score", "direction", "space", "hyperparameters", "ignore", "columns"),
    *("seed_column", "budget_column", "placeholder", "floor", "budget", "optimizer_seed", "part"),
)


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
    options: dict[str, Any] = {key: arguments[key] for key in READING_KEYS if key in arguments}
    landscape = tunescape.load(arguments["landscape"], **options)
    if "score" in options and not landscape.task.trainable:
        logging.getLogger(__name__).info("%s", described(landscape))
    return landscape


def take_landscape(arguments: dict[str, str]) -> dict[str, Any]:
    """Remove what names the landscape. A folder stays a path, so that results can be kept in it."""
    require(arguments, "landscape")
    texts = given(take(arguments, "landscape", *READING_KEYS))
    return texts if texts.keys() <= {"landscape", "design"} else {"landscape": loaded(texts)}


def described(landscape: "Landscape") -> str:
    """How a file was understood: its score, the direction and the space."""
    from tunescape.landscapes.spaces import description

    score = landscape.task.score_name
    better = "higher" if landscape.scale.higher_is_better else "lower"
    return f"Score: {score}, {better} is better\nSpace:\n{description(landscape.space)}"


def as_task(name: str, config: dict[str, Any]) -> Any:
    from tunescape.landscapes.tasks import Task

    return Task.from_config(name, config)


def print_best(landscape: "Landscape") -> None:
    best = landscape.best()
    if len(best):
        digits = "{:.1f}" if landscape.task.trainable else "{:.5g}"
        final = landscape.final_returns()[best.index].map(digits.format)
        best.insert(1, landscape.task.score_name, final, allow_duplicates=True)
        best = best.astype(object).where(best.notna(), float("nan"))  # or some gaps show as <NA>
        print("\nBest configurations, by final score over seeds:")
        print(
            best.rename_axis("config", axis=1).to_string(float_format="{:.3g}".format, na_rep="-")
        )
