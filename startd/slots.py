"""A machine's slots: their states, their ads, and the carving of partitionable ones."""

from __future__ import annotations

import logging
import sys
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from classad import ClassAd
from classad.chain import child_of, own_part
from daemoncore.requests import TICKET_STAMP
from startd.assignment import Ids, return_ids
from startd.division import Division
from startd.extras import Extras
from startd.layout import Resources
from startd.machine import Machine
from startd.policy import Rule

_log = logging.getLogger(__name__)


class SlotState(Enum):
    """HTCondor's State and Activity."""

    OWNER = "Owner", "Idle"
    UNCLAIMED = "Unclaimed", "Idle"
    DRAINING = "Drained", "Retiring"  # A partitionable slot whose dynamic slots are still there.
    DRAINED = "Drained", "Idle"
    MATCHED = "Matched", "Idle"
    CLAIMED = "Claimed", "Idle"
    BUSY = "Claimed", "Busy"
    SUSPENDED = "Claimed", "Suspended"
    RETIRING = "Claimed", "Retiring"
    VACATING = "Preempting", "Vacating"
    KILLING = "Preempting", "Killing"

    @property
    def is_free(self) -> bool:
        """Neither claimed nor promised."""
        return self in _FREE


_FREE = {SlotState.OWNER, SlotState.UNCLAIMED, SlotState.DRAINING, SlotState.DRAINED}
_RUNNING = {SlotState.BUSY, SlotState.SUSPENDED, SlotState.RETIRING}
_EVICTING = {SlotState.VACATING, SlotState.KILLING}

TRANSITIONS = {
    SlotState.OWNER: _FREE | {SlotState.CLAIMED},
    SlotState.UNCLAIMED: _FREE | {SlotState.MATCHED, SlotState.CLAIMED},
    SlotState.DRAINING: _FREE,
    SlotState.DRAINED: _FREE,
    SlotState.MATCHED: {SlotState.CLAIMED, SlotState.UNCLAIMED},
    SlotState.CLAIMED: {SlotState.BUSY, SlotState.UNCLAIMED},
    SlotState.BUSY: _RUNNING | _EVICTING | {SlotState.CLAIMED},
    SlotState.SUSPENDED: _RUNNING | _EVICTING | {SlotState.CLAIMED},
    SlotState.RETIRING: _RUNNING | _EVICTING | {SlotState.CLAIMED},
    SlotState.VACATING: {SlotState.CLAIMED, SlotState.KILLING},
    SlotState.KILLING: {SlotState.CLAIMED},
}


@dataclass(eq=False)
class Slot:
    name: str
    ad: ClassAd  # A child of the machine's.
    free: Resources
    partitionable: bool = False
    parent: Slot | None = None
    children: dict[int, Slot] = field(default_factory=dict)
    next_number: int = 1  # Each lower one is a child's.
    state: SlotState = SlotState.UNCLAIMED
    job: ClassAd | None = None  # The one that runs there.
    is_lent: bool = False  # A COD claim has its cores.
    ids: Ids = field(default_factory=dict)
    extras: dict[str, Hashable] = field(default_factory=dict)  # What `Extras` has put in the ad.
    job_extras: dict[str, Any] = field(default_factory=dict)


class Slots:
    def __init__(self, machine: Machine, now: float) -> None:
        self.machine = machine
        self.by_name: dict[str, Slot] = {}
        self.changed: set[str] = set()  # Names, also of slots that have gone.
        self._closed_because = self._drain_reason = ""
        self.ticket_stamp = ""
        self.extras = Extras(self)
        self.division = Division(self)
        self.division.redivide(now)

    def __iter__(self) -> Iterator[Slot]:
        return iter(self.by_name.values())

    @property
    def closed_because(self) -> str:
        """While there is a reason, no slot takes a new claim or a further job."""
        return self._closed_because or self.why_draining

    @property
    def why_draining(self) -> str:
        return self._drain_reason and f"The machine is being drained ({self._drain_reason})"

    def drain(self, reason: str, now: float) -> None:
        """An empty reason ends it."""
        if reason != self._drain_reason:
            _log.info("%s.", f"Draining the machine ({reason})" if reason else "Draining has ended")
        self._drain_reason = reason
        self.changed.update(self.by_name)
        for slot in self:
            self.rest(slot, now)

    def rest(self, slot: Slot, now: float) -> None:
        """Puts a free slot into the state that befits it."""
        if not slot.state.is_free:
            return
        if self._drain_reason:
            state = SlotState.DRAINING if slot.children else SlotState.DRAINED
        else:
            owned = self.machine.policy.says(Rule.IS_OWNER, slot.ad)
            state = SlotState.OWNER if owned else SlotState.UNCLAIMED
        if state is not slot.state:
            self.move(slot, state, now)

    def reconfigure(self, machine: Machine, now: float) -> None:
        """Policy and what is free change at once. Claims keep what they hold."""
        self.machine = machine
        for slot in self:
            slot.ad = child_of(machine.ad, own_part(slot.ad))
            if slot.partitionable:
                slot.ad.update(machine.carving)
        self.changed.update(self.by_name)
        self.division.redivide(now)
        self.extras.on_reconfig()

    def close(self, reason: str) -> None:
        """An empty reason opens them again."""
        if reason != self._closed_because:
            _log.info("%s", f"Taking no new jobs: {reason}" if reason else "Taking jobs again.")
        self._closed_because = reason
        self.changed.update(self.by_name)

    def public_ad(self, slot: Slot) -> ClassAd:
        ad = ClassAd(slot.ad)
        ad[TICKET_STAMP] = self.ticket_stamp
        if slot.is_lent:  # No job ranks as high, so the negotiator won't preempt here.
            ad.update(LentToCOD=True, CurrentRank=sys.float_info.max)
        if self._drain_reason:
            ad.update(Draining=True, DrainReason=self._drain_reason, Requirements=False)
        elif self._is_offline(slot):
            ad.update(State="Owner", Requirements=False, OfflineReason=self.closed_because)
        return ad

    def shown_state(self, slot: Slot) -> str:
        return "Owner" if self._is_offline(slot) else slot.state.value[0]

    def _is_offline(self, slot: Slot) -> bool:
        return bool(self._closed_because) and not self._drain_reason and slot.state.is_free

    def move(self, slot: Slot, state: SlotState, now: float) -> None:
        if state not in TRANSITIONS[slot.state]:
            raise AssertionError(f"{slot.name} can't go from {slot.state} to {state}")
        name, activity = state.value
        if name != slot.state.value[0]:
            slot.ad["EnteredCurrentState"] = int(now)
        slot.state = state
        slot.ad["State"], slot.ad["Activity"] = name, activity
        slot.ad["EnteredCurrentActivity"] = int(now)
        self.changed.add(slot.name)

    def carve(self, parent: Slot, resources: Resources, now: float, number: int = 0) -> Slot:
        while parent.next_number in parent.children:
            parent.next_number += 1
        number = number or parent.next_number
        name = parent.name.replace("@", f"_{number}@", 1)
        slot = self.add(name, parent.ad["SlotID"], parent.ad["SlotTypeID"], resources, now)
        slot.parent, parent.children[number] = parent, slot
        slot.ad.update(SlotType="Dynamic", DynamicSlot=True, DSlotId=number, ParentSlot=parent.name)
        if (limits := self.machine.limits_of_dynamic(resources)) is not None:
            slot.ad["WithinResourceLimits"] = limits
        self.extras.dress(slot)
        self._change_free(parent, resources, -1)
        return slot

    def enlarge(self, slot: Slot, more: Resources) -> None:
        """For a dynamic slot."""
        assert slot.parent
        for name, amount in more.items():
            slot.free[name] = slot.free.get(name, 0) + amount
            slot.ad[name] = slot.ad[f"TotalSlot{name}"] = slot.free[name]
        self._change_free(slot.parent, more, -1)
        self.changed.add(slot.name)

    def give_back(self, slot: Slot, now: float) -> None:
        if not slot.state.is_free:
            self.move(slot, SlotState.UNCLAIMED, now)
        if slot.parent:
            del self.by_name[slot.name], slot.parent.children[slot.ad["DSlotId"]]
            slot.parent.next_number = min(slot.parent.next_number, slot.ad["DSlotId"])
            self._change_free(slot.parent, slot.free, +1)
            return_ids(slot, self.machine.resources)
        self.rest(slot.parent or slot, now)
        self.division.on_given_back(slot, now)

    def remove(self, slot: Slot) -> None:
        self.by_name.pop(slot.name, None)
        self.changed.add(slot.name)

    def add(self, name: str, number: int, type_id: int, resources: Resources, now: float) -> Slot:
        ad = child_of(self.machine.ad, resources)
        ad.update({f"TotalSlot{each}": amount for each, amount in resources.items()})
        ad.update(Name=name, SlotID=number, SlotTypeID=type_id, SlotType="Static", JobStarts=0)
        ad.update(EnteredCurrentState=int(now), EnteredCurrentActivity=int(now), LoadAvg=0.0)
        ad.update(CurrentRank=0.0, CondorLoadAvg=0.0, CpuIsBusy=False, CpuBusyTime=0)
        ad["State"], ad["Activity"] = SlotState.UNCLAIMED.value
        self.by_name[name] = slot = Slot(name, ad, dict(resources))
        self.changed.add(name)
        return slot

    def add_unlisted(self, name: str, like: ClassAd, resources: Resources, now: float) -> Slot:
        """A slot that is not advertised, and that takes nothing from the others."""
        self.remove(slot := self.add(name, like["SlotID"], like["SlotTypeID"], resources, now))
        return slot

    def _change_free(self, parent: Slot, resources: Resources, sign: int) -> None:
        for name, amount in resources.items():
            if name in parent.free:  # It may be on offer no longer.
                parent.free[name] += sign * amount
        # Jobs that were adopted after a restart may hold more than is now on offer.
        parent.ad.update({name: max(0, amount) for name, amount in parent.free.items()})
        parent.ad["NumDynamicSlots"] = len(parent.children)
        self.changed.add(parent.name)
