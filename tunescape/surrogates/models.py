"""The models by name: each turns examples into a function from inputs to scores."""

from tunescape.errors import InputError, unknown
from tunescape.landscapes.arrays import Floats
from tunescape.surrogates.auto import blend
from tunescape.surrogates.examples import Examples, Split
from tunescape.surrogates.kernels import KernelSum
from tunescape.surrogates.parallel import in_chunks
from tunescape.surrogates.regressors import Settings, regressor
from tunescape.surrogates.trees import Trees

Predictor = blend.Blend | Trees | KernelSum

# The most configurations, times checkpoints when fitted on curves.
_MOST_SCORES = {"auto": 2_000_000, "rf": 500_000, "gp": 5_000, "svm": 25_000, "xgb": 500_000}


def check(model: str, n_scores: int) -> None:
    if model not in _MOST_SCORES:
        raise unknown("model", model, _MOST_SCORES)
    if n_scores > _MOST_SCORES[model]:
        raise InputError(
            f"model={model} learns from at most {_MOST_SCORES[model]:,} scores, not {n_scores:,}"
        )


def is_one_hot(model: str) -> bool:
    """The papers' models get the supplement's column for each choice."""
    return model != "auto"


def train(model: str, settings: Settings, examples: Examples, seed: int) -> Predictor:
    if model == "auto":
        return blend.fit(examples, seed)
    fitted = regressor(model, settings, seed).fit(examples.inputs, examples.scores.ravel())
    if model == "gp":
        return KernelSum.of_process(fitted)
    if model == "svm":
        return KernelSum.of_svm(fitted, examples.inputs)
    return Trees.of_forest(fitted) if model == "rf" else Trees.of_xgboost(fitted)


def held_out(model: str, settings: Settings, examples: Examples, split: Split, seed: int) -> Floats:
    """Predictions for the split's test set, [config, output]."""
    predictor, test = train(model, settings, examples[split.training], seed), examples[split.test]
    return in_chunks(predictor, test.inputs, workers=1).reshape(test.scores.shape)
