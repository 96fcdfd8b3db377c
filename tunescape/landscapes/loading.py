"""Landscapes from folders and files."""

import hashlib
from pathlib import Path

import numpy as np

from tunescape.errors import InputError
from tunescape.landscapes import designs
from tunescape.landscapes.arlbench import read_landscape
from tunescape.landscapes.designs import DEFAULT_DESIGN, Design
from tunescape.landscapes.landscape import Landscape, Status
from tunescape.landscapes.pool import Runs
from tunescape.landscapes.store import Store
from tunescape.landscapes.tasks import Task


def load(path: str | Path, design: str | None = None, task: str | Task | None = None) -> Landscape:
    """A landscape folder's design, or a file in ARLBench's layout. Nothing is written.

    `design` defaults to `sample`, or else the folder's only design. `task` is for a file whose
    name does not tell its task.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir():
        if task is not None:
            raise InputError(f"{path} is a folder, which knows its task; task= is for files")
        store = Store(path)
        return store.load(store.designs.meant(design))
    if design is not None:
        raise InputError(f"{path} is a file, which has no designs")
    return read_landscape(path, task)


def import_file(
    path: str | Path, out: str | Path, task: str | Task | None = None, design: str = DEFAULT_DESIGN
) -> Landscape:
    """Store a file in ARLBench's layout in the landscape folder `out`."""
    path = Path(path).expanduser()
    landscape = read_landscape(path, task)
    imported = Design(
        configs=landscape.configs,
        identities=_identities(landscape),
        seeds=landscape.seeds.tolist(),
        budgets=landscape.budgets.tolist(),
        serialized_space=landscape.serialized_space,
        source={"imported from": path.name},
    )
    store = Store(out)
    store.register(landscape.task, design, imported)
    stored = store.landscape(landscape.task, imported)
    new = np.nonzero((stored.status == Status.MISSING) & (landscape.status != Status.MISSING))
    store.pool.add(
        Runs(
            identities=[imported.identities[row] for row in new[0]],
            seeds=landscape.seeds[new[1]],
            status=landscape.status[new],
            returns=landscape.returns[new],
            errors=landscape.errors[new].tolist(),
        )
    )
    return store.landscape(landscape.task, imported)


def _identities(landscape: Landscape) -> list[str]:
    """Made from the results too, so that they answer for no generated run and no other file."""
    arrays = (landscape.returns, landscape.status, landscape.seeds, landscape.budgets)
    results = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
    settings = designs.identities(landscape.configs, landscape.task, {"imported": results})
    return [designs.digest([identity, row]) for row, identity in enumerate(settings)]
