"""Training. Only the workers import JAX, each in a process of its own."""

from typing import TYPE_CHECKING

from tunescape.lazy import exports

if TYPE_CHECKING:
    from tunescape.generate.arlbench.engine import Arlbench
    from tunescape.generate.batched.engine import Batched
    from tunescape.generate.slurm.profile import Slurm
    from tunescape.generate.slurm.watching import cancel, wait
    from tunescape.generate.sweep import generate

__all__ = ["Arlbench", "Batched", "Slurm", "cancel", "generate", "wait"]
__getattr__ = exports(
    __name__,
    {
        "arlbench.engine": ["Arlbench"],
        "batched.engine": ["Batched"],
        "slurm.profile": ["Slurm"],
        "slurm.watching": ["cancel", "wait"],
        "sweep": ["generate"],
    },
)
