"""Writing a space as a file that people can read and edit."""

from collections.abc import Iterable
from pathlib import Path

import yaml
from ConfigSpace import ConfigurationSpace

from tunescape.landscapes import files

_LEFT_OUT = {"name", "meta", "default_value"}


def write_space(space: ConfigurationSpace, names: Iterable[str], path: Path) -> None:
    """Only the named hyperparameters, with the conditions among them."""
    entries = {entry["name"]: entry for entry in space.to_serialized_dict()["hyperparameters"]}
    kept = {
        name: {k: v for k, v in entries[name].items() if k not in _LEFT_OUT and v is not None}
        for name in names
    }
    rules = [
        rule
        for rule in space.to_serialized_dict()["conditions"]
        if {rule["child"], *(parent.name for parent in space.parents_of[rule["child"]])}
        <= set(kept)
    ]
    content = {"hyperparameters": kept} | ({"conditions": rules} if rules else {})
    text = yaml.safe_dump(content, default_flow_style=None, sort_keys=False)
    with files.replacing(path) as draft:
        draft.write_text(text)
