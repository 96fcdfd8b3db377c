"""Models that predict a configuration's score, each with a measure of how well it does."""

from typing import TYPE_CHECKING

from tunescape.lazy import exports

if TYPE_CHECKING:
    from tunescape.surrogates.comparison import compare, leave_one_optimizer_out
    from tunescape.surrogates.fitting import fit, refits
    from tunescape.surrogates.surrogate import Surrogate, load
    from tunescape.surrogates.tuning_gain import tunability

__all__ = ["Surrogate", "compare", "fit", "leave_one_optimizer_out", "load", "refits", "tunability"]
__getattr__ = exports(
    __name__,
    {
        "comparison": ["compare", "leave_one_optimizer_out"],
        "fitting": ["fit", "refits"],
        "surrogate": ["Surrogate", "load"],
        "tuning_gain": ["tunability"],
    },
)
