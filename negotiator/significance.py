"""Which attributes of jobs, and which of slots, can make a difference to a match."""

from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from classad import ClassAd, ExprTree
from classad.chain import own_expressions, own_names
from classad.references import expression_reads, reads
from classad.scopes import CLOCK_NAME
from daemoncore.consumption import resource_keys
from daemoncore.requests import ALWAYS_SIGNIFICANT, EVERYTHING
from negotiator.demand import RequestKey
from negotiator.preemption_policy import PARTY_NAMES
from negotiator.slots import OFFER_NAMES, SlotKey

# Each change makes every schedd regroup its queue, so a name outlasts the slots that read it.
LINGER_SECONDS = 3600
_PATTERNS_FOR_GUESS = 100
_NOT_OF_JOBS = frozenset({CLOCK_NAME, *PARTY_NAMES})


@dataclass(slots=True)
class _Pattern:
    """Slots with the same names and the same expressions read the same."""

    key: Hashable
    example: ClassAd
    slots: int = 0
    restless: bool = False  # Whether it matches can change while no ad does.


class Guess(NamedTuple):
    of_jobs: frozenset[str]
    of_slots: frozenset[str]


class Significance:
    def __init__(self, ranks: Sequence[ExprTree]) -> None:
        self.of_jobs = ALWAYS_SIGNIFICANT
        self.of_slots = OFFER_NAMES
        self.of_fits = OFFER_NAMES  # of slots, without those that only the pool's ranks read
        # Until the first `update`: some of what it will find, from the ads that have come so far.
        self.guess: Guess | None = Guess(frozenset(), OFFER_NAMES)
        self._ranks = ranks
        self._patterns: dict[Hashable, _Pattern] = {}
        self._pattern_of: dict[SlotKey, _Pattern] = {}
        self._read_by: dict[RequestKey, frozenset[str]] = {}
        self._restless_requests: set[RequestKey] = set()
        self._read_by_requests: set[str] = set()
        self._needed: set[str] = set()
        self._lingering: dict[str, float] = {}  # until when
        self._outdated = True

    def set_ranks(self, ranks: Sequence[ExprTree]) -> None:
        self._ranks, self._outdated = ranks, True

    def put_slot(self, key: SlotKey, ad: ClassAd, form: Hashable = None) -> None:
        """`form` is as from `unpack_with_form`, and saves going through the ad."""
        form = form or (tuple(own_names(ad)), own_expressions(ad))
        shape = form, ad.stored("MachineResources")
        pattern = self._patterns.get(shape)
        if pattern is None:
            pattern = self._patterns[shape] = _Pattern(shape, ad)
            self._outdated = True
            if self.guess and len(self._patterns) <= _PATTERNS_FOR_GUESS:
                of_jobs, of_slots = map(set, self.guess)
                self._add_reads(pattern, of_jobs, of_slots)
                of_slots.update(f"totalslot{key}" for key in resource_keys(ad))
                self.guess = Guess(frozenset(of_jobs - _NOT_OF_JOBS), frozenset(of_slots))
        pattern.slots += 1
        if key in self._pattern_of:
            self.remove_slot(key)
        self._pattern_of[key] = pattern

    def remove_slot(self, key: SlotKey) -> None:
        if pattern := self._pattern_of.pop(key, None):
            pattern.slots -= 1

    def put_request(self, key: RequestKey, ad: ClassAd) -> None:
        """A job can read an attribute of a slot, and through that one more of its own."""
        found = reads(ad, own_names(ad))
        names = self._read_by[key] = found.other | {EVERYTHING} if found.opaque else found.other
        restless = self._restless_requests
        (restless.add if found.volatile or found.opaque else restless.discard)(key)
        if not names <= self._read_by_requests:
            self._read_by_requests |= names
            self._outdated = True

    def remove_request(self, key: RequestKey) -> None:
        del self._read_by[key]
        self._restless_requests.discard(key)

    def is_restless(self, key: RequestKey) -> bool:
        """Whether what a request fits can change while no ad does: it may read the clock."""
        return key in self._restless_requests

    def restless_slots(self) -> list[SlotKey]:
        if not any(pattern.restless for pattern in self._patterns.values()):
            return []
        return [key for key, pattern in self._pattern_of.items() if pattern.restless]

    def sweep(self) -> None:
        """Forgets what only slots and requests that have gone were reading."""
        self._patterns = {key: kept for key, kept in self._patterns.items() if kept.slots}
        self._read_by_requests = set().union(*self._read_by.values())
        self._outdated = True

    def update(self, now: float) -> None:
        self.guess = None
        if not self._outdated:
            return
        self._outdated = False
        needed, of_slots, of_fits = set(ALWAYS_SIGNIFICANT), set(OFFER_NAMES), set(OFFER_NAMES)
        for pattern in self._patterns.values():
            of_fits |= self._add_reads(pattern, needed, of_slots)
        self.of_fits = frozenset(of_fits)
        needed -= _NOT_OF_JOBS
        self._lingering |= dict.fromkeys(self._needed - needed, now + LINGER_SECONDS)
        self._lingering = {name: end for name, end in self._lingering.items() if now < end}
        self._needed = needed
        self.of_jobs, self.of_slots = frozenset(needed.union(self._lingering)), frozenset(of_slots)

    def _add_reads(self, pattern: _Pattern, of_jobs: set[str], of_slots: set[str]) -> Set[str]:
        """Returns the names in the slot that decide whether a job fits."""
        slot = pattern.example
        resources = resource_keys(slot)
        roots = {"requirements", "rank", *resources, *self._read_by_requests}
        roots.update(f"consumption{name}" for name in resources)
        of_jobs.update(f"request{name}" for name in resources)
        if EVERYTHING in roots:
            roots.update(map(str.lower, slot))
        own = reads(slot, roots)
        pattern.restless = own.volatile or own.opaque
        for found in (own, *(expression_reads(rank, slot) for rank in self._ranks)):
            of_jobs |= found.other
            of_slots |= found.own
            if found.opaque:
                of_jobs.add(EVERYTHING)
                of_slots.add(EVERYTHING)
        return own.own | {EVERYTHING} if own.opaque or EVERYTHING in roots else own.own
