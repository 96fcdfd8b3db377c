"""What rounding the operands of matrix products gains, and what it does to fidelity."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import fidelity
from benchmarks.common import parser, print_checks, published_subset, stored_seconds

PRECISIONS = {"float32": "highest", "tf32": "TF32_TF32_F32", "bfloat16": "BF16_BF16_F32"}


def checks(published, n_seeds, names):
    for name in names:
        os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = PRECISIONS[name]
        with tempfile.TemporaryDirectory() as scratch:
            row, passed = fidelity.check(published, n_seeds, scratch)
            seconds = stored_seconds(Path(scratch, published.task.name)).mean()
        yield {"Products": name, "Seconds a run": f"{seconds:.3g}"} | row, passed


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--task", default="cc_pendulum_sac")
    arguments.add_argument("--configs", type=int, default=24)
    arguments.add_argument("--seeds", type=int, default=2)
    arguments.add_argument(
        "--products",
        nargs="+",
        choices=PRECISIONS,
        default=["float32", "bfloat16"],
        help="tf32 exists only on GPUs, where it is the default",
    )
    given = arguments.parse_args()
    published = published_subset(given.published, given.task, given.configs)
    return print_checks(checks(published, given.seeds, given.products))


if __name__ == "__main__":
    sys.exit(main())
