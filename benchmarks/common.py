"""What the benchmarks share: the published landscapes, and Markdown tables."""

import argparse
from pathlib import Path

import numpy as np

import tunescape


def parser(doc):
    arguments = argparse.ArgumentParser(description=doc)
    arguments.add_argument("published", type=Path, help="the folder of ARLBench's landscape files")
    return arguments


def published_subset(folder, task, n_configs):
    """A random subset of a published landscape, the same on every call."""
    paths = sorted(folder.glob(f"{task}.csv*"))
    if not paths:
        raise SystemExit(f"{folder} has no {task}.csv")
    landscape = tunescape.load(paths[0])
    return landscape.select(
        np.random.default_rng(0).permutation(len(landscape.configs))[:n_configs]
    )


def print_table(rows):
    header = list(rows[0])
    for cells in [header, ["---"] * len(header), *(row.values() for row in rows)]:
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()
