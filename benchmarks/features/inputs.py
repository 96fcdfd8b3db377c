"""What the cases work on. Each input is made on first use, and kept in one folder."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from string import Formatter

import numpy as np
import pandas as pd

import tunescape
from benchmarks.common import published_subset
from tunescape import surrogates
from tunescape.generate import Batched, cancel, generate
from tunescape.landscapes.configurations import typed
from tunescape.landscapes.designs import Design
from tunescape.landscapes.pool import Pool, Runs
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.store import Store

TASK = "cc_pendulum_sac"  # 11 hyperparameters, 4 of them conditional
SWEPT_TASK, N_SWEPT_SEEDS = "box2d_lunar_lander_dqn", 30
TINY_TASK, N_TINY_SEEDS = "cc_pendulum_ppo", 3
TINY = {
    "total_steps": 256,
    "n_checkpoints": 2,
    "n_steps": 16,
    "update_epochs": 1,
    "hidden_size": 8,
    "n_eval_episodes": 1,
}
N_PARTS = 10_000
# Files are linked under these names, since a reader goes by them.
_FILE_NAMES = {"csv": f"{TASK}.csv", "table": "table.csv"}


def enlarged(landscape, n_configs, n_seeds=10):
    """Its first configurations, or if it has too few, new ones drawn from a surrogate of it."""
    if n_configs <= len(landscape.configs):
        return landscape.select(range(n_configs))
    model, scale = surrogates.fit(landscape, curves=True), landscape.scale
    configs = typed(sample(landscape.space, n_configs, seed=1), landscape.task)
    scores = np.stack([model.sample(configs, n_seeds, at, seed=0) for at in model.budgets], axis=-1)
    return replace(
        landscape,
        configs=configs,
        seeds=np.arange(n_seeds),
        returns=scale.low + scores * (scale.high - scale.low),
        status=np.full(scores.shape[:2], "done"),
        errors=np.full(scores.shape[:2], None),
    )


class Inputs:
    def __init__(self, published, folder, profile=None):
        self.published, self.folder, self.profile = published.resolve(), folder.resolve(), profile
        self.data, self.cache = self.published.parents[1], self.folder / "cache"
        self.folder.mkdir(parents=True, exist_ok=True)

    def path(self, name, size):
        return self.folder / f"{name}-{size}-{_FILE_NAMES.get(name, 'folder')}"

    def made(self, name, size):
        path = self.path(name, size)
        if not path.exists():
            draft = path.with_name(f"draft-{path.name}")
            shutil.rmtree(draft, ignore_errors=True)
            getattr(self, name)(size, draft)
            draft.replace(path)
        return path

    @contextmanager
    def placed(self, text, size, folder):
        """`text` with its inputs filled in, as hard links: tunescape changes no file in place."""
        names = {name for _, name, _, _ in Formatter().parse(text) if name}
        paths = {"data": self.data, "size": size}
        for name in names - paths.keys() - {"queued"}:
            source, paths[name] = self.made(name, size), _FILE_NAMES.get(name, name)
            if source.is_dir():
                shutil.copytree(source, folder / paths[name], copy_function=os.link)
            else:
                (folder / paths[name]).hardlink_to(source)
        try:
            if "queued" in names:
                self._queue(size, folder / "queued")
            yield text.format(**paths, queued="queued")
        finally:
            if "queued" in names:
                cancel(folder / "queued")

    def csv(self, size, out):
        """In ARLBench's layout, with ten seeds and ten checkpoints."""
        tunescape.export(enlarged(self._published, size), out)

    def store(self, size, out):
        tunescape.import_file(self.made("csv", size), out)

    def table(self, size, out):
        """As a user might keep the same runs: a row for each, with only its last result."""
        landscape = tunescape.load(self.made("store", size))
        losses = pd.DataFrame(-landscape.returns[..., -1]).rename_axis(columns="seed").stack()
        runs = losses.rename("loss").reset_index("seed")
        landscape.configs.join(runs).to_csv(out, index=False)

    def surrogate(self, size, out):
        surrogates.fit(tunescape.load(self.made("store", size)), progress=False).save(out)

    def lander(self, size, out):
        """Published runs in a space without conditions."""
        name, text = "box2d_lunar_lander_ppo", self.folder / "lander.csv"
        tunescape.export(published_subset(self.published, name, size), text)
        tunescape.import_file(text, out, task=name)

    def trained(self, size, out):
        """Real runs that take milliseconds."""
        os.environ["XDG_CACHE_HOME"] = str(self.cache)  # where the cases find these programs
        generate(self._tiny, out, n_configs=size, n_seeds=N_TINY_SEEDS, progress=False)

    def swept(self, size, out):
        """A finished sweep, whose returns are random numbers."""
        _fill(out, _register(SWEPT_TASK, out, size, N_SWEPT_SEEDS), N_SWEPT_SEEDS, N_SWEPT_SEEDS)

    def parts(self, size, out):
        """As if each task of a great array had been killed before it merged any parts."""
        _fill(out, _register(self._tiny, out, size, N_SWEPT_SEEDS), N_SWEPT_SEEDS, N_PARTS)

    def _queue(self, size, out):
        """Half of a sweep is stored, and the rest is in held jobs, which never start."""
        held = replace(self.profile, sbatch=self.profile.sbatch | {"hold": True})
        generate(SWEPT_TASK, out, n_configs=size, n_seeds=N_SWEPT_SEEDS, launcher=held)
        store, half = Store(out), N_SWEPT_SEEDS // 2
        _fill(out, store.designs.read("sample", store.task()), half, half)

    @cached_property
    def _published(self):
        return published_subset(self.published, TASK, 256)

    @cached_property
    def _tiny(self):
        return tunescape.load_task(TINY_TASK, **TINY)


def _register(task, out, n_configs, n_seeds):
    plan = generate(task, out, n_configs=n_configs, n_seeds=n_seeds, dry_run=True)
    design = Design.to_train(
        plan.configs, plan.task, n_seeds, plan.serialized_space, Batched.origin, {}
    )
    Store(out).register(plan.task, "sample", design)
    return design


def _fill(out, design, n_seeds, n_parts):
    stream, names = np.random.default_rng(0), np.array(design.identities)
    for runs in np.array_split(np.arange(len(names) * n_seeds), n_parts):
        seeds, rows = np.divmod(runs, len(names))
        returns = stream.normal(size=(len(runs), len(design.budgets)))
        ends = np.full(len(runs), "done"), returns, [None] * len(runs)
        # A new pool each time, since one merges only after it has added many.
        Pool(Path(out, "pool")).add(Runs(names[rows].tolist(), seeds, *ends, 1024, "GPU", "", 1))
