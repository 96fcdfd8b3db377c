"""Writing a space as a file that people can read and edit."""

from collections.abc import Iterable
from pathlib import Path

import yaml
from ConfigSpace import ConfigurationSpace

from tunescape.errors import InputError
from tunescape.landscapes import files

_LEFT_OUT = {"name", "meta", "default_value"}


def write_space(space: ConfigurationSpace, names: Iterable[str], path: Path) -> None:
    """Only the named hyperparameters. The algorithm's own conditions need not be written."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file; name a file to write")
    entries = {entry["name"]: entry for entry in space.to_serialized_dict()["hyperparameters"]}
    kept = {
        name: {k: v for k, v in entries[name].items() if k not in _LEFT_OUT and v is not None}
        for name in names
    }
    text = yaml.safe_dump({"hyperparameters": kept}, default_flow_style=None, sort_keys=False)
    with files.replacing(path) as draft:
        draft.write_text(text)
