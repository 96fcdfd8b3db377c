"""The paper's workflow in small, from the command line on real runs."""

import re
from pathlib import Path

import numpy as np
import pytest

import tunescape
from tests.helpers import stored_rows, tiny_arguments
from tunescape import workflows
from tunescape.cli import main


def run(capsys, *words):
    assert main(list(words)) == 0
    return capsys.readouterr()


def walk(unbroken, capsys, launcher, start_ablation):
    """In the working folder. `start_ablation` gets that command, and gives what it first said."""
    tunescape.export(tunescape.load(unbroken), "cc_pendulum_ppo.csv")
    run(capsys, "fit", "landscape=cc_pendulum_ppo.csv", "out=model")
    run(
        capsys,
        "reduce",
        "landscape=cc_pendulum_ppo.csv",
        "surrogate=model",
        "size=2",
        "n_refits=0",
        "out=small.yaml",
    )
    keys = dict(word.split("=") for word in launcher)
    run(capsys, *tiny_arguments("small", space="small.yaml", n_seeds=2, **keys))
    names = list(tunescape.load("small").space)
    assert len(names) == 2

    search = ["optimize", "landscape=small", "optimizer=tpe", "n_trials=4", *launcher]
    first = run(capsys, *search)
    assert first.err.startswith("real training: 8 runs, 8 of them not stored; about")
    both = tunescape.load("small", "sample+tpe")
    assert both.counts()["done"] == 28
    assert (
        "from 14 configurations"
        in run(capsys, "fit", "landscape=small", "design=sample+tpe", "out=model").out
    )

    ask = [
        "explain",
        "landscape=small",
        "design=sample+tpe",
        "surrogate=model",
        "n_refits=0",
        "ground_truth=true",
    ]
    run(capsys, *ask, "n_points=3", *launcher)
    along = [*ask, "method=ablation", "n_seeds=3"]
    plan = start_ablation(along)
    _, lpi, ablation = workflows.stored_results(Path("small").resolve()).values()

    # The true importances are those of the runs in the analysis's design.
    scores = tunescape.load("small", lpi.about["runs"]).with_scale(both.scale).scores()
    sizes = [min(3, both.space[name].size) for name in names]
    variances = np.array([part.var() for part in np.split(scores.to_numpy(), sizes[:1])])
    true = lpi.tables["true importance"].set_index("hyperparameter")
    np.testing.assert_allclose(true["importance"][names], variances / variances.sum())
    assert true["corrected"].between(0, 1).all()
    assert lpi.tables["agreement"]["rmse"].item() >= 0

    # Both ends of the path have two of their three seeds already.
    n_runs, n_missing = map(int, re.search(r"(\d+) runs.*, (\d+) of them", plan).groups())
    assert 2 <= n_missing <= n_runs - 4
    path = ablation.tables["true path"]
    walked = tunescape.load("small", ablation.about["runs"]).with_scale(both.scale)
    assert path["score"].iloc[-1] == pytest.approx(walked.scores().iloc[-1])
    assert walked.select(seeds=[0, 1]).scores().iloc[-1] == both.scores().max()
    assert path["score"].between(path["low"], path["high"]).all()
    assert path["predicted"].iloc[0] == ablation.tables["path"]["score"].iloc[0]

    n_stored = len(stored_rows(Path("small")))
    for words, before in [
        (search, first.out),
        ([*along, *launcher], f"{ablation}\n"),
    ]:
        again = run(capsys, *words)
        assert re.fullmatch(r"real training: .*, 0 of them not stored\n", again.err)
        assert again.out == before
    assert len(stored_rows(Path("small"))) == n_stored
    assert len(tunescape.load("small").configs) == 10
