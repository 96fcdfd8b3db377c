"""Turn a trained folder into the landscape that `tunescape example` gives.

The folder is only read. It comes from this command, with ARLBench's published file:

    tunescape generate task=cc_acrobot_ppo configs=FILE n_configs=512 n_seeds=3 out=DIR
"""

import argparse
import shutil
from pathlib import Path

import numpy as np

from tunescape.landscapes import parquet, shipped
from tunescape.landscapes.designs import DEFAULT_DESIGN, digest
from tunescape.landscapes.landscape import has_result
from tunescape.landscapes.store import Store


def ship(trained, out, unfinished=False):
    """Keeps the design `sample` and its results, in one part, and leaves the credit as it is."""
    source, target = Store(trained), Store(out)
    task = source.task()
    design = source.designs.read(DEFAULT_DESIGN, task)
    landscape = source.landscape(task, design)
    if source.folder.resolve() == target.folder.resolve():
        raise SystemExit(f"{trained} is the shipped folder itself")
    if not (unfinished or has_result(landscape.status).all()):
        raise SystemExit(f"{landscape}; finish it, or add --unfinished")

    # The timings are of one machine at one time, and would mislead the estimates of another.
    runs = source.pool.read().runs().drop_columns("seconds")
    keys = runs.select(["identity", "seed", "status"]).to_pandas()
    own = keys["identity"].isin(design.identities) & keys["seed"].isin(design.seeds)
    runs = runs.filter(np.asarray(own) & has_result(keys["status"].to_numpy(str)))
    runs = runs.sort_by([("identity", "ascending"), ("seed", "ascending")])

    for folder in (target.pool.folder, target.designs.folder):
        shutil.rmtree(folder, ignore_errors=True)
    target.register(task, DEFAULT_DESIGN, design)
    target.pool.folder.mkdir()
    part = target.pool.folder / f"part-{digest(design.identities)}.parquet"
    part.write_bytes(parquet.to_bytes(runs, {"supersedes": []}))
    published = design.configs.head(design.source["given configurations"])
    published.to_csv(target.folder / shipped.PUBLISHED, index=False)
    return target.load(DEFAULT_DESIGN)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("trained", type=Path)
    arguments.add_argument("--unfinished", action="store_true", help="allow missing runs")
    options = arguments.parse_args()
    print(ship(options.trained, shipped.FOLDER, options.unfinished))
