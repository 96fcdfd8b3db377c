"""The command that redoes the papers' experiments."""

from tunescape.cli.common import given, require, take
from tunescape.cli.launching import composed


def study(arguments: dict[str, str]) -> None:
    """Redo the papers' figures and tables from your landscapes, with their findings beside ours.

    usage: tunescape study study=NAME[,NAME]|all [data=runs] [out=studies] [key=value ...]

      study=      of surrogates: quality, models, metrics, yahpo, tunability
                  of more and better data: scaling, better_data, reduced_spaces
                  of explanations: ground_truth, hypershap
                  of landscapes: spreads, reachability, noise, mds
                  of the supplement: regressors, left_out, optimizers
      data=A,B    landscapes, public names, and folders to search for landscapes
      out=DIR     gets a folder of CSV tables and PDF figures for each; the same command resumes
      quick=true  one short search for each surrogate, and fewer configurations and repeats
      n_trials=N  in each surrogate's search, if not the paper's or the quick number
      launcher=   local or slurm, and their keys as for `generate`; no GPU is asked for
    """
    require(arguments, "study")
    texts = {"data": "runs"} | given(take(arguments, "study", "data", "out"))
    config, how = composed("study", arguments, other_keys=["study", "data", "out"])
    from tunescape import workflows

    names, data = texts.pop("study"), texts.pop("data").split(",")
    chosen = names if names == "all" else names.split(",")
    print(*workflows.study(chosen, data, **given(texts | config | how)).values(), sep="\n\n\n")
