"""One negotiation cycle. The pool's ads don't change while it runs."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from classad.index.bits import bits_of, positions
from classad.typed import flag, integer
from daemoncore.limits import limits_of, may_vary_by_slot
from daemoncore.requests import FOR_NODES
from negotiator.accountant import Accountant
from negotiator.books import Books
from negotiator.candidates import Choice, Search
from negotiator.demand import Request, RequestKey
from negotiator.gatherers import gatherers
from negotiator.hand_backs import HandBacks
from negotiator.holds import Hold
from negotiator.ledger import Cause, Ledger, PassedOver
from negotiator.offers import Offers
from negotiator.pool import Pool
from negotiator.preemptor import Preemptor, VictimSearchMaker
from negotiator.prices import charge_for, likely_charge
from negotiator.reserver import Reserver
from negotiator.settings import Settings
from negotiator.shares import Turns
from negotiator.sizes import smallest
from negotiator.slots import Slot, SlotKey
from negotiator.unseen import Unseen
from negotiator.usage import Charge

SearchMaker = Callable[[Offers, Request, int, Settings], Search]

_LEAST_WEIGHT = 1e-3


@dataclass
class Tally:
    total_slots: int = 0
    candidate_slots: int = 0
    schedds: int = 0
    submitters: int = 0
    idle_jobs: int = 0
    matches: int = 0
    rejections: int = 0  # the requests that still want a match
    rounds: int = 0
    # A request that still waits and is not here had its turn, and no free slot fitted it.
    passed_over: dict[RequestKey, PassedOver] = field(default_factory=dict)
    had_turns: dict[RequestKey, None] = field(default_factory=dict)  # in order
    hand_backs: dict[SlotKey, str] = field(default_factory=dict)  # to whose claim it is
    is_matched: bool = False  # All that may follow is the plan of hand-backs.
    is_planned: bool = False  # Not every cycle has that plan.


class Cycle:
    def __init__(
        self,
        pool: Pool,
        settings: Settings,
        clock: Callable[[], float],
        match_ids: Iterator[str],
        accountant: Accountant,
        unseen: Unseen,
        search: SearchMaker,
        victims: VictimSearchMaker,
        wall_time: float,
    ) -> None:
        self.tally = Tally()
        self._pool, self._settings, self._clock = pool, settings, clock
        self._match_ids, self._make_search, self._unseen = match_ids, search, unseen
        pool.begin_moment()
        self._offers = Offers(pool.slots, pool.vacancies)
        self._carvings = 0
        self._searches: dict[Request, Search] = {}
        self._too_dear: dict[Request, int] = {}  # slots that would take it past a cap
        self._has_room: set[Request] = set()  # Only a cap keeps these from a free slot.
        self._as_dear: dict[Hashable, int] = {}
        self._unserved: list[Request] = []
        self._gatherers: list[Request] = []
        self._overdue_since = wall_time - settings.reserve_after_seconds
        self._waiting = [pool.demand.by_key[key] for key in pool.demand.waiting]
        submitters = (request.submitter for request in self._waiting)
        self._ledger = Ledger(
            settings.rules, accountant, [pool.slots.usage, unseen.usage], submitters
        )
        self._books = books = Books(self._ledger, accountant)
        self._reserver = Reserver(pool, books, settings.reserve_after_seconds, wall_time, clock())
        self._preemptor = (
            Preemptor(pool, settings, books, victims, clock()) if pool.may_preempt else None
        )

    def steps(self) -> Iterator[Hold | None]:
        """Yields each match, and None after other work, so that the caller can pause."""
        pool, demand = self._pool, self._pool.demand
        self._count(self._waiting)
        requests = [each for each in self._waiting if each.covers(pool.significance.of_jobs)]
        pool.vacancies.least = smallest(request.least for request in requests)
        requests = [each for each in requests if not self._outgrows_a_cap(each)]
        self._gatherers = gatherers(requests, pool.capacity, self._books, self._overdue_since)
        yield from self._reserver.begin(requests)
        self._renew_offers()
        # What is left of a carved slot may suit a request whose turn has passed.
        while requests:
            carved = self._carvings
            yield from self._round(requests)
            requests = [request for request in requests if request.key in demand.waiting]
            if carved == self._carvings or not self._offers.count:
                break
        self.hand_back(self._reserver.finish())
        self.tally.rejections, self.tally.is_matched = len(demand.waiting), True
        self._unserved = requests
        yield None

    def hand_back(self, slots: Iterable[Slot]) -> None:
        """Has their claims end with the jobs that they run."""
        for slot in slots:
            if self._pool.leaving.ask(slot, self._clock()):
                self.tally.hand_backs[slot.key] = slot.user

    def _outgrows_a_cap(self, request: Request) -> bool:
        """Such a parallel job gets no slot at all, since it could never have the last."""
        if FOR_NODES not in request.ad:
            return False
        nodes, charge = integer(request.ad, FOR_NODES), likely_charge(request)
        cap = self._ledger.outgrown_by(charge, nodes)
        if cap and self._offers.count and (choice := self._search(request).best()):
            # By the pool's SlotWeight, a node may cost less than its cores.
            cap = self._ledger.outgrown_by(charge_for(request, choice), nodes)
        if cap:
            self.tally.passed_over[request.key] = cap
        return cap is not None

    def _round(self, requests: list[Request]) -> Iterator[Hold | None]:
        self.tally.rounds += 1
        turns = Turns(requests, self._ledger, self._gatherers)
        while request := turns.next():
            self.tally.had_turns[request.key] = None
            hold = self._serve(request) if request.key in self._pool.demand.waiting else None
            if hold is None:
                turns.drop(request)
                self._searches.pop(request, None)
                if self._preemptor:
                    self._preemptor.end_turn(request)
            yield hold

    def _serve(self, request: Request) -> Hold | None:
        self.tally.passed_over.pop(request.key, None)
        self._has_room.discard(request)
        obstacle = None
        reserves = bool(self._pool.reservations.by_request)
        if reserves and (hold := self._match_if_allowed(request, self._reserver.own_room(request))):
            return hold
        while self._offers.count and (choice := self._search(request).best()):
            charge = charge_for(request, choice)
            obstacle = self._ledger.obstacle(charge)
            if reserves and obstacle is None:
                obstacle = self._reserver.obstacle(request, charge)
            if obstacle is None:
                if self._preemptor and (busy := self._preemptor.choose(request, choice)):
                    choice, charge = busy, charge_for(request, busy)
                return self._match(request, choice, charge)
            self._has_room.add(request)
            if not self._look_for_cheaper(request, choice.slot, charge, obstacle):
                break
        if obstacle := obstacle or self._ledger.obstacle(likely_charge(request)):
            self.tally.passed_over[request.key] = obstacle
        return self._without_slot(request)

    def _without_slot(self, request: Request) -> Hold | None:
        """It is the request's turn, and it gets no free slot. A match keeps its turn going."""
        hold = self._match_if_allowed(request, self._reserver.backfill(request))
        if hold is None and self._preemptor:
            return self._match_if_allowed(request, self._preemptor.choose(request))
        return hold

    def _match_if_allowed(self, request: Request, choice: Choice | None) -> Hold | None:
        if choice is None:
            return None
        charge = charge_for(request, choice)
        if self._books.obstacle(charge, choice.victims):
            return None
        return self._match(request, choice, charge)

    def plan_hand_backs(self) -> Iterator[None]:
        """After `steps`."""
        self.tally.is_planned = True
        users, requests = self._pool.slots.claimed_by.keys(), self._unserved
        if not users:
            return
        plan = HandBacks(self._pool, self._ledger.copy())
        self.hand_back(plan.past_caps(self._unseen))
        if len(users | {request.submitter for request in requests}) > 1:
            for slot in plan.for_others(requests, self._has_room, self._gatherers):
                self.hand_back([slot] if slot else [])
                yield None

    def _look_for_cheaper(
        self, request: Request, slot: Slot, charge: Charge, obstacle: PassedOver
    ) -> bool:
        """Rules out the slots that cost as much as this one. False if any slot is too dear."""
        job, slots = request.ad, self._pool.slots
        by_limit = obstacle.cause is Cause.LIMIT
        if by_limit and not may_vary_by_slot(job):
            return False
        if not by_limit and obstacle.used + _LEAST_WEIGHT > obstacle.most:
            return False

        def as_dear(other: Slot) -> bool:
            if by_limit:
                return limits_of(job, other.ad) == charge.limits
            if other.partitionable and slot.partitionable:
                return str(other.ad.stored("SlotWeight")) == str(slot.ad.stored("SlotWeight"))
            return not other.partitionable and other.weight >= charge.weight

        if by_limit:
            kind: Hashable = request.shape, charge.limits
        else:
            kind = slot.partitionable and str(slot.ad.stored("SlotWeight")), charge.weight
        if kind not in self._as_dear:
            offered = positions(slots.offered)
            self._as_dear[kind] = bits_of([at for at in offered if as_dear(slots.at[at])])
        assert slot.position is not None
        dear = self._as_dear[kind] | 1 << slot.position
        self._too_dear[request] = self._too_dear.get(request, 0) | dear
        del self._searches[request]
        return True

    def _search(self, request: Request) -> Search:
        search = self._searches.get(request)
        if search is None:
            slots = self._pool.slots
            resting = map(slots.by_key.get, self._pool.refusals.resting(request.key, self._clock()))
            barred = [slot.position for slot in resting if slot and slot.position is not None]
            search = self._searches[request] = self._make_search(
                self._offers,
                request,
                bits_of(barred) | self._too_dear.get(request, 0),
                self._settings,
            )
        return search

    def _match(self, request: Request, choice: Choice, charge: Charge) -> Hold:
        slot, resources = choice.slot, choice.resources
        submitter, weight, limits = charge
        match_id, now = next(self._match_ids), self._clock()
        hold = Hold(match_id, request.key, slot.key, submitter, resources, weight, now, limits)
        hold.victims = tuple(victim.key for victim in choice.victims)
        hold.by_priority, hold.for_one_job = choice.by_priority, choice.for_one_job
        hold.claimable = flag(slot.ad, "WantClaiming", True)
        if self._preemptor:
            self._preemptor.on_match(choice)
        self._enter(hold, slot, charge)
        return hold

    def _enter(self, hold: Hold, slot: Slot, charge: Charge) -> None:
        pool, offers = self._pool, self._offers
        was_on_offer = offers.has(slot)
        pool.holds.add(hold)
        reservation = pool.reservations.by_request.get(hold.request)
        if reservation:
            pool.reservations.end(hold.request)
            pool.reservations.due_at = 0  # What it kept beside the match is for others.
        if was_on_offer:
            offers.on_match(slot)
        self._carvings += slot.partitionable and slot.position is not None
        frees_room = reservation and (reservation.machine, reservation.resources) != (
            hold.slot,
            hold.resources,
        )
        if frees_room or offers.is_worn:
            self._renew_offers()
        self._unseen.on_match(hold)
        self._ledger.count(charge)
        self.tally.passed_over.pop(hold.request, None)
        self.tally.matches += 1

    def _renew_offers(self) -> None:
        self._offers = Offers(self._pool.slots, self._pool.vacancies)
        self._searches.clear()
        self._as_dear.clear()

    def _count(self, waiting: list[Request]) -> None:
        tally, pool = self.tally, self._pool
        tally.total_slots = len(pool.slots.by_key)
        tally.candidate_slots = pool.slots.offered.bit_count()
        tally.schedds = len({request.key.schedd for request in waiting})
        tally.submitters = len({request.submitter for request in waiting})
        tally.idle_jobs = sum(pool.demand.wanted(request.key) for request in waiting)
