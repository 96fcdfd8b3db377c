"""A site's profile: what each task asks SLURM for."""

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import yaml

from tunescape.errors import InputError, unknown
from tunescape.landscapes.settings import AMOUNT, COUNT, FLAG, NATURAL

TEXTS = ("partition", "account", "qos", "constraint", "gpu_type", "driver_partition")
_ALWAYS = {
    "minutes": COUNT,
    "gpus": replace(NATURAL, high=1),
    "cpus": COUNT,
    "max_requeues": NATURAL,
    "wait": FLAG,
}
_OPTIONAL = {"memory_gb": COUNT, "max_jobs": COUNT, "max_array_size": COUNT, "run_seconds": AMOUNT}
# The queue is read by name, the logs are found by theirs, and the rest has a field of its own.
_OUR_OPTIONS = {
    *("array", "dependency", "error", "job-name", "no-requeue", "output", "signal", "wait"),
    *("nodes", "ntasks", "ntasks-per-node", "clusters", "time", "cpus-per-task"),
}


@dataclass
class Slurm:
    """docs/cluster.md explains each field."""

    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    constraint: str | None = None
    minutes: int = 240
    gpus: int = 1
    gpu_type: str | None = None
    cpus: int = 4
    memory_gb: int | None = 16
    max_jobs: int | None = None
    max_array_size: int | None = None
    max_requeues: int = 20
    run_seconds: float | None = None
    setup: list[str] = field(default_factory=list)
    sbatch: dict[str, Any] = field(default_factory=dict)
    wait: bool = False
    driver_partition: str | None = None

    def __post_init__(self) -> None:
        for name, setting in (_ALWAYS | _OPTIONAL).items():
            check = setting.legal if name in _ALWAYS else setting.optional
            setattr(self, name, check(getattr(self, name), f"launcher.{name}"))
        for name in TEXTS:
            if getattr(self, name) is not None:
                setattr(self, name, one_line(getattr(self, name), f"launcher.{name}"))
        self.setup = [self.setup] if isinstance(self.setup, str) else self.setup or []
        if not isinstance(self.setup, list) or not all(isinstance(s, str) for s in self.setup):
            raise InputError("launcher.setup must be a list of shell commands")
        if not isinstance(self.sbatch or {}, dict):
            raise InputError("launcher.sbatch must map sbatch's options to their values")
        options = (self.sbatch or {}).items()
        self.sbatch = dict(_option(name, value) for name, value in options if value is not False)
        if any(option in self.sbatch for option in ("mem", "mem-per-cpu", "mem-per-gpu")):
            self.memory_gb = None
        if not self.gpus and (self.memory_gb or self.cpus) < self.cpus:
            raise InputError(f"launcher.memory_gb must be at least {self.cpus}: 1 for each core")

    @classmethod
    def load(cls, profile: str | Path | None = None, **changes: Any) -> Self:
        """A profile from a YAML file, with any field changed."""
        given = {} if profile is None else _read(Path(profile).expanduser())
        names = [each.name for each in fields(cls)]
        for name in (given | changes).keys() - set(names):
            raise unknown("launcher key", name, names, str(profile) if name in given else "")
        return cls(**given | changes)

    @property
    def n_devices(self) -> int:
        """Of one task."""
        return self.gpus or self.cpus


def one_line(value: Any, where: str) -> str:
    """A line break would end an #SBATCH comment, however it is quoted, and sbatch eats a `\\`."""
    if type(value) not in (str, int, float) or not str(value).isprintable() or "\\" in str(value):
        raise InputError(f"{where} must be one line of text without a backslash, not {value!r}")
    return str(value)


def _option(name: Any, value: Any) -> tuple[str, str | bool]:
    name = str(name).removeprefix("--").replace("_", "-")
    if not re.fullmatch("[a-z][a-z-]+", name):
        raise InputError(f"launcher.sbatch takes the long names of sbatch's options, not {name!r}")
    if name in _OUR_OPTIONS:
        raise InputError(f"launcher.sbatch cannot set {name}, which tunescape manages")
    return name, value is True or one_line(value, f"launcher.sbatch.{name}")


def _read(path: Path) -> dict[str, Any]:
    try:
        # Every value as its text: YAML would read the account 0123 as 83, and 4:00 as 240.
        given = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML: {error}") from error
    if not isinstance(given, dict):
        raise InputError(f"{path} must hold a profile's fields, such as `partition: gpu`")
    return {name.lower(): from_text(name.lower(), value) for name, value in given.items()}


def from_text(name: str, value: Any) -> Any:
    """A field's value, from how it is written in a file or on the command line."""
    if isinstance(value, dict):
        flags = {"": True, "true": True, "false": False}
        return {key: flags.get(str(text).lower(), text) for key, text in value.items()}
    if not isinstance(value, str):
        return value
    constants = {"": None, "null": None, "~": None}
    if name not in (*TEXTS, "setup"):
        constants |= {"true": True, "false": False}  # type: ignore[dict-item]
        if re.fullmatch(r"\d+(\.\d*)?([eE][-+]?\d+)?", value):
            return float(value) if not value.isdecimal() else int(value)
    return constants.get(value.lower(), value)
