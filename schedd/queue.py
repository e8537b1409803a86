"""The job queue in memory: which jobs there are, and which state each is in."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from classad import ExprTree, typed
from classad.chain import own_names
from classad.pages import PAGE_ROWS
from daemoncore import parallel
from daemoncore.metrics.table import JOBS_FINISHED, JOBS_QUEUED
from daemoncore.transfer.spool import Keeping, is_spooled
from daemoncore.wire.queue_pb2 import Selection
from schedd.autoclusters import PARTS_PER_TURN, Autoclusters
from schedd.effects import Effects, EmptySpool
from schedd.jobs import TRANSITIONS, Cluster, Job, JobState, Sheet, stretches
from schedd.parallel.lobby import Lobby
from schedd.selection import Choice
from schedd.sheets import alike

_FINAL = (JobState.COMPLETED, JobState.REMOVED)
_FINISHED = [state.value for state in _FINAL]
_WAITING = (JobState.IDLE.value, JobState.HELD.value)
_COUNTED_BY = frozenset({"accountinggroup", "jobstatus", "user"})
_LINED_UP_BY = frozenset({"jobprio", "jobuniverse"})
_CLUSTERS_PER_BATCH = 2000


class JobQueue:
    def __init__(self, effects: Effects, autoclusters: Autoclusters) -> None:
        self._effects, self._autoclusters = effects, autoclusters
        self.local = Autoclusters(epoch="local")  # The jobs that wait for no slot.
        self.local.set_significant(["jobuniverse"])
        self.grid = Autoclusters(epoch="grid")  # Those that wait for room at their site.
        self.grid.set_significant(["gridresource", "owner"])
        self.changed_at_sites: dict[Job, None] = {}
        self.lobby = Lobby()
        self.clusters: dict[int, Cluster] = {}
        self.counts: Counter[tuple[str, int]] = Counter()  # By submitter and JobStatus.
        self.counts_by_owner: Counter[tuple[str, int]] = Counter()
        self.growing: dict[int, Cluster] = {}  # Those with a backlog.
        self.stirred: set[Cluster] = set()  # Those of them that may have room now.
        self.owned: Counter[str] = Counter()  # Jobs by owner.
        self.cramped: set[Cluster] = set()  # Backlogs that wait for any job to leave.
        # Jobs with policies. An idle one is lined up only after the Watch has had its look.
        self.noticed: deque[Job] = deque()
        self.arriving: deque[tuple[Sheet | None, list[Job]]] = deque()  # Yet to be lined up.
        self.watched_names: frozenset[str] = frozenset()
        self.watches_all = False
        self.on_retired: Callable[[Job], None] = lambda job: None
        self.on_removed: Callable[[Job], None] = lambda job: None  # And again as it leaves.
        self._noted: dict[object, set[Job]] = {}

    def get(self, cluster: int, proc: int) -> Job | None:
        return self.clusters[cluster].jobs.get(proc) if cluster in self.clusters else None

    def add(self, cluster: Cluster) -> None:
        """Takes a cluster that is already on disk."""
        self.clusters[cluster.id] = cluster
        if cluster.ad.stored("jobuniverse") == parallel.UNIVERSE:
            cluster.is_parallel = True
            self.lobby.stirred.add(cluster)
        if cluster.backlog:
            self.growing[cluster.id] = cluster
            self.stirred.add(cluster)
        self._admit(cluster, cluster.jobs.values())

    def add_late(self, cluster: Cluster, jobs: list[Job]) -> None:
        cluster.jobs.update((job.proc, job) for job in jobs)
        self._effects.changes.jobs.update(dict.fromkeys(jobs))
        self._admit(cluster, jobs)
        JOBS_QUEUED.add(len(jobs))

    def stop_growing(self, cluster: Cluster) -> None:
        cluster.backlog = None
        del self.growing[cluster.id]
        self._drop_if_empty(cluster)

    def select(self, selection: Selection) -> Iterator[Job]:
        """By ids and owners, in order. It bears changes to the queue while it is read."""
        batches = self.batches(Choice(selection))
        return (job for jobs in batches for job in jobs if job.is_queued)

    def batches(self, choice: Choice) -> Iterator[list[Job]]:
        """The same in lists, each as of when it is given. One may be empty."""
        batch: list[Job] = []
        numbers = choice.named_clusters if choice.is_by_id else sorted(self.clusters)
        for seen, number in enumerate(numbers, start=1):
            if cluster := self.clusters.get(number):
                procs = choice.procs(number, cluster.owner)
                procs = list(cluster.jobs) if procs is None else procs
                for start in range(0, len(procs), PAGE_ROWS):
                    batch += filter(None, map(cluster.jobs.get, procs[start : start + PAGE_ROWS]))
                    if len(batch) >= PAGE_ROWS or start:
                        yield batch
                        batch = []
            if seen % _CLUSTERS_PER_BATCH == 0:
                yield batch
                batch = []
        yield batch

    @contextmanager
    def noting_changes(self) -> Iterator[set[Job]]:
        """Gives a set that gets each job that changes meanwhile."""
        self._noted[key := object()] = changed = set[Job]()
        try:
            yield changed
        finally:
            del self._noted[key]

    def move(self, job: Job, state: JobState, now: float) -> None:
        if state not in TRANSITIONS[job.state]:
            raise AssertionError(f"job {job} can't go from {job.state} to {state}")
        job.state = state
        if state is JobState.REMOVED:
            self.on_removed(job)
        self.settle(job, now)

    def settle(self, job: Job, now: float) -> None:
        """Stores a job that has changed, and draws the consequences."""
        self._effects.touch(job)
        for changed in self._noted.values():
            changed.add(job)
        if job.waiting or job.cluster.is_parallel:
            self._line_of(job).discard(job)
        if job.run and job.run.is_at_site:
            self.changed_at_sites[job] = None
        if job.undelivered:
            return
        self._show_state(job, now)
        if job.has_finished and not typed.flag(job.ad, "LeaveJobInQueue"):
            self.retire(job, now)
        elif not self.notice(job):
            self.line_up(job)

    def notice(self, job: Job) -> bool:
        """Asks for a look at the job's policies, if it has any."""
        if needs_look := self._needs_look(job):
            self.noticed.append(job)
        return needs_look

    def notice_all(self) -> None:
        for cluster in self.clusters.values():
            for jobs in stretches(cluster.jobs.values()):
                if self._needs_look(jobs[0]):
                    self.noticed.extend(jobs)

    def line_up(self, job: Job) -> None:
        if job.state is JobState.IDLE and not (job.run or job.undelivered or job.waiting):
            self._line_of(job).add([job])

    def line_up_arrivals(self) -> None:
        """Does a bounded amount of work. `arriving` says whether there is more."""
        work = 0.0
        while self.arriving and work < PARTS_PER_TURN:
            sheet, jobs = self.arriving.popleft()
            unchanged = []
            for job in jobs:
                if not sheet or job.sheet is not sheet:
                    work += 1
                    if job.is_queued and not self._needs_look(job):
                        self.line_up(job)
                elif not job.waiting:
                    unchanged.append(job)
            for part in _of_one_kind(unchanged, _LINED_UP_BY) if unchanged else ():
                work += self._line_of(part[0]).add(part)

    def edit(self, job: Job, values: dict[str, object], now: float) -> None:
        self._count(job, -1)
        job.ad.update(values)
        job.submitter = _submitter(job)
        self._count(job, +1)
        self.settle(job, now)

    def retire(self, job: Job, now: float) -> None:
        """Moves a job to the history."""
        self._show_state(job, now)
        self._effects.touch(job)
        self._count(job, -1)
        del job.cluster.jobs[job.proc]
        if job.born_in:
            job.born_in.queued -= 1
        self.owned[job.cluster.owner] -= 1
        self.stirred |= self.cramped
        self.cramped.clear()
        JOBS_FINISHED.add(1, "completed" if job.state is JobState.COMPLETED else "removed")
        self.on_retired(job)
        if job.state is JobState.REMOVED:
            self.on_removed(job)
        if is_spooled(job.ad) or Keeping.of(job.ad):
            self._effects.actions.append(EmptySpool(str(job), job.cluster.owner))
        self._drop_if_empty(job.cluster)

    def _needs_look(self, job: Job) -> bool:
        """The answer is the same for all jobs of a stretch."""
        if self.watches_all or job.has_finished:
            return True
        names = self.watched_names
        if job.sheet and not names.isdisjoint(job.sheet.columns.keys):
            return True
        ad = job.cluster.ad if job.sheet else job.ad
        plain = names.isdisjoint(own_names(ad)) and own_names(job.cluster.ad).isdisjoint(names)
        return not plain and any(ad.stored(name, False) is not False for name in names)

    def _line_of(self, job: Job) -> Autoclusters | Lobby:
        if job.cluster.is_parallel:
            return self.lobby
        if job.is_grid:
            return self.grid
        return self.local if job.is_local else self._autoclusters

    def _admit(self, cluster: Cluster, jobs: Iterable[Job]) -> None:
        if cluster.backlog:  # For condor_q, to tell the unmade jobs from the finished ones.
            cluster.ad["JobMaterializeNextProcId"] = cluster.backlog.made
        for part in (
            part for stretch in stretches(jobs) for part in _of_one_kind(stretch, _COUNTED_BY)
        ):
            submitter = _submitter(part[0])
            for job in part:
                job.submitter = submitter
            self._count(part[0], len(part))
            self.owned[cluster.owner] += len(part)
            if self._needs_look(part[0]):
                self.noticed.extend(part)
            elif part[0].state is JobState.IDLE:
                self.arriving.append((part[0].sheet, part))

    def _drop_if_empty(self, cluster: Cluster) -> None:
        if not (cluster.jobs or cluster.backlog):
            del self.clusters[cluster.id]

    def _show_state(self, job: Job, now: float) -> None:
        shown = job.ad["JobStatus"]
        if shown != job.state.value:
            self._count(job, -1)
            job.ad["LastJobStatus"] = shown
            job.ad["JobStatus"] = job.state.value
            job.ad["EnteredCurrentStatus"] = int(now)
            self._count(job, +1)

    def _count(self, job: Job, step: int) -> None:
        status, cluster = job.stored("jobstatus"), job.cluster
        for counts, whose in (self.counts, job.submitter), (self.counts_by_owner, cluster.owner):
            key = whose, status
            if count := counts.get(key, 0) + step:
                counts[key] = count
            else:
                counts.pop(key)
        if cluster.backlog:
            cluster.waiting += step * (status in _WAITING)
            cluster.unfinished += step * (status not in _FINISHED)
            self.stirred.add(cluster)


def _of_one_kind(stretch: list[Job], keys: frozenset[str]) -> Iterator[list[Job]]:
    """Splits it so that these attributes evaluate alike in each part."""
    for part in alike(stretch, keys):
        if len(part) > 1 and ExprTree in map(type, map(part[0].stored, keys)):
            yield from ([job] for job in part)
        else:
            yield part


def _submitter(job: Job) -> str:
    """Whom the negotiator charges for the job."""
    user: str = job.stored("user")
    group = job.stored("accountinggroup") is not None and typed.text(job.peek(), "AccountingGroup")
    return sys.intern(f"{group}@{user.rpartition('@')[2]}" if group else user)
