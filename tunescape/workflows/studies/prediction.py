"""How well surrogates predict: the paper's section 5.1 and appendix B."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from tunescape import analysis
from tunescape.errors import InputError
from tunescape.landscapes.landscape import Landscape
from tunescape.landscapes.scale import Scale
from tunescape.surrogates.metrics import measure
from tunescape.surrogates.tuning_gain import gain
from tunescape.workflows.studies.lab import (
    GET_ARLBENCH,
    GET_LCBENCH,
    PAPER_SEEDS,
    PAPER_SIZE,
    RL_SUITES,
    SUPERVISED_SUITES,
    Finding,
    Lab,
    Outcome,
    needing,
)
from tunescape.workflows.studies.measures import METRICS, boxes, medians
from tunescape.workflows.studies.units import Unit

_PAPER_MODELS = ("rf", "xgb", "gp", "svm")
# The paper's chance that an RL task's surrogate is the worse one.
_PAPER_EFFECTS = {"tau": 0.607, "rmse": 0.64, "top_rmse": 0.71}
_YAHPO_INPUTS = ["batch_size", "learning_rate", "momentum", "weight_decay"]
_YAHPO_INPUTS += ["num_layers", "max_units", "max_dropout"]


def quality(lab: Lab) -> Outcome:
    """Surrogate quality across suites, with its test (Figure 1)."""
    units = []
    for entry in lab.samples():
        n_seeds = PAPER_SEEDS if entry.suite == "ARLBench" else None
        whole, alike = lab.cut(entry.landscape), lab.cut(entry.landscape, PAPER_SIZE, n_seeds)
        variants = {"whole": whole, "cut": alike}
        if "lunar_lander" in entry.task:
            environment = whole.task.protocol["environment"]
            variants["no floor"] = whole.with_scale(Scale.fit(whole.returns, environment, False))
        for variant, landscape in variants.items():
            labels = {"suite": entry.suite, "data": variant, "landscape": entry.name}
            units.append(lab.fit(landscape, labels))
    fits = lab.shelf.table(units)
    summary = medians(fits, ["suite", "data"])
    lander = fits[fits["landscape"].isin(fits.loc[fits["data"] == "no floor", "landscape"])]
    tables = {"medians": summary}
    if len(lander):
        tables["Lunar Lander both ways"] = medians(lander[lander["data"] != "cut"], "data")

    findings, cut = [], fits[fits["data"] == "cut"]
    rl, supervised = (cut[cut["suite"].isin(s)] for s in (RL_SUITES, SUPERVISED_SUITES))
    if len(rl) and len(supervised):
        tests = {}
        for name, effect in _PAPER_EFFECTS.items():
            sign = -1 if name == "tau" else 1
            test = tests[name] = analysis.mann_whitney(sign * rl[name], sign * supervised[name])
            paper = f"An RL task has the worse {name} {effect:.0%} of the time, p < 0.001"
            here = f"{test['effect']:.0%}, p = {test['p']:.2g}"
            agrees = test["effect"] > 0.5 and test["p"] < 0.05
            findings.append(Finding(paper, here, "over half, at p < 0.05", agrees))
        tables["RL against supervised"] = pd.DataFrame(tests).T.reset_index(names="measure")
    whole = summary[summary["data"] == "whole"].set_index("suite")
    for suite, word in [("ARLBench", "higher"), ("LCBench", "lower")]:
        if suite in whole.index:
            everywhere, top = whole.loc[suite, ["rmse", "top_rmse"]]
            paper = f"On {suite}, RMSE is {word} on the best tenth than on all"
            here = f"{top:.3f} against {everywhere:.3f}"
            findings.append(Finding(paper, here, word, (top > everywhere) == (word == "higher")))
    drawn = {"suites": boxes(fits, "suite", "data")}
    return Outcome(tables | {"fits": fits}, drawn, findings, len(tables))


def models(lab: Lab) -> Outcome:
    """The paper's four models compared, with `auto` beside them (Figure 10)."""
    fits = _all_models(lab, (*_PAPER_MODELS, "auto"))
    summary, findings = medians(fits, ["suite", "model"]), []
    errors = summary.pivot(index="suite", columns="model", values="rmse")
    if "ARLBench" in errors.index:
        own = errors.loc["ARLBench", list(_PAPER_MODELS)]
        here = "RMSE " + ", ".join(f"{name} {value:.3f}" for name, value in own.items())
        paper = "On RL, forests and XGBoost beat GPs and SVMs"
        agrees = own[["rf", "xgb"]].max() < own[["gp", "svm"]].min()
        findings.append(Finding(paper, here, "both beat both", agrees))
    if "LCBench" in errors.index:
        gp, rf = errors.loc["LCBench", ["gp", "rf"]]
        paper = "On LCBench, GPs are comparable to forests"
        findings.append(
            Finding(paper, f"RMSE {gp:.3f} against {rf:.3f}", "at most 25% worse", gp < 1.25 * rf)
        )
    drawn = {"models": boxes(fits, "suite", "model")}
    return Outcome({"medians": summary, "fits": fits}, drawn, findings)


def tunability(lab: Lab) -> Outcome:
    """What tuning each model for each landscape gains in RMSE (Table 8)."""
    fits = _all_models(lab, _PAPER_MODELS)
    rows = []
    for (suite, model), own in fits.groupby(["suite", "model"], sort=False):
        errors = [np.concatenate(list(each)) for _, each in own.groupby("landscape")["trials_rmse"]]
        if len(errors) > 1:
            rows.append({"suite": suite, "model": model, "tunability": gain(np.array(errors))})
    needing(rows, "two landscapes of one suite", GET_ARLBENCH)
    table = pd.DataFrame(rows).pivot(index="suite", columns="model", values="tunability")
    findings = []
    if "ARLBench" in table.index:
        rf, xgb = table.loc["ARLBench", ["rf", "xgb"]]
        paper = "Forests need tuning for each task: ARLBench's RMSE falls by 0.032, XGBoost's 0.077"
        findings.append(
            Finding(paper, f"{-rf:.4f} and {-xgb:.4f}", "both over 0.01", max(rf, xgb) < -0.01)
        )
    return Outcome({"tunability": table.rename_axis(columns=None).reset_index()}, {}, findings)


def metrics(lab: Lab) -> Outcome:
    """Final, maximum and AUC performance as targets (Figure 12)."""
    entries = lab.arlbench()
    fits = lab.shelf.table(
        [
            lab.fit(lab.cut(e.landscape), {"metric": metric, "landscape": e.name}, metric=metric)
            for metric in ("final", "max", "auc")
            for e in entries
        ]
    )
    summary = medians(fits, "metric")
    tau = summary.set_index("metric")["tau"].sort_values(ascending=False)
    here = "tau " + ", ".join(f"{name} {value:.2f}" for name, value in tau.items())
    paper = "AUC is predicted best, then the maximum, then the final score"
    return Outcome(
        {"medians": summary, "fits": fits},
        {"metrics": boxes(fits, "metric")},
        [Finding(paper, here, "that order", list(tau.index) == ["auc", "max", "final"])],
    )


def yahpo(lab: Lab) -> Outcome:
    """Our forests and XGBoost beside YAHPO Gym's surrogate of LCBench (Figure 11)."""
    entries = needing(lab.data.samples("LCBench"), "LCBench's landscapes", GET_LCBENCH)
    clone = "git clone https://github.com/slds-lmu/yahpo_data, and add that folder to data="
    folder = needing(lab.data.yahpo, "YAHPO Gym's model", clone)
    try:
        import onnxruntime  # noqa: F401
    except ImportError as error:
        raise InputError('it needs ONNX Runtime: pip install ".[yahpo]"') from error
    units = []
    for entry in entries:
        landscape, name = lab.cut(entry.landscape), {"landscape": entry.name}
        units += [lab.fit(landscape, {"model": model} | name, model) for model in ("rf", "xgb")]
        given = {"model": folder / "model.onnx", "encoding": folder / "encoding.json"}
        for label, curves in {"YAHPO": False, "YAHPO, all epochs": True}.items():
            if len(landscape.budgets) > 1 or not curves:
                arguments = {"landscape": landscape, "curves": curves} | given
                units.append(Unit(queried, arguments, {"model": label} | name))
    fits = lab.shelf.table(units)
    summary = medians(fits, "model")
    found, findings = summary.set_index("model")["spearman"], []
    if "YAHPO" in found:
        here = f"Spearman {found['rf']:.2f} held out, against {found['YAHPO']:.2f} on its own data"
        paper = "The forests rank LCBench about as well as YAHPO Gym"
        findings.append(Finding(paper, here, "within 0.05", found["rf"] > found["YAHPO"] - 0.05))
    drawn = {"yahpo": boxes(fits, "model")}
    return Outcome({"medians": summary, "fits": fits}, drawn, findings)


def queried(landscape: Landscape, curves: bool, model: Path, encoding: Path) -> pd.DataFrame:
    import onnxruntime

    protocol = landscape.task.protocol
    code = json.loads(encoding.read_bytes())["OpenML_task_id"].get(str(protocol["openml_task"]))
    if code is None or protocol["score"] != "test_balanced_accuracy":
        raise InputError("YAHPO Gym predicts only the test balanced accuracy of its own tasks")
    session, found = onnxruntime.InferenceSession(model), []
    epochs = slice(0 if curves else -1, None)
    for epoch in landscape.budgets[epochs]:
        # Its epoch 1 is the untrained network, and its last output the test balanced accuracy.
        inputs = np.insert(landscape.configs[_YAHPO_INPUTS].to_numpy(np.float32), 0, epoch + 1, 1)
        tasks = np.full((len(inputs), 1), code, np.int32)
        found.append(session.run(None, {"x_cat": tasks, "x_cont": inputs})[0][:, -1])
    scored = landscape.scores().index
    scores = np.nanmean(landscape.run_curves()[scored][..., epochs], axis=1)
    predicted = landscape.scale(np.column_stack(found).astype(float))[scored]
    return pd.DataFrame([measure(scores.ravel(), predicted.ravel())], columns=METRICS)


def _all_models(lab: Lab, names: tuple[str, ...]) -> pd.DataFrame:
    """At three seeds, as in the paper, and at its 256 configurations, which a GP can afford."""
    return lab.shelf.table(
        [
            lab.fit(
                lab.cut(entry.landscape, PAPER_SIZE, PAPER_SEEDS),
                {"suite": entry.suite, "model": model, "landscape": entry.name},
                model,
            )
            for entry in lab.samples()
            for model in names
        ]
    )
