"""Claims on slots: who gets one, and how it ends."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from classad import ClassAd, typed
from classad.packing import pack, unpack
from daemoncore.consumption import consumption
from daemoncore.errors import DeniedError
from daemoncore.requests import IS_GUEST, MATCH_POOL_ID, MATCH_PREFIX
from daemoncore.wire.collector_pb2 import HandBack, Match, Origin
from startd.assignment import assign_ids
from startd.clock import SteadyClock
from startd.policy import rank
from startd.slots import Slot, Slots, SlotState

if TYPE_CHECKING:
    from startd.run import Run

ON_DEMAND = "OnDemand"  # In a COD claim's record: its terms.
ON_DEMAND_PREFIX = "cod@"  # Of what such a claim has in place of a schedd's name.

_CLAIM_ATTRIBUTES = (
    "RemoteUser",
    "RemoteOwner",
    "ClientMachine",
    "ConcurrencyLimits",
    "HandingBack",
    IS_GUEST,
    MATCH_POOL_ID,
)


class ClaimState(Enum):
    """Each leads only to the next."""

    OPEN = auto()
    ENDING = auto()  # Released, or its lease is over. Its job's processes are being killed.
    ENDED = auto()  # It has no slot, but may still have results for a schedd that is away.


class Cause(Enum):
    """Why a claim must end with its present job."""

    PREEMPTION = auto()  # Until the promise is withdrawn.
    DRAIN = auto()  # Until it is cancelled.
    POLICY = auto()
    ORDER = auto()


@dataclass(eq=False)
class Claim:
    id: str
    schedd: str
    slot: Slot
    granted_at: float
    # On the steady clock: its grant or its last result, one of which any activation answers.
    offered_at: float = 0.0
    slot_ad: bytes = b""  # As it was granted.
    record: bytes = b""  # Enough to rebuild the claim after a restart.
    runs: dict[str, Run] = field(default_factory=dict)  # Until the schedd lets go of them.
    live: list[Run] = field(default_factory=list)  # Those that are not known to have ended.
    used: bool = False
    restored: bool = False  # After a restart. It may have ended, and its room gone to another.
    state: ClaimState = ClaimState.OPEN
    limits: str = ""  # The concurrency limits that it is charged.
    match_names: list[str] = field(default_factory=list)  # What the match put in the slot's ad.
    handing_back: bool = False
    leaving: dict[Cause, str] = field(default_factory=dict)  # Each with a reason for the job.
    stands_on: list[Slot] = field(default_factory=list)  # The slots that a COD claim is on.
    origin: Origin = field(default_factory=Origin)

    @property
    def is_on_demand(self) -> bool:
        return self.schedd.startswith(ON_DEMAND_PREFIX)

    def yields_to(self, pool: str) -> bool:
        """Another pool's negotiator may end only the claims that it has matched."""
        return pool in ("", self.origin.negotiator)

    def close(self) -> None:
        if self.state is ClaimState.OPEN:
            self.state = ClaimState.ENDING


class Claims:
    def __init__(self, slots: Slots, clock: SteadyClock) -> None:
        self._slots, self._clock = slots, clock
        self.by_id: dict[str, Claim] = {}
        self.is_still_lent: Callable[[Origin], bool] = lambda _origin: True

    def of(self, schedd: str) -> list[Claim]:
        return [claim for claim in self.by_id.values() if claim.schedd == schedd]

    def hand_back(self, word: HandBack, pool: str = "") -> None:
        names = set(word.slots)
        for claim in self.by_id.values():
            slot, is_open = claim.slot, claim.state is ClaimState.OPEN and claim.yields_to(pool)
            if is_open and slot.name in names and slot.ad["RemoteUser"] == word.submitter:
                claim.handing_back = slot.ad["HandingBack"] = True
                self._slots.changed.add(slot.name)

    def renew(self, claim: Claim, submitter: str, job: ClassAd) -> None:
        """Its age or a hand-back no longer refuses the next job, whose lease counts from now."""
        claim.used, claim.offered_at = False, self._clock.read()
        charged = {"RemoteUser": submitter, "RemoteOwner": typed.text(job, "User")}
        claim.slot.ad.update(charged)
        (granted := unpack(claim.slot_ad)).update(charged)
        claim.slot_ad = pack(granted)
        self._slots.changed.add(claim.slot.name)

    def restore(self, schedd: str, record: bytes, slot_ad: bytes, now: float) -> Claim:
        """A running job keeps its claim, even if the machine now has less to offer."""
        saved, ad = unpack(record), unpack(slot_ad)
        if claim := self.by_id.get(saved["Id"]):
            return claim
        if ON_DEMAND in saved:
            resources = {name: ad[name] for name in ad["MachineResources"].split()}
            slot = self._slots.add_unlisted(ad["Name"], ad, resources, now)
        else:
            slot = self._slots.division.place_for(saved["Slot"], ad, now)
        match_names = typed.text(saved, "MatchNames").split()
        slot.ad.update({n: ad.stored(n) for n in (*_CLAIM_ATTRIBUTES, *match_names) if n in ad})
        self._slots.move(slot, SlotState.CLAIMED, now)
        claim = Claim(saved["Id"], schedd, slot, min(now, saved["GrantedAt"]), used=True)
        claim.restored = True
        claim.origin.negotiator = typed.text(ad, MATCH_POOL_ID)
        claim.origin.schedd = typed.text(saved, "ScheddPool")
        claim.slot_ad, claim.record = slot_ad, record
        claim.limits, claim.match_names = typed.text(ad, "ConcurrencyLimits"), match_names
        claim.handing_back = typed.flag(ad, "HandingBack")
        self.by_id[claim.id] = claim
        return claim

    def wind_up(self, claim: Claim, now: float) -> None:
        """A claim that is over frees its slot with its last process, and goes with its last run."""
        if claim.leaving and not claim.live:
            claim.close()
        if claim.state is ClaimState.ENDING and not claim.live:
            claim.state = ClaimState.ENDED
            for name in (*_CLAIM_ATTRIBUTES, *claim.match_names):
                claim.slot.ad.pop(name, None)
            claim.slot.ad["CurrentRank"] = 0.0
            self._slots.give_back(claim.slot, now)
        if claim.state is ClaimState.ENDED and not claim.runs:
            self.by_id.pop(claim.id, None)

    def why_closed(self, claim: Claim, now: float) -> str:
        """Why the claim takes no further job, or nothing if it does."""
        if claim.state is not ClaimState.OPEN:
            return "the claim has ended"
        if claim.leaving:
            return next(iter(claim.leaving.values()))
        if claim.slot.is_lent:
            return "the slot is lent to a COD job"
        if not self.is_still_lent(claim.origin):
            return "the machine is no longer lent to that pool"
        if claim.restored:
            return "the startd has been restarted"
        if self._slots.division.is_outdated(claim.slot):
            return "the machine has been divided anew"
        if claim.used and claim.handing_back:
            return "the slot goes back to the negotiator"
        worklife_seconds = self._slots.machine.claim_worklife_seconds
        if claim.used and 0 <= worklife_seconds <= now - claim.granted_at:
            return "the claim is older than CLAIM_WORKLIFE"
        return self._slots.closed_because

    def grant(self, match: Match, job: ClassAd, now: float) -> Claim:
        offered = self._slots.by_name.get(match.slot)
        if self._slots.closed_because:
            raise DeniedError(self._slots.closed_because)
        if offered is None or not offered.state.is_free:
            raise DeniedError(f"{match.slot} is no longer free")
        ad = as_matched(offered.ad, match)
        if not job.symmetricMatch(ad):
            raise DeniedError(f"the job and {match.slot} no longer match")
        slot = self.carve_for(match, job, offered, ad, now) if offered.partitionable else offered
        try:
            assign_ids(slot, job, self._slots.machine.resources)
        except DeniedError:
            self._slots.give_back(slot, now)
            raise
        return self.open(match, job, slot, now)

    def open(self, match: Match, job: ClassAd, slot: Slot, now: float) -> Claim:
        claim = Claim(secrets.token_hex(8), match.schedd, slot, now, self._clock.read())
        claim.limits, claim.handing_back = match.concurrency_limits, match.for_one_job
        claim.origin.CopyFrom(match.origin)
        slot.ad.update(guest_attributes(match.origin))
        if match.attributes:
            claim.match_names = list(added := _match_attributes(slot.ad, match))
            slot.ad.update(added)
        slot.ad.update(
            RemoteUser=match.submitter,
            RemoteOwner=typed.text(job, "User"),
            ClientMachine=typed.text(job, "GlobalJobId").partition("#")[0].rpartition("@")[2],
            CurrentRank=rank(slot.ad, job),
        )
        if claim.limits:
            slot.ad["ConcurrencyLimits"] = claim.limits
        if claim.handing_back:
            slot.ad["HandingBack"] = True
        self._slots.move(slot, SlotState.CLAIMED, now)
        record = ClassAd({"Id": claim.id, "Slot": (slot.parent or slot).name, "GrantedAt": now})
        record["MatchNames"] = " ".join(claim.match_names)
        if match.origin.schedd:
            record["ScheddPool"] = match.origin.schedd
        claim.slot_ad, claim.record = pack(slot.ad), pack(record)
        self.by_id[claim.id] = claim
        return claim

    def carve_for(
        self, match: Match, job: ClassAd, parent: Slot, offer: ClassAd, now: float
    ) -> Slot:
        """`offer` is the parent's ad, with all that the job may take."""
        amounts = consumption(offer, job)
        if amounts is None:
            raise DeniedError(f"the job does not fit what is left of {parent.name}")
        slot = self._slots.carve(parent, {n: int(amounts.get(n, 0)) for n in parent.free}, now)
        if not job.matches(as_matched(slot.ad, match)):
            self._slots.give_back(slot, now)
            raise DeniedError("the slot that would be carved for the job does not accept it")
        return slot


def guest_attributes(origin: Origin) -> dict[str, object]:
    """What neither a job nor another pool's negotiator can forge, for the owner's policy."""
    if origin.negotiator:
        return {IS_GUEST: True, MATCH_POOL_ID: origin.negotiator}
    return {IS_GUEST: True} if origin.schedd else {}


def as_matched(slot: ClassAd, match: Match) -> ClassAd:
    """The slot's ad as the match's claim would have it."""
    if not (match.attributes or match.origin.negotiator):
        return slot
    ad = slot.copy()
    if match.attributes:
        ad.update(_match_attributes(slot, match))
    if match.origin.negotiator:
        ad[MATCH_POOL_ID] = match.origin.negotiator
    return ad


def _match_attributes(slot: ClassAd, match: Match) -> ClassAd:
    """A match can't change what the slot says of itself, only what an earlier match has said."""
    items = unpack(match.attributes).stored_items()
    may_add = not match.origin.negotiator
    return ClassAd(
        {n: v for n, v in items if n.startswith(MATCH_PREFIX) or (may_add and n not in slot)}
    )
