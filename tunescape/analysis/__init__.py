"""Explanations and optimisers that take any objective, and statistics of a landscape.

An objective maps a table of configurations to scores, [config] or [config, seed], where higher is
better. A surrogate's `predict` is one, and real training is another.
"""

from typing import TYPE_CHECKING

from tunescape.lazy import exports

if TYPE_CHECKING:
    from tunescape.analysis.ablation import ablation_path, ablation_steps
    from tunescape.analysis.agreement import ablation_accuracy, importance_agreement
    from tunescape.analysis.dependence import partial_dependence
    from tunescape.analysis.embedding import mds
    from tunescape.analysis.game import hypershap
    from tunescape.analysis.local import lpi, lpis
    from tunescape.analysis.optimizers import optimize
    from tunescape.analysis.statistics import (
        bootstrap_intervals,
        distribution,
        levene,
        mann_whitney,
    )
    from tunescape.analysis.unimodality import reachability
    from tunescape.analysis.variance import fanova

__all__ = [
    "ablation_accuracy",
    "ablation_path",
    "ablation_steps",
    "bootstrap_intervals",
    "distribution",
    "fanova",
    "hypershap",
    "importance_agreement",
    "levene",
    "lpi",
    "lpis",
    "mann_whitney",
    "mds",
    "optimize",
    "partial_dependence",
    "reachability",
]
__getattr__ = exports(
    __name__,
    {
        "ablation": ["ablation_path", "ablation_steps"],
        "agreement": ["ablation_accuracy", "importance_agreement"],
        "dependence": ["partial_dependence"],
        "game": ["hypershap"],
        "local": ["lpi", "lpis"],
        "optimizers": ["optimize"],
        "embedding": ["mds"],
        "statistics": ["bootstrap_intervals", "distribution", "levene", "mann_whitney"],
        "unimodality": ["reachability"],
        "variance": ["fanova"],
    },
)
