"""`report`: one page about a landscape."""

from pathlib import Path
from typing import Any

import tunescape
from tunescape.errors import InputError
from tunescape.landscapes import files
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.spaces import description
from tunescape.report import explanations, measurements, summary
from tunescape.report.findings import Findings
from tunescape.report.page import Page
from tunescape.surrogates import Surrogate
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
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"out must end in .html, unlike {out}")
    path = files.output_file(out).resolve()
    if isinstance(landscape, Landscape) and (reading or design):
        raise InputError(f"{next(iter(reading), 'design')}= is for a path, not for a Landscape")
    if reading:
        landscape = tunescape.load(str(landscape), design, **reading)
    subject = Subject.of(landscape, design, metric, surrogate)
    stored = stored_results(subject.folder) if subject.folder else {}
    found = Findings.of(subject, list(stored.values()))
    page = Page(
        title=found.landscape.task.name,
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
    with files.replacing(path) as draft:
        draft.write_text(html, "utf-8", "replace")
    return page
