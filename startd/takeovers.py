"""A schedd gives its claims to another job than the ones that run there, and may join them."""

from classad import ClassAd, ClassAdException, typed
from classad.packing import pack, unpack
from daemoncore.consumption import consumption, resource_names
from daemoncore.errors import DeniedError
from daemoncore.limits import limits_of
from daemoncore.wire.channel import wire_text
from daemoncore.wire.claims_pb2 import FromStartd, Grant, Takeover, TakeoverAnswer
from daemoncore.wire.collector_pb2 import Match
from daemoncore.wire.jobs import unpack_job
from startd.assignment import assign_ids
from startd.claims import Claim, Claims, as_matched
from startd.effects import Action, TellSchedd
from startd.runs import Runs
from startd.slots import Slot, Slots, SlotState


class Takeovers:
    def __init__(self, slots: Slots, claims: Claims, runs: Runs, actions: list[Action]) -> None:
        self._slots, self._claims, self._runs, self._actions = slots, claims, runs, actions

    def describe(self, schedd: str, claim_id: str) -> None:
        if (claim := self._claims.by_id.get(claim_id)) and claim.schedd == schedd:
            self._actions.append(TellSchedd(schedd, FromStartd(described=_grant(claim))))

    def on_order(self, schedd: str, order: Takeover, now: float) -> None:
        answer = TakeoverAnswer(takeover_id=order.id)
        try:
            job = unpack_job(order.job)
            claims = [self._open_claim(schedd, each) for each in dict.fromkeys(order.claim_ids)]
            if not claims or (not order.is_trial and any(claim.live for claim in claims)):
                raise DeniedError("the claim is in use")
            take = self._take_one if len(claims) == 1 else self._join
            if claim := take(claims, job, order, now):
                answer.grant.CopyFrom(_grant(claim))
        except (DeniedError, ClassAdException) as refusal:
            answer.refusal = wire_text(str(refusal))
        self._actions.append(TellSchedd(schedd, FromStartd(taken_over=answer)))

    def _open_claim(self, schedd: str, claim_id: str) -> Claim:
        claim = self._claims.by_id.get(claim_id)
        if claim is None or claim.schedd != schedd:
            raise DeniedError("the claim has ended")
        # Its age is no obstacle: the job that makes room could have stayed as long as it liked.
        if reason := self._claims.why_closed(claim, now=claim.granted_at):
            raise DeniedError(f"{claim.slot.name} takes no further job: {reason}")
        return claim

    def _take_one(
        self, claims: list[Claim], job: ClassAd, order: Takeover, _now: float
    ) -> Claim | None:
        [claim] = claims
        _check_match(job, slot := _when_idle(claim.slot), claim.slot.name)
        limits = _limits(job, slot, claims)
        if order.is_trial:
            return None
        if limits != claim.limits:
            granted = unpack(claim.slot_ad)
            for ad in (claim.slot.ad, granted):
                ad.pop("ConcurrencyLimits", None)
            claim.limits, claim.slot_ad = "", pack(granted)
        self._claims.renew(claim, order.submitter, job)
        return claim

    def _join(self, claims: list[Claim], job: ClassAd, order: Takeover, now: float) -> Claim | None:
        """The job gets no more than the claims had, since the rest may have been promised."""
        first = claims[0]
        parent = first.slot.parent
        if parent is None or any(claim.slot.parent is not parent for claim in claims):
            raise DeniedError(
                "only dynamic slots of one partitionable slot can be joined, and "
                f"{', '.join(claim.slot.name for claim in claims)} are not"
            )
        match = Match(schedd=first.schedd, slot=parent.name, submitter=order.submitter)
        if any(claim.origin != first.origin for claim in claims):
            raise DeniedError("the claims were matched by different pools")
        match.origin.MergeFrom(first.origin)
        match.attributes = pack(ClassAd({n: first.slot.ad.stored(n) for n in first.match_names}))
        offer = _pooled(as_matched(parent.ad, match), parent, [claim.slot for claim in claims])
        _check_match(job, offer, "the joined slot")
        if (amounts := consumption(offer, job)) is None:
            raise DeniedError("the job does not fit the joined slot")
        carved = _when_idle(first.slot)
        carved.update(amounts)
        carved.update({f"TotalSlot{name}": amount for name, amount in amounts.items()})
        carved.update({n: offer.stored(n) for n in offer if n.startswith("Available")})
        carved["WithinResourceLimits"] = True
        _check_match(job, carved, "the joined slot")
        match.concurrency_limits = _limits(job, carved, claims)
        if order.is_trial:
            return None
        for claim in claims:
            self._runs.release(claim, now)
        slot = self._claims.carve_for(match, job, parent, offer, now)
        try:
            assign_ids(slot, job, self._slots.machine.resources)
        except DeniedError:
            self._slots.give_back(slot, now)
            raise
        joined = self._claims.open(match, job, slot, now)
        joined.granted_at = min(claim.granted_at for claim in claims)  # For CLAIM_WORKLIFE.
        return joined


def _grant(claim: Claim) -> Grant:
    return Grant(claim_id=claim.id, slot_ad=claim.slot_ad)


def _when_idle(slot: Slot) -> ClassAd:
    ad = slot.ad.copy()
    ad["State"], ad["Activity"] = SlotState.CLAIMED.value
    return ad


def _pooled(ad: ClassAd, parent: Slot, slots: list[Slot]) -> ClassAd:
    """The parent's ad, as if it had only what these slots hold."""
    ad = ad.copy()
    for name in parent.free:
        ad[name] = sum(slot.free.get(name, 0) for slot in slots)
    for name in parent.ids:
        units = f"Available{name}"
        ad[units] = [unit for slot in slots for unit in slot.ad.get(units, ())]
    return ad


def _check_match(job: ClassAd, slot: ClassAd, name: str) -> None:
    if job.symmetricMatch(slot):
        return
    for resource in resource_names(slot):
        asked = typed.number(job, f"Request{resource}", 0, slot)
        if asked > (held := typed.number(slot, resource)):
            raise DeniedError(
                f"the job has Request{resource} = {asked:.15g}, and {name} has {held:.15g}"
            )
    if not typed.flag(job, "Requirements", target=slot):
        raise DeniedError(f"the job's Requirements refuse {name}")
    raise DeniedError(f"the Requirements of {name} refuse the job")


def _limits(job: ClassAd, slot: ClassAd, claims: list[Claim]) -> str:
    """Only the negotiator knows whether a limit has room, so none is newly charged."""
    limits = limits_of(job, slot)
    if limits and all(claim.limits != limits for claim in claims):
        raise DeniedError(f"the job's concurrency limits ({limits}) are not those of the claim")
    return limits
