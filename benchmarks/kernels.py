"""Compile the training programs for an H100, without one, and count what a vector step launches.

Needs the `cuda` extra. A loop that ends when its work is done counts once, so the lander's
position sweeps and impacts are counted from below. Evaluation is left out.
"""

from pathlib import Path
from unittest import mock

import jax
import numpy as np
from jax.experimental import topologies

from benchmarks.common import (
    FULL_LANDSCAPE,
    HEADLINE_TASKS,
    middle_group,
    parser,
    print_table,
    published_subset,
    restart_as_a_cpu_worker,
    shape_and_traced,
)
from benchmarks.launches import Program
from tunescape.generate.batched import algorithms, lanes
from tunescape.generate.schedule import run_length

BYTES_PER_SECOND = 3.35e12
USABLE_BYTES = 60 * 10**9


def compiled_for_h100(shape, traced, n_lanes):
    data_sheet = Path(__file__).with_name("h100.txtpb").read_text()
    gpus = topologies.get_topology_desc(platform="cuda", target_config=data_sheet, topology="1x1x1")
    sharding = jax.sharding.SingleDeviceSharding(gpus.devices[0])
    algorithm, seeds = algorithms.algorithm_for(shape), np.zeros(n_lanes, np.uint32)
    start, _ = lanes.agent_programs(algorithm.agent, shape["n_eval_episodes"])
    with mock.patch("jax.default_backend", return_value="gpu"):
        state = lanes.with_replay.eval_shape(algorithm, start.eval_shape(seeds))
        arguments = jax.tree.map(
            lambda x: jax.ShapeDtypeStruct(
                np.shape(x), jax.dtypes.result_type(x), sharding=sharding
            ),
            (state, algorithms.hyperparameters_for(shape, traced), seeds, 0, 1),
        )
        lowered = lanes.training_program(algorithm).lower(*arguments)
    return lowered.compile({"xla_gpu_autotune_level": 0})  # tuning would run the kernels


def row(published, most_lanes):
    group = middle_group(published)
    n_planned = algorithms.bytes_per_run(shape_and_traced(group, 1)[0])
    n_lanes = min(most_lanes, USABLE_BYTES // n_planned)
    shape, traced = shape_and_traced(group, n_lanes)
    compiled = compiled_for_h100(shape, traced, n_lanes)

    def passes(loop):
        return shape["gradient_steps"] if '/updates/while"' in loop else 1

    totals = Program(compiled.as_text()).totals(passes)
    n_steps = algorithms.algorithm_for(shape).steps_per_iteration
    all_bytes = totals["bytes"] / (n_steps * n_lanes) * run_length(shape) * FULL_LANDSCAPE
    memory = compiled.memory_analysis()
    n_held = memory.argument_size_in_bytes + memory.temp_size_in_bytes
    return {
        "Task": f"`{published.task.name}`",
        "Kernels a vector step": round(totals["kernels"] * shape["n_envs"] / n_steps),
        "kB a run and step": round(totals["bytes"] / (n_steps * n_lanes) / 1e3),
        "Hours of memory traffic": f"{all_bytes / BYTES_PER_SECOND / 3600:.2f}",
        "MB a run": f"{n_held / n_lanes / 1e6:.1f}",
        "MB planned": f"{n_planned / 1e6:.1f}",
    }


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--tasks", nargs="+", default=HEADLINE_TASKS)
    arguments.add_argument("--lanes", type=int, default=2048, help="or as many as fit")
    given = arguments.parse_args()
    restart_as_a_cpu_worker()
    print_table(row(published_subset(given.published, t, 256), given.lanes) for t in given.tasks)


if __name__ == "__main__":
    main()
