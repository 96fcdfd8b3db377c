"""What a workflow found: tables to print and to keep beside the landscape."""

import json
import logging
import textwrap
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from tunescape.errors import InputError
from tunescape.landscapes import files
from tunescape.workflows.subject import Subject

FORMAT = 1
_FOLDER = "results"
log = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class Result:
    title: str
    about: dict[str, Any]  # the question, the scale and the surrogate's fit
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    most_shown: dict[str, int] = field(default_factory=dict)  # rows; the file has them all
    path: Path | None = None

    @classmethod
    def on(cls, subject: Subject, title: str, **about: Any) -> "Result":
        landscape = subject.landscape
        about |= {
            "design": subject.design,
            "metric": subject.metric,
            "scale": asdict(landscape.scale),
        }
        return cls(f"{landscape.task.name}, {subject.metric} score: {title}", about)

    def add_fit(self, subject: Subject) -> None:
        surrogate = subject.surrogate
        self.about["surrogate"] = {"model": surrogate.model, "settings": surrogate.settings}
        self.tables["surrogate's fit"] = surrogate.quality.table.reset_index(names="")
        self.notes.append(f"The surrogate, model={surrogate.model}: {surrogate.quality.verdict}")

    def keep(self, subject: Subject, name: str, out: Path | None = None) -> "Result":
        """In `out`, or else in the landscape's folder if it has one that may be written."""
        tables = {
            title: json.loads(table.to_json(orient="split", index=False, double_precision=15))
            for title, table in self.tables.items()
        }
        content = {"format": FORMAT} | vars(self) | {"tables": tables}
        del content["path"]
        if path := out or (subject.folder and subject.folder / _FOLDER / f"{name}.json"):
            try:
                with files.replacing(path) as draft:
                    draft.write_text(json.dumps(content))
                self.path = path
            except OSError as error:
                if out:
                    raise
                log.warning("%s; out=FILE keeps the result elsewhere", error.strerror)
        return self

    def __repr__(self) -> str:
        parts = [self.title]
        for title, table in self.tables.items():
            if most := self.most_shown.get(title, len(table)):
                more = f" ({most} of {len(table)})" if most < len(table) else ""
                parts.append(f"{title[0].upper()}{title[1:]}{more}\n{_shown(table.head(most))}")
        parts += [textwrap.fill(note, 100) for note in self.notes]
        return "\n\n".join(parts + [f"written to {self.path}"] * bool(self.path))


def stored_results(landscape: str | Path) -> dict[str, Result]:
    """A landscape folder's results by name, oldest first."""
    paths = (Path(landscape).expanduser() / _FOLDER).glob("[!.]*.json")
    return {path.stem: _read(path) for path in sorted(paths, key=lambda p: p.stat().st_mtime)}


def _read(path: Path) -> Result:
    try:
        content = json.loads(path.read_bytes())
        if (version := content.pop("format")) == FORMAT:
            tables = {title: pd.DataFrame(**table) for title, table in content["tables"].items()}
            return Result(**content | {"tables": tables, "path": path})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged; delete it, or repeat its command") from error
    raise InputError(f"{path} has format {version}, not {FORMAT}; upgrade tunescape")


def _shown(table: pd.DataFrame) -> str:
    """A label that repeats down the first column stands once, as a heading."""
    if list(table)[:1] == ["configuration"]:
        groups = table.groupby("configuration", sort=False)
        return "\n".join(
            f"{label}:\n{_shown(rows.drop(columns='configuration'))}" for label, rows in groups
        )
    return table.astype(object).map(_cell).to_string(index=False)


def _cell(value: Any) -> str:
    if isinstance(value, tuple | list):
        return " + ".join(value)
    if pd.isna(value):
        return "-"
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 1000 else f"{value:.0f}"
    return str(value)
