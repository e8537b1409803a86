"""The pool's machines, summed up from their slots."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kuntur.cli.tables import Row, amount, string
from kuntur.dashboard.values import Json, listed, text

_IN_USE = ("Claimed", "Preempting", "Matched")
_RESOURCES = ("cpus", "memory_mib", "gpus")
_MOST_SLOTS = 256


class Slot(NamedTuple):
    """The fields are the attributes of its ad. A partitionable slot has only what is left."""

    Machine: Any
    Name: Any
    State: Any
    Activity: Any
    Cpus: Any
    Memory: Any
    GPUs: Any
    RemoteUser: Any
    JobId: Any
    GlobalJobId: Any
    PartitionableSlot: Any

    @property
    def use(self) -> str:
        return (
            "busy" if self.State in _IN_USE else "free" if self.State == "Unclaimed" else "closed"
        )

    def as_json(self) -> Json:
        return {
            "name": text(self.Name),
            "use": self.use,
            "state": f"{text(self.State)}, {text(self.Activity).lower()}",
            "is_remainder": self.PartitionableSlot is True,
            "cpus": amount(self.Cpus),
            "memory_mib": amount(self.Memory),
            "user": text(self.RemoteUser),
            "job": text(self.JobId),
            "schedd": text(string(self.GlobalJobId).partition("#")[0]),
        }


@dataclass
class Machines:
    summaries: list[Json] = field(default_factory=list)
    slots: dict[str, list[Slot]] = field(default_factory=dict)
    totals: Json = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Machines":
        slots: dict[str, list[Slot]] = {}
        for slot in map(Slot._make, rows):
            slots.setdefault(text(string(slot.Machine) or slot.Name), []).append(slot)
        summaries = [_summary(name, own) for name, own in slots.items()]
        totals: Json = {name: Counter[str]() for name in _RESOURCES}
        for summary in summaries:
            for name in _RESOURCES:
                totals[name].update(summary[name])
        totals["slots"] = sum(summary["slots"] for summary in summaries)
        return cls(summaries, slots, totals | {"machines": len(summaries)})

    def detail(self, name: str) -> Json | None:
        if not (slots := self.slots.get(name)):
            return None
        rows = [slot.as_json() for slot in slots]
        return _summary(name, slots) | {"list": listed(rows, _MOST_SLOTS)}


def _summary(name: str, slots: list[Slot]) -> Json:
    amounts: Json = {each: {"busy": 0, "free": 0, "closed": 0} for each in _RESOURCES}
    for slot in slots:
        use = slot.use
        for resource, value in zip(_RESOURCES, (slot.Cpus, slot.Memory, slot.GPUs), strict=True):
            amounts[resource][use] += max(0, amount(value))
    closed = sorted({text(slot.State) for slot in slots if slot.use == "closed"})
    return {"name": name, "slots": len(slots), "closed": ", ".join(closed), **amounts}
