"""The ARLBench engine as a launcher sees it."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from tunescape.generate.arlbench import installation
from tunescape.landscapes.settings import FLAG
from tunescape.landscapes.tasks import Task

# Takes this package from our environment, and nothing else: the two disagree on most versions.
_START = """
import os, sys
root, *cores = sys.argv[1:]
if cores:
    os.sched_setaffinity(0, map(int, cores))
sys.path.insert(0, root)
import tunescape
del sys.path[0]
from tunescape.generate.arlbench.worker import answer, serve
serve(answer)
"""


@dataclass
class Arlbench:
    """Trains one run at a time with the ARLBench release, on any of its tasks.

    Args:
        environment: A Python environment that has the release. By default one is made and reused.
        cuda: Whether the one that is made has CUDA. By default it has for a cluster's GPUs.
    """

    environment: str | Path | None = None
    cuda: bool | None = None
    origin: ClassVar[dict[str, Any]] = {"engine": "arlbench", "revision": 1}
    lanes: ClassVar[int] = 1
    snapshot_seconds: ClassVar[float] = math.inf  # envpool's state cannot be saved

    def __post_init__(self) -> None:
        self.cuda = FLAG.optional(self.cuda, "engine.cuda")

    @property
    def python(self) -> str:
        assert self.environment, "not prepared"
        return str(installation.interpreter(self.environment))

    def check_supported(self, task: Task) -> None:
        """It has every suite. Only a worker can tell whether it has the environment."""

    def prepared(self, for_gpus: bool) -> Self:
        if self.environment:
            folder = Path(self.environment).expanduser().absolute()
            installation.check(folder)
        else:
            folder = installation.install(cuda=for_gpus if self.cuda is None else self.cuda)
        return replace(self, environment=folder)

    def worker(self, cores: list[int]) -> tuple[list[str], dict[str, str]]:
        # Its JAX starts a thread for every core that it may use.
        root = Path(__file__).parents[3]
        return [self.python, "-I", "-c", _START, str(root), *map(str, cores)], {}
