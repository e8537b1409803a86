"""The negotiator's decisions: events in, matches out, with no I/O."""

import logging
import secrets
from collections.abc import Callable, Generator
from itertools import count, islice

from classad import ClassAdException
from classad.index import Limits, Sieve
from daemoncore.requests import EVERYTHING
from daemoncore.wire.collector_pb2 import REQUEST_AD, SLOT_AD, AdChange, Word
from negotiator.accountant import Accountant
from negotiator.candidates import Candidates, rankings_for
from negotiator.cycle import Cycle, SearchMaker, Tally
from negotiator.demand import Request
from negotiator.explainer import Explainer
from negotiator.fitting import BOTH_WAYS
from negotiator.holds import Hold
from negotiator.outbox import Outbox
from negotiator.pacing import Pacing
from negotiator.pool import Pool
from negotiator.preemptor import VictimSearchMaker
from negotiator.settings import Settings
from negotiator.significance import Guess
from negotiator.slots import SlotKey
from negotiator.unseen import Unseen
from negotiator.usage import Charge
from negotiator.victims import Victims

_SWEEP_SECONDS = 60
_SAMPLES = 30
_log = logging.getLogger(__name__)


class Matchmaker:
    """Call `advance` after events and when the time that it gave has come.

    No event may be given while a cycle is under way.
    """

    def __init__(
        self,
        settings: Settings,
        clock: Callable[[], float],
        search: SearchMaker = Candidates,
        limits: Limits | None = None,
        wall_clock: Callable[[], float] | None = None,
        victims: VictimSearchMaker = Victims,
    ) -> None:
        self.settings = settings
        self.wall_clock = wall_clock or clock
        self.pool = Pool(settings, limits, self.wall_clock)
        self.explainer = Explainer(self.pool, clock)
        self.accountant = Accountant(settings.rules, self.wall_clock)
        self.unseen = Unseen()
        self.outbox = Outbox(self.pool, self.unseen)
        self._just_removed: dict[str, list[Charge]] = {}  # by startd
        self.tally = Tally()  # of the last cycle
        self._clock, self._search, self._limits = clock, search, limits
        self._victims = victims
        self._pacing = Pacing()
        self._samples: list[Request] = []  # for `warm_up`
        self._guess_tried: Guess | None = None
        self._regrouped_early = False
        self._swept_at = clock()
        life = secrets.token_hex(8)
        self._match_ids = (f"{life}.{number}" for number in count(1))

    @property
    def significant(self) -> frozenset[str]:
        return self.pool.significance.of_jobs

    @property
    def has_caps(self) -> bool:
        """Whether some group or submitter may have only so much."""
        groups, accounts = self.settings.rules.groups.by_name, self.accountant.accounts
        has_quotas = not all(group.accepts_surplus for group in groups.values())
        return has_quotas or any(account.ceiling is not None for account in accounts.values())

    def claims(self) -> dict[str, list[Charge]]:
        """What the slots' ads show, by startd."""
        claims: dict[str, list[Charge]] = {}
        for slots in self.pool.slots.claimed_by.values():
            for key, slot in slots.items():
                claims.setdefault(key.startd, []).extend(slot.charges)
        return claims

    def want_cycle(self) -> None:
        self._pacing.wanted = True

    def on_connect(self) -> None:
        for startd, charges in self.claims().items():
            self.unseen.on_away(startd, charges, self._clock())
        self.pool = Pool(self.settings, self._limits, self.wall_clock)
        self.explainer = Explainer(self.pool, self._clock)
        self.outbox.abandon()
        self.outbox = Outbox(self.pool, self.unseen)
        self._samples, self._guess_tried, self._regrouped_early = [], None, False
        self._pacing.wanted = True

    def on_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.accountant.set_rules(settings.rules)
        self.pool.significance.set_ranks(settings.ranks)
        self.pool.preemption = settings.preemption
        self.pool.set_match_attributes(settings.match_attributes)
        # A lowered quota or limit has claims handed back, even if no job waits.
        self._pacing.wanted |= bool(self.pool.demand.waiting or self.pool.slots.claimed_by)

    def on_change(self, change: AdChange) -> None:
        kind, key = change.kind, SlotKey(change.source, change.key)
        is_slot = kind == SLOT_AD
        charges = self._charges(key) if is_slot else ()
        try:
            pool = self.pool
            self._want_cycle_if(pool.change_slot(key, change) if is_slot else pool.apply(change))
        except ClassAdException as error:
            _log.warning("Ignoring the ad %r from %r: %s", change.key, change.source, error)
        self.explainer.on_change(change)
        if charges and charges != self._charges(key):
            self._on_claim_gone(key, charges)
        if is_slot and (gone := self._just_removed.get(key.startd)):
            if key.startd not in self.pool.slots.per_startd:
                self.unseen.on_away(key.startd, gone, self._clock())
        elif kind == REQUEST_AD:
            self._pacing.on_request(self._clock())

    def on_word(self, word: Word) -> None:
        if word.HasField("receipt"):
            freed = self.pool.holds.on_receipt(word.sender, word.receipt, self._clock())
            self._want_cycle_if(freed | self.unseen.on_receipt(word.sender, word.receipt))
        elif word.HasField("reschedule"):
            self._pacing.wanted = True

    def significant_so_far(self) -> frozenset[str] | None:
        """Once in a snapshot, if schedds will have to regroup: they can begin while slots come."""
        guess, demand = self.pool.significance.guess, self.pool.demand
        if not guess or guess is self._guess_tried or self._regrouped_early:
            return None
        self._guess_tried, waiting = guess, [demand.by_key[key] for key in demand.waiting]
        if all(request.covers(guess.of_jobs) for request in waiting):
            return None
        self._regrouped_early = True
        # Slots that have yet to come may well read what some schedd groups by.
        in_use = frozenset[str]().union(*{request.compared for request in waiting})
        return guess.of_jobs | (in_use - {"", EVERYTHING})

    def advance(self) -> float:
        """Catches up with events and the clock. Returns when it next has something to do."""
        now, pool = self._clock(), self.pool
        self.outbox.renew(now)
        self._want_cycle_if(pool.holds.expire(now) | pool.refusals.wake(now))
        self._want_cycle_if(pool.reservations.wake(self.wall_clock()))
        self._want_cycle_if(self.unseen.settle(pool.slots.per_startd, now))
        self._just_removed.clear()
        pool.leaving.expire(now)
        self.accountant.observe(pool.slots.usage.by_submitter)
        if now >= self._swept_at + _SWEEP_SECONDS:
            self._swept_at = now
            pool.significance.sweep()
        before = self.significant
        pool.significance.update(now)
        if self._regrouped_early or (not self.significant <= before and self._requests_lag()):
            self._pacing.grant_grace(now)
            if self._regrouped_early:  # Some of the new requests may have come, and not all.
                self._pacing.on_request(now)
                self._regrouped_early = False
            waiting = islice(pool.demand.waiting, _SAMPLES)
            self._samples = [pool.demand.by_key[key] for key in waiting]
        self._want_cycle_if(not before <= self.significant)
        return min(
            self.cycle_due_at(),
            pool.holds.next_expiry(),
            self.unseen.next_expiry(),
            pool.refusals.next_alarm(),
            now + (pool.reservations.due_at - self.wall_clock()),
        )

    def cycle_due_at(self) -> float:
        lag = self._pacing.in_grace(self._clock()) and self._requests_lag()
        return self._pacing.due_at(self.settings, lag, self.outbox.is_behind)

    def due_tickets(self) -> list[Hold]:
        """Of the matches that were put in the `outbox`."""
        holds = self.outbox.take(self._clock())
        self._want_cycle_if(self.outbox.freed)
        self.outbox.freed = False
        return holds

    @property
    def can_warm_up(self) -> bool:
        return bool(self._samples) and self._pacing.in_grace(self._clock())

    def warm_up(self) -> None:
        """One step of indexing the slots, while a cycle waits for schedds to regroup."""
        pool, probe = self.pool, self._samples.pop().probe
        slots = pool.slots
        slots.index.likely_names = pool.significance.of_slots
        slots.refresh()
        left = Sieve(probe, BOTH_WAYS, slots.offered, slots.resource_names).left
        for ranking in rankings_for(probe, self.settings) if left else ():
            ranking.tiers(left)

    def cycle(self) -> Generator[Hold | None, None, None]:
        """Yields each match, and None at other points where the caller may pause."""
        self._pacing.on_begin(self._clock())
        cycle = Cycle(
            self.pool,
            self.settings,
            self._clock,
            self._match_ids,
            self.accountant,
            self.unseen,
            self._search,
            self._victims,
            self.wall_clock(),
        )
        self.tally = cycle.tally
        try:
            yield from cycle.steps()
        finally:
            self._pacing.ended_at = self._clock()
        if self._pacing.begin_plan(self._clock()):
            yield from cycle.plan_hand_backs()
            self._pacing.end_plan(self._clock())
        self.explainer.on_cycle(cycle.tally, self._pacing.ended_at - self._pacing.began_at)

    def _charges(self, key: SlotKey) -> tuple[Charge, ...]:
        slot = self.pool.slots.by_key.get(key)
        return slot.charges if slot else ()

    def _on_claim_gone(self, key: SlotKey, charges: tuple[Charge, ...]) -> None:
        """If all of its startd's slots go with it, the job may well be running still."""
        self._want_cycle_if(bool(self.tally.passed_over))
        if key not in self.pool.slots.by_key:
            self._just_removed.setdefault(key.startd, []).extend(charges)

    def _want_cycle_if(self, reason: bool) -> None:
        if reason and self.pool.demand.waiting:
            self._pacing.wanted = True

    def _requests_lag(self) -> bool:
        demand, significant = self.pool.demand, self.significant
        return not all(demand.by_key[key].covers(significant) for key in demand.waiting)
