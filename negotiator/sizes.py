"""A quick test that rules a slot out: it has less than the job's Requirements ask for."""

from collections.abc import Iterable, Mapping
from math import inf
from typing import NamedTuple

from classad import ClassAd, ExprTree
from classad.clauses import conjuncts
from classad.memo import Memo
from daemoncore.diagnosis.survey import tested_resource

_EXACT = 2**53  # Beyond it, Python and the language compare differently.
_NUMBERS = (int, float)
_TESTED: Memo[list[str]] = Memo()


class Size(NamedTuple):
    cpus: float
    memory: float
    disk: float

    def holds(self, other: "Size") -> bool:
        return self.cpus >= other.cpus and self.memory >= other.memory and self.disk >= other.disk


ANY_SIZE = Size(-inf, -inf, -inf)


def size_of(slot: ClassAd) -> Size:
    """An amount that is no plain number rules nothing out."""
    cpus, memory, disk = slot.stored_under(Size._fields)
    return Size(
        cpus if type(cpus) in _NUMBERS else inf,
        memory if type(memory) in _NUMBERS else inf,
        disk if type(disk) in _NUMBERS else inf,
    )


def size_less(size: Size, taken: Mapping[str, float]) -> Size | None:
    """None unless all amounts are plain numbers, under their usual names."""
    cpus, memory, disk = size
    try:
        cpus, memory, disk = cpus - taken["Cpus"], memory - taken["Memory"], disk - taken["Disk"]
    except KeyError:
        return None
    is_plain = 0 <= cpus < inf and 0 <= memory < inf and 0 <= disk < inf
    return Size(cpus, memory, disk) if is_plain else None


def least_size(job: ClassAd) -> Size:
    """From clauses such as `TARGET.Memory >= RequestMemory`."""
    requirements = job.stored("Requirements")
    if type(requirements) is not ExprTree:
        return ANY_SIZE
    tested = _TESTED.get(requirements.text) or _TESTED.keep(
        requirements.text, list(map(tested_resource, conjuncts(requirements)))
    )

    def least(name: str) -> float:
        asked = job.stored(f"Request{name}") if name in tested and name not in job else None
        return (
            asked if (type(asked) is int or type(asked) is float) and 0 < asked < _EXACT else -inf
        )

    return Size(*map(least, Size._fields))


def smallest(sizes: Iterable[Size]) -> Size:
    columns = list(zip(*sizes, strict=True))
    return Size(*map(min, columns)) if columns else ANY_SIZE
