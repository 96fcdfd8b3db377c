"""The pool, designs and identities, with made-up returns."""

import multiprocessing
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tunescape
from tests.helpers import parts
from tunescape.landscapes import parquet, pool
from tunescape.landscapes.configurations import typed
from tunescape.landscapes.designs import Design, identities
from tunescape.landscapes.pool import Pool, Runs
from tunescape.landscapes.store import Store

PPO, DQN = tunescape.load_task("cc_acrobot_ppo"), tunescape.load_task("cc_acrobot_dqn")
ORIGIN = {"engine": "batched", "revision": 1}


def identity(task=PPO, origin=ORIGIN, **values):
    return identities(typed(pd.DataFrame([values]), task), task, origin)[0]


def test_identity_is_of_effective_values_in_float32():
    plain = identity(learning_rate=0.001)
    assert identity(learning_rate=0.001 + 1e-13, clip_eps=0.2, gamma=0.99, ent_coef=-0.0) == plain
    others = [
        identity(learning_rate=0.001000001),
        identity(learning_rate=0.001, gamma=0.9),
        identity(learning_rate=0.001, origin=ORIGIN | {"revision": 2}),
        identity(learning_rate=0.001, task=tunescape.load_task("cc_acrobot_ppo", n_envs=4)),
    ]
    assert len({plain, *others}) == 5


@pytest.mark.parametrize("prioritised", [True, False])
def test_only_active_values_count_toward_identity(prioritised):
    both = {identity(DQN, buffer_prio_sampling=prioritised, buffer_alpha=a) for a in (0.1, 0.2)}
    assert len(both) == 1 + prioritised


def add(to, seeds, value=None, status="done"):
    seeds = np.array(seeds)
    returns = np.repeat(seeds[:, None] if value is None else [[value]], 10, axis=1).astype(float)
    error = f"error {value}" if status == "failed" else None
    to.add(
        Runs(["a"] * len(seeds), seeds, np.full(len(seeds), status), returns, [error] * len(seeds))
    )


def finals(folder):
    runs = Pool(folder).read().runs().to_pandas()
    return sorted(zip(runs["seed"], runs["returns"].str[-1], strict=True))


def test_the_first_result_stands_and_beats_any_failure(tmp_path):
    for value, status in [(1, "failed"), (2, "failed")]:
        add(Pool(tmp_path), [0], value, status)
    assert Pool(tmp_path).read().runs()["error"].to_pylist() == ["error 2"]
    for value, status in [(3, "done"), (4, "done"), (5, "failed")]:
        add(Pool(tmp_path), [0], value, status)
    assert finals(tmp_path) == [(0, 3)]


def test_compaction_keeps_parts_few_and_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "RUNS_IN_FULL_PART", 100)
    writer = Pool(tmp_path / "pool")
    for seed in range(0, 1200, 3):
        add(writer, range(seed, seed + 3))
    writer.compact()
    sizes = [len(pd.read_parquet(part)) for part in parts(tmp_path)]
    assert sum(size < 100 for size in sizes) < pool.MOST_SMALL_PARTS
    assert max(sizes) < 200
    assert finals(writer.folder) == [(seed, seed) for seed in range(1200)]


def test_compaction_that_dies_before_deleting_doubles_nothing(tmp_path, monkeypatch):
    folder = tmp_path / "pool"
    for seed in range(70):
        add(Pool(folder), [seed])
    with monkeypatch.context() as patches:
        patches.setattr(Path, "unlink", lambda *_, **__: None)
        Pool(folder).compact()
    assert len(parts(tmp_path)) == 71
    assert finals(folder) == [(seed, seed) for seed in range(70)]
    Pool(folder).compact()
    assert len(parts(tmp_path)) == 1
    assert finals(folder) == [(seed, seed) for seed in range(70)]


def test_a_pool_reads_each_part_once_and_is_pickled_without_them(tmp_path, monkeypatch):
    reader, read, sizes = Pool(tmp_path), parquet.from_bytes, []
    monkeypatch.setattr(parquet, "from_bytes", lambda data: sizes.append(len(data)) or read(data))
    for seed in range(3):
        add(Pool(tmp_path), [seed])
        assert len(reader.read().runs()) == len(sizes) == seed + 1
    assert len(pickle.dumps(reader)) < min(sizes)
    next(tmp_path.iterdir()).unlink()
    assert len(reader.read().runs()) == 2


def write_many(folder, start):
    pool.MOST_SMALL_PARTS = 4
    writer = Pool(folder)
    for seed in range(start, start + 150):
        add(writer, [seed])


def test_a_reader_never_loses_a_run_to_writers_that_compact(tmp_path):
    context = multiprocessing.get_context("spawn")
    writers = [context.Process(target=write_many, args=(tmp_path, start)) for start in (0, 100)]
    for writer in writers:
        writer.start()
    seen = set()
    while any(writer.is_alive() for writer in writers):
        now = set(Pool(tmp_path).read().runs()["seed"].to_pylist())
        assert now >= seen
        seen = now
    assert [writer.exitcode for writer in writers] == [0, 0]
    assert finals(tmp_path) == [(seed, seed) for seed in range(250)]


WHOLE = parquet.to_bytes(pa.table({"returns": np.arange(50.0)}), {"note": 1})


@given(st.integers(0, len(WHOLE) - 1), st.integers(1, 255))
def test_any_changed_or_missing_byte_is_noticed(position, flipped):
    assert parquet.from_bytes(WHOLE)[1] == {"note": 1}
    changed = WHOLE[:position] + bytes([WHOLE[position] ^ flipped]) + WHOLE[position + 1 :]
    for content in (changed, WHOLE[:position]):
        with pytest.raises(parquet.DamagedError):
            parquet.from_bytes(content)


def design(n_configs, n_seeds):
    configs = pd.DataFrame({"learning_rate": np.arange(n_configs) / 100})
    return Design(
        configs, identities(configs, PPO, ORIGIN), list(range(n_seeds)), PPO.budgets, {}, ORIGIN
    )


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5)), min_size=1, max_size=4))
def test_a_design_only_grows(tmp_path_factory, sizes):
    store = Store(tmp_path_factory.mktemp("store"))
    for size in sizes:
        store.register(PPO, "sample", design(*size))
    assert store.load("sample").status.shape == tuple(np.max(sizes, axis=0))


def test_a_file_system_without_hard_links_will_do(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    Store(tmp_path).register(PPO, "sample", design(2, 3))
    assert tunescape.load(tmp_path).status.shape == (2, 3)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("landscape.json", '{"format": 3}', "format 3, not 1 or 2; upgrade"),
        ("landscape.json", '{"form', "landscape.json is damaged"),
        ("designs/sample.1.parquet", "", "sample.1.parquet is damaged"),
    ],
)
def test_a_folder_that_cannot_be_read_says_why(file, content, message, tmp_path):
    Store(tmp_path).register(PPO, "sample", design(1, 1))
    (tmp_path / file).write_text(content)
    with pytest.raises(tunescape.InputError, match=message):
        tunescape.load(tmp_path)
