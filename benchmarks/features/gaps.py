"""Where a case takes longer than its target, than its peer, or than its size accounts for."""

from typing import NamedTuple

TARGET = "its target"


class Gap(NamedTuple):
    name: str
    size: int
    against: str
    seconds: float
    allowed: float


def ranked(measured):
    """By the seconds that closing each would save."""
    found = [gap for costs in measured for gap in _comparisons(costs, measured)]
    return sorted(
        (gap for gap in found if gap.seconds > gap.allowed),
        key=lambda gap: gap.allowed - gap.seconds,
    )


def _comparisons(costs, measured):
    case = costs.case
    if case.target:
        yield Gap(case.name, case.size, TARGET, costs.command.seconds, case.target)
    if costs.peer:
        yield Gap(case.name, case.size, case.peer[0], costs.python.seconds, costs.peer.seconds)
    smaller = [each for each in measured if each.case.name == case.name]
    smaller = [each for each in smaller if each.case.size < case.size]
    if smaller:
        last = max(smaller, key=lambda each: each.case.size)
        way = "python" if costs.python and last.python else "command"
        linear = getattr(last, way).seconds * case.size / last.case.size
        against = f"linear growth from {last.case.size:,}"
        yield Gap(case.name, case.size, against, getattr(costs, way).seconds, linear)
