"""The parts of the schedd that decide, put together from what is on disk. They do no I/O."""

import secrets
from collections.abc import Callable

from daemoncore import garbage
from daemoncore.metrics.table import JOBS_QUEUED
from schedd.autoclusters import Autoclusters
from schedd.backlog import Backlogs
from schedd.choices.chooser import Choices
from schedd.dependents import Dependents
from schedd.dispatch import Dispatcher
from schedd.door import Door
from schedd.effects import Changes, Effects
from schedd.grid.attempts import Attempts
from schedd.grid.reports import Reports
from schedd.idle_reasons import IdleReasons
from schedd.intents import Intents
from schedd.jobs import Job
from schedd.local_jobs import LocalJobs
from schedd.outbox import Outbox
from schedd.parallel.coordinator import Coordinator
from schedd.parallel.gangs import Gangs
from schedd.parallel.spares import Spares
from schedd.queue import JobQueue
from schedd.runs import Runs
from schedd.settings import Settings
from schedd.store import Stored
from schedd.submission import ClusterIds
from schedd.verbs import Verbs
from schedd.watch import Watch


class Core:
    def __init__(
        self, stored: Stored, address: str, read_recipe: Callable[[int, int], bytes]
    ) -> None:
        self.effects = effects = Effects()
        self.cluster_ids = ClusterIds(stored.last_cluster)
        self.autoclusters = Autoclusters(epoch=secrets.token_hex(3))
        self.queue = JobQueue(effects, self.autoclusters)
        self.outbox = Outbox(effects, stored.entries)
        self.runs = Runs(effects, self.queue, self.outbox)
        gangs, spares = Gangs(effects, self.queue, self.runs, self.outbox), Spares(effects)
        self.dispatcher = Dispatcher(
            effects, self.autoclusters, self.runs, self.outbox, gangs, spares, address
        )
        self.parallel = Coordinator(
            effects, self.queue.lobby, self.autoclusters, spares, gangs, self._remove
        )
        self.dispatcher.on_prepared = self.parallel.launches.on_answer
        self.choices = Choices(effects, self.queue, self.autoclusters, self.runs, self.dispatcher)
        self.grid = Attempts(effects, self.queue, self.runs, self.outbox)
        self.idle_reasons = IdleReasons(
            self.autoclusters, self.dispatcher, self.parallel, self.choices.swaps, self.grid
        )
        self.local_jobs = LocalJobs(self.queue.local, self.runs)
        self.door = Door(self.queue)
        self.backlogs = Backlogs(effects, self.queue, self.outbox, self.door, address, read_recipe)
        self.intents = Intents(effects, stored.intents)
        self.verbs = Verbs(
            self.queue,
            self.runs,
            self.dispatcher,
            self.outbox,
            self.backlogs,
            self.idle_reasons,
            self.intents,
            self.grid,
        )
        self.grid_reports = Reports(
            effects, self.queue, self.runs, self.outbox, self.grid, self.verbs.release
        )
        self.watch = Watch(self.queue, self.runs, self.verbs)
        self.dependents = Dependents(self.verbs)
        self.queue.on_removed = self.dependents.note

        clusters = {cluster.id: cluster for cluster in stored.clusters}
        for number, proc in (entry.job_id for entry in stored.entries if entry.job_id):
            if number in clusters and (job := clusters[number].jobs.get(proc)):
                job.undelivered += 1
        with garbage.in_bulk():
            for cluster in stored.clusters:
                self.queue.add(cluster)
                for job in cluster.jobs.values():
                    if job.run:
                        self.runs.track(job, job.run)
                        if job.run.is_at_site:
                            self.grid.adopt(job, job.run)
                        if job.run.gang and job is job.run.gang.jobs[-1]:
                            gangs.adopt(job.run.gang)
        self.queue.line_up_arrivals()

    @property
    def is_busy(self) -> bool:
        has_work = self.queue.stirred or self.queue.arriving or self.autoclusters.is_regrouping
        return (
            bool(has_work or self.intents.left_over or self.queue.lobby.stirred)
            or self.watch.is_busy
            or self.grid.is_busy
            or self.dispatcher.is_busy
        )

    @property
    def disk_is_full(self) -> bool:
        return self.idle_reasons.disk_is_full

    def on_disk(self, *, is_full: bool) -> None:
        """No job starts on a full disk, which leaves the reserve to results and removals."""
        self.idle_reasons.disk_is_full = is_full
        self.dispatcher.most_running = 0 if is_full else self.door.settings.most_running

    def configure(self, settings: Settings) -> None:
        self.door.settings = settings
        self.verbs.protection = settings.protection
        self.runs.system_rules = settings.rules
        self.on_disk(is_full=self.disk_is_full)
        self.outbox.central_log = settings.central_log
        self.backlogs.on_reconfig()
        self.watch.configure(settings)
        self.choices.configure(settings.choices)
        self.grid.most_per_resource = settings.most_per_resource
        self.parallel.thrift.timeout_seconds = settings.unused_claim_seconds

    def advance(self, now: float) -> None:
        """Does a slice of the work that no message asks for. `is_busy` says if there is more."""
        self.backlogs.top_up(now)
        self.verbs.resume(now)
        self.queue.line_up_arrivals()
        self.watch.work(now)
        self.dependents.remove(now)
        if self.dispatcher.is_busy:
            self.dispatcher.give_up_overdue(now)
        if self.choices.swaps.by_job:
            self.choices.swaps.advance(now)
        self.autoclusters.regroup()
        if not self.disk_is_full:
            self.local_jobs.advance(now)
        self.grid.advance(now, may_begin=self.dispatcher.starts_jobs and not self.disk_is_full)
        may_start = self.dispatcher.may_start
        self.parallel.advance(now, may_start=may_start)
        self.autoclusters.pause(not may_start)

    def on_submitted(self, changes: Changes) -> None:
        """A submission is stored first, so that one that can't be leaves no trace."""
        for cluster in changes.clusters:
            self.queue.add(cluster)
            JOBS_QUEUED.add(len(cluster.jobs))
        self.queue.line_up_arrivals()
        for entry in changes.entries:
            self.outbox.add(entry)

    def _remove(self, job: Job, reason: str, now: float) -> None:
        self.verbs.remove(job, reason, now)
