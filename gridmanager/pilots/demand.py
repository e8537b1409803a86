"""Idle jobs, and how many of them a slot would take."""

from collections.abc import Iterable
from dataclasses import dataclass

from classad import ClassAd, typed
from classad.chain import child_of
from daemoncore.consumption import consumption, resource_names


@dataclass(eq=False)
class Need:
    """Jobs that are alike, or the nodes of a parallel job."""

    ad: ClassAd
    count: int
    together: int = 1  # So many must run at once.
    # Those that the jobs were compared by, if `ad` is not a whole job's.
    attributes: frozenset[str] | None = None


def room_for(slot: ClassAd, need: Need) -> int:
    """How many the slot takes, if it takes nothing else."""
    return _fit(slot, need.ad)[0]


def fill(slot: ClassAd, needs: Iterable[Need]) -> bool:
    """Lowers the counts by what the slot would take. Says whether it takes any."""
    took = False
    for need in needs:
        room, amounts = _fit(slot, need.ad) if need.count else (0, {})
        if taken := min(room, need.count):
            need.count, took = need.count - taken, True
            left = {n: typed.number(slot, n) - taken * amounts[n] for n in amounts}
            if left.get("Cpus", 0) <= 0:
                break
            slot = child_of(slot, {n: int(x) if x % 1 == 0 else x for n, x in left.items()})
    return took


def _fit(slot: ClassAd, job: ClassAd) -> tuple[int, dict[str, float]]:
    if not slot.symmetricMatch(job):
        return 0, {}
    if not typed.flag(slot, "PartitionableSlot"):
        return 1, {}
    if not (amounts := consumption(slot, job)):
        return 0, {}
    times = (typed.number(slot, n) // amounts[n] for n in resource_names(slot) if amounts[n])
    return int(min(times)), amounts
