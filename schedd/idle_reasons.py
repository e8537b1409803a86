"""Why each idle job waits. It is kept for the autocluster, and put into an ad only to be read."""

import time

from classad import ClassAd
from daemoncore.diagnosis.wording import HOPELESS, REASON
from daemoncore.wire.collector_pb2 import IdleReason
from daemoncore.wire.jobs import JobStatus
from schedd.autoclusters import Autoclusters
from schedd.choices.swaps import Swaps
from schedd.deferral import why_deferred
from schedd.dispatch import Dispatcher
from schedd.grid.attempts import Attempts
from schedd.jobs import Job
from schedd.parallel.coordinator import Coordinator

_NAMES = (REASON.lower(), HOPELESS.lower())


class IdleReasons:
    def __init__(
        self,
        autoclusters: Autoclusters,
        dispatcher: Dispatcher,
        parallel: Coordinator,
        swaps: Swaps,
        attempts: Attempts,
    ) -> None:
        self._autoclusters, self._dispatcher, self._parallel = autoclusters, dispatcher, parallel
        self._swaps, self._attempts = swaps, attempts
        self.hears_collector = self.has_negotiator = self.disk_is_full = False

    def on_reason(self, reason: IdleReason) -> None:
        if group := self._autoclusters.by_key.get(reason.request):
            group.reason, group.hopeless = reason.text, reason.hopeless

    def any_hopeless(self) -> bool:
        groups = self._autoclusters.by_key.values()
        return self._parallel.any_hopeless or any(group.hopeless for group in groups)

    def shown(self, job: Job) -> ClassAd:
        ad = job.snapshot()
        if ad.stored("JobStatus") == JobStatus.IDLE:
            ad[REASON], ad[HOPELESS] = self.why(job)
        return ad

    def why(self, job: Job) -> tuple[str, bool]:
        """An idle job's reason, and whether it is hopeless."""
        own, group = self._own_reason(job), job.waiting and job.waiting.autocluster
        if not own and self._parallel.is_waiting(job):
            return self._parallel.why_idle(job)
        reason = own or (group and group.reason) or "the negotiator has not considered it yet"
        return reason, bool(not own and group and group.hopeless)

    def why_each(self, jobs: list[Job]) -> list[tuple[str, bool]]:
        """The same for many. Those of a cluster that wait in one line are asked about once."""
        known: dict[object, tuple[str, bool]] = {}
        swapped, reasons = self._swaps.by_job, []
        for job in jobs:
            waiting, is_busy = job.waiting, job.run or job.undelivered or job in swapped
            key = (job.cluster, waiting.autocluster) if waiting and not is_busy else job
            reasons.append(known.get(key) or known.setdefault(key, self.why(job)))
        return reasons

    def _own_reason(self, job: Job) -> str:
        """What only the schedd knows. It comes before the negotiator's word."""
        if job.run and job.run.is_at_site:
            return self._attempts.why_idle(job, job.run)
        if job.run is not None:
            return "its last run is still being stopped"
        if job.undelivered:
            return "its last event is still being written to its log"
        if not self._dispatcher.starts_jobs:
            return "the schedd is stopping, and starts no more jobs"
        if self.disk_is_full:
            return "the disk of the schedd's SPOOL is full, and no job starts until it has room"
        if swap := self._swaps.by_job.get(job):
            return swap.why_idle
        if job.waiting is None and not self._parallel.is_waiting(job):
            return why_deferred(job.peek(), time.time())
        if job.waiting and (job.is_local or job.is_grid):
            return job.waiting.autocluster.reason or "it is about to start"
        if job.waiting and not job.waiting.autocluster.unmatched:
            return "it has a match, and the slot is being claimed"
        if self._dispatcher.is_full:
            most = int(self._dispatcher.most_running)
            return f"the schedd runs at most {most} jobs at once (MAX_JOBS_RUNNING)"
        if not self.hears_collector:
            return "the schedd can't reach the collector"
        return "" if self.has_negotiator else "no negotiator is running"


def reads_reason(*expressions: str) -> bool:
    """Most queries don't, and a large queue answers them faster without."""
    return any(name in text.lower() for text in expressions for name in _NAMES)
