"""The landscape that comes with the package, so that analyses can be tried without training."""

from pathlib import Path

import numpy as np

from tunescape.errors import InputError
from tunescape.landscapes import files
from tunescape.landscapes.designs import DEFAULT_DESIGN, Design
from tunescape.landscapes.landscape import Landscape, has_result
from tunescape.landscapes.pool import Runs
from tunescape.landscapes.store import Store

FOLDER = Path(__file__).parents[1] / "data" / "acrobot_ppo"
PUBLISHED = "published.csv"  # the design's first configurations, which `generate` needs to grow it
CREDIT = "CREDIT.txt"


def example(out: str | Path, design: str = DEFAULT_DESIGN) -> Landscape:
    """Put a real Acrobot PPO landscape, of 512 configurations x 3 seeds, into the folder `out`.

    Its runs are generated ones, so ground truth and `generate` reuse them. Whatever `out` holds
    already stays as it is.

    Args:
        design: The name under which the folder keeps this list of runs.
    """
    source, store = Store(FOLDER), Store(out)
    task = source.task()
    shipped = source.designs.read(DEFAULT_DESIGN, task)
    store.check(task, design, shipped)
    if design in store.designs.names():
        own = store.designs.read(design, task)
        if len(own.identities) < len(shipped.identities) or len(own.seeds) < len(shipped.seeds):
            raise InputError(
                f"the example would enlarge design {design!r} of {store.folder}; add design=NAME "
                "to keep both, or choose another out="
            )
    store.register(task, design, shipped)
    for name in (PUBLISHED, CREDIT):
        if not (store.folder / name).exists():
            files.create(store.folder / name, (FOLDER / name).read_bytes())
    for runs in _lacking(source, shipped, store.landscape(task, shipped)):
        store.add(runs)
    return store.load(design)


def _lacking(source: Store, design: Design, there: Landscape) -> list[Runs]:
    """The shipped runs for which the folder has no result yet."""
    wanted = {
        (design.identities[row], design.seeds[column])
        for row, column in np.argwhere(~has_result(there.status))
    }
    table = source.pool.read().runs().to_pandas()
    table = table[table.set_index(["identity", "seed"]).index.isin(wanted)]
    return [
        Runs(
            identities=alike["identity"].tolist(),
            seeds=alike["seed"].to_numpy(),
            status=alike["status"].to_numpy(str),
            returns=np.stack(alike["returns"]),
            errors=[None] * len(alike),
            lanes=lanes,
            device=device,
            versions=versions,
        )
        for (lanes, device, versions), alike in table.groupby(["lanes", "device", "versions"])
    ]
