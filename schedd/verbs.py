"""What users do to queued jobs: remove, hold, release, vacate, suspend and edit."""

import logging
from collections.abc import Callable, Iterator, Sequence

from classad import ClassAdException, ExprTree, Value
from classad.evaluation import evaluate
from classad.size import SizeCheck
from daemoncore.answers import parse_expression
from daemoncore.errors import PoolError, RequestError
from daemoncore.identity.caller import Caller
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.jobs import HoldCode
from daemoncore.wire.queue_pb2 import ActRequest, Assignment, EditRequest, Selection, Tally
from schedd import job_events, records, url_secrets
from schedd.backlog import Backlogs
from schedd.dispatch import Dispatcher
from schedd.grid.attempts import Attempts
from schedd.idle_reasons import IdleReasons
from schedd.intents import Intents, Request
from schedd.jobs import Cluster, Job, JobState
from schedd.outbox import Outbox
from schedd.protection import STAND_IN, Protection
from schedd.queue import JobQueue
from schedd.runs import Runs
from schedd.targets import Outcome, Steps, Targets, at_once

_COMMANDS = {
    ActRequest.REMOVE: "condor_rm",
    ActRequest.REMOVE_BY_FORCE: "condor_rm",
    ActRequest.HOLD: "condor_hold",
    ActRequest.RELEASE: "condor_release",
    ActRequest.VACATE: "condor_vacate_job",
    ActRequest.VACATE_FAST: "condor_vacate_job -fast",
    ActRequest.SUSPEND: "condor_suspend",
    ActRequest.CONTINUE: "condor_continue",
}

_log = logging.getLogger(__name__)


class Verbs:
    def __init__(
        self,
        queue: JobQueue,
        runs: Runs,
        dispatcher: Dispatcher,
        outbox: Outbox,
        backlogs: Backlogs,
        reasons: IdleReasons,
        intents: Intents,
        attempts: Attempts,
    ) -> None:
        self.protection = Protection()
        self._reasons, self._intents = reasons, intents
        self._backlogs, self._attempts = backlogs, attempts
        self._queue, self._runs, self._dispatcher, self._outbox = queue, runs, dispatcher, outbox

    def act(self, caller: Caller, request: ActRequest, now: float) -> list[Tally]:
        return at_once(self.acting(caller, request, now))

    def edit(self, caller: Caller, request: EditRequest, now: float) -> list[Tally]:
        return at_once(self.editing(caller, request, now))

    def resume(self, now: float) -> None:
        """Does a part of the changes that an earlier schedd has left half done."""
        if not self._intents.left_over:
            return
        caller, request = self._intents.take_left_over()
        try:
            at_once(self.changing(caller, request, now))
        except PoolError as error:
            _log.error("A change that %s began can't be finished: %s", caller.name, error)
        except Exception:  # The change is stored, so a crash would come again for ever.
            _log.exception("A change that %s began can't be finished.", caller.name)

    def changing(self, caller: Caller, request: Request, now: float) -> Steps[list[Tally]]:
        if isinstance(request, EditRequest):
            return self.editing(caller, request, now)
        return self.acting(caller, request, now)

    def acting(self, caller: Caller, request: ActRequest, now: float) -> Steps[list[Tally]]:
        if request.verb not in _COMMANDS:
            raise RequestError("this schedd does not know that action.")
        how = request.reason or f"via {_COMMANDS[request.verb]}"
        reason = f"{how} (by user {caller.name})"
        hold = Hold(code=HoldCode.USER_REQUEST, subcode=request.subcode, reason=reason)
        verbs: dict[ActRequest.Verb, Callable[[Job], Outcome]] = {
            ActRequest.REMOVE: lambda job: self.remove(job, reason, now),
            ActRequest.REMOVE_BY_FORCE: lambda job: self._remove_by_force(job, now),
            ActRequest.HOLD: lambda job: self._hold(job, hold, now),
            ActRequest.RELEASE: lambda job: self.release(job, reason, now),
            ActRequest.VACATE: lambda job: self._vacate(job, reason, fast=False),
            ActRequest.VACATE_FAST: lambda job: self._vacate(job, reason, fast=True),
            ActRequest.SUSPEND: lambda job: self._suspend(job, True),
            ActRequest.CONTINUE: lambda job: self._suspend(job, False),
        }
        targets = Targets(self._queue, self._reasons, caller, request)
        with self._queue.noting_changes() as changed:
            for _ in targets.find():
                yield
            if request.verb == ActRequest.REMOVE:
                for position, cluster in self._whole_clusters(caller, request.selections):
                    targets.find_late(position, cluster)
                    self._backlogs.abandon(cluster)
            return (yield from targets.each(verbs[request.verb], changed, self._intents))

    def editing(self, caller: Caller, request: EditRequest, now: float) -> Steps[list[Tally]]:
        """Works out every new value first, so that a mistake changes nothing."""
        protection = self.protection
        assignments = [(each, _checked(each, caller, protection)) for each in request.assignments]

        def values_for(job: Job) -> dict[str, object]:
            values = {each.name: _value(job, each, stored) for each, stored in assignments}
            for name, value in () if caller.is_super_user else values.items():
                protection.check_value(name, value, job.cluster.owner)
            if protection.hides_url_secrets and url_secrets.have_secrets(values.values()):
                values[url_secrets.MARK] = True
            return values

        edits: dict[Job, dict[str, object]] = {}
        by_owner: dict[str, dict[str, object]] = {}
        varies, sizes = any(each.evaluate for each in request.assignments), SizeCheck()

        def prepare(job: Job) -> None:
            if caller.may_change_jobs_of(owner := job.cluster.owner):
                if varies or owner not in by_owner:
                    by_owner[owner] = values_for(job)
                edits[job] = by_owner[owner]
                _check_size(sizes, job, edits[job])

        def apply(job: Job) -> Outcome:
            self._queue.edit(job, edits[job], now)
            self._runs.on_edited(job)
            return Outcome.DONE

        targets = Targets(self._queue, self._reasons, caller, request)
        with self._queue.noting_changes() as changed:
            for jobs in targets.find():
                for job in jobs:
                    prepare(job)
                    yield
                yield
            late_edits = {}
            for position, cluster in self._whole_clusters(caller, request.selections):
                late_edits[cluster] = values_for(cluster.as_job())
                for job in targets.find_late(position, cluster):
                    prepare(job)
            for cluster, values in late_edits.items():
                self._backlogs.edit(cluster, values)
            return (yield from targets.each(apply, changed, self._intents))

    def _whole_clusters(
        self, caller: Caller, selections: Sequence[Selection]
    ) -> Iterator[tuple[int, Cluster]]:
        """With the position of the selection that means each."""
        for position, selection in enumerate(selections):
            for cluster in self._backlogs.select(selection):
                if caller.may_change_jobs_of(cluster.owner):
                    yield position, cluster

    def remove(self, job: Job, reason: str, now: float) -> Outcome:
        if job.state is JobState.REMOVED:
            return Outcome.ALREADY
        completed = job.state is JobState.COMPLETED
        if completed and job.undelivered:
            return Outcome.WRONG_STATE
        job.ad["RemoveReason"] = reason
        if job.run:
            self._runs.stop(job, job.run)
        elif not completed:  # Each job has one last event, and this one has had it.
            self._outbox.result(job, job_events.aborted(job, now))
        self._queue.move(job, JobState.REMOVED, now)
        return Outcome.DONE

    def _remove_by_force(self, job: Job, now: float) -> Outcome:
        """For a job whose machine or whose user's disk does not answer."""
        stuck = job.state is JobState.COMPLETED and job.undelivered
        if job.state is not JobState.REMOVED and not stuck:
            return Outcome.WRONG_STATE
        if job.run and job.run.is_at_site:
            self._attempts.give_up(job, job.run, now)
        elif job.run:
            self._dispatcher.give_up(job, job.run, "Removed by force", now)
        if job.is_queued:
            self._queue.retire(job, now)
        return Outcome.DONE

    def _hold(self, job: Job, hold: Hold, now: float) -> Outcome:
        if job.state is JobState.HELD:
            return Outcome.ALREADY
        if job.state not in (JobState.IDLE, JobState.RUNNING, JobState.SUSPENDED):
            return Outcome.WRONG_STATE
        self._runs.hold(job, hold, now)
        return Outcome.DONE

    def _vacate(self, job: Job, reason: str, *, fast: bool) -> Outcome:
        if job.run is None or job.run.stopping or job.state in (JobState.IDLE, JobState.HELD):
            return Outcome.WRONG_STATE
        self._runs.vacate(job.run, reason, fast=fast)
        return Outcome.DONE

    def _suspend(self, job: Job, suspended: bool) -> Outcome:
        """The job's status changes when its machine reports that its processes have."""
        if job.run is None or job.run.stopping or job.run.is_at_site:
            return Outcome.WRONG_STATE
        earlier = job.run.orders.get("suspend")
        is_suspended = earlier.suspend.suspended if earlier else job.state is JobState.SUSPENDED
        self._runs.suspend(job.run, suspended)
        return Outcome.ALREADY if is_suspended == suspended else Outcome.DONE

    def release(self, job: Job, reason: str, now: float) -> Outcome:
        if job.state is not JobState.HELD or STAND_IN in job.ad:
            return Outcome.WRONG_STATE
        records.note_release(job.ad, reason)
        self._outbox.log(job, job_events.released(job, now))
        self._queue.move(job, JobState.IDLE, now)
        return Outcome.DONE


def _checked(assignment: Assignment, caller: Caller, protection: Protection) -> object:
    name = assignment.name
    if not (name.isascii() and name.isidentifier()):
        raise RequestError(f"'{name}' is not an attribute name. Use letters, digits and _.")
    protection.check_edit(name, by_super_user=caller.is_super_user)
    return parse_expression(assignment.expression, f"the value for {name}")


def _check_size(sizes: SizeCheck, job: Job, values: dict[str, object]) -> None:
    try:
        sizes.check(job.cluster.ad, job.peek(), values)
    except ClassAdException as error:
        raise RequestError(f"{job}: {error} Nothing changed.") from None


def _value(job: Job, assignment: Assignment, stored: object) -> object:
    if not (assignment.evaluate and isinstance(stored, ExprTree)):
        return stored
    value = evaluate(stored, job.peek())
    if isinstance(value, Value):
        raise RequestError(f"{assignment.expression} has no value in job {job}. Nothing changed.")
    return value
