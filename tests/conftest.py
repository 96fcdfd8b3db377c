import fcntl
import os
import shutil
from pathlib import Path

import jax
import pytest
from hypothesis import settings

from tests.helpers import generate_tiny

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_configure():
    # For JAX in the tests' own processes, where compiling takes longer than running. The workers
    # that they start compile as users' do.
    os.environ["PJRT_NPROC"] = "1"
    jax.config.update("jax_disable_most_optimizations", True)


def pytest_collection_modifyitems(items):
    """The longest files first, so that no core idles at the end."""
    longest = ("slurm", "faults", "training", "lunar_lander", "workflows", "snapshots", "generate")
    places = {f"test_{name}": place for place, name in enumerate(longest)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture
def optimized():
    jax.config.update("jax_disable_most_optimizations", False)
    yield
    jax.config.update("jax_disable_most_optimizations", True)


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory, worker_id):
    """Shared by all the tests' processes."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(common_folder):
    """Apart from the user's own."""
    os.environ["XDG_CACHE_HOME"] = str(common_folder / "cache")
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
    with (common_folder / "unbroken.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            generate_tiny(folder, workers=None)
    return folder


@pytest.fixture
def copy(unbroken, tmp_path):
    return Path(shutil.copytree(unbroken, tmp_path / "copy"))
