"""When grid jobs go to their sites, and what is wanted of those that are there.

An attempt is a run with no claim. Its id is the tag by which the site knows it, and is stored
before anybody hears of it. Orders follow from the stored job alone, so a restart loses none.
"""

import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from classad import typed
from classad.packing import pack_own
from condorfiles.grid import BadResourceError, GridResource, read_resource
from daemoncore.wire.channel import wire_text
from daemoncore.wire.claims_pb2 import ToStartd
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.grid_pb2 import GridOrder
from daemoncore.wire.jobs import HoldCode
from daemoncore.wire.run_pb2 import RunEnded, RunUsage
from schedd import job_events, records
from schedd.effects import Effects, TellGrid
from schedd.jobs import AT_A_SITE, Claim, Job, JobState, Run
from schedd.outbox import Outbox
from schedd.queue import JobQueue
from schedd.runs import Runs

ID, STATUS, ERROR = "GridJobId", "GridJobStatus", "GridResourceError"
HELD_BY, HERE, THERE = "GridJobHeldBy", "schedd", "site"  # Until the site has released it.
_EDITED = "GridJobWasEdited"
_BEGUN_PER_TURN = 200


@dataclass(slots=True, eq=False)
class Attempt:
    job: Job
    run: Run
    resource: GridResource
    order: GridOrder = field(default_factory=GridOrder)  # The last, without the job.
    reason: str = ""  # Why it waits, in the site's words.


class Attempts:
    def __init__(self, effects: Effects, queue: JobQueue, runs: Runs, outbox: Outbox) -> None:
        self._effects, self._queue, self._runs, self._outbox = effects, queue, runs, outbox
        self.by_owner: dict[str, dict[str, Attempt]] = {}  # Then by tag.
        self.most_per_resource = 1000
        self._counts = Counter[tuple[str, GridResource]]()  # By owner.
        self._serials = count(1)
        self._has_more = False
        self.is_tended: Callable[[str], bool] = lambda _owner: True
        runs.tell_site = self._on_order

    @property
    def is_busy(self) -> bool:
        return self._has_more or bool(self._queue.changed_at_sites)

    def adopt(self, job: Job, run: Run) -> None:
        resource = read_resource(run.claim.id)
        self.by_owner.setdefault(job.cluster.owner, {})[run.id] = Attempt(job, run, resource)
        self._counts[job.cluster.owner, resource] += 1
        self._queue.changed_at_sites[job] = None

    def advance(self, now: float, *, may_begin: bool) -> None:
        changed, self._queue.changed_at_sites = self._queue.changed_at_sites, {}
        for job in changed:
            if job.run:
                self.reconsider(self._of(job, job.run), now)
        self._queue.grid.changed.clear()  # Nobody advertises these.
        self._has_more = may_begin and bool(self._queue.grid.by_key) and self._begin_some(now)

    def reconsider(self, attempt: Attempt, now: float) -> None:
        """Draws the consequences of what has been done to the job here."""
        job, run = attempt.job, attempt.run
        if (vacate := run.orders.pop("stop", None)) and run.executing and not run.stopping:
            self.evict(attempt, vacate.stop.reason, now)
            self._runs.stop(job, run)
        if not run.executing:
            self._stop_clock(attempt, now)
        held_by, is_held = typed.text(job.ad, HELD_BY), job.state is JobState.HELD
        if not run.stopping and (held_by != THERE if is_held else held_by):
            if attempt.resource.is_batch or typed.flag(job.ad, _EDITED):  # It starts anew.
                self._runs.stop(job, run)
            elif held_by != HERE:
                job.ad[HELD_BY] = HERE
                self._effects.touch(job)
        if run.stopping:
            wish = GridOrder.CANCEL
        elif typed.text(job.ad, HELD_BY) == HERE:
            wish = GridOrder.HOLD if is_held else GridOrder.RELEASE
        else:
            wish = GridOrder.FOLLOW
        if wish != attempt.order.wish or not attempt.order.serial:
            attempt.order = GridOrder(tag=run.id, wish=wish, serial=next(self._serials))
            self._send(attempt)

    def evict(self, attempt: Attempt, reason: str, now: float) -> None:
        job, attempt.run.executing = attempt.job, False
        self._stop_clock(attempt, now)
        job.ad["LastVacateTime"], job.ad["VacateReason"] = int(now), reason
        self._outbox.log(job, job_events.evicted(job, now, RunUsage(), reason))
        self._queue.move(job, JobState.IDLE, now)

    def end(self, attempt: Attempt, ended: RunEnded, now: float) -> None:
        job, run, owner = attempt.job, attempt.run, attempt.job.cluster.owner
        del self.by_owner[owner][run.id]
        if not self.by_owner[owner]:
            del self.by_owner[owner]
        self._counts -= Counter([(owner, attempt.resource)])
        self._effects.actions.append(TellGrid(owner, GridOrder(tag=run.id, wish=GridOrder.FORGET)))
        for name in (HELD_BY, _EDITED, *(() if ended.outcome == RunEnded.EXITED else (ID, STATUS))):
            job.ad.pop(name, None)
        if ended.outcome != RunEnded.REFUSED:  # The error then says why there is another attempt.
            job.ad.pop(ERROR, None)
        if run.executing:
            self._runs.on_ended(job, run, ended, now)
            return
        self._runs.close(job, run, ended, counts=False)
        if job.state is JobState.REMOVED:
            self._outbox.result(job, job_events.aborted(job, now))
        elif ended.HasField("hold") and not run.stopping:
            records.note_hold(job.ad, ended.hold)
            self._outbox.result(job, job_events.held(job, now))
            if job.state is not JobState.HELD:
                self._queue.move(job, JobState.HELD, now)
                return
        self._queue.settle(job, now)

    def give_up(self, job: Job, run: Run, now: float) -> None:
        self.end(self._of(job, run), RunEnded(outcome=RunEnded.STOPPED), now)

    def on_attached(self, owner: str, now: float) -> None:
        self._effects.cancel(TellGrid, owner)
        for attempt in self.by_owner.get(owner, {}).values():
            if not attempt.order.serial:
                self.reconsider(attempt, now)
            else:
                self._send(attempt)
        self._effects.actions.append(TellGrid(owner, GridOrder(that_is_all=True)))

    def why_idle(self, job: Job, run: Run) -> str:
        attempt = self._of(job, run)
        if not self.is_tended(job.cluster.owner):
            return "the process that tends grid jobs is starting. If this lasts, see SchedLog"
        if error := typed.text(job.ad, ERROR):
            return f"{attempt.resource} fails, and will be tried again: {error}"
        if run.stopping:
            return f"its last attempt is still being removed from {attempt.resource}"
        if not typed.text(job.ad, ID):
            return f"it is being submitted to {attempt.resource}"
        return f"it waits at {attempt.resource}" + (attempt.reason and f": {attempt.reason}")

    def _of(self, job: Job, run: Run) -> Attempt:
        return self.by_owner[job.cluster.owner][run.id]

    def _stop_clock(self, attempt: Attempt, now: float) -> None:
        """For a job that was running, and whose end the site will not report."""
        if typed.integer(ad := attempt.job.ad, "ShadowBday"):
            records.note_continuation(ad, now)
            records.note_end(ad, RunEnded(), now - attempt.run.began_at)
            self._effects.touch(attempt.job)

    def _begin_some(self, now: float) -> bool:
        """Says whether there may be more."""
        left = _BEGUN_PER_TURN
        for group in sorted(self._queue.grid.by_key.values(), key=lambda group: group.first):
            while group.size:
                group.reason = self._begin(group.first.job, now)
                if group.reason:
                    break
                if not (left := left - 1):
                    return True
        return False

    def _begin(self, job: Job, now: float) -> str:
        """Returns why it has to wait, if it has."""
        try:
            resource = read_resource(wire_text(typed.text(job.ad, "GridResource")))
        except BadResourceError as error:
            hold = Hold(code=HoldCode.UNSPECIFIED, reason=f"GridResource is wrong: {error}")
            self._runs.hold(job, hold, now)
            return ""
        if self._counts[job.cluster.owner, resource] >= self.most_per_resource:
            return (
                f"its owner may have {self.most_per_resource} jobs at {resource} at once "
                "(GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE)"
            )
        for name in (ID, STATUS, HELD_BY, _EDITED):
            job.ad.pop(name, None)
        claim = Claim(str(resource), AT_A_SITE)
        run = Run(f"job-{secrets.token_hex(10)}", claim, pack_own(job.ad), "", 0, now)
        self._runs.track(job, run)
        self.adopt(job, run)
        self._queue.grid.discard(job)
        self._effects.touch(job)
        self.reconsider(self._of(job, run), now)
        return ""

    def _on_order(self, run: Run, order: ToStartd) -> None:
        """What a startd would be told. A hold or a removal shows in the job itself."""
        owners = (each for each in self.by_owner.values() if run.id in each)
        attempt = next(owners)[run.id]
        if order.HasField("edit"):
            attempt.job.ad[_EDITED] = True
        self._queue.changed_at_sites[attempt.job] = None

    def _send(self, attempt: Attempt) -> None:
        job = attempt.job
        order = GridOrder(job=job.wire_ad(attempt.run.own_ad), resource=attempt.run.claim.id)
        order.was_seen = bool(typed.text(job.ad, ID))
        order.MergeFrom(attempt.order)
        if order.wish == GridOrder.HOLD:
            order.reason = wire_text(typed.text(job.ad, "HoldReason"))
        self._effects.actions.append(TellGrid(job.cluster.owner, order))
