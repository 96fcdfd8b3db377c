"""How a design's submitted runs are doing."""

import datetime
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from tunescape.generate.slurm.jobs import Job, Jobs
from tunescape.landscapes.designs import Design
from tunescape.landscapes.landscape import Status, has_result
from tunescape.landscapes.store import Store
from tunescape.wording import counted

_MOST_CAUSES = 20


@dataclass
class Report:
    queue: str | None = None  # a line on what is running and queued, if anything is
    n_live: int = 0  # runs
    n_cancelled: int = 0
    failed_tasks: list[str] = field(default_factory=list)
    logs: dict[str, Path | None] = field(default_factory=dict)  # by the error of failed runs


def report(jobs: Jobs, store: Store, *designs: Design) -> Report:
    """The queue is read before the pool, or a task that just ended would seem to have failed."""
    if not jobs.all:
        return Report()
    claims = jobs.claims()
    own = [claims["identity"].isin(d.identities) & claims["seed"].isin(d.seeds) for d in designs]
    claims = claims[np.any(own, axis=0)]
    columns = ["identity", "seed", "status", "error", "stored_at", "seconds"]
    stored = store.pool.read().runs().select(columns).to_pandas()
    runs = claims.merge(stored, "left", on=["identity", "seed"], suffixes=("", "_taken"))
    runs["finished"] = has_result(runs["status"].fillna(Status.MISSING.value).to_numpy(str))
    # A task that completed has stored all its runs, though NFS may take a minute to show them.
    completed = [task for task, job in enumerate(jobs.all) if job.has_completed]
    runs["live"] |= runs["task"].isin(completed) & runs["status"].isna()
    unfinished = runs[~runs["finished"]]

    failed = unfinished[unfinished["status"] == Status.FAILED.value].drop_duplicates("error")
    owners = (jobs.all[task] for task in failed["task"])
    result = Report(logs=dict(zip(failed["error"], (job.log for job in owners), strict=True)))
    if jobs.trouble:
        if len(unfinished):
            result.queue = f"SLURM: the queue cannot be read: {jobs.trouble}"
        return result

    live = unfinished[unfinished["live"]]
    result.n_live = len(live)
    if len(live):
        result.queue = _queue_line(jobs, runs, live["task"].value_counts())
    lost = unfinished[~unfinished["live"] & unfinished["status"].isna()]
    counts: Counter[str] = Counter()
    logs: dict[str, Path | None] = {}
    for task, count in lost["task"].value_counts(sort=False).items():
        job = jobs.all[task]
        if job.array.is_cancelled():
            result.n_cancelled += count
            continue
        cause = job.cause_of_end()
        cause = cause if cause in counts or len(counts) < _MOST_CAUSES else "other causes"
        counts[cause] += count
        logs.setdefault(cause, job.log)
    result.failed_tasks = [
        with_log(f"{count} failed with their task: {cause}", logs[cause])
        for cause, count in counts.most_common()
    ]
    return result


def driver_lines(jobs: Jobs) -> list[str]:
    """On the driver jobs that are under way or have failed."""
    lines = []
    for job in jobs.drivers():
        if job.is_live or job.has_failed:
            state = "running" if job.has_started else "queued"
            what = f"is {state}" if job.is_live else f"failed: {job.cause_of_end()}"
            lines.append(with_log(f"the driver of {job.array.drives} {what}", job.log))
    return lines


def with_log(line: str, log: Path | None) -> str:
    return f"{line} (log: {log})" if log else line


def _queue_line(jobs: Jobs, runs: pd.DataFrame, n_left: pd.Series) -> str:
    live = {task: jobs.all[task] for task in n_left.index}
    running = [task for task, job in live.items() if job.has_started]
    waiting = [task for task, job in live.items() if not job.has_started]
    reasons = {job.entry.reason for job in map(live.get, waiting) if job and job.entry} - {"None"}
    line = (
        f"SLURM: {n_left[running].sum()} running in {counted(len(running), 'task')}, "
        f"{n_left[waiting].sum()} queued in {counted(len(waiting), 'task')}"
    )
    line += f" ({', '.join(sorted(reasons))})" if reasons else ""
    arrays = {job.array for job in live.values()}  # older ones had estimates from other sources
    alike = [task for task, job in enumerate(jobs.all) if job.array in arrays]
    left = _seconds_left(live, runs[runs["task"].isin(alike)])
    cap = max(job.array.note["max_jobs"] or len(live) for job in live.values())
    eta = max(left.max(), left.sum() / (len(running) or min(cap, len(live))))
    if not eta:
        return f"{line}; they are taking longer than estimated"
    clock = datetime.timedelta(seconds=round(eta))
    return f"{line}; ETA {clock}{'' if running else ' from when they start'}"


def _seconds_left(live: dict[int, Job], runs: pd.DataFrame) -> pd.Series:
    """For each task: its estimate, corrected by the finished runs', less the work under way."""
    timed = runs[runs["seconds_taken"].notna() & (runs["seconds"] > 0)]
    correction = (timed["seconds_taken"] / timed["seconds"]).median() if len(timed) else 1.0
    work = runs[~runs["finished"] & runs["live"]].groupby("task")["seconds"].sum() * correction
    left = work / pd.Series({task: job.array.note["n_devices"] for task, job in live.items()})
    since_result = time.time() - runs.groupby("task")["stored_at"].max()
    since_start = pd.Series({t: job.entry.seconds if job.entry else 0 for t, job in live.items()})
    under_way = pd.concat([since_result, since_start], axis=1).min(axis=1)[left.index]
    return (left - under_way).clip(lower=0)
