"""The kernels that a compiled GPU program launches, and the bytes that they read and write."""

import math
import re
from collections import Counter
from typing import NamedTuple

_INSTRUCTION = re.compile(
    r"\s+(?:ROOT )?%(?P<name>\S+) = (?P<shape>.+?) (?P<kind>[a-z-]+)"
    r"\((?P<operands>[^)]*)\)(?P<rest>.*)"
)
_ARRAY = re.compile(r"\b(?:pred|[a-z]+(\d+))\[([\d,]*)\]")
_NO_KERNEL = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "add-dependency"}
_READS_A_PART = {"gather", "dynamic-slice", "slice"}
_WRITES_A_PART = {"scatter": 2, "dynamic-update-slice": 1}  # and which operand that part is


class Instruction(NamedTuple):
    kind: str
    n_bytes: int
    operands: list[str]
    rest: str

    def called(self, role):
        return re.search(rf"{role}=%([\w.-]+)", self.rest)[1]


class Program:
    """XLA's text of it, after optimisation."""

    def __init__(self, text):
        self.computations = {}
        for line in text.splitlines():
            if header := re.match(r"(ENTRY )?%(\S+) .*\{$", line):
                body = self.computations["entry" if header[1] else header[2]] = {}
            elif found := _INSTRUCTION.match(line):
                operands = re.findall(r"%([\w.-]+)", found["operands"])
                each = Instruction(found["kind"], _n_bytes(found["shape"]), operands, found["rest"])
                if each.kind == "fusion-done":  # with its start, it is one kernel
                    each = body.pop(operands[0])._replace(kind="fusion", n_bytes=each.n_bytes)
                body[found["name"]] = each

    def totals(self, passes, name="entry"):
        """`passes` says from a loop's text how often it runs, where the compiler does not know."""
        totals, body = Counter(), self.computations[name]
        for each in body.values():
            if each.kind == "while":
                known = re.search(r'"known_trip_count":\{"n":"(\d+)"', each.rest)
                count = int(known[1]) if known else passes(each.rest)
                inner = self.totals(passes, each.called("body"))
                totals += Counter({key: count * value for key, value in inner.items()})
            elif each.kind == "conditional":
                totals += self.totals(passes, each.called("true_computation"))
            elif each.kind == "call":
                totals += self.totals(passes, each.called("to_apply"))
            elif each.kind not in _NO_KERNEL:
                totals += Counter(kernels=1, bytes=self.traffic(each, body))
        return totals

    def traffic(self, kernel, body):
        """Its operands and results, of which it may index only a part."""
        n_bytes = kernel.n_bytes + sum(body[name].n_bytes for name in kernel.operands)
        inner = self.computations[kernel.called("calls")] if kernel.kind == "fusion" else {}
        parts = Counter()  # the bytes that are touched, by the operand's name
        for each in inner.values():
            if each.kind in _READS_A_PART or each.kind in _WRITES_A_PART:
                whole = each.operands[0]
                while inner[whole].kind == "bitcast":
                    whole = inner[whole].operands[0]
                if each.kind in _WRITES_A_PART:
                    n_bytes -= each.n_bytes
                    each = inner[each.operands[_WRITES_A_PART[each.kind]]]
                if inner[whole].kind == "parameter":
                    parts[whole] += each.n_bytes
        return n_bytes - sum(max(0, inner[name].n_bytes - part) for name, part in parts.items())


def _n_bytes(shape):
    return sum(
        int(bits or 8) // 8 * math.prod(int(size) for size in sizes.split(",") if size)
        for bits, sizes in _ARRAY.findall(shape)
    )
