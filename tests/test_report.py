"""The report, as text and in a browser, and the figures that it shares with studies."""

import io
import json
import shutil
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace, ForbiddenEqualsClause
from playwright.sync_api import sync_playwright

import tunescape
from tests.helpers import contents
from tests.synthetic import landscape_of, random_configs
from tunescape import report, surrogates, workflows
from tunescape.cli import main
from tunescape.report import figures, findings, summary
from tunescape.workflows.subject import Subject

TAG = "<img/src=//a.invalid/x>"
CHOICES = ["</script><b>", "a\"\\'{{7*7}}", "constructor"]


def loss(configs):
    """Least at a rate of 0.01. The tag matters less, and image and width not at all."""
    return (np.log10(configs["opt.rate[0]"]) + 2) ** 2 + (configs[TAG] != CHOICES[0]) + 1


def sweep(n_configs=40, n_seeds=3, budgets=(1, 2, 4)):
    stream = np.random.default_rng(0)
    configs = pd.DataFrame(
        {
            "opt.rate[0]": 10 ** stream.uniform(-4, 0, n_configs),
            TAG: np.resize(CHOICES, n_configs),
            "image": stream.choice(["//a.invalid/y", "__proto__"], n_configs),
        }
    )
    configs["width"] = pd.Series(stream.uniform(1, 2, n_configs)).where(configs[TAG] == CHOICES[1])
    runs = configs.merge(pd.Series(range(n_seeds), name="seed"), how="cross")
    runs = runs.merge(pd.Series(budgets, name="budget"), how="cross")
    noise = stream.normal(0, 0.02, len(runs))
    return runs.assign(loss=loss(runs) + 4 / runs["budget"] + noise)


@dataclass
class KnownRuns:
    """Stands in for real training, in which only the tag matters."""

    design: str = ""
    n_seeds: int = 2
    engine = SimpleNamespace(origin="known")

    def __call__(self, configs):
        return (configs[TAG] == CHOICES[0]).to_numpy(float)[:, None] * [0.8, 1]

    def rehearse(self, *_):
        return SimpleNamespace(n_missing=0)


class KnownRunner(workflows.Runner):
    def training(self, *_, **__):
        return KnownRuns()


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A report on a folder that has ground truth, some of it on another metric or scale."""
    home = tmp_path_factory.mktemp("report")
    folder, out = home / "landscape", home / "report.html"
    sweep().to_csv(home / "sweep.csv", index=False)
    landscape = tunescape.import_file(
        home / "sweep.csv", folder, f"{TAG}&", score="loss", direction="minimize"
    )
    model = surrogates.fit(landscape)
    checked = {"ground_truth": KnownRunner(), "n_refits": 0}
    sizes = {"hypershap": {"n_sources": 4}, "fanova": {"n_samples": 16}, "pdp": {"n_samples": 4}}
    for method in ("lpi", "ablation", *sizes):
        workflows.explain(folder, method, surrogate=model, **checked, **sizes.get(method, {}))
    for position, other in enumerate([{"metric": "auc"}, {"scale": tunescape.Scale(0, 99, 0)}]):
        workflows.explain(folder, position=position, surrogate=replace(model, **other), **checked)
    before = contents(folder)
    page = report.write(folder, out, surrogate=model)
    return SimpleNamespace(
        page=page, out=out, folder=folder, before=before, landscape=landscape, model=model
    )


@pytest.fixture
def two_refits(monkeypatch):
    monkeypatch.setattr(findings, "_MANY", 0)


def section(page, title):
    return next(part for part in page.lead + page.sections if part.title == title)


def missing(page):
    return {part.title: part.missing for part in page.lead + page.sections if part.missing}


def drawn(chart):
    return pd.read_csv(io.StringIO(chart.data.values))


def test_it_leads_with_the_lowest_loss_and_what_made_it(written):
    best, matters, trust = written.page.lead
    final = written.landscape.returns[..., -1].mean(axis=1)
    assert list(best.table) == [f"#{position}" for position in np.argsort(final)[:5]]
    assert float(best.table.iloc[0, 0]) == pytest.approx(final.min(), rel=1e-4)
    assert "lower is better" in written.page.about[1]
    assert matters.headline == "opt.rate[0]"
    assert f"Next, with theirs: {TAG}" in matters.finding
    assert trust.headline.startswith("Trust it")
    assert "5 put the same hyperparameter first" in trust.finding
    assert not missing(written.page)

    curves = drawn(section(written.page, "Learning curves").figures[0].chart)
    own = curves[curves["group"] == f"best (#{final.argmin()})"]
    expected = written.landscape.returns[final.argmin()].mean(axis=0)
    np.testing.assert_allclose(own["y"], expected, rtol=1e-5)


def test_only_ground_truth_on_the_same_metric_and_scale_is_shown(written):
    part = section(written.page, "Importance")
    local, path, *others = (drawn(figure.chart) for figure in part.figures)
    true = [table.query("group == 'real training' and size > 0") for table in others]
    assert [table["name"].tolist() for table in true] == [[TAG]] * 3
    first = local.sort_values("size").groupby("group")["name"].last()
    assert first.to_dict() == {"real training": TAG, "surrogate": "opt.rate[0]"}
    assert "top-1 0%" in part.figures[0].caption
    assert path.query("group == 'real training'")["score"].iloc[-1] == 0.9
    assert "Left out: 2 results" in part.paragraphs[0]
    assert "Real training has checked it in 5 places" in written.page.lead[2].finding


def test_a_check_of_one_surrogate_does_not_vouch_for_another(written, monkeypatch):
    monkeypatch.setattr(surrogates, "refits", lambda *_: [])
    quality = written.model.quality
    other = replace(written.model, quality=replace(quality, predicted=quality.predicted + 0.01))
    stored = list(workflows.stored_results(written.folder).values())
    found = findings.Findings.of(Subject.of(written.folder, surrogate=other), stored)
    assert summary.trust(found).finding.endswith("not checked it, only another surrogate.")


def test_the_landscape_folder_is_left_as_it_was(written):
    assert contents(written.folder) == written.before


def test_in_a_browser_it_is_drawn_offline_and_names_stay_text(written):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    n_figures = sum(len(part.figures) for part in written.page.lead + written.page.sections)
    complaints, requests = [], []
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", complaints.append)
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(written.out.as_uri())
        tab.wait_for_selector("body.drawn")
        n_marks = tab.eval_on_selector_all(
            ".chart",
            """charts => charts.map(chart => [...chart.querySelectorAll('.role-mark path')]
                .filter(mark => mark.getBBox().width > 0).length)""",
        )
        assert len(n_marks) == n_figures
        assert min(n_marks) >= 2
        assert tab.inner_text("h1") == f"{TAG}&"
        assert TAG in tab.locator("#best-configurations th").all_inner_texts()
        labels = tab.locator("#partial-dependence svg text").all_text_contents()
        assert {TAG, *CHOICES, "__proto__", "width (hyperparameter)"} <= set(labels)

        tab.locator("#map .mark-symbol.role-mark path").last.hover()
        details = tab.locator("#vg-tooltip-element.visible").inner_text().split()
        assert {f"{TAG}:", CHOICES[0], "image:", written.page.lead[0].table.columns[0]} <= {
            *details
        }
        assert tab.locator("img, b").count() == 0

        tab.set_viewport_size({"width": 360, "height": 700})
        tab.wait_for_function("() => document.documentElement.scrollWidth <= 360", timeout=5000)
    assert complaints == []
    assert requests == [written.out.as_uri()]


def test_a_few_single_results_are_reported_in_one_command(tmp_path, capsys):
    table = sweep(6, 1, [1]).drop(columns=["seed", "budget"])
    table.to_csv(tmp_path / "my.csv", index=False)
    keys = [f"landscape={tmp_path}/my.csv", "score=loss", "direction=minimize"]
    assert main(["report", *keys, f"out={tmp_path}/new/r.html"]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert f"#{table['loss'].idxmin()} leads" in said
    assert "may be luck" in said
    html = (tmp_path / "new/r.html").read_text()
    for reason in ("at least 10 different configurations", "one checkpoint", "two runs"):
        assert reason in html


def test_constant_scores_crown_nothing(tmp_path):
    landscape = landscape_of(np.full((12, 2, 3), 0.5), random_configs(12))
    page = report.write(landscape, tmp_path / "r.html")
    assert [part.headline for part in page.lead] == ["All tie", "Not known", "Measurements only"]
    assert "nothing to learn" in missing(page)["Partial dependence"]
    assert {"Reachability", "Map"} <= set(missing(page))


def test_a_space_with_forbidden_combinations_shows_its_measurements(tmp_path):
    space = ConfigurationSpace({"x": (0, 20), "kind": ["a", "b", "c"]})
    space.add(ForbiddenEqualsClause(space["kind"], "c"))
    table = pd.DataFrame({"x": range(12), "kind": ["a", "b"] * 6, "loss": range(1, 13)})
    table.to_csv(tmp_path / "t.csv", index=False)
    page = report.write(tmp_path / "t.csv", tmp_path / "r.html", score="loss", space=space)
    assert page.lead[0].headline == "#0 leads"
    assert "forbids some combinations" in missing(page)["How far to trust it"]


def test_one_hyperparameter_and_an_exploded_run(tmp_path, two_refits):
    table = pd.DataFrame({"x": np.arange(11.0), "loss": np.arange(11.0) ** 2})
    table.to_csv(tmp_path / "one.csv", index=False)
    landscape = tunescape.load(tmp_path / "one.csv", score="loss", direction="minimize")
    landscape.returns[0], landscape.status[0] = -np.inf, "diverged"
    page = report.write(landscape, tmp_path / "r.html")
    assert page.lead[0].finding.startswith("The loss of #1 is 1,")
    assert "Diverged, and scored as 100: 1 run" in page.about[0]
    assert "no ranking to test" in page.lead[2].finding


def test_pure_noise_in_many_hyperparameters_names_none_as_important(tmp_path, two_refits):
    values = np.random.default_rng(0).random((30, 18))
    table = pd.DataFrame(values).add_prefix("knob").rename(columns={"knob0": "score"})
    table.to_csv(tmp_path / "noise.csv", index=False)
    page = report.write(
        tmp_path / "noise.csv", tmp_path / "r.html", score="score", direction="maximize"
    )
    assert [part.headline for part in page.lead[1:]] == ["Not known", "Do not rely on it"]
    assert "Of 2 refits" in page.lead[2].finding
    assert "5 more hyperparameters" in page.lead[1].paragraphs[0]
    assert section(page, "Partial dependence").warning


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("out", "r.pdf", "must end in .html"),
        ("out", f"{__file__}/r.html", "not a writable folder"),
        ("metric", "finale", "did you mean final"),
        ("score", "loss", "is for files"),
        ("model", "rf", "unknown key"),
    ],
)
def test_bad_input_is_refused_before_fitting(written, key, value, cause, capsys, monkeypatch):
    monkeypatch.setattr(surrogates, "fit", None)
    keys = {"landscape": written.folder, "out": written.out.with_name("no.html"), key: value}
    assert main(["report", *(f"{key}={value}" for key, value in keys.items())]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_boxes_hold_the_quartiles_in_order_of_appearance():
    table = pd.DataFrame({"a.b": ["z"] * 6 + ["a"], "y[0]": [1, 2, 3, 4, 100, np.nan, 7]})
    chart = figures.boxes(table, "a.b", "y[0]")
    box, outlier, _ = drawn(chart).to_dict("records")
    assert [box[key] for key in ("low", "lower", "median", "upper", "high")] == [1, 2, 3, 4, 4]
    assert outlier["y"] == 100
    assert '"domain": ["z", "a"]' in json.dumps(chart.to_dict(validate=False))


def test_a_large_scatter_is_thinned_but_keeps_each_panel_and_its_best():
    table = pd.DataFrame(np.random.default_rng(0).random((30_000, 3)), columns=["x", "y", "score"])
    table["task"] = np.where(table.index < 10, "small", "large")
    chart = figures.mds_map(table, facet="task")
    panels = drawn(chart).groupby("panel")["score"]
    assert panels.size().to_dict() == {"large": 2500, "small": 10}
    np.testing.assert_allclose(panels.max(), table.groupby("task")["score"].max(), rtol=1e-6)
    assert chart.to_dict()["title"]["text"] == "a random 2,510 of 30,000 points"


def test_a_figure_is_saved_by_its_suffix(tmp_path):
    table = pd.DataFrame({TAG: CHOICES * 2, "y": [1, 2, 3, 4, 5, np.inf], "task": list("aaabbb")})
    chart = figures.boxes(table, TAG, "y", color=TAG, facet="task")
    for suffix, start in {"pdf": b"%PDF", "png": b"\x89PNG", "svg": b"<svg"}.items():
        figures.save(chart, tmp_path / f"figure.{suffix}")
        assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)
    assert "&lt;/script&gt;&lt;b&gt;" in (tmp_path / "figure.svg").read_text()
    with pytest.raises(tunescape.InputError, match=r"not as figure\.jpg"):
        figures.save(chart, tmp_path / "figure.jpg")
