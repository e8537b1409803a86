"""Groups the jobs that wait for a slot by what matchmaking can see of them."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count

from classad import typed
from daemoncore.requests import ALWAYS_SIGNIFICANT
from schedd.jobs import Job, stretches
from schedd.line import Autocluster, Line, Place, Waiting
from schedd.signatures import Signature, Signer

__all__ = ["PARTS_PER_TURN", "Autocluster", "Autoclusters"]

PARTS_PER_TURN = 150
_JOBS_PER_PART = 200  # Moving so many costs as much as one signature.


class Autoclusters:
    def __init__(self, epoch: str) -> None:
        self.significant = ALWAYS_SIGNIFICANT
        self.by_key: dict[str, Autocluster] = {}
        self.changed: set[Autocluster] = set()  # Since they were last advertised.
        self._lines: dict[str, Line] = {}  # By submitter.
        self._epoch, self._serials = epoch, count()
        self._outdated: list[Autocluster] = []  # Grouped by other attributes. The next is last.
        self._signer = Signer(self.significant)
        self._latest: Place | None = None  # Of the last job to join, and not in any heap.
        self.paused = False  # No more jobs may run, so none asks for a slot.

    @property
    def is_regrouping(self) -> bool:
        return bool(self._outdated)

    def pause(self, paused: bool) -> None:
        if paused != self.paused:
            self.paused = paused
            self.changed.update(self.by_key.values())

    def wanted(self, group: Autocluster) -> int:
        return 0 if self.paused else group.unmatched

    def in_order(self, submitter: str) -> Iterator[Autocluster]:
        """By their first jobs. Nothing may change while it is read."""
        return self._lines[submitter].in_order() if submitter in self._lines else iter(())

    def add(self, jobs: list[Job]) -> float:
        """Takes a stretch with one submitter and priority. Says how much work that was."""
        priority, parts = jobs[0].stored("jobprio") or 0, 0
        if type(priority) is not int:
            priority = typed.integer(jobs[0].peek(), "JobPrio")
        for part, signature in self._signer.parts(jobs):
            group = self._group(part[0].submitter, signature)
            self._join(group, -priority, part)
            group.size += len(part)
            self.changed.add(group)
            parts += 1
        return parts + len(jobs) / _JOBS_PER_PART

    def discard(self, job: Job) -> None:
        if job.waiting is None:
            return
        waiting, job.waiting = job.waiting, None
        waiting.trim()
        group = waiting.autocluster
        self._shrink(group, 1)
        group.shed()

    def set_significant(self, names: Iterable[str]) -> None:
        significant = ALWAYS_SIGNIFICANT.union(names)
        if significant != self.significant:
            self.significant, self._signer = significant, Signer(significant)
            self._outdated = list(reversed(self.by_key.values()))
            self.regroup()

    def regroup(self) -> None:
        """Does a bounded amount of work. `is_regrouping` says whether there is more."""
        work = 0.0
        while self._outdated and work < PARTS_PER_TURN:
            group = self._outdated[-1]
            if not group.size or group.signature.significant == self.significant:
                self._outdated.pop()
                work += 1 / _JOBS_PER_PART
                continue
            jobs = group.heap.pop().waiting.leave()  # The last, which leaves it a heap.
            self._shrink(group, len(jobs))
            work += sum(map(self.add, stretches(jobs))) + 1 / _JOBS_PER_PART

    def _join(self, group: Autocluster, minus_priority: int, jobs: list[Job]) -> None:
        """Jobs that come right behind the last to join need no place of their own."""
        first, last, latest = jobs[0], jobs[-1], self._latest
        cluster, serial = first.cluster.id, next(self._serials)
        if latest and latest.leads(group, minus_priority, first):
            waiting = latest.waiting
            waiting.jobs[:0] = jobs[::-1]
        else:
            waiting = Waiting(group, jobs[::-1])
            place = Place(minus_priority, cluster, first.proc, serial, first, waiting)
            heapq.heappush(group.heap, place)
            self._lines[group.submitter].note(group, place)
        for job in jobs:
            job.waiting = waiting
        self._latest = Place(minus_priority, cluster, last.proc, serial, last, waiting)

    def _group(self, submitter: str, signature: Signature) -> Autocluster:
        if submitter not in self._lines:
            self._lines[submitter] = Line()
        groups = self._lines[submitter].groups
        group = groups.get(signature)
        if group is None:
            key = f"{self._epoch}.{next(self._serials)}"
            group = groups[signature] = self.by_key[key] = Autocluster(key, submitter, signature)
        return group

    def _shrink(self, group: Autocluster, jobs: int) -> None:
        group.size -= jobs
        self.changed.add(group)
        if not group.size:
            group.heap = []
            del self.by_key[group.key]
            (line := self._lines[group.submitter]).remove(group)
            if not line.groups:
                del self._lines[group.submitter]
