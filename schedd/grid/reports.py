"""What a site's word about a grid job does to the job here."""

from collections.abc import Callable

from classad import ClassAd, typed
from daemoncore.wire.grid_pb2 import GridOrder, GridProgress, GridReport, GridTrouble
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.run_pb2 import RunEnded, RunStarted, Suspension
from schedd import job_events, records
from schedd.effects import Effects
from schedd.grid.attempts import ERROR, HELD_BY, ID, STATUS, THERE, Attempt, Attempts
from schedd.jobs import Job, JobState
from schedd.outbox import Outbox
from schedd.queue import JobQueue
from schedd.run_counts import count_wait
from schedd.runs import Runs

_DOWN_SINCE = "GridResourceUnavailableTime"
_STATUSES = {status.value: status.name for status in JobStatus}


class Reports:
    def __init__(
        self,
        effects: Effects,
        queue: JobQueue,
        runs: Runs,
        outbox: Outbox,
        attempts: Attempts,
        release: Callable[[Job, str, float], object],
    ) -> None:
        self._effects, self._queue, self._runs, self._outbox = effects, queue, runs, outbox
        self._attempts, self._release = attempts, release

    def on_report(self, owner: str, report: GridReport, now: float) -> None:
        """It comes from a process of the owner's, so it may say anything about their jobs."""
        attempt = self._attempts.by_owner.get(owner, {}).get(report.tag)
        if attempt and report.HasField("trouble"):
            self._on_trouble(attempt.job, report.trouble, now)
        elif attempt:
            self._on_progress(attempt, report.progress, now)

    def _on_trouble(self, job: Job, trouble: GridTrouble, now: float) -> None:
        since = typed.integer(job.ad, _DOWN_SINCE)
        if trouble.is_down != bool(since):
            self._outbox.log(job, job_events.grid_resource(job, now, is_down=trouble.is_down))
        self._note(job, _DOWN_SINCE, (since or int(now)) if trouble.is_down else None)
        self._note(job, ERROR, trouble.text or None)

    def _on_progress(self, attempt: Attempt, progress: GridProgress, now: float) -> None:
        job, run = attempt.job, attempt.run
        if progress.id and not typed.text(job.ad, ID):
            self._note(job, ID, progress.id)
            self._outbox.log(job, job_events.grid_submitted(job, now))
        self._attempts.reconsider(attempt, now)
        if progress.serial != attempt.order.serial:  # It comes again, once the order is obeyed.
            return
        attempt.reason = progress.reason
        self._note(job, STATUS, _STATUSES.get(progress.status))
        if progress.HasField("ended") and (run.stopping or attempt.order.wish != GridOrder.HOLD):
            self._on_ended(attempt, progress, now)
        elif attempt.order.wish in (GridOrder.FOLLOW, GridOrder.RELEASE):
            self._follow(attempt, progress, now)

    def _follow(self, attempt: Attempt, progress: GridProgress, now: float) -> None:
        job, run = attempt.job, attempt.run
        if progress.status == JobStatus.HELD:
            if job.state is not JobState.HELD:
                job.ad[HELD_BY] = THERE
                self._runs.hold(job, progress.hold, now)
            return
        self._leave_hold(attempt, now)
        if progress.status in (JobStatus.RUNNING, JobStatus.SUSPENDED):
            self._start(attempt, progress, now)
            suspension = Suspension(suspended=progress.status == JobStatus.SUSPENDED)
            self._runs.on_suspension(job, run, suspension, now)
        elif run.executing and progress.status == JobStatus.IDLE:
            self._attempts.evict(attempt, f"It waits again at {attempt.resource}", now)

    def _on_ended(self, attempt: Attempt, progress: GridProgress, now: float) -> None:
        ended, run = progress.ended, attempt.run
        if ended.outcome == RunEnded.EXITED and not run.stopping:
            self._leave_hold(attempt, now)
            self._start(attempt, progress, now)  # A short job is never seen running.
        if run.executing and ended.usage.wall_seconds:  # The end is heard of late.
            run.began_at = now - ended.usage.wall_seconds
        self._attempts.end(attempt, ended, now)

    def _leave_hold(self, attempt: Attempt, now: float) -> None:
        job = attempt.job
        if typed.text(job.ad, HELD_BY):
            self._note(job, HELD_BY, None)
            self._release(job, f"It was released at {attempt.resource}", now)

    def _start(self, attempt: Attempt, progress: GridProgress, now: float) -> None:
        job, run = attempt.job, attempt.run
        if job.state is not JobState.IDLE:
            return
        run.began_at = min(max(progress.started_at or now, run.began_at), now)
        site = str(attempt.resource)
        slot = ClassAd({"Name": progress.host or site, "MyAddress": site})
        for resource in ("Cpus", "Disk", "Memory"):
            slot[resource] = typed.integer(job.ad, f"Request{resource}")
        records.note_match(job.ad, slot, run.began_at)
        count_wait(job.ad, run.began_at)
        self._queue.move(job, JobState.RUNNING, now)
        self._runs.on_started(job, run, RunStarted(), now)

    def _note(self, job: Job, name: str, value: object) -> None:
        """None takes the attribute away."""
        if job.ad.get(name) == value:
            return
        if value is None:
            del job.ad[name]
        else:
            job.ad[name] = value
        self._effects.touch(job)
        self._queue.notice(job)
        self._queue.changed_at_sites[job] = None
