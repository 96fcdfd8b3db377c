"""What rounding the operands of matrix products gains, and what it does to fidelity."""

import os
import sys
import time

from benchmarks import fidelity
from benchmarks.common import as_a_worker, parser, print_checks, print_table, published_subset
from benchmarks.gpu import by, time_lanes

PRECISIONS = {"float32": "highest", "tf32": "TF32_TF32_F32", "bfloat16": "BF16_BF16_F32"}
BATCH_SIZE, MOST_SECONDS = 256, 300


def in_each(names):
    for name in names:
        os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = PRECISIONS[name]
        yield {"Products": name}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--task", default="cc_pendulum_sac")
    arguments.add_argument("--configs", type=int, default=24)
    arguments.add_argument("--seeds", type=int, default=2)
    arguments.add_argument("--lanes", type=int, default=1, help="for the timing; 256 suits a GPU")
    arguments.add_argument(
        "--products",
        nargs="+",
        choices=PRECISIONS,
        default=["bfloat16"],
        help="to compare with float32; tf32 exists only on GPUs, where it is the default",
    )
    given = arguments.parse_args()
    os.environ |= as_a_worker()
    work = (given.published, given.task, BATCH_SIZE, given.lanes)
    print_table(
        name | (by(time.monotonic() + MOST_SECONDS, "timing", time_lanes, *work) or {})
        for name in in_each(["float32", *given.products])
    )
    published = published_subset(given.published, given.task, given.configs)

    def check(name):
        row, passed = fidelity.check(published, given.seeds)
        return name | row, passed

    return print_checks(map(check, in_each(given.products)))


if __name__ == "__main__":
    sys.exit(main())
