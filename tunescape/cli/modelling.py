"""The command that models a landscape."""

from tunescape import configs
from tunescape.cli.common import READING_KEYS, given, loaded, require, take


def fit(arguments: dict[str, str]) -> None:
    """Fit a surrogate to a landscape, and say what it can be trusted for.

    usage: tunescape fit landscape=DIR|FILE.csv [out=DIR] [key=value ...]

      out=DIR          save the surrogate here, in place of any that is there
      model=auto       or the paper's rf, gp, svm or xgb, tuned by its protocol
      metric=final     or max or auc
      curves=true      learn every checkpoint, so as to predict at any budget
      n_folds=5        10 for the paper's models
      n_trials=200     in each search of the paper's models; 50 for gp
      n_repeats=5      how many searches
      seed=0           for the folds, the searches and the model
      workers=N        the most cores to use, if not all
      design=sample    which of a folder's designs; A+B takes both

    landscape= may also be whatever `tunescape import` reads, with its keys.
    """
    require(arguments, "landscape")
    texts = take(arguments, "landscape", "out", *READING_KEYS)
    config = configs.compose("fit", arguments, other_keys=texts)
    from tunescape import surrogates
    from tunescape.landscapes.files import check_writable

    landscape, out = loaded(given(texts)), texts["out"]
    if out:
        check_writable(out)
    surrogate = surrogates.fit(landscape, **config)
    if out:
        surrogate.save(out)
    print(f"{surrogate}\n\nwritten to {out}" if out else surrogate)
