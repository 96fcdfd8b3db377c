"""What the benchmarks share: the published landscapes, and Markdown tables."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import tunescape
from tunescape.generate import Batched
from tunescape.generate.groups import shape_groups
from tunescape.generate.local.devices import find_devices
from tunescape.landscapes.designs import Design

FULL_LANDSCAPE = 2048 * 30
HEADLINE_TASKS = (
    "cc_acrobot_ppo",
    "box2d_lunar_lander_ppo",
    "box2d_lunar_lander_dqn",
    "box2d_continuous_lunar_lander_sac",
)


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


def batch_sizes(configs):
    return configs["minibatch_size" if "minibatch_size" in configs else "buffer_batch_size"]


def middle_group(published):
    """One shape group, since a GPU takes as long for a few lanes as for hundreds."""
    sizes = batch_sizes(published.configs)
    return group_of(published, np.sort(sizes.unique())[1])


def group_of(published, batch_size):
    """With prioritised replay, which is the slower kind."""
    configs = published.configs
    chosen = (batch_sizes(configs) == batch_size) & configs.get("buffer_prio_sampling", True)
    return published.select(np.flatnonzero(chosen))


def shape_and_traced(published, n_lanes):
    """What a worker is sent for these configurations, which must be of one shape group."""
    names = [str(row) for row in published.configs.index]
    design = Design(published.configs, names, published.seeds.tolist(), [], {}, {})
    untrained = replace(published, status=np.full(published.status.shape, "missing"))
    (group,) = shape_groups(design, untrained, resumable=set())
    rows = np.resize(np.arange(len(names)), n_lanes)
    return group.shape, group.traced.iloc[rows].to_dict("list")


def as_a_worker():
    """What a worker on this machine's first device has in its environment."""
    device = find_devices(sys.executable)[0]
    return Batched().worker(device.cores)[1] | device.environment


def restart_as_a_cpu_worker():
    """Settings made now would be too late: glibc has read its own, and gymnax has started JAX."""
    if "PJRT_NPROC" not in os.environ or os.environ.get("JAX_PLATFORMS") != "cpu":
        os.environ["JAX_PLATFORMS"] = "cpu"
        os.execve(sys.executable, sys.orig_argv, os.environ | as_a_worker())


def print_table(rows):
    """Each row as soon as it is there, since some take minutes."""
    for index, row in enumerate(rows):
        for cells in ([] if index else [row, ["---"] * len(row)]) + [row.values()]:
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()


def print_checks(checks):
    """Print pairs of a row and whether it passed. Gives an exit status."""
    verdicts = []

    def judged(row, passed):
        verdicts.append(passed)
        return row | {"Result": "pass" if passed else "FAIL"}

    print_table(judged(*check) for check in checks)
    return int(not all(verdicts))
