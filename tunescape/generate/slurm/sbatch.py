"""Arrays handed to SLURM, through submitit."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO

import submitit
from submitit.core.utils import FailedJobError

from tunescape.errors import InputError, TunescapeError
from tunescape.generate.slurm import commands
from tunescape.generate.slurm.arrays import Array
from tunescape.generate.slurm.profile import Slurm, one_line

_MOST_NOTICE_SECONDS = 90


class Submitter(submitit.SlurmExecutor):
    """For one array, which starts once the jobs numbered `after` have ended."""

    def __init__(self, array: Array, n_tasks: int, profile: Slurm, after: list[str]) -> None:
        if "%" in one_line(str(array.folder.parents[1]), "a landscape's path on SLURM"):
            raise InputError(f"SLURM reads the % in {array.folder.parents[1]} as a pattern")
        python = f"{shlex.quote(sys.executable)} -P"  # nothing is imported from the working folder
        super().__init__(array.folder, max_num_timeout=profile.max_requeues, python=python)
        self._array, self._n_tasks = array, n_tasks
        own_gpu = {"gpus", "gpus-per-node", "gpus-per-task"} & profile.sbatch.keys()
        memory = {"mem": f"{profile.memory_gb}G"} if profile.memory_gb else {}
        gpu = ":".join(filter(None, ["gpu", profile.gpu_type, "1"]))
        self.update_parameters(
            job_name=array.job_name,
            partition=profile.partition,
            account=profile.account,
            qos=profile.qos,
            constraint=profile.constraint,
            time=profile.minutes,
            gres=gpu if profile.gpus and not own_gpu else None,
            ntasks_per_node=1,
            cpus_per_task=profile.cpus,
            srun_args=[f"--cpus-per-task={profile.cpus}"],  # SLURM 22.05's srun does not inherit it
            signal_delay_s=min(_MOST_NOTICE_SECONDS, 15 * profile.minutes),
            array_parallelism=profile.max_jobs or n_tasks,
            dependency=":".join(["afterany", *after]) if after else None,
            setup=profile.setup or None,
            stderr_to_stdout=True,
            wckey=None,
            additional_parameters={"requeue": True} | memory | profile.sbatch,
        )

    @classmethod
    def affinity(cls) -> int:
        return 1  # so that a script can be shown where there is no SLURM

    def script(self) -> str:
        """As submitit will write it."""
        parameters = self.parameters
        self.parameters = parameters | {"map_count": self._n_tasks if self._n_tasks > 1 else None}
        try:
            return self._make_submission_file_text(self._submitit_command_str, uid="")
        finally:
            self.parameters = parameters

    def check(self) -> None:
        """Have SLURM refuse what it would refuse, without submitting."""
        with _outside_any_job():
            try:
                commands.run("sbatch", "--test-only", stdin=self.script())
            except TunescapeError as error:
                raise InputError(f"SLURM refuses this profile: {error}") from error

    def send(self, task: Callable[[int], None]) -> str:
        """Gives the array's job number."""
        try:
            with _outside_any_job(), redirect_stderr(StringIO()):  # the error repeats it
                jobs = self.map_array(task, range(self._n_tasks))
        except FailedJobError as error:
            shutil.rmtree(self._array.folder)
            raise TunescapeError(
                f"SLURM refused an array, which the same command sends again: {error}"
            ) from error
        return jobs[0].job_id.partition("_")[0]


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """A job would inherit the variables of the one that it is submitted from."""
    kept = {
        name: os.environ[name] for name in ("SLURM_CONF", "SLURM_CONF_SERVER") if name in os.environ
    }
    with submitit.helpers.clean_env():
        os.environ.update(kept)
        yield
