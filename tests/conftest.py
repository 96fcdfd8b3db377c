import compileall
import fcntl
import gc
import os
import shutil
from pathlib import Path
from unittest import mock

import jax
import pytest
from hypothesis import settings
from jax.experimental.compilation_cache.compilation_cache import reset_cache

import tunescape
from tests import workers
from tests.helpers import HAS_OLDER_EMITTERS, generate_tiny

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


# Where compiling takes longer than running. XLA's older emitters take 40% less time to compile.
QUICK_COMPILATION = {
    "JAX_DISABLE_MOST_OPTIMIZATIONS": "1",
    "XLA_FLAGS": "--xla_cpu_use_fusion_emitters=false" if HAS_OLDER_EMITTERS else "",
}


def pytest_configure(config):
    gc.set_threshold(200_000, 30, 100)  # importing and tracing make many objects that stay
    os.environ["PJRT_NPROC"] = "1"
    # For JAX in the tests' own processes. The workers that they start compile as users' do.
    jax.config.update("jax_disable_most_optimizations", True)
    with mock.patch.dict(os.environ, QUICK_COMPILATION):
        jax.jit(abs)(0)  # XLA reads its flags once
    if not hasattr(config, "workerinput"):  # or, without bytecode, each process parses it again
        compileall.compile_dir(Path(tunescape.__file__).parent, quiet=2)


def pytest_collection_modifyitems(items):
    """The longest files first, so that no core idles at the end."""
    longest = (
        *("slurm", "faults", "lunar_lander", "training", "docs", "workflows", "snapshots"),
        *("off_policy", "studies", "surrogates", "arlbench_engine", "generate"),
    )
    places = {f"test_{name}": place for place, name in enumerate(longest)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture
def kept_workers():
    """For tests that train in real workers, but are not about how those start and end."""
    with workers.kept():
        yield


@pytest.fixture
def quick_workers(monkeypatch):
    """For short runs of a program that no other test needs. They round differently."""
    for name, value in QUICK_COMPILATION.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory, worker_id):
    """Shared by all the tests' processes."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(common_folder, tmp_path_factory):
    """Apart from the user's own."""
    os.environ["XDG_CACHE_HOME"] = str(common_folder / "cache")
    # For the tests that compile one program many times over, each time as a new function.
    jax.config.update("jax_compilation_cache_dir", str(tmp_path_factory.mktemp("compiled")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    reset_cache()
    return common_folder / "cache"


@pytest.fixture(scope="session")
def published():
    folder = Path(__file__).parents[2] / "shared/data/arlbench/landscapes"
    if not folder.is_dir():
        pytest.skip("ARLBench's published landscapes are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def unbroken(common_folder, compilation_cache):
    """A folder that one undisturbed command has filled."""
    folder = common_folder / "unbroken"
    with (common_folder / "unbroken.lock").open("w") as lock, workers.kept():
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            generate_tiny(folder)
    return folder


@pytest.fixture
def copy(unbroken, tmp_path):
    return Path(shutil.copytree(unbroken, tmp_path / "copy"))
