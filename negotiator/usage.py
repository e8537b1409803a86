"""Who is using how much of the pool, by the slots' ads alone. Holds come on top of this."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from classad import ClassAd, ExprTree
from classad.chain import child_of
from classad.typed import number, text
from daemoncore.consumption import totals_of
from daemoncore.limits import parse_limits

_ROUNDING = 1e-9


class Charge(NamedTuple):
    submitter: str
    weight: float
    limits: str


class Usage:
    def __init__(self) -> None:
        self.by_submitter: dict[str, float] = {}  # weight
        self.by_limit: dict[str, float] = {}  # in lower case
        self.total_weight = 0.0  # of the whole pool, in use or not

    def count(self, charge: Charge, sign: int) -> None:
        if charge.submitter:
            _add(self.by_submitter, charge.submitter, sign * charge.weight)
        for name, amount in parse_limits(charge.limits) if charge.limits else ():
            _add(self.by_limit, name, sign * amount)


def charges_of(slot: ClassAd, weight: float) -> tuple[Charge, ...]:
    """For a slot that is in use: its claim, and the one that follows."""
    present = Charge(text(slot, "RemoteUser"), weight, text(slot, "ConcurrencyLimits"))
    if user := text(slot, "PreemptingUser"):
        return present, Charge(user, weight, text(slot, "PreemptingConcurrencyLimits"))
    return (present,)


def weight_of(slot: ClassAd, resources: Mapping[str, float] | None = None) -> float:
    """SlotWeight, or else Cpus. With `resources`, that of a slot carved out of this one."""
    if is_its_cpus(slot.stored("SlotWeight")):
        cpus = resources.get("Cpus") if resources else slot.stored("Cpus")
        if (type(cpus) is int or type(cpus) is float) and 0 <= cpus < inf:
            return float(cpus)
    if resources:
        slot = child_of(slot, resources)
    for name in ("SlotWeight", "Cpus"):
        if name in slot and 0 <= (weight := number(slot, name, -1)) < inf:
            return weight
    return 1


def whole_weight_of(slot: ClassAd) -> float:
    """That of a partitionable slot when it is empty."""
    cpus = slot.stored("TotalSlotCpus")
    if type(cpus) is int and cpus >= 0 and is_its_cpus(slot.stored("SlotWeight")):
        return float(cpus)
    return weight_of(slot, totals_of(slot))


def is_its_cpus(slot_weight: object) -> bool:
    return slot_weight is None or (type(slot_weight) is ExprTree and slot_weight.text == "Cpus")


def _add(amounts: dict[str, float], name: str, amount: float) -> None:
    if (total := amounts.pop(name, 0) + amount) > _ROUNDING:
        amounts[name] = total
