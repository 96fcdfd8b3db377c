"""Public datasets by name: fetched from their owners once, and kept in a cache."""

import logging
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

from tunescape import configs
from tunescape.errors import InputError, TunescapeError, unknown
from tunescape.landscapes.importers.arlbench import OPTIMIZERS

_HUB = "https://huggingface.co/datasets/autorl-org/arlbench/resolve/main"
_HPOLIB = "https://raw.githubusercontent.com/KEggensperger/SurrogateBenchmarks/afe890a/tests/unittests/Testdata"
_HPNNET = "hpnnet_nocv_convex_all_fastrf_results.csv"
_ARLBENCH_FOLDERS = ("landscapes", *OPTIMIZERS)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    credit: str
    files: dict[str, str] = field(default_factory=dict)  # name: address; the first is read
    checksum: str | None = None


DATASETS = {
    "arlbench": Dataset("ARLBench by Becktepe et al. 2024, BSD-3-Clause"),
    "hpo_rl_bench": Dataset(
        "HPO-RL-Bench by Shala et al. 2024, which states no licence",
        {
            "data.archive": "https://drive.usercontent.google.com/download"
            "?id=1AW5_6xGGiklteZgyyDBxSsf6kOLuFPkO&export=download&confirm=t"
        },
    ),
    "hpolib": Dataset(
        "HPOlib's benchmarks by Eggensperger, Hutter, Hoos and Leyton-Brown 2015, GPL-3.0",
        {name: f"{_HPOLIB}/{name}" for name in (_HPNNET, "nips2011.pcs")},
    ),
    "lcbench": Dataset(
        "LCBench by Zimmer, Lindauer and Hutter 2021, Apache-2.0",
        {"data_2k_lw.zip": "https://ndownloader.figshare.com/files/21188598"},
        "md5:26c8493006358a15ce12041c0bfc12a2",
    ),
    "pd1": Dataset(
        "PD1 by Wang et al. 2024, CC-BY-4.0",
        {"pd1.tar.gz": "https://storage.googleapis.com/gresearch/pint/pd1.tar.gz"},
        "md5:e04c789cff8d5ddc9f2301e2ac02d0e3",
    ),
}


def fetch(name: str) -> tuple[Path, str]:
    """The cached file of a name like lcbench:higgs, and the task to read from it."""
    key, _, task = name.partition(":")
    key = key.lower().replace("-", "_")
    if key not in DATASETS:
        raise unknown("dataset", key, DATASETS)
    if not task:
        raise InputError(f"name a task after the colon, as in {key}:TASK")
    dataset = DATASETS[key]
    files = dataset.files
    if key == "arlbench":
        folder, _, task = task.rpartition("/")
        if (folder := folder or "landscapes") not in _ARLBENCH_FOLDERS:
            raise unknown("optimiser", folder, _ARLBENCH_FOLDERS[1:])
        if task not in configs.options("task"):
            raise unknown("task", task, configs.options("task"))
        files = {f"{folder}/{task}.csv": f"{_HUB}/{folder}/{task}.csv"}
    elif key == "hpolib" and task != "hpnnet_convex":
        raise unknown("task", task, ["hpnnet_convex"], "HPOlib")
    paths = [_cached(f"{key}/{file}", url, dataset.checksum) for file, url in files.items()]
    log.warning("The data is from %s. Please cite them.", dataset.credit)
    return paths[0], task


def _cached(name: str, url: str, checksum: str | None) -> Path:
    path = user_cache_path("tunescape") / "datasets" / name
    if path.exists():
        return path
    import pooch

    if mirror := os.environ.get("TUNESCAPE_MIRROR"):
        url = f"{mirror.rstrip('/')}/{name}"
    advice = f"try again, or fetch it yourself and save it as {path}"
    pooch.get_logger().setLevel(logging.WARNING)
    log.info("downloading %s to %s", url, path)
    try:
        pooch.retrieve(url, checksum, path.name, path.parent, progressbar=True)
    except ValueError as error:
        raise TunescapeError(f"{url} sent a file with another checksum; {advice}") from error
    except OSError as error:
        cause = getattr(getattr(error, "response", None), "reason", None) or error.strerror
        cause = cause or "the connection failed"
        raise TunescapeError(f"cannot download {url}: {cause}; {advice}") from error
    with path.open("rb") as file:
        is_page = re.match(rb"\s*<(!doctype|html)", file.read(100), re.IGNORECASE)
    if is_page:  # a login or quota page, which must not stay in the cache
        path.unlink()
        raise TunescapeError(f"{url} sent a web page, not the data; {advice}")
    return path
