"""A report's parts, and how they become one HTML file."""

import textwrap
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import Any

import jinja2
import pandas as pd
import platformdirs
import vl_convert

import tunescape
from tunescape.landscapes import files
from tunescape.report.drawing import VEGA_LITE, Chart, specification


@dataclass
class Figure:
    chart: Chart
    title: str = ""
    caption: str = ""

    @property
    def spec(self) -> dict[str, Any]:
        fitted = {"width": "container", "autosize": {"type": "fit-x", "contains": "padding"}}
        return specification(self.chart) | fitted


@dataclass
class Section:
    """Every string is plain text."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    table: pd.DataFrame | None = None  # its index heads the rows
    rule_after: int = 0  # rows of the table
    headline: str = ""  # with `finding`, what a leading section says at the top of the page
    finding: str = ""
    warning: str = ""
    missing: str = ""  # why there is nothing to show
    small_figures: bool = False

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-")


@dataclass(repr=False)
class Page:
    title: str
    about: list[str]
    lead: list[Section]
    sections: list[Section]
    space: str

    def html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("tunescape.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return templates.get_template("page.html").render(
            page=self, vega=_vega(), version=tunescape.__version__
        )

    def __repr__(self) -> str:
        findings = [f"{part.title}: {part.headline}. {part.finding}" for part in self.lead]
        paragraphs = [f"{self.title}: {' '.join(self.about)}", *findings]
        return "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in paragraphs)


@cache
def _vega() -> str:
    """Bundling takes a second or two, so the script is kept for later reports."""
    version = metadata.version("vl-convert-python")
    path = platformdirs.user_cache_path("tunescape") / f"vega-{version}-{VEGA_LITE}.js.z"
    with suppress(OSError, zlib.error):  # zlib's checksum tells a damaged file
        return zlib.decompress(path.read_bytes()).decode()
    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;", VEGA_LITE)
    with suppress(OSError), files.replacing(path) as draft:
        draft.write_bytes(zlib.compress(script.encode()))
    return script
