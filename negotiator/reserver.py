"""One cycle's reservations: who gets one and where, which claims end for it, and who may use it."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from math import inf
from typing import NamedTuple

from classad import ClassAd
from classad.index.bits import flags_of
from classad.typed import number
from daemoncore.consumption import consumption
from daemoncore.empty_slots import as_if_empty
from daemoncore.limits import parse_limits
from daemoncore.requests import FOR_NODES, declared_seconds
from negotiator.books import Books
from negotiator.candidates import Choice
from negotiator.demand import Request
from negotiator.ledger import PassedOver
from negotiator.pool import Pool
from negotiator.preemption import accepts
from negotiator.prices import charge_for
from negotiator.reservations import Reservation
from negotiator.room import Resources, resources_of, with_resources
from negotiator.slots import Slot
from negotiator.usage import Charge

# In a full pool every submitter's first job is overdue, so looking for room must stay cheap.
_RETRY_SECONDS = 10
_MACHINES_TRIED = 64
_ROUNDING = 1e-9

_log = logging.getLogger(__name__)


class _Site(NamedTuple):
    reservation: Reservation
    wide: bool  # Smaller claims could come and go for ever without leaving room.


class Reserver:
    """`now` is in seconds since the epoch, and `clock_now` by the clock of the refusals."""

    def __init__(
        self, pool: Pool, books: Books, after_seconds: float, now: float, clock_now: float
    ) -> None:
        self._pool, self._books, self._kept = pool, books, pool.reservations
        self._after_seconds, self._now, self._clock_now = after_seconds, now, clock_now
        self._sharing_caps = cache(self._list_sharing_caps)
        self._narrow: dict[Hashable, float] = {}  # shapes that any claim makes room for: weights

    def begin(self, requests: Sequence[Request]) -> Iterator[None]:
        """Reviews the reservations and makes new ones. It yields so that the caller can pause."""
        kept, present = self._kept, {request.key: request for request in requests}
        for old in list(kept.by_request.values()):
            kept.end(old.request)
            request = present.get(old.request)
            if request and self._is_overdue(request):
                machine = self._pool.slots.by_key.get(old.machine)
                if machine and (site := next(self._sites(request, [machine]), None)):
                    kept.add(site.reservation)
        times = (request.waiting_since + self._after_seconds for request in requests)
        kept.due_at = min((time for time in times if time > self._now), default=inf)
        overdue = {request.submitter for request in requests if self._is_overdue(request)}
        kept.failures = {name: kept.failures[name] for name in overdue & kept.failures.keys()}
        overdue -= {each.charge.submitter for each in kept.by_request.values()}
        lines: defaultdict[str, list[Request]] = defaultdict(list)
        for request in requests if overdue else ():
            if request.submitter in overdue:
                lines[request.submitter].append(request)
        for submitter in sorted(lines, key=lambda name: (self._books.party(name).priority, name)):
            self._consider(submitter, lines[submitter])
            yield None

    def own_room(self, request: Request) -> Choice | None:
        reservation = self._kept.by_request.get(request.key)
        return self._fit(request, reservation) if reservation else None

    def backfill(self, request: Request) -> Choice | None:
        """Reserved room that the job will have left before it is needed."""
        if not self._kept.by_request or (seconds := declared_seconds(request.ad)) is None:
            return None
        if FOR_NODES in request.ad:
            return None
        for each in self._kept.by_request.values():
            in_time = each.request != request.key and self._now + seconds <= each.earliest
            if in_time and (choice := self._fit(request, each)):
                return choice._replace(for_one_job=True)
        return None

    def obstacle(self, request: Request, charge: Charge) -> PassedOver | None:
        """A reservation keeps its part of a quota or a limit too."""
        others = [
            each
            for each in self._kept.by_request.values()
            if each.request != request.key and self._books.share_a_cap(charge, each.charge)
        ]
        if not others:
            return None
        ending = list({slot: None for each in others for slot in each.ending})
        return self._books.obstacle(charge, ending, [each.charge for each in others])

    def finish(self) -> list[Slot]:
        """The claims to hand back."""
        for each in list(self._kept.by_request.values()):
            machine = self._pool.slots.by_key[each.machine]
            rest = self._pool.slots.rest(machine, each.request)
            if not each.ending and not _shortfall(each.resources, rest):
                # The job has passed its room by, so others shall have it.
                self._kept.end(each.request)
                self._kept.failures[each.charge.submitter] = each.request, self._now
                self._kept.due_at = self._now
        return [slot for each in self._kept.by_request.values() for slot in each.ending]

    def _is_overdue(self, request: Request) -> bool:
        return request.waiting_since + self._after_seconds <= self._now

    def _consider(self, submitter: str, line: list[Request]) -> None:
        kept = self._kept
        # A job that could run nowhere holds no place in the line.
        in_order = sorted(line, key=lambda request: request.turn)
        first = next(filter(self._pool.capacity.fits_somewhere, in_order), None)
        if first is None or not self._is_overdue(first):
            return
        if self._pool.demand.wanted(first.key) < first.count:
            return  # Its ad still speaks of a job that has been matched.
        tried, tried_at = kept.failures.get(submitter, (None, -inf))
        if first.key == tried and self._now < tried_at + _RETRY_SECONDS:
            kept.due_at = min(kept.due_at, tried_at + _RETRY_SECONDS)
            return
        sites = [site for site in self._sites_if_wide(first) if self._is_entitled(site.reservation)]
        if not any(site.wide for site in sites):
            kept.failures[submitter] = first.key, self._now
            return
        best = min((site.reservation for site in sites), key=_cost)
        kept.add(best)
        if best.ending:
            _log.info("Keeping room on %r for a job of %r.", best.machine.name, submitter)

    def _sites_if_wide(self, request: Request) -> list[_Site]:
        """Most jobs are narrow, and what is found for one submitter's holds for the others'."""
        if (weight := self._narrow.get(request.shape)) is not None:
            own = self._pool.slots.claimed_by.get(request.submitter, {}).values()
            if all(slot.weight >= weight for slot in own):
                return []
        sites = list(self._sites(request, self._likely_machines(request)))
        uncapped = not any(self._books.obstacle(site.reservation.charge) for site in sites)
        if sites and uncapped and not any(site.wide for site in sites):
            self._narrow[request.shape] = max(site.reservation.charge.weight for site in sites)
        return sites

    @cached_property
    def _emptiest_first(self) -> list[int]:
        at = self._pool.capacity.view.at
        carvable = [position for position, slot in at.items() if slot.carvable]
        return sorted(carvable, key=lambda position: (at[position].weight, position), reverse=True)

    def _likely_machines(self, request: Request) -> Iterator[Slot]:
        capacity = self._pool.capacity
        likely = capacity.fit(request).at_most
        may_fit = flags_of(likely, capacity.view.members.bit_length()).__getitem__
        return map(capacity.view.at.__getitem__, filter(may_fit, self._emptiest_first))

    def _sites(self, request: Request, machines: Iterable[Slot]) -> Iterator[_Site]:
        resting = self._pool.refusals.resting(request.key, self._clock_now)
        capacity, job = self._pool.capacity, request.probe.ad
        agreeing = capacity.fit(request).agreeing
        suitable = (
            (slot, need)
            for slot in machines
            if slot.carvable
            and slot.key not in self._kept.by_machine
            and slot.key not in resting
            and capacity.agrees(request, slot.key, agreeing)
            and (need := consumption(as_if_empty(slot.ad), job))
        )
        for machine, need in islice(suitable, _MACHINES_TRIED):
            if site := self._site(request, machine, need):
                yield site

    def _site(self, request: Request, machine: Slot, need: Resources) -> _Site | None:
        slots, books = self._pool.slots, self._books
        claims = list(slots.children.get(machine.key, {}).values())
        if any(slot.is_others for slot in claims):  # Its own pool would take what comes free.
            return None
        short = _shortfall(need, machine.ad)
        wide = any(number(slot.ad, name) < need[name] for slot in claims for name in short)
        ending = _enough(sorted(claims, key=self._readiness), short)
        charge = charge_for(request, Choice(machine, need))
        if books.obstacle(charge, ending):
            # Narrower jobs, here or elsewhere, may be what fills its quota or limit.
            if (more := self._under_caps(charge, ending)) is None:
                return None
            ending += more
            wide |= len(more) > 1 or any(slot.weight < charge.weight for slot in more)
        # A job that declares no run time can end at any moment.
        soonest = _enough(sorted(claims, key=lambda slot: _expected_end(slot, 0)), short)
        earliest = max((_expected_end(slot, 0) for slot in soonest), default=0)
        return _Site(Reservation(request.key, machine.key, need, charge, ending, earliest), wide)

    def _under_caps(self, charge: Charge, ending: list[Slot]) -> list[Slot] | None:
        """The further claims that must end before the caps allow the charge."""
        more: list[Slot] = []
        claims = self._sharing_caps(charge)
        while obstacle := self._books.obstacle(charge, [*ending, *more]):
            rest = (slot for slot in claims if slot not in more and slot not in ending)
            helpful = (s for s in rest if self._books.counts_against(s.charges[0], obstacle))
            if obstacle.wanted > obstacle.most or (slot := next(helpful, None)) is None:
                return None
            more.append(slot)
        return more

    def _list_sharing_caps(self, charge: Charge) -> list[Slot]:
        """Its submitter's come first. For a small charge, others' are handed back one by one."""
        claimed_by = self._pool.slots.claimed_by
        own = sorted(claimed_by.get(charge.submitter, {}).values(), key=self._readiness)
        if charge.weight <= 1 and all(amount <= 1 for _, amount in parse_limits(charge.limits)):
            return own
        others = (s for u in claimed_by if u != charge.submitter for s in claimed_by[u].values())
        sharing = (slot for slot in others if self._books.share_a_cap(charge, slot.charges[0]))
        return sorted([*own, *sharing], key=lambda slot: self._order(slot, charge.submitter))

    def _order(self, slot: Slot, submitter: str) -> tuple[bool, bool, float, float, str]:
        readiness = self._readiness(slot)
        return readiness[0], slot.user != submitter, *readiness[1:]

    def _readiness(self, slot: Slot) -> tuple[bool, float, float, str]:
        """Those that are going already come first, so that the choice stays the same."""
        going = self._pool.slots.is_leaving(slot) or slot.key in self._pool.leaving.slots
        return not going, _expected_end(slot, inf), number(slot.ad, "JobStart"), slot.key.name

    def _is_entitled(self, reservation: Reservation) -> bool:
        """The submitter gives up claims of its own, or is ahead of somebody who does."""
        submitter, weight, _ = reservation.charge
        users = {slot.user for slot in reservation.ending}
        if users <= {submitter} or (
            submitter in users and self._books.party(submitter).in_use >= weight
        ):
            return True
        return any(self._books.is_ahead_in_line(submitter, user) for user in users - {submitter})

    def _fit(self, request: Request, reservation: Reservation) -> Choice | None:
        slots, job = self._pool.slots, request.probe.ad
        machine = slots.by_key[reservation.machine]
        if machine.key in self._pool.refusals.resting(request.key, self._clock_now):
            return None
        rest = with_resources(machine.ad, slots.promised(machine.key), -1)
        resources = consumption(rest, job)
        if resources is None or not (accepts(job, rest) and accepts(rest, job)):
            return None
        return Choice(machine, resources)


def _expected_end(slot: Slot, default: float) -> float:
    return number(slot.ad, "JobExpectedEnd", default)


def _cost(reservation: Reservation) -> tuple[float, float, tuple[str, str]]:
    ends = (_expected_end(slot, inf) for slot in reservation.ending)
    weight = sum(slot.weight for slot in reservation.ending)
    return weight, max(ends, default=0), reservation.machine


def _shortfall(need: Resources, slot: ClassAd) -> dict[str, float]:
    lacking = {name: amount - number(slot, name) for name, amount in need.items()}
    return {name: amount for name, amount in lacking.items() if amount > _ROUNDING}


def _enough(claims: Iterable[Slot], shortfall: Resources) -> list[Slot]:
    """The first claims that together make up for it."""
    lacking, found = dict(shortfall), []
    for slot in claims:
        if not lacking:
            break
        held = resources_of(slot.ad)
        if any(held.get(name) for name in lacking):
            found.append(slot)
            left = ((name, amount - held.get(name, 0)) for name, amount in lacking.items())
            lacking = {name: amount for name, amount in left if amount > _ROUNDING}
    return found
