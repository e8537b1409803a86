"""The pool's slots as the negotiator sees them: their ads, less what it has promised."""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from classad import ClassAd, ExprTree
from classad.index import AdIndex, Limits
from classad.index.bits import bits_of, without
from classad.typed import flag, number, text, texts
from daemoncore.consumption import resource_keys
from daemoncore.requests import MATCH_POOL_ID, POOL_ID
from negotiator.changes import Changes
from negotiator.room import Resources, take_from, with_resources
from negotiator.sizes import Size, size_less, size_of
from negotiator.usage import Charge, Usage, charges_of, is_its_cpus, weight_of, whole_weight_of

# What decides whether a slot is on offer, and how it is carved.
OFFER_NAMES = frozenset({"state", "partitionableslot", "machineresources", "cpus"})
_FREE_STATES = frozenset({"Unclaimed", "Owner"})
_BUSY_STATES = frozenset({"Claimed", "Preempting", "Matched"})
_IDLE_KEYS = (
    *("state", "activity", "parentslot", "dynamicslot", "partitionableslot"),
    *("slotweight", "cpus", "totalslotcpus"),
)
_Name = TypeVar("_Name")


class SlotKey(NamedTuple):
    startd: str
    name: str


@dataclass(eq=False, slots=True)
class Slot:
    key: SlotKey
    ad: ClassAd
    free: bool = False  # by its ad alone
    partitionable: bool = False
    carvable: bool = False  # partitionable and on offer, even if nothing is left of it
    dynamic: bool = False
    parent: SlotKey | None = None
    in_use: bool = False
    is_others: bool = False  # Another pool's claim on a machine that it lends.
    leaving: bool = False  # Its claim is being ended.
    preemptible: bool = False
    ranks_jobs: bool = False  # preemptible, and its Rank is no constant
    awaits_victims: bool = False
    user: str = ""  # who has claimed it
    weight: float = 0
    whole_weight: float = 0  # what it adds to the pool: its dynamic slots' too
    charges: tuple[Charge, ...] = ()
    position: int | None = None  # in the index, from when it is first on offer
    _size: Size | None = None

    @property
    def size(self) -> Size:
        if self._size is None:
            self._size = size_of(self.ad)
        return self._size


class Slots:
    def __init__(self, limits: Limits | None = None, pool_id: str = "") -> None:
        self._pool_id = pool_id
        self.by_key: dict[SlotKey, Slot] = {}
        self.at: dict[int, Slot] = {}
        self.index = AdIndex(limits)
        self.offered = 0  # positions, as of the last `refresh`
        self.changes = Changes()  # the positions that `refresh` has offered anew
        self.resource_names: set[str] = set()  # all that carving may change, in lower case
        self.per_startd: Counter[str] = Counter()
        self.usage = Usage()
        self.claimed_by: dict[str, dict[SlotKey, Slot]] = {}  # by RemoteUser
        self.children: dict[SlotKey, dict[SlotKey, Slot]] = {}
        self.doomed: set[SlotKey] = set()  # victims that the ads don't show yet
        self.awaiting_victims: set[Slot] = set()
        self.ranking_claims = 0
        self._kept: dict[SlotKey, tuple[Hashable, Resources]] = {}  # for whom, and what
        self._watchers: list[dict[SlotKey, None]] = []
        self._promised: dict[SlotKey, dict[str, Mapping[str, float]]] = {}  # then by match
        self._rests: dict[SlotKey, ClassAd] = {}  # some slots, less their promises
        self._outdated: dict[SlotKey, None] = {}  # in order of arrival
        self._vacant: list[int] = []

    def put(self, key: SlotKey, ad: ClassAd) -> Slot:
        slot = self.by_key.get(key)
        is_new = slot is None
        if slot is None:
            slot = self.by_key[key] = Slot(key, ad)
            self.per_startd[key.startd] += 1
        else:
            self._unlist(slot)
        was_free = slot.free
        self._tell_watchers(key)
        _read(slot, ad, self._pool_id, is_new)
        self._list(slot)
        if slot.free and slot.partitionable:
            self.resource_names.update(resource_keys(ad))
        if slot.free or was_free:
            self._outdated[key] = None
        return slot

    def remove(self, key: SlotKey) -> None:
        slot = self.by_key.pop(key)
        self._unlist(slot)
        self._tell_watchers(key)
        self._outdated.pop(key, None)
        self.per_startd[key.startd] -= 1
        if not self.per_startd[key.startd]:
            del self.per_startd[key.startd]
        if slot.position is not None:
            del self.at[slot.position]
            self.index.discard(slot.position)
            self.offered = without(self.offered, 1 << slot.position)
            heapq.heappush(self._vacant, slot.position)

    def watch(self) -> dict[SlotKey, None]:
        """All keys, to which those of slots that change or go are added from now on."""
        self._watchers.append(keys := dict.fromkeys(self.by_key))
        return keys

    def promise(self, key: SlotKey, match_id: str, resources: Mapping[str, float]) -> None:
        self._promised.setdefault(key, {})[match_id] = resources
        if key in self._rests:
            self._rests[key] = take_from(self._rests[key].copy(), resources)
        self._outdated[key] = None

    def release(self, key: SlotKey, match_id: str) -> None:
        del self._promised[key][match_id]
        self._rests.pop(key, None)
        if not self._promised[key]:
            del self._promised[key]
        if key in self.by_key:
            self._outdated[key] = None

    def doom(self, victims: tuple[SlotKey, ...], doomed: bool) -> None:
        (self.doomed.update if doomed else self.doomed.difference_update)(victims)
        for keys in self._watchers:
            keys.update(dict.fromkeys(victims))

    def is_leaving(self, slot: Slot) -> bool:
        return slot.leaving or slot.key in self.doomed

    def keep(self, key: SlotKey, owner: Hashable, resources: Resources | None) -> None:
        """Keeps so much of a partitionable slot off offer. None ends that."""
        if resources is None:
            del self._kept[key]
        else:
            self._kept[key] = owner, resources
        if key in self.by_key:
            self._outdated[key] = None

    def is_kept_from(self, key: SlotKey, asker: Hashable) -> bool:
        return key in self._kept and self._kept[key][0] != asker

    def promised(self, key: SlotKey) -> list[Resources]:
        return list(self._promised.get(key, {}).values())

    def rest(self, slot: Slot, asker: Hashable = None) -> ClassAd:
        """A partitionable slot, less what is promised and what is kept for somebody else."""
        key = slot.key
        if (rest := self._rests.get(key)) is None:
            rest = slot.ad
            if key in self._promised:
                rest = self._rests[key] = with_resources(rest, self._promised[key].values(), -1)
        if self.is_kept_from(key, asker):
            return with_resources(rest, [self._kept[key][1]], -1)
        return rest

    def note_changed(self, keys: Iterable[SlotKey]) -> None:
        at = [position for key in keys if (position := self.by_key[key].position) is not None]
        self.changes.note(at, len(self.at))

    def refresh(self) -> None:
        """Brings `index` and `offered` up to date."""
        if not self._outdated:
            return
        added, withdrawn = [], []
        for key in self._outdated:
            slot = self.by_key[key]
            if (ad := self.offer(slot)) is not None:
                if slot.position is None:
                    slot.position = heapq.heappop(self._vacant) if self._vacant else len(self.at)
                    self.at[slot.position] = slot
                self.index.put(slot.position, ad)
                added.append(slot.position)
            elif slot.position is not None:
                withdrawn.append(slot.position)
        self._outdated.clear()
        self.offered = without(self.offered, bits_of(withdrawn)) | bits_of(added)
        self.changes.note(added, len(self.at))

    def offer(self, slot: Slot) -> ClassAd | None:
        """The ad that the slot will have once its promises are kept, if it is still on offer."""
        promises = self._promised.get(slot.key)
        if not slot.free or (promises and not slot.partitionable):
            return None
        if not (slot.partitionable and (promises or slot.key in self._kept)):
            return slot.ad
        rest = self.rest(slot)
        return rest if rest is slot.ad or number(rest, "Cpus") > 0 else None

    def size_after_first_promise(self, slot: Slot) -> Size | None:
        """That of its `rest`, if plain sums tell it. Most are then too small to need an ad."""
        promises = self._promised[slot.key]
        if len(promises) > 1 or slot.key in self._kept:
            return None
        (taken,) = promises.values()
        return size_less(slot.size, taken)

    def _list(self, slot: Slot) -> None:
        self._count(slot, +1)
        if slot.awaits_victims:
            self.awaiting_victims.add(slot)
        if slot.user:
            self.claimed_by.setdefault(slot.user, {})[slot.key] = slot
        if slot.parent:
            self.children.setdefault(slot.parent, {})[slot.key] = slot

    def _unlist(self, slot: Slot) -> None:
        self._count(slot, -1)
        self._rests.pop(slot.key, None)
        self.awaiting_victims.discard(slot)
        if slot.user:
            _take_out(self.claimed_by, slot.user, slot.key)
        if slot.parent:
            _take_out(self.children, slot.parent, slot.key)

    def _tell_watchers(self, key: SlotKey) -> None:
        for keys in self._watchers:
            keys[key] = None

    def _count(self, slot: Slot, sign: int) -> None:
        self.usage.total_weight += sign * slot.whole_weight
        self.ranking_claims += sign * slot.ranks_jobs
        for charge in slot.charges:
            self.usage.count(charge, sign)


def _read_if_idle(slot: Slot, ad: ClassAd) -> bool:
    """`_read` for a new slot that is free and has plain values, as most of a snapshot's are."""
    state, activity, parent, dynamic, is_split, weight, cpus, total = ad.stored_under(_IDLE_KEYS)
    if not (state == "Unclaimed" and activity == "Idle" and parent is dynamic is None):
        return False
    if not (type(cpus) is int and cpus > 0 and is_its_cpus(weight)):
        return False
    if is_split is True and type(total) is int and total >= 0:
        slot.partitionable = slot.carvable = True
    elif is_split is False or is_split is None:
        total = cpus
    else:
        return False
    slot.free, slot.weight, slot.whole_weight = True, float(cpus), float(total)
    return True


def _read(slot: Slot, ad: ClassAd, pool_id: str, is_new: bool) -> None:
    if is_new and _read_if_idle(slot, ad):
        return
    state, activity, parent = texts(ad, ("state", "activity", "parentslot"))
    slot.ad, slot.partitionable = ad, flag(ad, "PartitionableSlot")
    slot._size = None
    slot.parent = SlotKey(slot.key.startd, parent) if parent else None
    slot.dynamic = bool(parent) or ad.stored("DynamicSlot") is True
    slot.carvable = slot.partitionable and state in _FREE_STATES
    slot.free = state in _FREE_STATES and not (slot.partitionable and number(ad, "Cpus", 1) == 0)
    slot.in_use = state in _BUSY_STATES and not slot.partitionable
    # On a machine that another pool lends, we neither count nor end the claims that aren't ours.
    slot.is_others = slot.in_use and text(ad, POOL_ID) not in ("", pool_id)
    slot.is_others = slot.is_others and text(ad, MATCH_POOL_ID) != pool_id
    slot.in_use &= not slot.is_others
    slot.weight = weight_of(ad)
    slot.charges = charges_of(ad, slot.weight) if slot.in_use else ()
    slot.user = slot.charges[0].submitter if slot.in_use else ""
    slot.leaving = state == "Preempting" or activity == "Retiring" or len(slot.charges) > 1
    # An idle claim is between jobs, and has no rank to beat.
    slot.preemptible = slot.in_use and state == "Claimed" and activity != "Idle"
    slot.preemptible &= not slot.leaving
    slot.ranks_jobs = slot.preemptible and type(ad.stored("Rank")) is ExprTree
    slot.awaits_victims = slot.dynamic and slot.in_use and state == "Matched"
    if slot.partitionable:
        slot.whole_weight = whole_weight_of(ad)
    else:
        slot.whole_weight = 0 if slot.dynamic else slot.weight


def _take_out(lists: dict[_Name, dict[SlotKey, Slot]], name: _Name, key: SlotKey) -> None:
    del lists[name][key]
    if not lists[name]:
        del lists[name]
