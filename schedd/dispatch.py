"""Turns tickets into claims, gives each claim one job after another, and keeps up with startds."""

import logging
from collections.abc import Callable, Iterator
from itertools import islice
from math import inf
from typing import Any, Protocol

from classad import ClassAdException
from daemoncore.wire.claims_pb2 import FromStartd, Grant, Holdings, Readiness, ToStartd
from daemoncore.wire.collector_pb2 import Match, Receipt, Ticket
from daemoncore.wire.run_pb2 import RunEnded
from daemoncore.wire.visits_pb2 import Visit
from schedd import job_events
from schedd.autoclusters import Autoclusters
from schedd.choosing import next_group
from schedd.contacts import Contacts
from schedd.effects import Effects, TellStartd
from schedd.grants import claim_of
from schedd.jobs import Claim, Job, Node, Run, Want
from schedd.outbox import Outbox
from schedd.parallel.gangs import Gangs
from schedd.parallel.spares import Spares
from schedd.runs import Runs
from schedd.tickets import Pending, Tickets

# What may be given up in one turn of the event loop.
_TICKETS_AT_ONCE = 200
_RUNS_AT_ONCE = 32
_MANY_TICKETS = 500  # Their startds' answers will make a backlog.
# More patience with tickets whose grants may only be waiting to be read. It ends before the minute
# for which the negotiator keeps their slots, and counts them against quotas.
_BACKLOG_SECONDS = 35

_log = logging.getLogger(__name__)


class Chooser(Protocol):
    """Has its own plans for some claims. See choices/."""

    def on_ended(self, job: Job, run: Run, ended: RunEnded, now: float) -> bool:
        """Says whether it has seen to the run's claim."""

    def on_answer(self, startd: str, item: FromStartd, now: float) -> None: ...
    def on_stream_ended(self, startd: str, now: float) -> None: ...
    def on_tick(self, elapsed: float, now: float) -> None: ...


class Dispatcher:
    """`now` is the time of day, for the records. Leases count `elapsed`, which never jumps."""

    def __init__(
        self,
        effects: Effects,
        autoclusters: Autoclusters,
        runs: Runs,
        outbox: Outbox,
        gangs: Gangs,
        spares: Spares,
        address: str,
    ) -> None:
        self._effects, self._autoclusters = effects, autoclusters
        self._runs, self._outbox = runs, outbox
        self._gangs, self._spares = gangs, spares
        self._tickets = Tickets(effects, autoclusters)
        self._contacts = Contacts(effects, address, self._is_crowded)
        self._silent: list[str] = []  # Startds on which a lease has run out.
        self.is_busy = False  # There is more for `give_up_overdue`.
        self.has_backlog: Callable[[], bool] = lambda: False
        self.is_offered: Callable[[str, str], bool] = lambda _request, _pool: False
        self.starts_jobs = True
        self.most_running = inf
        self.on_visit: Callable[[str, Visit], None] | None = None
        self.on_prepared: Callable[[str, Readiness], None] = lambda _startd, _answer: None
        self.chooser: Chooser | None = None  # Only while it has work.
        self.kept_claims = 0  # Idle, and each for a certain job.

    @property
    def is_full(self) -> bool:
        """A ticket that has been taken counts as a running job, and so does a kept claim."""
        return len(self._tickets) + self._runs.count + self.kept_claims >= self.most_running

    @property
    def may_start(self) -> bool:
        return self.starts_jobs and not self.is_full

    def is_connected(self, startd: str) -> bool:
        return self._contacts.is_connected(startd)

    def on_ticket(self, ticket: Ticket, pool: str = "") -> None:
        match = Match.FromString(ticket.match)
        if self._tickets.has(match.id):
            return
        group = self._autoclusters.by_key.get(match.request)
        is_asked_for = not pool or self.is_offered(match.request, pool)
        if group is None or not (group.unmatched and self.may_start and is_asked_for):
            self._tickets.send_receipt(match, Receipt.DECLINED)
            return
        pending = Pending(match, ticket, group, group.first, self._contacts.elapsed, pool)
        self._tickets.take(pending)
        if self._contacts.is_connected(match.startd):
            self._tickets.request_claim(pending)
        else:
            self._contacts.invite(match.startd)

    def is_outdated(self, startd: str, holdings: Holdings) -> bool:
        """Whether this opens a stream that the startd has since given up for another."""
        return self._contacts.is_outdated(startd, holdings)

    def on_message(self, startd: str, item: FromStartd, now: float) -> None:
        self._contacts.on_heard(startd)
        match item.WhichOneof("kind"):
            case "ask_renewal":
                self._effects.tell_startd(startd, ToStartd(renewed=item.ask_renewal))
            case "holdings":
                self._on_holdings(startd, item.holdings, now)
            case "granted":
                self._on_granted(startd, item.granted, now)
            case "refused":
                if self._tickets.conclude(startd, item.refused.match_id):
                    _log.info("%s refused a claim: %s", startd, item.refused.reason)
            case "started":
                if (job := self._runs.find(startd, item.started.run_id)) and job.run:
                    self._keeper_of(job).on_started(job, job.run, item.started, now)
            case "ended":
                self._on_ended(startd, item.ended, now)
            case "promised":
                self._tickets.on_promised(startd, item.promised)
            case "suspension":
                if (job := self._runs.find(startd, item.suspension.run_id)) and job.run:
                    self._keeper_of(job).on_suspension(job, job.run, item.suspension, now)
            case "usage":
                if (job := self._runs.find(startd, item.usage.run_id)) and job.run:
                    self._keeper_of(job).on_usage(job, item.usage)
            case "prepared":
                self.on_prepared(startd, item.prepared)
            case "taken_over" | "described" if self.chooser:
                self.chooser.on_answer(startd, item, now)
            case "taken_over" if item.taken_over.HasField("grant"):
                self.release(Claim(item.taken_over.grant.claim_id, startd))
            case "visit" if self.on_visit:
                self.on_visit(startd, item.visit)
            case "last_run":
                if (job := self._runs.find(startd, item.last_run)) and job.run:
                    job.run.claim.slot = None

    def on_disconnect(self, startd: str, now: float) -> None:
        self._contacts.on_disconnect(startd)
        self._tickets.decline_all(startd)
        self._spares.forget(startd)
        if self.chooser:
            self.chooser.on_stream_ended(startd, now)
        for job, run in self._runs_on(startd):
            if run.executing and not run.stopping:
                whole = job.job if isinstance(job, Node) else job
                self._outbox.log(whole, job_events.disconnected(job, now))

    def call(self, startd: str) -> None:
        """Has the startd dial this schedd."""
        self._contacts.call(startd)

    def on_pool_reached(self) -> None:
        """Calls that were made before this went nowhere."""
        self._contacts.forget_calls()
        self._call_absent()

    def on_tick(self, elapsed: float, now: float) -> None:
        """It looks at each startd, but at no run or ticket that is in order."""
        self._contacts.on_tick(elapsed)
        self._runs.elapsed = elapsed
        self._silent = []
        for startd in self._runs.by_startd:
            self._contacts.keep_up(startd, lease_seconds := self._runs.shortest_lease(startd))
            if self._contacts.has_outlasted(startd, lease_seconds):
                self._silent.append(startd)
        self._tickets.withdraw_needless()
        self.give_up_overdue(now)
        self._call_absent()
        if self.chooser:
            self.chooser.on_tick(elapsed, now)

    def give_up_overdue(self, now: float) -> None:
        """Does a slice of the work."""
        is_behind = self.has_backlog() or self._contacts.has_uninvited
        elapsed = self._contacts.elapsed - (_BACKLOG_SECONDS if is_behind else 0)
        more_tickets = self._tickets.decline_overdue(elapsed, _TICKETS_AT_ONCE)
        for job, run in islice(self._lapsed(), _RUNS_AT_ONCE):
            self.give_up(job, run, "The machine was silent until the lease ran out", now)
        self.is_busy = more_tickets or bool(self._silent)

    def give_up(self, job: Job, run: Run, reason: str, now: float) -> None:
        """Whatever becomes of this run, it no longer counts."""
        if run.gang:
            for node in run.gang.nodes:
                if node.run:
                    self.give_up(node, node.run, reason, now)
            self._gangs.finish(run.gang, now)
            return
        self._keeper_of(job).on_ended(job, run, RunEnded(outcome=RunEnded.LOST, reason=reason), now)
        self.release(run.claim)

    def reuse(self, claim: Claim, submitter: str, now: float) -> None:
        """An idle claim runs the submitter's next job, or goes back to the pool."""
        self._use(claim, submitter, now)

    def release(self, claim: Claim) -> None:
        self._effects.tell_startd(claim.startd, ToStartd(release=claim.id))

    def _keeper_of(self, job: Job) -> Any:
        """Both take a startd's reports, and Gangs those about nodes."""
        return self._gangs if type(job) is Node else self._runs

    def _is_crowded(self) -> bool:
        return self.has_backlog() or len(self._tickets) > _MANY_TICKETS

    def _lapsed(self) -> Iterator[tuple[Job, Run]]:
        while self._silent:
            for job, run in self._runs_on(startd := self._silent[-1]):
                if self._contacts.has_outlasted(startd, run.lease_seconds):
                    yield job, run
            self._silent.pop()

    def _call_absent(self) -> None:
        self._contacts.call_absent(self._runs.by_startd, self._tickets.startds)

    def _on_holdings(self, startd: str, holdings: Holdings, now: float) -> None:
        """Either side may have missed anything, so both end up with what both know."""
        self._effects.cancel(TellStartd, startd)
        self._spares.forget(startd)
        if self.chooser:
            self.chooser.on_stream_ended(startd, now)
        theirs = {claim.claim_id: claim.run_ids for claim in holdings.claims}
        ours = self._runs_on(startd)
        for run_ids in theirs.values():
            for run_id in run_ids:
                if self._runs.find(startd, run_id) is None:
                    self._effects.tell_startd(startd, ToStartd(forget=run_id))
        for claim_id in sorted(theirs.keys() - {run.claim.id for _, run in ours}):
            self.release(Claim(claim_id, startd))
        # Only now, or it would lengthen the life of runs that no longer count.
        self._contacts.on_connect(startd, holdings)
        for job, run in ours:
            if run.id in theirs.get(run.claim.id, ()):
                self._runs.repeat_orders(job, run)
            elif run.claim.id in theirs and not (run.executing or run.stopping):
                self._runs.activate(job, run)
                self._runs.repeat_orders(job, run)
            else:
                self.give_up(job, run, "The machine no longer has the job", now)
        self._tickets.request_claims(startd)

    def _on_granted(self, startd: str, grant: Grant, now: float) -> None:
        try:
            claim = claim_of(startd, grant)
        except ClassAdException as error:
            _log.warning("%s granted a slot whose ad is malformed: %s", startd, error)
            self._tickets.conclude(startd, grant.match_id)
            self.release(Claim(grant.claim_id, startd))
            return
        if pending := self._tickets.conclude(startd, grant.match_id):
            claim.fits[pending.autocluster.key] = True  # The startd has just said so.
            claim.pool = pending.pool
            self._use(claim, pending.autocluster.submitter, now, pending)
        elif all(run.claim.id != claim.id for _, run in self._runs_on(startd)):  # Not a repeat.
            self.release(claim)

    def _on_ended(self, startd: str, ended: RunEnded, now: float) -> None:
        job = self._runs.find(startd, ended.run_id)
        if job is None or job.run is None:  # A run that we gave up on: its result must not count.
            self._effects.tell_startd(startd, ToStartd(forget=ended.run_id))
            return
        run = job.run
        if isinstance(job, Node):
            if ended.outcome in (RunEnded.LOST, RunEnded.REFUSED):
                run.claim.slot = None
            self._gangs.on_ended(job, run, ended, now)
            self._spares.keep(run.claim, is_new=False)
            return
        self._runs.on_ended(job, run, ended, now)
        if self.chooser and self.chooser.on_ended(job, run, ended, now):
            return
        stopped_by_us = run.stopping and ended.outcome == RunEnded.STOPPED
        if ended.outcome == RunEnded.EXITED or ended.HasField("hold") or stopped_by_us:
            if following := self._use(run.claim, job.submitter, now):
                self._effects.followers.append(following.id)
        else:
            self.release(run.claim)

    def _use(
        self, claim: Claim, submitter: str, now: float, pending: Pending | None = None
    ) -> Run | None:
        slot = claim.slot
        while slot is not None and self.may_start:
            # Backfill and preemption are granted to this kind of job, not to its user's others.
            if pending and (pending.match.for_one_job or pending.match.victims):
                group = self._autoclusters.by_key.get(pending.autocluster.key)
            else:
                matched_for = pending.first if pending else None
                group = next_group(self._autoclusters, claim, slot, submitter, matched_for)
                if group and claim.pool and not self.is_offered(group.key, claim.pool):
                    # This pool has the first say, so only the job that was matched may go.
                    matched = pending.autocluster.key if pending else ""
                    group = self._autoclusters.by_key.get(matched)
            if group is None:
                break
            job = group.first.job
            if type(job) is Want:
                self._autoclusters.discard(job)
                self._spares.keep(claim, is_new=pending is not None)
                return None
            self._runs.begin(job, claim, slot, now)
            if job.run:
                return job.run
        self.release(claim)
        return None

    def _runs_on(self, startd: str) -> list[tuple[Job, Run]]:
        jobs = self._runs.by_startd.get(startd, {}).values()
        return [(job, job.run) for job in jobs if job.run]
