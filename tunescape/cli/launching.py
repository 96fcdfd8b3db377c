"""The keys that say how runs are trained: the engine's and the launcher's."""

from collections.abc import Iterable
from typing import Any

from tunescape import configs
from tunescape.cli.common import given, take
from tunescape.errors import InputError


def composed(
    command: str, arguments: dict[str, str], other_keys: Iterable[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The command's config, and apart from it the engine with the launcher or its workers."""
    engine_name, on_slurm = arguments.get("engine", "batched"), arguments.get("launcher") == "slurm"
    environment = take(arguments, "engine.environment") if engine_name == "arlbench" else {}
    site_keys = [k for k in arguments if k.startswith("launcher.") and k != "launcher.workers"]
    if site_keys and not on_slurm:
        raise InputError(f"{site_keys[0]} needs launcher=slurm; the local one has launcher.workers")
    profile = take(arguments, *site_keys, "launcher.workers") if on_slurm else {}
    config = configs.compose(command, arguments, other_keys=[*other_keys, *environment])

    from tunescape.generate.sweep import ENGINES

    how = config.pop("launcher") | (
        {"launcher": _profile(**_unprefixed(profile))} if on_slurm else {}
    )
    if "engine" in config:
        how["engine"] = ENGINES[engine_name](**config.pop("engine") | _unprefixed(environment))
    return config, how


def _unprefixed(texts: dict[str, str | None]) -> dict[str, Any]:
    return {key.partition(".")[2]: text for key, text in given(texts).items()}


def _profile(profile: str | None = None, **texts: str) -> Any:
    from tunescape.generate.slurm.profile import Slurm, from_text

    return Slurm.load(profile, **{name: from_text(name, text) for name, text in texts.items()})
