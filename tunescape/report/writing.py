"""`report`: one page about a landscape."""

from pathlib import Path
from typing import Any

import tunescape
from tunescape.errors import InputError
from tunescape.landscapes import files
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.spaces import description
from tunescape.landscapes.store import Store
from tunescape.report import explanations, measurements, summary
from tunescape.report.findings import Findings
from tunescape.report.page import Page
from tunescape.surrogates import Surrogate
from tunescape.surrogates.storage import check_writable
from tunescape.workflows import stored_results
from tunescape.workflows.subject import Source, Subject


def write(
    landscape: Source,
    out: str | Path,
    *,
    surrogate: str | Path | Surrogate | None = None,
    metric: str | None = None,
    design: str | None = None,
    **reading: Any,
) -> Page:
    """Write one HTML file that opens offline. Print what it gives for the page's main findings.

    Args:
        landscape: A `Landscape`, or what `tunescape.load` reads. Only a folder has ground truth.
        surrogate: By default `auto` is fitted.
        metric: "final", "max" or "auc". By default the surrogate's, or "final".
        reading: The options of `tunescape.load`, such as score and direction.
    """
    out = _writable(out)
    stored = []
    if not isinstance(landscape, Landscape):
        source, landscape = landscape, tunescape.load(landscape, design, **reading)
        stored = list(stored_results(source).values()) if Store(source).exists() else []
    elif reading or design:
        raise InputError(f"{next(iter(reading), 'design')}= is for a path, not for a Landscape")
    found = Findings.of(Subject.of(landscape, design, metric, surrogate), stored)
    page = Page(
        title=landscape.task.name,
        about=summary.about(found),
        lead=[summary.best(found), summary.what_matters(found), summary.trust(found)],
        sections=[
            measurements.learning_curves(found),
            explanations.predictions(found),
            explanations.importance(found),
            explanations.dependence(found),
            measurements.noise(found),
            measurements.reachability(found),
            measurements.mds_map(found),
        ],
        space=description(found.landscape.space),
    )
    html = page.html()
    with files.replacing(out) as draft:
        draft.write_text(html, "utf-8", "replace")
    return page


def _writable(out: str | Path) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"out must end in .html, unlike {out}")
    if path.exists() and not path.is_file():
        raise InputError(f"{out} is not a regular file; name a file to write")
    if path.parent.is_file():
        raise InputError(f"cannot write {out}: {path.parent} is not a writable folder")
    check_writable(path.parent)
    return path.resolve()
