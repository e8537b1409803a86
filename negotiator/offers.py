"""The slots on offer while a cycle uses them up and carves them.

To keep the index up to date would cost more than a match does. So it stands still, and what is
left of each carved slot is listed beside it, until that list is long.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import takewhile

from classad import ClassAd
from classad.index import Orders
from classad.index.bits import bits_of
from negotiator.sizes import Size, size_of
from negotiator.slots import Slot, Slots
from negotiator.vacancies import Vacancies

Ranks = tuple[float, ...]  # negated, so that the best is the lowest

_REMNANTS_PER_FEW = 16
_SLOTS_PER_REMNANT = 16


@dataclass(slots=True, eq=False)
class Remnant:
    position: int
    serial: int
    ad: ClassAd
    size: Size
    ranks: dict[int, Ranks] = field(default_factory=dict)  # by `Offers.way_to_rank`


class Offers:
    """It is good for one stand of the index: make a new one after `slots.refresh`."""

    def __init__(self, slots: Slots, vacancies: Vacancies) -> None:
        slots.refresh()
        self.slots, self.vacancies = slots, vacancies
        self.count = slots.offered.bit_count()
        self.orders = Orders(slots.index, slots.offered)
        self.remnants: dict[int, Remnant] = {}  # by position, the oldest first; none is too small
        self.carvings = 0
        self.tried: dict[Hashable, int] = {}  # by shape: how many carvings left nothing that fits
        self._untouched, self._carved = slots.offered, 0
        self._newly_touched: list[int] = []
        self._newly_carved: list[int] = []
        self._in_part: set[int] = set()  # carved, and still on offer
        self._ways: dict[Hashable, int] = {}
        few = slots.index.limits.few_members
        self._most_remnants = max(_REMNANTS_PER_FEW * few, self.count // _SLOTS_PER_REMNANT)

    @property
    def is_worn(self) -> bool:
        return len(self.remnants) > self._most_remnants

    def untouched(self) -> int:
        if self._newly_touched:
            self._untouched ^= bits_of(self._newly_touched)
            self._newly_touched.clear()
        return self._untouched

    def carved(self) -> int:
        """At least those that have a remnant."""
        if self._newly_carved:
            self._carved |= bits_of(self._newly_carved)
            self._newly_carved.clear()
        return self._carved

    def has(self, slot: Slot) -> bool:
        position, remaining = slot.position, self.orders.remaining
        if position is None or position >= len(remaining):
            return False
        return bool(remaining[position]) or position in self._in_part

    def on_match(self, slot: Slot) -> None:
        """For a slot that was on offer, once the match is among the holds."""
        position, remaining = slot.position, self.orders.remaining
        assert position is not None
        if remaining[position]:
            remaining[position] = False
            self._newly_touched.append(position)
        self.remnants.pop(position, None)
        if slot.partitionable and self._offers_rest(slot, position):
            self._in_part.add(position)
        else:
            self.count -= 1
            self._in_part.discard(position)

    def _offers_rest(self, slot: Slot, position: int) -> bool:
        """Whether a carved slot is still on offer. It is listed if it may suit some request."""
        size = self.slots.size_after_first_promise(slot)
        if size and not size.holds(self.vacancies.least):
            return size.cpus > 0
        if (rest := self.slots.offer(slot)) is None:
            return False
        if (size := size_of(rest)).holds(self.vacancies.least):
            self.remnants[position] = Remnant(position, self.carvings, rest, size)
            self._newly_carved.append(position)
            self.carvings += 1
        return True

    def remnants_since(self, carvings: int, least: Size) -> list[Remnant]:
        cpus, memory, disk = least
        recent = takewhile(lambda it: it.serial >= carvings, reversed(self.remnants.values()))
        return [
            each
            for each in recent
            if (size := each.size)[1] >= memory and size[0] >= cpus and size[2] >= disk
        ]

    def way_to_rank(self, keys: Hashable) -> int:
        return self._ways.setdefault(keys, len(self._ways))
