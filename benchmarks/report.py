"""How long `tunescape report` takes, start-up and fitting included, and how large its page is.

The first row is a published landscape, which must take under 30 s. The others are drawn from it.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tunescape
from benchmarks.common import parser, print_table, published_subset
from benchmarks.surrogates.speed import enlarged

TASK = "cc_acrobot_ppo"
MOST_SECONDS = 30


def timed(landscape):
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, f"{TASK}.csv"), Path(folder, "report.html")
        tunescape.export(landscape, source)
        command = [sys.executable, "-m", "tunescape", "report", f"landscape={source}", f"out={out}"]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return {
            "Configurations x seeds": "{:,} x {}".format(*landscape.status.shape),
            "Seconds": round(time.perf_counter() - start, 1),
            "Page, MB": round(out.stat().st_size / 1e6, 1),
        }


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--sizes", type=int, nargs="*", default=[2000, 8000])
    options = arguments.parse_args()
    published = published_subset(options.published, TASK, 256)
    rows = [timed(published), *(timed(enlarged(published, size)) for size in options.sizes)]
    print_table(rows)
    return int(rows[0]["Seconds"] >= MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
