"""All that the negotiator knows of the pool. It is built afresh for each connection."""

from collections.abc import Callable
from typing import Any

from classad import ClassAd, ExprTree
from classad.folded import Folder, unfolded
from classad.index import Limits
from classad.packing import difference, unpack, unpack_with_form
from daemoncore.clocks import SLOT_TIMES
from daemoncore.requests import EVERYTHING, WAITING_SINCE, WRITTEN_AT
from daemoncore.wire.collector_pb2 import REQUEST_AD, SCHEDD_AD, SLOT_AD, AdChange
from negotiator.capacity import Capacity
from negotiator.clocks import OwnClock
from negotiator.demand import Demand, RequestKey
from negotiator.holds import Holds
from negotiator.leaving import Leaving
from negotiator.names import NAMES_READ
from negotiator.preemption import claim_ad
from negotiator.refusals import Refusals
from negotiator.reservations import Reservations
from negotiator.settings import Settings
from negotiator.significance import Significance
from negotiator.slots import Slot, SlotKey, Slots
from negotiator.vacancies import Vacancies
from negotiator.views import View

# A schedd that has no requests may still hold tickets: only its own ad tells that it has gone.
# Requests come first, since they tell what will be read in the slots.
WATCHED = (REQUEST_AD, SLOT_AD, SCHEDD_AD)
# Beside what the expressions read, these decide whether a claim can be preempted or waited for.
_CLAIM_NAMES = frozenset({"activity", "currentrank", "preemptinguser", "jobexpectedend"})


class Pool:
    def __init__(
        self, settings: Settings, limits: Limits | None, wall_clock: Callable[[], float]
    ) -> None:
        self._slot_clock = OwnClock(wall_clock, "MyCurrentTime", SLOT_TIMES)
        self._request_clock = OwnClock(wall_clock, WRITTEN_AT, [WAITING_SINCE])
        self.slots = Slots(limits, settings.pool_id)
        self.demand = Demand(self.slots.index)
        self.refusals = Refusals()
        self.leaving = Leaving()
        self._match_attributes = settings.match_attributes
        self.holds = Holds(self.slots, self.demand, self.refusals)
        self.significance = Significance(settings.ranks)
        self.capacity = Capacity(self.slots, self.significance)
        self.vacancies = Vacancies(self.slots, self.significance)
        self.preemption = settings.preemption
        self.claims = View(self.slots, self._claim_ad)  # those that can be preempted
        self.reservations = Reservations(self.slots)
        self._folder = Folder(NAMES_READ)

    @property
    def may_preempt(self) -> bool:
        by_rank = self.preemption.considered and self.slots.ranking_claims > 0
        return by_rank or self.preemption.requirements is not None

    def begin_moment(self) -> None:
        """What reads the clock is evaluated again, and then holds until the next call."""
        self.slots.index.likely_names = self.significance.of_slots
        self.slots.index.begin_moment()
        self.slots.note_changed(self.significance.restless_slots())
        self.claims.index.begin_moment()
        self.capacity.begin_moment()

    def apply(self, change: AdChange) -> bool:
        """Returns whether the change may allow a match that there wasn't before."""
        if change.kind == SLOT_AD:
            return self.change_slot(SlotKey(change.source, change.key), change)
        if change.kind == REQUEST_AD:
            return self._change_request(RequestKey(change.source, change.key), change)
        return change.form == AdChange.REMOVAL and self.holds.on_daemon_gone(change.source)

    def set_match_attributes(self, attributes: dict[str, Any]) -> None:
        """Every slot has them while it is being matched."""
        old, self._match_attributes = self._match_attributes, attributes
        if not (old or attributes):
            return
        for key, slot in self.slots.by_key.items():
            ad = unfolded(slot.ad).copy()
            for name in old:
                ad.pop(name, None)
            ad.update(attributes)
            self.slots.put(key, ad)
            self.significance.put_slot(key, ad)

    def _add_slot(self, key: SlotKey, data: bytes) -> bool:
        # Only in a snapshot that jobs wait for. Other ads are best unpacked before a cycle is due.
        if (guess := self.significance.guess) and self.demand.waiting:
            ad, form = self._folder.unpack(data, guess.of_slots)
        else:
            ad, form = unpack_with_form(data)
        ad = self._slot_clock.corrected(key, ad)
        if self._match_attributes:
            ad = unfolded(ad)
            ad.update(self._match_attributes)
            form = None
        slot = self.slots.put(key, ad)
        if slot.user:
            self.leaving.on_slot(slot)
        self.significance.put_slot(key, ad, form)
        return slot.free or self._is_contested(slot)

    def change_slot(self, key: SlotKey, change: AdChange) -> bool:
        """As `apply`, for a caller that has made the key."""
        if (known := self.slots.by_key.get(key)) is None:
            return change.form == AdChange.WHOLE and self._add_slot(key, change.attributes)
        old = known.ad if change.form == AdChange.REMOVAL else unfolded(known.ad)
        if (ad := self._slot_clock.changed_ad(key, old, change)) is None:
            return self._remove_slot(key)
        if self._match_attributes:
            ad.update(self._match_attributes)
        slot = self.slots.put(key, ad)
        self.leaving.on_slot(slot)
        if change.form == AdChange.WHOLE:
            changed, deleted = difference(old, ad)
        else:
            changed, deleted = unpack(change.attributes), list(change.deleted)
        if deleted or _changes_pattern(old, changed):
            self.significance.put_slot(key, ad)
        relevant = self.significance.of_slots
        if contested := self._is_contested(slot):
            relevant |= _CLAIM_NAMES
        return (slot.free or contested) and (
            EVERYTHING in relevant or not relevant.isdisjoint(map(str.lower, [*changed, *deleted]))
        )

    def _is_contested(self, slot: Slot) -> bool:
        """Whether a waiting job may come to take it, though it is not free."""
        if (slot.parent or slot.key) in self.reservations.by_machine:
            return True
        if not self.may_preempt:
            return False
        by_priority = self.preemption.requirements is not None
        return slot.carvable or slot.ranks_jobs or (by_priority and slot.preemptible)

    def _claim_ad(self, slot: Slot) -> ClassAd | None:
        return None if slot.key in self.slots.doomed else claim_ad(slot)

    def _remove_slot(self, key: SlotKey) -> bool:
        self.slots.remove(key)
        self.leaving.forget(key)
        self.significance.remove_slot(key)
        return key.startd not in self.slots.per_startd and self.holds.on_daemon_gone(key.startd)

    def _change_request(self, key: RequestKey, change: AdChange) -> bool:
        old = self.demand.by_key.get(key)
        if (ad := self._request_clock.changed_ad(key, old.ad if old else None, change)) is None:
            if old:
                self.demand.remove(key)
                self.significance.remove_request(key)
            return self.reservations.end(key)
        request = self.demand.put(key, ad)
        if old and old.probe is request.probe:
            if key in self.reservations.by_request:
                return True
            moved_up = request.waiting_since < old.waiting_since or request.turn < old.turn
            return request.count > old.count or moved_up
        self.significance.put_request(key, ad)
        return True


def _changes_pattern(old: ClassAd, changed: ClassAd) -> bool:
    return "MachineResources" in changed or any(
        type(value) is ExprTree or (was := old.stored(name)) is None or type(was) is ExprTree
        for name, value in changed.stored_items()
    )
