"""Import, export and tables of configurations, clean and as people save them."""

import os
import re

import numpy as np
import pandas as pd
import pytest

import tunescape
from tunescape.landscapes import tables
from tunescape.landscapes.arlbench import read_configs
from tunescape.landscapes.spaces import load_space

DQN = tunescape.load_task("cc_acrobot_dqn")
CLEAN = """\
run_id,budget,performance,hp_config.learning_rate,hp_config.use_target_network,hp_config.target_update_interval,seed
0,1000,-500.0,1.5e-05,False,,3
0,2000,-120.25,1.5e-05,False,,3
1,1000,-95.5,0.001,True,40,3
1,2000,,0.001,True,40,3
"""
HEADER, *ROWS = CLEAN.splitlines()
VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": re.sub(r"(\d)\.", r"\1,", CLEAN.replace(",", ";")),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "\n".join(",".join(f'"{c}"' for c in line.split(",")) for line in [HEADER, *ROWS]),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "upper case": CLEAN.upper(),
    "no prefix": CLEAN.replace("hp_config.", ""),
    "other spellings": CLEAN.replace("run_id", "config_id").replace("budget", "training_steps"),
    "title": 'Acrobot, "the best" seed runs\n\n' + CLEAN,
    "title that names a column": "Performance,,,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "pandas' index": "\n".join([f",{HEADER}", *(f"{n},{row}" for n, row in enumerate(ROWS))]),
    "reversed and repeated rows": "\n".join([HEADER, *ROWS[::-1], ROWS[0]]),
    "other words": CLEAN.replace(",,", ",NaN,").replace("True", "1").replace("40", "40.0"),
    "crash placeholder": CLEAN.replace("2000,,", "2000,2.2250738585072014e-308,"),
    "inactive value given": CLEAN.replace("False,,", "False,0,"),
}


def saved(tmp_path, text):
    path = tmp_path / "cc_acrobot_dqn (1).csv"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_result(variant, tmp_path):
    landscape = tunescape.load(saved(tmp_path, VARIANTS[variant]))
    np.testing.assert_array_equal(landscape.returns, [[[-500, -120.25]], [[-95.5, np.nan]]])
    assert landscape.status.tolist() == [["done"], ["diverged"]]
    assert (landscape.seeds.tolist(), landscape.budgets.tolist()) == ([3], [1000, 2000])
    assert landscape.configs.to_dict("list") == {
        "learning_rate": [1.5e-5, 0.001],
        "target_update_interval": [None, 40],
        "use_target_network": [False, True],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-95.5", "oops"), "row 4, column performance must be a number"),
        ("title\n\n" + CLEAN.replace("0.001", "-1"), "row 6, column learning_rate must be"),
        (CLEAN.replace("True,40", "True,"), "row 4, column target_update_interval .* not empty"),
        (CLEAN.replace("True", "maybe"), "row 4, column use_target_network must be true or false"),
        (CLEAN.replace("2000", "2.000"), "row 3, column budget: '2.000' is ambiguous"),
        (CLEAN.replace("-95.5", '"-1,095"'), "mixes .* '-1,095' in row 4, column performance"),
        (CLEAN.replace("1,2000", "1,2001"), "row 3, column budget: no run has every budget"),
        (CLEAN.replace(",1000", ",0").replace(",2000", ",1"), "budget must count environment"),
        (CLEAN + "0,1000,-1,1.5e-05,False,,3", "performance: another row has this run_id"),
        (CLEAN + "0,1000,-1,0.5,False,,4", "row 6, column learning_rate: an earlier row"),
        (CLEAN[:-8], "row 5, column"),
        (CLEAN + ROWS[0] + ",5", "cells|line 6"),
        (CLEAN.replace(",3\n", ",3,5\n"), "more cells than its header"),
        (CLEAN.replace("learning_rate", "learning_rte"), "did you mean learning_rate"),
        (CLEAN.replace("seed", "BUDGET"), "two columns named 'budget'"),
        (CLEAN.replace("seed", "optimisation_seed"), "no column seed"),
        (CLEAN.replace("performance", "reward"), "no column performance"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (HEADER, "no rows"),
        ("", "no header"),
    ],
    ids=lambda value: value if len(value) < 70 else "",
)
def test_a_bad_file_is_refused_with_its_cause_and_nothing_is_written(text, message, tmp_path):
    with pytest.raises(tunescape.InputError, match=message):
        tunescape.import_file(saved(tmp_path, text), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with saved(tmp_path, "").open("wb") as file:
        file.truncate(tables.LARGEST_FILE + 1)
    with pytest.raises(tunescape.InputError, match="limit of 2 GB"):
        tunescape.load(file.name)


def test_configurations_come_from_one_column_or_from_a_whole_landscape(tmp_path):
    for text in ("Learning rate\n0,000015\n0,001\n", CLEAN):
        assert read_configs(saved(tmp_path, text), DQN)["learning_rate"].tolist() == [1.5e-5, 0.001]


def test_importing_twice_adds_nothing_and_another_file_replaces_nothing(tmp_path):
    for _ in range(2):
        tunescape.import_file(saved(tmp_path, CLEAN), tmp_path / "out")
    assert len(list(tmp_path.glob("out/pool/*"))) == 1
    with pytest.raises(tunescape.InputError, match="holds other runs"):
        tunescape.import_file(saved(tmp_path, CLEAN.replace("-95.5", "-96")), tmp_path / "out")


def test_export_writes_through_a_link_and_replaces_only_files(tmp_path):
    landscape = tunescape.load(saved(tmp_path, CLEAN))
    (tmp_path / "link.csv").symlink_to("target.csv")
    tunescape.export(landscape, tmp_path / "link.csv")
    assert len(pd.read_csv(tmp_path / "target.csv")) == len(ROWS)
    os.mkfifo(tmp_path / "pipe")
    for out in (tmp_path / "pipe", tmp_path):
        with pytest.raises(tunescape.InputError, match="not a regular file"):
            tunescape.export(landscape, out)


def test_a_folder_of_other_designs_than_the_default_asks_which(tmp_path):
    for design in "ab":
        tunescape.import_file(saved(tmp_path, CLEAN), tmp_path / "out", design=design)
    with pytest.raises(tunescape.InputError, match="a, b; add design=NAME"):
        tunescape.load(tmp_path / "out")


def test_every_published_landscape_fits_its_task_and_survives_a_round_trip(published, tmp_path):
    paths = sorted(published.glob("*.csv.gz"))
    assert len(paths) == 16
    for path in paths:
        tunescape.import_file(path, tmp_path / path.name)
        landscape = tunescape.load(tmp_path / path.name)
        task = tunescape.load_task(path.name.removesuffix(".csv.gz"))
        assert landscape.returns.shape == (256, 10, 10)
        assert landscape.task == task
        assert landscape.space == load_space(None, task)

        tunescape.export(landscape, tmp_path / "exported.csv.gz")
        ours, theirs = (
            pd.read_csv(file).sort_values(["run_id", "seed", "budget"], ignore_index=True)
            for file in (tmp_path / "exported.csv.gz", path)
        )
        pd.testing.assert_frame_equal(
            ours, theirs, check_like=True, check_dtype=False, rtol=1e-12, atol=0
        )
