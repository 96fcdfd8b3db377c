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


@pytest.fixture
def optimized():
    jax.config.update("jax_disable_most_optimizations", False)
    yield
    jax.config.update("jax_disable_most_optimizations", True)


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(tmp_path_factory, worker_id):
    """Shared by all the tests' workers, and apart from the user's own."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "cache"
    os.environ["XDG_CACHE_HOME"] = str(folder)
    return folder


@pytest.fixture(scope="session")
def published():
    folder = Path(__file__).parents[2] / "shared/data/arlbench/landscapes"
    if not folder.is_dir():
        pytest.skip("ARLBench's published landscapes are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory, compilation_cache):
    """A folder that one undisturbed command has filled."""
    folder = tmp_path_factory.mktemp("unbroken")
    generate_tiny(folder, workers=None)
    return folder


@pytest.fixture
def copy(unbroken, tmp_path):
    return Path(shutil.copytree(unbroken, tmp_path / "copy"))
