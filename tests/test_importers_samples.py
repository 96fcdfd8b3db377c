"""Each real sample against its raw file, read with nothing of tunescape's."""

import json
import re
import tarfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tunescape
from tunescape import surrogates

OPTIMIZERS = ("rs", "smac", "smac_mf")


@pytest.fixture(scope="module")
def samples(published):
    return published.parents[1]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_arlbench_optimizer_runs(optimizer, samples):
    paths = sorted(samples.glob(f"arlbench/optimizer_runs/{optimizer}/*"))
    assert len(paths) == 4
    for path in paths:
        raw, landscape = pd.read_csv(path), tunescape.load(path)
        raw = raw[raw["budget"] == raw["budget"].max()]
        assert landscape.returns.shape == (80 if optimizer == "smac_mf" else 160, 3, 1)
        crashed = raw["performance"].between(1e-309, 1e-307)
        assert_allclose(landscape.returns.ravel(), raw["performance"].mask(crashed), 1e-12)
        assert landscape.counts()["diverged"] == crashed.sum()
        assert_allclose(landscape.configs["learning_rate"], raw["hp_config.learning_rate"][::3])


def test_leaving_one_optimizer_out_runs_on_them(samples):
    folder = samples / "arlbench/optimizer_runs"
    runs = {name: tunescape.load(folder / name / "cc_pendulum_sac.csv.gz") for name in OPTIMIZERS}
    found = surrogates.leave_one_optimizer_out(runs, ["knn"], workers=1)
    assert found.predictions["part"].value_counts().to_dict() == {
        "rs": 160,
        "smac": 160,
        "smac_mf": 80,
    }


def test_hpo_rl_bench(samples):
    path = samples / "hpo_rl_bench/PPO_Enduro-v0.tar.gz"
    landscape = tunescape.load(path)
    assert landscape.counts() == {"done": 539, "diverged": 0, "failed": 1, "missing": 0}
    assert (landscape.returns.shape, landscape.scale.low) == ((108, 5, 100), 0)
    rows = {tuple(config): row for row, config in enumerate(landscape.configs.to_numpy())}
    expected = np.full((108, 5, 100), np.nan)
    with tarfile.open(path) as tar:
        for member in tar:
            if name := re.search(r"clip_[\d.]+_seed(\d)_eval\.json", member.name):
                run = json.load(tar.extractfile(member))
                row = rows[run["clip"], run["gamma"], float(f"1e{run['learning_rate']}")]
                expected[row, int(name[1]), : len(run["returns_eval"])] = run["returns_eval"]
    assert_array_equal(landscape.returns, expected)


def test_lcbench_lite(samples):
    folders = sorted(samples.glob("lcbench/LCBenchLite/*/"))
    assert len(folders) == 6
    for folder in folders:
        landscape = tunescape.load(folder)
        configs, finals = (
            pd.read_parquet(folder / f"{n}.parquet.gzip") for n in ("config", "results")
        )
        assert landscape.configs.shape == (2000, 7)
        assert_array_equal(landscape.configs, configs[landscape.configs.columns])
        assert_array_equal(landscape.scores(), finals["final_test_balanced_accuracy"])
        if (folder / "metrics.parquet.gzip").exists():
            curves = pd.read_parquet(folder / "metrics.parquet.gzip")
            expected = curves["Train/test_balanced_accuracy"].unstack().loc[:, 1:50]
            assert_allclose(landscape.returns[:, 0], expected, 1e-6)


def test_hpnnet(samples):
    path = samples / "hpolib/hpnnet_nocv_convex_all_fastrf_results.csv.gz"
    raw, landscape = pd.read_csv(path, skiprows=[1, 2]), tunescape.load(path)
    assert landscape.configs.shape == (8000, 14)
    assert_allclose(landscape.returns.ravel(), raw["performance"], 1e-12)
    assert landscape.best(1).index[0] == raw["performance"].idxmin()
    assert_allclose(landscape.configs["pca_energy"], raw["pca_energy"].where(raw["preproc"] == 2))
    assert landscape.space["LOG_lr"].upper == pytest.approx(raw["LOG_lr"].max())


@pytest.mark.parametrize(
    ("file", "header", "n_names", "best"),
    [("lda.csv", None, 3, 1266.167382), ("logreg_on_grid.csv.gz", 0, 4, 0.0685)],
)
def test_hpolib_grids(file, header, n_names, best, samples):
    path = samples / "hpolib" / file
    raw, landscape = pd.read_csv(path, header=header), tunescape.load(path)
    assert landscape.configs.shape == (len(raw), n_names)
    assert_allclose(np.sort(landscape.configs, axis=1), np.sort(raw.iloc[:, :n_names], axis=1))
    assert_allclose(landscape.returns.ravel(), raw.iloc[:, n_names])
    assert landscape.final_returns()[landscape.best(1).index[0]] == pytest.approx(best)


def test_smac3(samples):
    folder = samples / "smac3/mlp-nondeterministic/run_1"
    raw, landscape = json.loads((folder / "runhistory.json").read_text()), tunescape.load(folder)
    assert (landscape.returns.shape, landscape.counts()["done"]) == ((61, 3, 1), 154)
    order = list(dict.fromkeys(trial[0] for trial in raw["data"]))
    for config, _, seed, _, cost, *_ in raw["data"]:
        row = order.index(config)
        assert landscape.returns[row, landscape.seeds == seed].item() == cost
        assert landscape.configs.iloc[row].dropna().to_dict() == raw["configs"][str(config)]
