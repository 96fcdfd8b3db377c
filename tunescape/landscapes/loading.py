"""Landscapes from folders, files and public datasets."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from tunescape.errors import InputError
from tunescape.landscapes import designs
from tunescape.landscapes.designs import DEFAULT_DESIGN, Design
from tunescape.landscapes.importers import formats
from tunescape.landscapes.importers.options import Options
from tunescape.landscapes.landscape import Landscape, Status
from tunescape.landscapes.pool import Runs
from tunescape.landscapes.store import Store
from tunescape.landscapes.tasks import Task


def load(
    path: str | Path, design: str | None = None, task: str | Task | None = None, **options: Any
) -> Landscape:
    """A landscape folder's design, a file or folder of results, or a name like "lcbench:higgs".

    Nothing is written, except a public dataset to the cache.

    Args:
        design: Of a landscape folder. By default `sample`, or else its only design.
        task: An ARLBench file's task if its name does not tell, or which of a file's several.
        score: A table's score column, or which of a dataset's measures.
        direction: "maximize" or "minimize".
        space: A table's space: a .yaml, .json or .pcs file, or a ConfigurationSpace.
        hyperparameters: A table's columns that are hyperparameters.
        ignore: A table's columns to leave out.
        columns: The names of all columns of a table without a header.
        seed_column: If it is not `seed`.
        budget_column: If it is not `budget`.
        placeholder: The scores that stand for a crash. With "none", the best that is left is real.
        floor: Scores that are worse than this count as this.
        budget: The budget at which to score, if not the largest. For a table, "last" takes
            each run's last row.
        optimizer_seed: Only this one of an ARLBench file's optimiser runs.
        part: Only those of PD1's files, such as "matched_phase1".
    """
    reading, store = Options.of(task=task, **options), Store(path)
    if store.exists():
        if reading.given():
            raise InputError(f"{path} is a landscape folder; {reading.given()[0]}= is for files")
        return store.load(store.designs.meant(design))
    if design is not None and store.folder.is_file():
        raise InputError(f"{path} is a file, which has no designs")
    if design is not None and store.folder.is_dir():
        store.task()  # refuses what is no landscape
    return formats.read(path, reading)


def import_file(
    path: str | Path,
    out: str | Path,
    task: str | Task | None = None,
    design: str = DEFAULT_DESIGN,
    **options: Any,
) -> Landscape:
    """Store what `load` reads from a file or a name, with the same options, in the folder `out`."""
    if Store(path).exists():
        raise InputError(f"{path} is a landscape folder already")
    landscape = load(path, task=task, **options)
    maker = {"optimizer": landscape.optimizer} if landscape.optimizer else {}
    imported = Design(
        configs=landscape.configs,
        identities=_identities(landscape),
        seeds=landscape.seeds.tolist(),
        budgets=landscape.budgets.tolist(),
        serialized_space=landscape.serialized_space,
        source={"imported from": Path(path).name} | maker,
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
    if landscape.task.trainable:
        settings = designs.identities(landscape.configs, landscape.task, {"imported": results})
    else:
        whole = designs.digest([results, landscape.configs.to_csv(), landscape.serialized_space])
        settings = [whole] * len(landscape.configs)
    return [designs.digest([identity, row]) for row, identity in enumerate(settings)]
