"""The Hydra configs in this folder, composed into plain dictionaries."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from tunescape.errors import InputError, unknown

_FOLDER = Path(__file__).parent
_GROUPS = ("task", "engine", "launcher")


def options(group: str) -> list[str]:
    return sorted(path.stem for path in (_FOLDER / group).glob("*.yaml"))


def option(group: str, name: str) -> dict[str, Any]:
    """One option of a group, such as one task."""
    _check_option(group, name)
    return _compose(f"{group}/{name}", [])[group]


def compose(command: str, overrides: dict[str, str], other_keys: Iterable[str]) -> dict[str, Any]:
    """A command's config with the user's overrides. `other_keys` are offered for a misspelt one."""
    chosen = {key: value for key, value in overrides.items() if key in _GROUPS}
    for group, name in chosen.items():
        _check_option(group, name)
    known = list(_keys(_compose(command, [f"{group}={name}" for group, name in chosen.items()])))
    for key in overrides.keys() - chosen.keys() - set(known):
        raise unknown("key", key, {*known, *other_keys, "task"})
    return _compose(command, [f"{key}={value}" for key, value in overrides.items()])


def _check_option(group: str, name: str) -> None:
    if name not in options(group):
        raise unknown(group, name, options(group))


def _keys(config: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        yield from _keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]


def _compose(name: str, overrides: Sequence[str]) -> dict[str, Any]:
    import hydra
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        with _own_hydra():
            config = hydra.compose(name, list(overrides))
        return cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    except (hydra.errors.HydraException, OmegaConfBaseException) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"cannot read {' '.join(overrides)}: {cause}") from error


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra allows one instance in a process, and the caller may be a Hydra app itself."""
    from hydra import initialize_config_dir
    from hydra.core.global_hydra import GlobalHydra
    from hydra.core.utils import JobRuntime

    callers = GlobalHydra.instance().hydra, JobRuntime().conf.copy()
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(_FOLDER), version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra, JobRuntime().conf = callers
