"""The claims that a plan of hand-backs can choose from, and whose they are."""

from collections.abc import Iterator
from functools import cached_property
from math import inf
from operator import add
from typing import NamedTuple

from classad.index.bits import bits_of
from classad.typed import number
from negotiator.ledger import Ledger
from negotiator.pool import Pool
from negotiator.sizes import ANY_SIZE, Size
from negotiator.slots import Slot

# Priorities follow usage, so without this two users would pass an odd slot to and fro.
_MARGIN = 1.05


class Claim(NamedTuple):
    slot: Slot
    machine: int  # a position, as in `Capacity`
    room: Size  # of that machine, if this claim alone ended


class Holdings:
    """One user's claims. Most users give nothing, so each part is worked out when it is needed."""

    def __init__(self, pool: Pool, user: str) -> None:
        self._pool, self.user = pool, user

    @cached_property
    def lightest(self) -> float:
        return min(slot.weight for slot in self._pool.slots.claimed_by[self.user].values())

    @cached_property
    def in_order(self) -> list[Slot]:
        """Those that should end soonest come first."""
        claims = self._pool.slots.claimed_by[self.user].values()
        return sorted(
            (slot for slot in claims if slot.ad.stored("State") == "Claimed"),
            key=lambda s: (number(s.ad, "JobExpectedEnd", inf), number(s.ad, "JobStart")),
        )

    @cached_property
    def claims(self) -> list[Claim]:
        """Those of them whose machine is known."""
        by_key, position_of = self._pool.slots.by_key, self._pool.capacity.view.position_of
        found = []
        for slot in self.in_order:
            if (machine := position_of.get(slot.parent or slot.key)) is not None:
                room = slot.size
                if slot.parent:
                    room = Size(*map(add, room, by_key[slot.parent].size))
                found.append(Claim(slot, machine, room))
        return found

    @cached_property
    def largest(self) -> Size:
        """In each resource."""
        rooms = [ANY_SIZE, *(claim.room for claim in self.claims)]
        return Size(*map(max, zip(*rooms, strict=True)))

    @cached_property
    def machines(self) -> int:
        return bits_of([claim.machine for claim in self.claims])


class Donors:
    """Who would still come after an asker, with one claim less. Tell it of the ledger's changes."""

    def __init__(self, pool: Pool, ledger: Ledger) -> None:
        self.holdings = {user: Holdings(pool, user) for user in pool.slots.claimed_by}
        self._ledger = ledger
        self._groups = {user: ledger.terms(user).group for user in self.holdings}
        self._one_of = {group: user for user, group in self._groups.items()}
        self._loads: dict[str, float] = {}
        self._changed = set(self.holdings)  # Their loads are to be read again.
        self._richest: list[str] = []
        self._asker, self._found = "", list[Holdings]()
        self._unasked: Iterator[str] = iter(())
        self.exempt: set[str] = set()  # They are gathering slots for a parallel job.
        self._asks_first = False

    def put_first(self, asks_first: bool) -> None:
        """Whether the present request is a gatherer's, to which all of its group give way."""
        if asks_first != self._asks_first:
            self._asks_first, self._asker = asks_first, ""

    def on_change(self, user: str, *, reorder: bool) -> None:
        self._asker = ""
        if user in self.holdings:
            self._changed.add(user)
        if reorder:
            self._richest = []

    def can_spare(self, asker: str, user: str, weight: float) -> bool:
        ledger = self._ledger
        if user in self.exempt:
            return False
        if self._asks_first and ledger.terms(asker).group is (theirs := ledger.terms(user)).group:
            return not theirs.floor or ledger.used[user] - weight >= theirs.floor
        return ledger.precedes(asker, user, weight, self._margin(asker))

    def to(self, asker: str) -> Iterator[Holdings]:
        """The richest first. An asker's requests come one after another, and share the answer."""
        if asker != self._asker:
            self._loads.update({user: self._ledger.load(user) for user in self._changed})
            self._changed.clear()
            self._richest = self._richest or self._by_place()
            self._asker, self._found, self._unasked = asker, [], self._likely(asker)
        yield from self._found
        for user in self._unasked:
            holdings = self.holdings[user]
            if user != asker and self.can_spare(asker, user, holdings.lightest):
                self._found.append(holdings)
                yield holdings

    def _likely(self, asker: str) -> Iterator[str]:
        """Without those of its group who come before it even now. Near fair shares, all do."""
        ledger, loads, groups = self._ledger, self._loads, self._groups
        if self._asks_first or ledger.below_floor(asker):
            return iter(self._richest)
        group, least = ledger.terms(asker).group, ledger.load(asker) * self._margin(asker)
        return (user for user in self._richest if loads[user] > least or groups[user] is not group)

    def _margin(self, asker: str) -> float:
        return _MARGIN if self._ledger.used.get(asker, 0) > 0 else 1

    def _by_place(self) -> list[str]:
        """As `Ledger.place` has it."""
        ledger, loads = self._ledger, self._loads
        users = sorted(self.holdings, key=loads.__getitem__, reverse=True)
        if len(self._one_of) > 1:
            fills = {group: ledger.place(user)[0] for group, user in self._one_of.items()}
            users.sort(key=lambda user: fills[self._groups[user]], reverse=True)
        return users
