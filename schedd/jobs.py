"""Jobs, their states, and their attempts to run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from classad import ClassAd
from classad.chain import child_of
from classad.columns import Columns
from classad.packing import pack_own
from condorfiles import grid
from daemoncore.wire.claims_pb2 import ToStartd, UsageSoFar
from daemoncore.wire.common_pb2 import JobAd
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.run_pb2 import RunEnded

if TYPE_CHECKING:
    from schedd.line import Waiting
    from schedd.signatures import Signature

VANILLA_UNIVERSE = 5
LOCAL_UNIVERSES = {7: "Scheduler", 12: "Local"}  # Their jobs run on the submit machine.
AT_A_SITE = "grid:"  # In place of a startd, in the claim of a grid job's run.
NO_STARTD = ""  # In the claim of a run that stands for the nodes of a parallel job.


class JobState(Enum):
    IDLE = JobStatus.IDLE.value
    RUNNING = JobStatus.RUNNING.value
    REMOVED = JobStatus.REMOVED.value
    COMPLETED = JobStatus.COMPLETED.value
    HELD = JobStatus.HELD.value
    SUSPENDED = JobStatus.SUSPENDED.value


_AFTER_A_RUN = {JobState.IDLE, JobState.COMPLETED, JobState.HELD, JobState.REMOVED}
TRANSITIONS = {
    JobState.IDLE: {JobState.RUNNING, JobState.HELD, JobState.REMOVED},
    JobState.RUNNING: {JobState.SUSPENDED, *_AFTER_A_RUN},
    JobState.SUSPENDED: {JobState.RUNNING, *_AFTER_A_RUN},
    JobState.HELD: {JobState.IDLE, JobState.REMOVED},
    # Held if its outputs can't be put in place; removed if it was left in the queue.
    JobState.COMPLETED: {JobState.HELD, JobState.REMOVED},
    JobState.REMOVED: set(),
}


@dataclass(slots=True, eq=False)
class Backlog:
    """The jobs of a cluster that have not been made yet. Their recipes stay on disk."""

    made: int
    total: int
    edits: ClassAd = field(default_factory=ClassAd)  # Made to the cluster as a whole.

    @property
    def unmade(self) -> int:
        return self.total - self.made


@dataclass(slots=True, eq=False)
class Sheet:
    """The own attributes of consecutive jobs of a cluster."""

    first_proc: int
    columns: Columns
    queued: int  # One on disk stays there until the last of its jobs has left.

    @property
    def last_proc(self) -> int:
        return self.first_proc + self.columns.count - 1


@dataclass(slots=True, eq=False)
class Cluster:
    """Its stored ad never changes: an edit goes into the jobs."""

    id: int
    owner: str
    ad: ClassAd
    packed: bytes
    jobs: dict[int, Job] = field(default_factory=dict)  # In order of ProcId.
    signature: Signature | None = None
    backlog: Backlog | None = None
    is_parallel: bool = False  # Its jobs are the kinds of node of one parallel job.
    # Counted only while there is a backlog.
    waiting: int = 0  # Idle or held.
    unfinished: int = 0

    def as_job(self) -> Job:
        """Stands for the cluster as a whole, in its events and its edits."""
        edits = self.backlog.edits if self.backlog else None
        return Job(self, -1, child_of(self.ad, edits), JobState.IDLE)


@dataclass(slots=True, eq=False)
class Claim:
    """A slot that this schedd may use. It is kept only while a job runs on it."""

    id: str
    startd: str
    slot: ClassAd | None = None  # Without it, as after a restart, it takes no further job.
    fits: dict[str, bool] = field(default_factory=dict)  # By autocluster.
    match_attributes: dict[str, object] = field(default_factory=dict)
    pool: str = ""  # The entry of FLOCK_TO that has matched it.


@dataclass(slots=True, eq=False)
class Run:
    id: str
    claim: Claim
    own_ad: bytes  # The job's, as the run was given it. Later edits don't redirect its outputs.
    file_key: str  # Empty if it runs in place.
    lease_seconds: float
    began_at: float
    executing: bool = False
    stopping: bool = False  # The job was held or removed, so the result does not count.
    chirp_key: str = ""  # Not stored.
    began_elapsed: float | None = None  # On the clock that never jumps. Not stored.
    matched_ad: bytes = b""  # The job's own, as it was matched. Not stored.
    # The last order of each kind, to repeat to a startd that was away. Not stored.
    orders: dict[str, ToStartd] = field(default_factory=dict)
    gang: Gang | None = None  # The nodes that it stands for.

    @property
    def is_at_site(self) -> bool:
        """A grid job has such a run also while it is idle or held there."""
        return self.claim.startd == AT_A_SITE


@dataclass(slots=True, eq=False, repr=False)
class Job:
    cluster: Cluster
    proc: int
    _ad: ClassAd | None
    state: JobState
    sheet: Sheet | None = None  # Has its attributes, until it gets an ad of its own.
    born_in: Sheet | None = None  # The one on disk, which a row of the job's overrules.
    submitter: str = ""
    run: Run | None = None
    # Results that the shadow has yet to write. Until then JobStatus lags behind `state`, so that
    # whoever sees a job completed also finds its outputs and its last event.
    undelivered: int = 0
    waiting: Waiting | None = None

    def __str__(self) -> str:
        return f"{self.cluster.id}.{self.proc}"

    def __repr__(self) -> str:
        return f"<Job {self}>"

    @property
    def ad(self) -> ClassAd:
        """It may be changed, so the job keeps it. That takes several times the memory."""
        ad = self._ad
        if ad is None:
            ad = self._ad = self.peek()
            self.sheet = None
        return ad

    @ad.setter
    def ad(self, ad: ClassAd) -> None:
        self._ad, self.sheet = ad, None

    def stored(self, key: str) -> Any:
        """The stored value under a lower-case name, or None."""
        is_inherited = self.sheet and key not in self.sheet.columns.keys
        return (self.cluster.ad if is_inherited else self.peek()).stored(key)

    def peek(self) -> ClassAd:
        """The ad, only to be read."""
        if sheet := self.sheet:
            return sheet.columns.ad(self.proc - sheet.first_proc, self.cluster.ad)
        assert self._ad is not None
        return self._ad

    def snapshot(self) -> ClassAd:
        """A copy of the ad, which later changes to the job don't reach."""
        return self.peek() if self.sheet else self.ad.copy()

    def detached(self) -> Job:
        """A stand-in for code that reads `ad`, so that this job need not keep one."""
        return Job(self.cluster, self.proc, self.peek(), self.state) if self.sheet else self

    def fold_into(self, sheet: Sheet) -> None:
        self._ad, self.sheet = None, sheet

    def unfold(self) -> None:
        """Before it is stored: it is to have a row of its own, and no sheet."""
        self._ad, self.sheet, self.born_in = self.peek(), None, None

    @property
    def is_local(self) -> bool:
        return self.stored("jobuniverse") in LOCAL_UNIVERSES

    @property
    def is_grid(self) -> bool:
        return bool(self.stored("jobuniverse") == grid.UNIVERSE)

    @property
    def is_queued(self) -> bool:
        return self.cluster.jobs.get(self.proc) is self

    @property
    def has_finished(self) -> bool:
        return self.state in (JobState.COMPLETED, JobState.REMOVED) and self.run is None

    def wire_ad(self, own: bytes | None = None) -> JobAd:
        return JobAd(cluster=self.cluster.packed, own=own or pack_own(self.ad))


class Want(Job):
    """Waits for a slot in place of a node, and is in no queue. Its claim becomes a spare."""

    __slots__ = ()


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class Node(Job):
    """One node of a running parallel job. It has an ad and a run of its own, and is in no queue."""

    gang: Gang
    job: Job  # Of which it is a node.
    number: int = 0
    ended: RunEnded | None = None
    usage: UsageSoFar | None = None  # Not stored.
    is_suspended: bool = False  # Not stored.


@dataclass(slots=True, eq=False, repr=False)
class Gang:
    """One attempt to run a parallel cluster."""

    jobs: list[Job]
    nodes: list[Node] = field(default_factory=list)  # By number.

    @property
    def live(self) -> list[Node]:
        return [node for node in self.nodes if node.run]


def stretches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    """Neighbours that are in one sheet, and each of the others alone."""
    for sheet, neighbours in groupby(jobs, attrgetter("sheet")):
        if sheet:
            yield list(neighbours)
        else:
            yield from ([job] for job in neighbours)
