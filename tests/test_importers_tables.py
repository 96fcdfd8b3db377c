"""A user's own table."""

import csv
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tunescape
from tests.helpers import contents, tiny_arguments
from tests.importing import imported, written
from tunescape import surrogates
from tunescape.cli import main
from tunescape.landscapes import tables
from tunescape.landscapes.spaces import description

CLEAN = """\
run,lr,optimizer,momentum,layers,train_loss,val_loss
a,0.001,sgd,0.9,1,0.1,0.5
b,0.01,adam,,2,0.2,0.25
c,0.1,sgd,0.5,3,0.3,1.25
d,0.0001,adam,,3,0.4,
"""
HEADER, *ROWS = CLEAN.splitlines()
SPACE = """\
  layers     1 to 3, whole numbers
  lr         0.0001 to 0.1, log scale
  momentum   0.5 to 0.9, if optimizer == 'sgd'
  optimizer  adam | sgd"""
VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "letter case": CLEAN.replace(HEADER, HEADER.upper()).replace("c,0.1,sgd", "c,0.1,SGD"),
    "title that names the score": "Val loss\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,\n"),
    **{
        f"crash as {text}": CLEAN.replace("0.4,", f"0.4,{text}")
        for text in ("-inf", "NaN", "2.2250738585072014e-308", "-3.4e38", "2147483647", "diverged")
    },
}


@pytest.fixture
def load(tmp_path):
    return lambda text, **options: imported(
        written(tmp_path / "sweep.csv", text), tmp_path, **options
    )


@pytest.mark.parametrize("variant", VARIANTS)
def test_only_the_score_needs_naming(variant, tmp_path, caplog):
    landscape = tunescape.load(written(tmp_path / "a.csv", VARIANTS[variant]), score="val_loss")
    assert description(landscape.space) == SPACE
    assert_allclose(landscape.scores(), [0.75, 1, 0, 0])
    assert landscape.status.ravel().tolist() == ["done", "done", "done", "diverged"]
    assert "a lower val_loss is better" in caplog.text
    assert "not taken as hyperparameters: run, train_loss" in caplog.text


def test_parquet_and_a_file_without_a_header(load, tmp_path):
    pd.read_csv(io.StringIO(CLEAN)).to_parquet(tmp_path / "sweep.parquet")
    for landscape in (
        imported(tmp_path / "sweep.parquet", tmp_path, score="val_loss"),
        load("\n".join(ROWS), score="val_loss", columns=HEADER),
    ):
        assert description(landscape.space) == SPACE
        assert_array_equal(landscape.returns.ravel(), [0.5, 0.25, 1.25, np.nan])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {"score": None}, "name the score column with score=; it has run, lr"),
        (CLEAN, {"score": "val_los"}, "did you mean val_loss"),
        (CLEAN, {"score": "layers"}, "is a higher layers better"),
        (CLEAN.replace("val_", "neg_"), {"score": "neg_loss"}, "is a higher neg_loss better"),
        (CLEAN, {"direction": "up"}, "direction must be maximize or minimize"),
        (CLEAN, {"part": "x"}, "part= is not for a table"),
        (CLEAN, {"scor": "x"}, "did you mean score"),
        (CLEAN.replace("0.25", "25%"), {}, "row 3, column val_loss must be a number"),
        (CLEAN.replace("0.25", "-1"), {}, "row 3, .* add placeholder=-1"),
        (CLEAN.replace("0.25", "-9999"), {}, "add placeholder=-9999"),
        (CLEAN.replace(",,2,", ",,2 000,"), {}, "row 3, column layers: '2 000' stands among"),
        ('size,val_loss\n"1,000",3\n500,4\n', {}, "'1,000' in row 2, column size is ambiguous"),
        (CLEAN.replace("run", "status"), {}, "row 2, column status: did a run with 'a' succeed"),
        (CLEAN.replace("train_loss", "seed"), {}, "row 2, column seed must be a whole number"),
        (CLEAN.replace("0.01,", "about 0.01,"), {}, "'about 0.01' stands among numbers"),
        (CLEAN + "Total,0.11,,,9,1,2", {}, "row 6 looks like a summary"),
        (CLEAN + "made in March,,,,,,", {}, "row 6 has no hyperparameter's value"),
        ("lr,val_loss\n1,\n2,nan\n", {}, "no run with a score"),
        ("lr,val_loss\n1,2\n1,3\n", {}, "no hyperparameter that takes more than one value"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_is_unclear_is_refused(text, options, message, tmp_path):
    with pytest.raises(tunescape.InputError, match=message):
        tunescape.load(written(tmp_path / "a.csv", text), **{"score": "val_loss"} | options)


def test_crashes_never_score_well(load):
    text = "x,state,loss\n1,COMPLETE,3\n2,FAIL,0.1\n3,RUNNING,0.2\n4,ok,-1\n5,ok,2\n6,ok,timeout\n"
    landscape = load(text, score="loss", placeholder=-1)
    assert landscape.configs["x"].tolist() == [1, 2, 4, 5, 6]
    assert landscape.status.ravel().tolist() == ["done", "failed", "diverged", "done", "failed"]
    assert landscape.scores().to_dict() == {0: 0, 2: 0, 3: 1}
    assert load(text, score="loss", placeholder="none").best(1)["x"].item() == 4


def test_a_floor_keeps_an_exploded_run_from_flattening_the_rest(load, caplog):
    text = "x,loss\n1,1\n2,2\n3,3\n4,1e9\n5,\n"
    assert load(text, score="loss", floor=5).scores().tolist() == [1, 0.75, 0.5, 0, 0]
    assert "floor=" not in caplog.text
    assert load(text, score="loss").scores()[2] > 0.99
    assert "the worst score, 1e+09, dwarfs" in caplog.text


def test_seeds_curves_and_repeats(load):
    rows = ["1,7,1,.1", "1,7,2,.2", "1,8,1,.3", "1,8,2,.4", "2,7,1,.9", "1,7,1,.5", "1,7,2,.6"]
    text, options = (
        "\n".join(["x,seed,epoch,acc", *rows]),
        {"score": "acc", "budget_column": "epoch"},
    )
    landscape, nan = load(text, **options), np.nan
    expected = [[[0.1, 0.2], [0.3, 0.4]], [[0.9, nan], [nan, nan]], [[0.5, 0.6], [nan, nan]]]
    assert_array_equal(landscape.returns, expected)
    assert landscape.status[1].tolist() == ["failed", "missing"]
    assert load(text, budget=1, **options).best(1)["x"].item() == 2
    assert_array_equal(load(text, score="acc").returns, expected)
    assert "epoch" in load("x,epoch,acc\n1,5,.1\n2,9,.2\n", score="acc").space


def test_a_new_seed_for_every_run_leaves_no_empty_grid(load):
    text = "x,seed,acc\n" + "".join(f"{n // 2},{1000 + n},{n + 1}\n" for n in range(40))
    assert_array_equal(load(text, score="acc").returns, np.arange(1, 41).reshape(20, 2, 1))


def test_gaps_that_no_column_explains_and_mixed_choices(load):
    text = "depth,penalty,identity,acc\n3,l1,sqrt,1\nNone,None,0.5,2\n9,None,sqrt,3\n,l1,sqrt,4\n"
    assert description(load(text, score="acc").space).splitlines() == [
        "  depth         3 to 9, whole numbers, if depth_is_set == True",
        "  depth_is_set  False | True",
        "  identity      0.5 | sqrt",
        "  penalty       l1 | none",
    ]


def test_a_space_file_names_types_and_conditions(load, tmp_path):
    space = written(
        tmp_path / "space.yaml",
        "hyperparameters:\n"
        "  LR: {type: uniform_float, lower: 1e-6, upper: 1e-2, log: true}\n"
        "  optimizer: {type: categorical, choices: [SGD, Adam, null]}\n"
        "  layers: {type: ordinal, sequence: [1, 2, 3]}\n"
        "conditions: [{type: EQ, child: layers, parent: optimizer, value: SGD}]\n",
    )
    landscape = load(CLEAN.replace("d,0.0001,adam", "d,0.0001,None"), score="val_loss", space=space)
    assert (landscape.space["LR"].lower, landscape.space["LR"].upper) == (1e-6, 0.1)
    assert landscape.configs["optimizer"].tolist() == ["SGD", "Adam", "SGD", "None"]
    assert landscape.configs["layers"].fillna(0).tolist() == [1, 0, 3, 0]
    for old, new, message in [
        ("adam", "adm", "row 3: unknown optimizer"),
        (",1,0", ",,0", "row 2"),
    ]:
        with pytest.raises(tunescape.InputError, match=message):
            load(CLEAN.replace(old, new), score="val_loss", space=space)


def test_exported_text_stays_text_and_comes_back(load, tmp_path):
    texts = ["=1+1", "+x", "-x", "@x", "3-4", 'a,"b"', "plain"]
    frame = pd.DataFrame({"=a,b": texts, "acc": range(1, 8)})
    landscape = load(frame.to_csv(index=False), score="acc")
    tunescape.export(landscape, tmp_path / "out.csv")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header[3] == "hp_config.=a,b"
    assert [row[3] for row in rows] == [f"'{text}" for text in texts[:5]] + texts[5:]
    back = tunescape.load(tmp_path / "out.csv", score="performance", direction="max")
    assert back.configs["=a,b"].tolist() == texts


def test_the_commands_work_on_an_imported_table(tmp_path, capsys):
    rows = [f"{n},{'ab'[n % 2]},{(n - 20) ** 2 + 100 * (n % 2) + 0.125}" for n in range(40)]
    path, out = written(tmp_path / "a.csv", "\n".join(["x,kind,loss", *rows])), tmp_path / "out"
    assert main(["import", f"path={path}", f"out={out}", "score=loss"]) == 0
    assert "lower is better\nSpace:\n  kind  a | b\n  x     0 to 39" in capsys.readouterr().out
    assert json.loads((out / "landscape.json").read_text())["format"] == 2
    assert main(["status", f"landscape={out}"]) == 0
    assert re.search(r"\n20 +1 +0.125 +a +20\n", capsys.readouterr().out)
    model = surrogates.fit(tunescape.load(out), n_folds=3, workers=1, progress=False)
    assert np.diff(model.predict([{"x": 1, "kind": "b"}, {"x": 20, "kind": "a"}])) > 0.5

    before = contents(out)
    assert main(tiny_arguments(out)) == 2
    assert "which tunescape cannot train" in capsys.readouterr().err
    assert main(["import", f"path={path}", f"out={out}", "score=loss", "ignore=kind"]) == 2
    assert main(["import", f"path={path}", f"out={out}", "scor=loss"]) == 2
    assert "did you mean score" in capsys.readouterr().err
    assert contents(out) == before


def test_tables_of_several_optimizers_share_a_space(tmp_path):
    def search(start):
        text = "x,loss\n" + "".join(f"{x},{x + 1}\n" for x in range(start, start + 12))
        return tunescape.load(written(tmp_path / f"{start}.csv", text), score="loss")

    found = surrogates.leave_one_optimizer_out(
        {"a": search(0), "b": search(20)}, ["linear"], workers=1
    )
    assert found.parts["rmse"].max() < 1e-9


def test_imported_designs_combine(tmp_path):
    for design, rows in {"a": "1,1\n2,2", "b": "3,3\n9,5"}.items():
        path = written(tmp_path / "sweep.csv", f"x,loss\n{rows}")
        tunescape.import_file(path, tmp_path / "out", design=design, score="loss")
    both = tunescape.load(tmp_path / "out", design="a+b")
    assert (both.scores().tolist(), both.space["x"].upper) == ([1, 0.75, 0.5, 0], 9)


def test_parquet_with_too_many_rows_is_refused(tmp_path, monkeypatch):
    pd.read_csv(io.StringIO(CLEAN)).to_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(tables, "MOST_ROWS", 3)
    with pytest.raises(tunescape.InputError, match="limit of 3 rows"):
        tunescape.load(tmp_path / "a.parquet", score="val_loss")


def test_numbers_that_are_read_at_once_are_pythons():
    stream = np.random.default_rng(0)
    numbers = stream.normal(size=500) * 10.0 ** stream.integers(-120, 120, 500)
    texts = [*map(repr, numbers.tolist()), "-0", "007", "1E5", "9" * 40, "0." + "3" * 40, "1e999"]
    table = tables.Table("t", pd.DataFrame({"a": [*texts, "1_0", "nan", " 2 "]}, dtype=str))
    assert table.distinct("a")[1] == [*map(float, texts), "1_0", None, 2]
