"""One run on a claim, and what its slot's ad says of it."""

from dataclasses import dataclass, field
from enum import Enum, auto

from classad import ClassAd, typed
from daemoncore.requests import declared_seconds
from daemoncore.wire.claims_pb2 import FromStartd, UsageSoFar
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.run_pb2 import RunEnded, RunStarted, StopRun, Suspension
from daemoncore.wire.starters_pb2 import Begin
from startd.claims import Claim
from startd.policy import rank

_RUN_ATTRIBUTES = (
    "JobId",
    "GlobalJobId",
    "JobStart",
    "JobExpectedEnd",
    "CpusUsage",
    "MemoryUsage",
    "DiskUsage",
)


class Suspender(Enum):
    """Each undoes only its own suspension."""

    POLICY = auto()
    OWNER = auto()  # The job's.
    COD = auto()  # Its cores are lent.


@dataclass(eq=False)
class Run:
    begin: Begin
    job: ClassAd
    claim: Claim
    account: str
    handovers: int = 0  # To starters. One may die before it has recorded the run.
    started: RunStarted | None = None
    stop: StopRun | None = None
    ended: RunEnded | None = None
    unwanted: bool = False  # The schedd has let go of it, and only its end is awaited.
    adopted: bool = False  # From an earlier startd.
    began_at: float = 0.0
    cpu_seconds: float = 0.0
    usage: UsageSoFar | None = None  # As last reported.
    hold: Hold | None = None  # What becomes of the job once it has been stopped.
    suspended_by: set[Suspender] = field(default_factory=set)
    suspension_order: Suspension | None = None
    suspension_report: Suspension | None = None
    suspended_at: float | None = None
    suspended_seconds: float = 0.0  # Before that.
    id: str = field(init=False)

    def __post_init__(self) -> None:
        self.id = self.begin.run.id

    def active_seconds(self, now: float) -> float:
        return (self.suspended_at or now) - self.began_at - self.suspended_seconds

    def note_suspension(self, by: Suspender, now: float, *, suspended: bool) -> None:
        self.suspended_by = self.suspended_by | {by} if suspended else self.suspended_by - {by}
        if self.suspended_by:
            self.suspended_at = self.suspended_at or now
        elif self.suspended_at:
            self.suspended_seconds += now - self.suspended_at
            self.suspended_at = None

    def news(self) -> list[FromStartd]:
        """All that its schedd may have missed."""
        items = []
        if self.started and not (self.ended and self.ended.outcome == RunEnded.LOST):
            items.append(FromStartd(started=self.started))
        if self.ended:
            return [*items, FromStartd(ended=self.ended)]
        if self.suspension_report:
            items.append(FromStartd(suspension=self.suspension_report))
        if self.usage:
            items.append(FromStartd(usage=self.usage))
        return items

    def enter_slot(self) -> None:
        ad, job = self.claim.slot.ad, self.job
        ad["JobId"] = f"{typed.integer(job, 'ClusterId')}.{typed.integer(job, 'ProcId')}"
        ad["GlobalJobId"] = typed.text(job, "GlobalJobId")
        self.describe_in_slot()
        ad["JobStarts"] += 1
        if parent := self.claim.slot.parent:  # Its count outlasts the dynamic slots.
            parent.ad["JobStarts"] += 1

    def describe_in_slot(self) -> None:
        ad, self.claim.slot.job = self.claim.slot.ad, self.job
        ad["JobStart"], ad["CurrentRank"] = int(self.began_at), rank(ad, self.job)
        if seconds := declared_seconds(self.job):
            ad["JobExpectedEnd"] = int(min(self.began_at + seconds, 2**62))
        elif "JobExpectedEnd" in ad:
            del ad["JobExpectedEnd"]

    def leave_slot(self) -> None:
        ad, self.claim.slot.job = self.claim.slot.ad, None
        for name in _RUN_ATTRIBUTES:
            if ad.stored(name) is not None:
                del ad[name]
