"""Time every feature as a command and from Python, each in a fresh process, and rank the gaps.

A command's time is all of it. A call's and its peer's leave out imports. Memory is the peak of the
command's process tree, or of the call's if there is no command. It fails if a target is missed.
"""

import compileall
import sys
import tempfile
from pathlib import Path

from benchmarks.common import parser, print_table
from benchmarks.features import gaps
from benchmarks.features.cases import DATASETS, GROUPS
from benchmarks.features.inputs import Inputs
from benchmarks.features.measuring import ROOT, CaseError, measure
from tunescape.generate import Slurm


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.{3 if value >= 10 else 2}g}"


def row(costs):
    case, command, python, peer = costs
    beside = ""
    if peer:
        beside = (
            f"{case.peer[0]} {figure(peer.seconds)} s, {figure(peer.seconds / python.seconds)}x"
        )
    elif case.target:
        beside = f"at most {case.target} s"
    return {
        "Feature": case.name,
        "Configurations": f"{case.size:,}" if case.size else "",
        "Command, s": figure(command.seconds) if command else "",
        "Python, s": figure(python.seconds) if python else "",
        "MB": f"{(command or python).megabytes:,.0f}",
        "Peer or target": beside,
    }


def gap_row(gap):
    return {
        "Feature": gap.name,
        "Configurations": f"{gap.size:,}" if gap.size else "",
        "Against": gap.against,
        "Seconds over": figure(gap.seconds - gap.allowed),
        "Times as long": figure(gap.seconds / gap.allowed),
    }


def is_chosen(case, group, options, inputs):
    text = f"{group} {case.name}".replace("`", "").lower()
    lacking = [path for path in DATASETS.values() if not (inputs.data / path).exists()]
    return (
        any(words.lower() in text for words in options.only)
        and (not options.sizes or case.size in options.sizes)
        and (inputs.profile or not case.on_slurm)
        and not any(path in case.command for path in lacking)
    )


def run(options, inputs):
    measured, failures = [], []

    def rows(cases):
        for case in cases:
            try:
                measured.append(measure(case, inputs))
                yield row(measured[-1])
            except CaseError as error:  # the others are still worth their minutes
                failures.append(str(error))

    for group, cases in GROUPS.items():
        if chosen := [case for case in cases() if is_chosen(case, group, options, inputs)]:
            print(f"### {group}\n")
            print_table(rows(chosen))
    if not measured and not failures:
        failures.append("no case has such a name and size")
    if found := gaps.ranked(measured):
        print("### Gaps\n")
        print_table(map(gap_row, found))
    failures += [f"{gap.name} misses its target" for gap in found if gap.against == gaps.TARGET]
    return "\n".join(failures) or None


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", default=[""], help="words of a group or a feature")
    arguments.add_argument("--sizes", type=int, nargs="+", help="numbers of configurations")
    arguments.add_argument("--inputs", type=Path, help="keep the inputs here, for the next call")
    arguments.add_argument("--slurm", type=Path, help="a profile, to submit held jobs with")
    options = arguments.parse_args()
    for package in ("tunescape", "benchmarks/features"):  # as installing does
        compileall.compile_dir(ROOT / package, quiet=1)
    profile = options.slurm and Slurm.load(options.slurm)
    with tempfile.TemporaryDirectory() as scratch:
        return run(options, Inputs(options.published, options.inputs or Path(scratch), profile))


if __name__ == "__main__":
    sys.exit(main())
