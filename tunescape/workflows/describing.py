"""`describe`: the statistics that say how hard a landscape is to model (the paper's section 6)."""

from pathlib import Path

from tunescape import analysis
from tunescape.landscapes.files import output_file
from tunescape.workflows.results import Result
from tunescape.workflows.subject import Source, Subject


def describe(
    landscape: Source,
    *,
    metric: str = "final",
    design: str | None = None,
    out: str | Path | None = None,
) -> Result:
    """Spread, reachability, noise and the MDS map, kept in the landscape's folder or in `out`."""
    path = output_file(out, landscape) if out else None
    subject = Subject.of(landscape, design, metric)
    data = subject.landscape, subject.metric
    intervals = analysis.bootstrap_intervals(*data)
    reached = analysis.reachability(*data).add_prefix("k=").rename_axis(columns=None)
    result = Result.on(subject, "statistics")
    result.tables = {
        "scores": analysis.distribution(*data).to_frame().T,
        "share of configurations that can climb to the best": reached.reset_index(),
        "width of 95% bootstrap intervals": intervals["width"].describe([0.5, 0.9]).to_frame().T,
        "Levene's test of equal noise": analysis.levene(*data).reset_index(names="of"),
        "configurations": intervals.join(analysis.mds(*data)[["x", "y"]]).reset_index(
            names="position"
        ),
    }
    result.most_shown["configurations"] = 0
    return result.keep(subject, subject.name("describe"), path)
