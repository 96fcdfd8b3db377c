"""What joins landscapes, surrogates, analyses and real training."""

from typing import TYPE_CHECKING

from tunescape.lazy import exports

if TYPE_CHECKING:
    from tunescape.workflows.describing import describe
    from tunescape.workflows.explaining import explain
    from tunescape.workflows.optimizing import optimize
    from tunescape.workflows.reducing import reduce
    from tunescape.workflows.results import Result, stored_results
    from tunescape.workflows.studies.running import study
    from tunescape.workflows.truth import Runner

__all__ = [
    "Result",
    "Runner",
    "describe",
    "explain",
    "optimize",
    "reduce",
    "stored_results",
    "study",
]
__getattr__ = exports(
    __name__,
    {
        "describing": ["describe"],
        "explaining": ["explain"],
        "optimizing": ["optimize"],
        "reducing": ["reduce"],
        "results": ["Result", "stored_results"],
        "studies.running": ["study"],
        "truth": ["Runner"],
    },
)
