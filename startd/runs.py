"""The runs on a machine's claims, between the schedds that want them and the starters."""

import logging
from collections.abc import Callable

from classad import ClassAd, ClassAdException
from daemoncore.errors import DeniedError
from daemoncore.wire.claims_pb2 import Activation, FromStartd, HeldClaim, Holdings, UsageSoFar
from daemoncore.wire.common_pb2 import JobAd
from daemoncore.wire.jobs import unpack_job
from daemoncore.wire.run_pb2 import Run as RunOrder
from daemoncore.wire.run_pb2 import RunEnded, RunStarted, StopRun, Suspension
from daemoncore.wire.starters_pb2 import Adopted, Begin, Measurement, ToStarter
from startd.admission import admit
from startd.claims import Claim, Claims
from startd.clock import SteadyClock
from startd.effects import Action, TellSchedd
from startd.handover import Handover
from startd.health import Health
from startd.leases import Leases
from startd.policy import vacate_seconds
from startd.run import Run, Suspender
from startd.slots import Slots, SlotState
from startd.usage import grown

_MOST_HANDOVERS = 3

_log = logging.getLogger(__name__)


class Runs:
    def __init__(
        self, slots: Slots, claims: Claims, clock: SteadyClock, actions: list[Action], account: str
    ) -> None:
        self._slots, self._claims, self._actions = slots, claims, actions
        self.account_for: Callable[[Begin, ClassAd, Claim], str] = lambda *_: account
        self._clock, self.leases = clock, Leases(clock, actions)
        self.by_id: dict[str, Run] = {}
        self.starters: set[str] = set()  # The accounts whose starters are attached.
        self.health = Health(slots, clock, actions, account)
        self.handover = Handover(self.starters, self.leases, clock, actions)

    def find(self, schedd: str, run_id: str) -> Run | None:
        run = self.by_id.get(run_id)
        return run if run and run.claim.schedd == schedd else None

    def report(self, schedd: str) -> None:
        """Tells a schedd that has just been dialled all that it may have missed."""
        claims = self._claims.of(schedd)
        held = [HeldClaim(claim_id=claim.id, run_ids=claim.runs) for claim in claims]
        holdings = Holdings(claims=held, asked_at=self.leases.ask(schedd), boot=self._clock.boot)
        self._actions.append(TellSchedd(schedd, FromStartd(holdings=holdings)))
        for run in (run for claim in claims for run in claim.runs.values()):
            for item in run.news():
                self._tell_schedd(run, item)

    def on_activate(self, schedd: str, activation: Activation, now: float) -> None:
        if activation.run.id in self.by_id:
            return
        try:
            claim, job = admit(self._claims, schedd, activation, now)
        except DeniedError as why:
            refused = RunEnded(run_id=activation.run.id, outcome=RunEnded.REFUSED, reason=str(why))
            self._actions.append(TellSchedd(schedd, FromStartd(ended=refused)))
            return
        self.leases.on_heard(schedd, claim.offered_at)
        self.begin(claim, activation.run, job, now)

    def begin(self, claim: Claim, order: RunOrder, job: ClassAd, now: float) -> Run:
        begin = Begin(run=order, schedd=claim.schedd, slot_name=claim.slot.name)
        begin.slot_ad, begin.claim = claim.slot_ad, claim.record
        account = self.account_for(begin, job, claim)
        self.handover.begin(run := self._add(Run(begin, job, claim, account), now))
        return run

    def stop(self, run: Run, grace_seconds: float, reason: str, now: float) -> None:
        slot = run.claim.slot
        if run.ended:
            return
        grace_seconds = min(grace_seconds, vacate_seconds(slot.ad, run.job))
        if run.stop and run.stop.grace_seconds <= grace_seconds:
            return
        run.stop = StopRun(run_id=run.id, grace_seconds=max(0, grace_seconds), reason=reason)
        state = SlotState.VACATING if grace_seconds > 0 else SlotState.KILLING
        if slot.state not in (state, SlotState.KILLING):
            self._slots.move(slot, state, now)
        if run.handovers:
            self.handover.tell(run.account, ToStarter(stop=run.stop))
        else:
            self.on_ended(run, RunEnded(outcome=RunEnded.STOPPED, reason=reason), now)

    def suspend(self, run: Run, by: Suspender, now: float, *, suspended: bool) -> None:
        if run.ended or run.stop:
            return
        run.note_suspension(by, now, suspended=suspended)
        self.show_activity(run.claim, now)
        run.suspension_order = Suspension(
            run_id=run.id,
            suspended=bool(run.suspended_by),
            by_owner=Suspender.OWNER in run.suspended_by,
        )
        self.handover.tell(run.account, ToStarter(suspend=run.suspension_order))

    def on_suspension(self, run: Run, report: Suspension, now: float) -> None:
        if run.ended:
            return
        if report.suspended and not run.suspension_order:  # An earlier startd gave it.
            by = Suspender.OWNER if report.by_owner else Suspender.POLICY
            run.note_suspension(by, now, suspended=True)
            self.show_activity(run.claim, now)
        last, run.suspension_report = run.suspension_report, report
        if report.suspended != bool(last and last.suspended) or (run.adopted and not last):
            self._tell_schedd(run, FromStartd(suspension=report))

    def on_measurement(self, run: Run, measured: Measurement) -> None:
        if usage := grown(run.usage or UsageSoFar(), measured):
            run.usage = usage
            self._tell_schedd(run, FromStartd(usage=usage))

    def on_edit(self, run: Run, job: JobAd) -> None:
        if run.ended:
            return
        try:
            run.job = unpack_job(job)
        except ClassAdException as error:
            _log.warning("Ignoring an edit from %s: %s", run.claim.schedd, error)
        self._describe(run)

    def show_activity(self, claim: Claim, now: float) -> None:
        if not claim.live or any(run.stop for run in claim.live):
            return
        state = SlotState.RETIRING if claim.leaving else SlotState.BUSY
        if claim.live[-1].suspended_by:
            state = SlotState.SUSPENDED
        if claim.slot.state not in (state, SlotState.VACATING, SlotState.KILLING):
            self._slots.move(claim.slot, state, now)

    def forget(self, run: Run, now: float) -> None:
        run.claim.runs.pop(run.id, None)
        run.unwanted = True
        if run.ended:
            self._drop(run)
            self._claims.wind_up(run.claim, now)
        else:
            self.stop(run, 0, "The schedd has given up on this run", now)

    def release(self, claim: Claim, now: float) -> None:
        for run in list(claim.runs.values()):
            self.forget(run, now)
        claim.close()
        self._claims.wind_up(claim, now)

    def lapse(self, claim: Claim, now: float) -> None:
        """The slot is freed. A result is kept, since its schedd may only have been switched off."""
        claim.close()
        for run in list(claim.live):
            self.stop(run, 0, "The schedd was silent until the lease ran out", now)
        self._claims.wind_up(claim, now)

    def on_started(self, run: Run, started: RunStarted) -> None:
        if run.started is None:
            run.started = started
            if run.adopted and started.at and not run.ended:
                run.began_at = min(run.began_at, started.at)
                self._describe(run)
            self._tell_schedd(run, FromStartd(started=started))

    def on_ended(self, run: Run, ended: RunEnded, now: float) -> None:
        if run.ended:
            return
        run.ended, ended.run_id, claim = ended, run.id, run.claim
        if self._slots.closed_because:  # What stops the startd may have signalled the keeper too.
            ended.keeper_was_killed = False
        if run.hold and ended.outcome == RunEnded.STOPPED:
            ended.hold.CopyFrom(run.hold)
        if run.usage and ended.HasField("usage"):  # A policy may have acted on these.
            usage = ended.usage
            usage.peak_memory_kib = max(usage.peak_memory_kib, run.usage.peak_memory_kib)
            usage.disk_kib = max(usage.disk_kib, run.usage.peak_disk_kib)
        self.health.on_ended(run.account, run.job, ended)
        claim.offered_at = self._clock.read()
        claim.live.remove(run)
        if not claim.live:
            run.leave_slot()
            self._slots.move(claim.slot, SlotState.CLAIMED, now)
        if self._claims.why_closed(claim, now):
            self._tell_schedd(run, FromStartd(last_run=run.id))
        self._tell_schedd(run, FromStartd(ended=ended))
        if run.unwanted:
            self._drop(run)
        self._claims.wind_up(claim, now)

    def on_adopted(self, account: str, adopted: Adopted, now: float, *, restore: bool) -> None:
        """`restore` is for the runs of an earlier startd. Otherwise, unknown ones are stale."""
        self.handover.on_attached(account)
        theirs = {begin.run.id: begin for begin in adopted.runs}
        for run in [run for run in self.by_id.values() if run.account == account]:
            if run.id in theirs:
                self.handover.repeat_order(run)
            elif run.started or run.stop or run.handovers >= _MOST_HANDOVERS:
                self.lose(run, "The starter has no record of the job", now)
            elif not run.ended:
                self.handover.begin(run)
        for begin in (begin for run_id, begin in theirs.items() if run_id not in self.by_id):
            if restore:
                claim = self._claims.restore(begin.schedd, begin.claim, begin.slot_ad, now)
                job = unpack_job(begin.run.job)
                self._add(Run(begin, job, claim, account, handovers=1, adopted=True), now)
            else:
                self.handover.remove(account, begin.run.id)
        if restore:
            self._slots.division.redivide(now)

    def lose(self, run: Run, reason: str, now: float) -> None:
        self.on_ended(run, RunEnded(outcome=RunEnded.LOST, reason=reason), now)

    def on_clock_step(self, seconds: float) -> None:
        for run in self.by_id.values():
            run.began_at += seconds
            if run.suspended_at:
                run.suspended_at += seconds

    def _add(self, run: Run, now: float) -> Run:
        claim = run.claim
        self.by_id[run.id] = claim.runs[run.id] = run
        if not claim.live:
            self._slots.move(claim.slot, SlotState.BUSY, now)
        claim.live.append(run)
        claim.used, run.began_at = True, now
        run.enter_slot()
        self._slots.changed.add(claim.slot.name)
        return run

    def _describe(self, run: Run) -> None:
        run.describe_in_slot()
        self._slots.changed.add(run.claim.slot.name)

    def _drop(self, run: Run) -> None:
        del self.by_id[run.id]
        self.handover.remove(run.account, run.id)

    def _tell_schedd(self, run: Run, item: FromStartd) -> None:
        if not (run.unwanted or run.claim.is_on_demand):
            self._actions.append(TellSchedd(run.claim.schedd, item))
