"""Requests for claims. One that preempts is promised, and granted when its victims are gone."""

from dataclasses import dataclass

from google.protobuf.message import DecodeError

from classad import ClassAd, ClassAdException, typed
from daemoncore.consumption import consumption
from daemoncore.errors import DeniedError
from daemoncore.wire.claims_pb2 import ClaimRequest, FromStartd, Grant, Refusal
from daemoncore.wire.collector_pb2 import Match, Receipt, Word
from daemoncore.wire.jobs import unpack_job
from startd.assignment import assign_ids
from startd.claims import Cause, Claim, Claims, ClaimState, as_matched, guest_attributes
from startd.effects import Action, TellPool, TellSchedd
from startd.enforcement import Enforcer
from startd.policy import rank
from startd.slots import Slot, Slots, SlotState
from startd.tickets import Tickets


@dataclass(eq=False)
class Promise:
    match: Match
    job: ClassAd
    slot: Slot  # A static one, or a dynamic one that has been carved for the job.
    victims: list[Claim]
    withdrawn: bool = False


class Promises:
    def __init__(
        self,
        slots: Slots,
        claims: Claims,
        tickets: Tickets,
        enforcer: Enforcer,
        actions: list[Action],
    ) -> None:
        self._tickets = tickets
        self._slots, self._claims, self._enforcer, self._actions = slots, claims, enforcer, actions
        self._by_match: dict[str, Promise] = {}

    def on_request(self, schedd: str, request: ClaimRequest, now: float) -> None:
        match, fate = Match(), Receipt.GRANTED
        try:
            match.ParseFromString(request.ticket.match)
            match = self._tickets.redeem(schedd, request.ticket)
            job = unpack_job(request.job)
            if victims := self._victims(match, job):
                self._promise(match, job, victims, now)
                reply = FromStartd(promised=match.id)
            else:
                reply = _granted(match, self._claims.grant(match, job, now))
        except (DeniedError, ClassAdException, DecodeError) as refusal:
            fate, reply = Receipt.REFUSED, _refused(match, str(refusal))
        receipt = Word(recipient=match.negotiator, receipt=Receipt(match_id=match.id, fate=fate))
        self._actions += [TellSchedd(schedd, reply), TellPool(receipt)]

    def withdraw(self, schedd: str, match_id: str | None = None) -> None:
        """One of the schedd's promises, or all. It takes effect with the next `settle`."""
        for promise in self._by_match.values():
            if promise.match.schedd == schedd and match_id in (None, promise.match.id):
                promise.withdrawn = True

    def settle(self, now: float) -> None:
        for promise in list(self._by_match.values()):
            if promise.withdrawn:
                self._cancel(promise, "the match was withdrawn", now)
            elif reason := self._slots.closed_because:
                self._cancel(promise, reason, now)
            elif not self._claims.is_still_lent(promise.match.origin):
                self._cancel(promise, "the machine is no longer lent to that pool", now)
            elif all(victim.state is ClaimState.ENDED for victim in promise.victims):
                self._keep(promise, now)

    def _victims(self, match: Match, job: ClassAd) -> list[Claim]:
        """The negotiator's view may be old. Nobody is evicted for a job that fits by now."""
        offered = self._slots.by_name.get(match.slot) if match.victims else None
        if offered is None or self._slots.closed_because:
            return []
        if offered.partitionable and consumption(offered.ad, job) is not None:
            return []
        slots = {self._slots.by_name.get(name) for name in match.victims}
        if any(promise.slot in slots for promise in self._by_match.values()):
            raise DeniedError(f"{match.slot} has been promised to another job")
        claims = self._claims.by_id.values()
        victims = [c for c in claims if c.slot in slots and c.state is not ClaimState.ENDED]
        for victim in victims:
            slot = victim.slot
            if (slot.parent or slot) is not offered:
                raise DeniedError(f"{slot.name} is no part of {match.slot}")
            if not victim.yields_to(match.origin.negotiator):
                raise DeniedError(f"the claim on {slot.name} was not matched by that pool")
            if self._slots.division.is_outdated(slot):
                raise DeniedError(f"{slot.name} goes when its job ends")
            if slot.is_lent:
                raise DeniedError(f"{slot.name} is lent to a COD job")
            if victim.leaving or victim.state is not ClaimState.OPEN:
                raise DeniedError(f"the claim on {slot.name} is ending already")
            gain = rank(as_matched(slot.ad, match), job) - typed.number(slot.ad, "CurrentRank")
            another_user = typed.text(slot.ad, "RemoteUser") != match.submitter
            if not (gain > 0 or (gain == 0 and match.by_priority and another_user)):
                raise DeniedError(f"{slot.name} does not prefer the job to the one that it runs")
        return victims

    def _promise(self, match: Match, job: ClassAd, victims: list[Claim], now: float) -> None:
        slot = self._slots.by_name[match.slot]
        vacated = as_matched(slot.ad, match).copy()
        if slot.partitionable:
            for name, free in slot.free.items():
                vacated[name] = max(0, free) + sum(v.slot.free.get(name, 0) for v in victims)
        if not job.symmetricMatch(vacated):
            raise DeniedError(f"the job and {match.slot} no longer match")
        if slot.partitionable:
            slot = self._claims.carve_for(match, job, slot, vacated, now)
            slot.ad.update(guest_attributes(match.origin), RemoteUser=match.submitter)
            if match.concurrency_limits:
                slot.ad["ConcurrencyLimits"] = match.concurrency_limits
            self._slots.move(slot, SlotState.MATCHED, now)
        else:
            slot.ad["PreemptingUser"] = match.submitter
            slot.ad["PreemptingRank"] = rank(vacated, job)
            if match.concurrency_limits:
                slot.ad["PreemptingConcurrencyLimits"] = match.concurrency_limits
            self._slots.changed.add(slot.name)
        self._by_match[match.id] = Promise(match, job, slot, victims)
        why = "who has a better priority" if match.by_priority else "which the machine prefers"
        reason = f"Preempted for a job of {match.submitter}, {why}"
        for victim in victims:
            self._enforcer.retire(victim, Cause.PREEMPTION, reason, now)

    def _keep(self, promise: Promise, now: float) -> None:
        match, slot = promise.match, promise.slot
        if self._slots.by_name.get(slot.name) is not slot or self._slots.division.is_outdated(slot):
            self._cancel(promise, "the machine has been divided anew", now)
            return
        if not (slot.state.is_free or slot.state is SlotState.MATCHED):
            self._cancel(promise, f"{slot.name} is no longer free", now)
            return
        try:
            assign_ids(slot, promise.job, self._slots.machine.resources)
        except DeniedError as refusal:
            self._cancel(promise, str(refusal), now)
            return
        self._close(promise)
        claim = self._claims.open(match, promise.job, slot, now)
        self._actions.append(TellSchedd(match.schedd, _granted(match, claim)))

    def _cancel(self, promise: Promise, reason: str, now: float) -> None:
        self._close(promise)
        if promise.slot.state is SlotState.MATCHED:
            self._slots.give_back(promise.slot, now)
        for victim in promise.victims:
            self._enforcer.reprieve(victim, Cause.PREEMPTION, now)
        self._actions.append(TellSchedd(promise.match.schedd, _refused(promise.match, reason)))

    def _close(self, promise: Promise) -> None:
        del self._by_match[promise.match.id]
        for name in ("PreemptingUser", "PreemptingRank", "PreemptingConcurrencyLimits"):
            promise.slot.ad.pop(name, None)
        self._slots.changed.add(promise.slot.name)


def _granted(match: Match, claim: Claim) -> FromStartd:
    return FromStartd(granted=Grant(match_id=match.id, claim_id=claim.id, slot_ad=claim.slot_ad))


def _refused(match: Match, reason: str) -> FromStartd:
    return FromStartd(refused=Refusal(match_id=match.id, reason=reason))
