"""The commands that train runs and watch them."""

from collections import Counter

from tunescape import configs
from tunescape.cli.common import READING_KEYS, as_task, given, loaded, print_best, require, take
from tunescape.cli.launching import composed


def generate(arguments: dict[str, str]) -> None:
    """Train the runs that a landscape lacks, and print its best configurations.

    usage: tunescape generate task=NAME out=DIR [key=value ...]

      task=NAME                such as cc_acrobot_ppo; or gymnax_ppo with task.environment=NAME
      task.FIELD=VALUE         any protocol field, such as task.total_steps=100000
      out=DIR                  the landscape; the same command resumes or extends it
      n_configs=256            how many configurations
      n_seeds=10               how many seeds for each
      configs=FILE.csv         train these first: a column per hyperparameter, empty if inactive
      space=NAME|FILE          the space to sample, if not the task's
      sampler_seed=0           which sample
      design=sample            the name under which the folder keeps this list of runs
      dry_run=true             say what would be trained or submitted, and write nothing

      engine=batched           many runs at once, on Lunar Lander and gymnax's environments
        engine.lanes=N           runs at once on each core or GPU, if not chosen from the device
        engine.snapshot_seconds=60   save unfinished runs at a checkpoint after this much work
      engine=arlbench          the ARLBench release, on any of its tasks
        engine.environment=DIR   a Python environment that has it, if not tunescape's own
        engine.cuda=true         use tunescape's own with CUDA

      launcher=local           train here
        launcher.workers=N       the most cores or GPUs to use, if not all
      launcher=slurm           submit arrays and return
        launcher.profile=FILE    the site's settings; slurm/profiles has some to copy
        launcher.KEY=VALUE       any of them, such as partition, account, minutes, gpus, max_jobs
        launcher.wait=true       return only when the runs have ended
    """
    require(arguments, "task", "out")
    texts = take(arguments, "out", "configs", "space", "design")
    config, how = composed("generate", arguments, other_keys=texts)
    from tunescape.generate import generate

    task = as_task(arguments["task"], config.pop("task"))
    landscape = generate(task, **config, **how, **given(texts))
    print(landscape)
    if not config["dry_run"]:
        print_best(landscape)


def status(arguments: dict[str, str]) -> None:
    """Count a landscape's runs, and show its jobs, failures and best configurations.

    usage: tunescape status landscape=DIR [design=sample]
           tunescape status landscape=FILE.csv [task=NAME]
    """
    require(arguments, "landscape", optional=READING_KEYS)
    from tunescape.generate.slurm.jobs import Jobs
    from tunescape.generate.slurm.report import Report, driver_lines, report, with_log
    from tunescape.landscapes.store import Store

    store = Store(arguments["landscape"])
    jobs, landscape, submitted = Jobs(store.folder), loaded(arguments), Report()
    if jobs.all:
        submitted = report(jobs, store, *store.read_designs(arguments.get("design")))
    print(landscape)
    cancelled = submitted.n_cancelled and f"{submitted.n_cancelled} cancelled"
    for line in filter(
        None, [submitted.queue, cancelled, *submitted.failed_tasks, *driver_lines(jobs)]
    ):
        print(line)
    for error, count in Counter(landscape.errors[landscape.status == "failed"]).most_common():
        print(with_log(f"{count} failed: {error}", submitted.logs.get(error)))
    if store.folder.is_dir():
        print("designs:", ", ".join(store.designs.names()))
    print_best(landscape)


def wait(arguments: dict[str, str]) -> None:
    """Wait for a landscape's SLURM jobs, and fail unless every run has a result.

    usage: tunescape wait landscape=DIR [design=sample]
    """
    require(arguments, "landscape", optional=("design",))
    from tunescape.generate import wait

    landscape = wait(arguments["landscape"], arguments.get("design"))
    print(landscape)
    print_best(landscape)


def cancel(arguments: dict[str, str]) -> None:
    """Cancel a landscape's SLURM jobs. What they have trained is kept.

    usage: tunescape cancel landscape=DIR
    """
    require(arguments, "landscape", optional=())
    from tunescape.generate import cancel

    print("tasks cancelled:", cancel(arguments["landscape"]))


def install_arlbench(arguments: dict[str, str]) -> None:
    """Make the pinned Python environment of engine=arlbench, and print its folder.

    usage: tunescape install-arlbench [cuda=true] [out=DIR]

    `generate` does this itself when it has to. With out=DIR, give it engine.environment=DIR.
    """
    require(arguments, optional=("cuda", "out"))
    out = arguments.pop("out", None)
    cuda = configs.compose("install-arlbench", arguments, other_keys=[])["cuda"]
    from tunescape.generate.arlbench.installation import install

    print(install(out, cuda))
