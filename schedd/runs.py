"""A run's life, from its activation to its result on the user's disk."""

import secrets
from collections import Counter
from collections.abc import Callable

from classad import ClassAd, typed
from classad.packing import pack_own, unpack
from daemoncore.gathering import Gathering
from daemoncore.metrics.table import JOB_START, TRANSFER_FAILURES
from daemoncore.throttle import throttled_log
from daemoncore.wire import run_pb2
from daemoncore.wire.channel import wire_text
from daemoncore.wire.chirp_pb2 import ChirpGrant
from daemoncore.wire.claims_pb2 import Activation, RunEdit, ToStartd, UsageSoFar
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.jobs import HoldCode
from daemoncore.wire.run_pb2 import RunEnded, RunStarted, RunUsage, StopRun, Suspension
from daemoncore.wire.shadows_pb2 import Delivered, Expect, Outputs, ToShadow
from schedd import job_events, leases, match_macros, records
from schedd.chirp_keys import chirp_key
from schedd.effects import Effects, TellShadow
from schedd.exit_policy import Verdict, exit_policy
from schedd.jobs import Claim, Job, JobState, Node, Run
from schedd.memory_retry import retry_with_more
from schedd.outbox import Outbox
from schedd.queue import JobQueue
from schedd.rules import Rule
from schedd.run_ads import has_macros, own_ad_for_run, transfers_files
from schedd.run_counts import count_end, count_wait

# Further apart than this, the time of day has been set during a run.
_CLOCKS_AGREE_SECONDS = 10
# The startd shortens this to what its owner allows.
_UNLIMITED_GRACE_SECONDS = 10**9

# One fault can hit every job, and each job's own log has the whole story.
_log = throttled_log(__name__)


class Runs:
    def __init__(self, effects: Effects, queue: JobQueue, outbox: Outbox) -> None:
        self._effects, self._queue, self._outbox = effects, queue, outbox
        self.by_startd: dict[str, dict[str, Job]] = {}  # Then by the run's id.
        self.count = 0
        self._shortest_leases: dict[str, float] = {}  # Of the startds whose runs are unchanged.
        self._with_files: Counter[str] = Counter()  # By owner.
        self._attached: set[str] = set()  # The owners whose shadows are there.
        self.gathering = Gathering()
        self.elapsed: float | None = None  # As of the last tick.
        self.system_rules: tuple[Rule, ...] = ()
        self.tell_site: Callable[[Run, ToStartd], None] = lambda _run, _order: None

    def find(self, startd: str, run_id: str) -> Job | None:
        return self.by_startd.get(startd, {}).get(run_id)

    def shortest_lease(self, startd: str) -> float:
        if startd not in self._shortest_leases:
            runs = (job.run for job in self.by_startd[startd].values() if job.run)
            self._shortest_leases[startd] = min(run.lease_seconds for run in runs)
        return self._shortest_leases[startd]

    def needs_shadow(self, owner: str) -> bool:
        return bool(self._with_files[owner] or self._outbox.has_entries(owner))

    def track(self, job: Job, run: Run, given: ClassAd | None = None) -> None:
        """`given` is the run's ad, if that is at hand."""
        job.run = run
        if run.is_at_site:
            return
        self.count += type(job) is not Node
        if run.gang:
            return
        self._shortest_leases.pop(run.claim.startd, None)
        self.by_startd.setdefault(run.claim.startd, {})[run.id] = job
        run.chirp_key = chirp_key(given or unpack(run.own_ad, job.cluster.ad), run)
        self._with_files[job.cluster.owner] += bool(run.file_key or run.chirp_key)

    def begin(self, job: Job, claim: Claim, slot: ClassAd, now: float) -> None:
        """A job whose `$$()` can't be filled in is held instead."""
        matched_ad = pack_own(job.ad)
        if expands := has_macros(job, matched_ad):
            try:
                match_macros.fill_in(job.ad, slot)
            except match_macros.CannotExpand as error:
                self.hold(job, Hold(code=HoldCode.UNSPECIFIED, reason=wire_text(str(error))), now)
                return
        if claim.match_attributes:
            job.ad.update(claim.match_attributes)
        records.note_match(job.ad, slot, now, claim.pool)
        count_wait(job.ad, now)
        self._queue.move(job, JobState.RUNNING, now)
        self.launch(job, claim, slot, matched_ad, now, None if expands else job.ad)

    def launch(
        self,
        job: Job,
        claim: Claim,
        slot: ClassAd,
        matched_ad: bytes,
        now: float,
        given: ClassAd | None = None,
    ) -> None:
        """For a job or a node whose ad has the record of the match. `given` is as for `track`."""
        lease = typed.number(job.ad, "JobLeaseDuration") or leases.DEFAULT_LEASE_SECONDS
        file_key = (
            secrets.token_hex(16) if not job.is_local and transfers_files(job.ad, slot) else ""
        )
        lease = max(leases.LEAST_LEASE_SECONDS, lease)
        run = Run(secrets.token_hex(8), claim, own_ad_for_run(job), file_key, lease, now)
        run.matched_ad, run.began_elapsed = matched_ad, self.elapsed
        self.track(job, run, given)
        self._expect_files(job, run)
        self.activate(job, run)

    def activate(self, job: Job, run: Run) -> None:
        wire = run_pb2.Run(
            id=run.id,
            job=job.wire_ad(run.own_ad),
            file_key=run.file_key,
            chirp_key=run.chirp_key,
            lease_seconds=leases.kill_seconds(run.lease_seconds),
            renew_seconds=leases.renew_seconds(run.lease_seconds),
        )
        activation = Activation(claim_id=run.claim.id, run=wire, matched_ad=run.matched_ad)
        self._effects.tell_startd(run.claim.startd, ToStartd(activate=activation))

    def stop(self, job: Job, run: Run) -> None:
        run.stopping = True
        self._effects.touch(job)
        order = StopRun(run_id=run.id, grace_seconds=_UNLIMITED_GRACE_SECONDS)
        self._tell(run, ToStartd(stop=order))

    def vacate(self, run: Run, reason: str, *, fast: bool = False) -> None:
        """Unlike after `stop`, the run still counts: a job that finishes first has finished."""
        grace_seconds = 0 if fast else _UNLIMITED_GRACE_SECONDS
        order = StopRun(run_id=run.id, grace_seconds=grace_seconds, reason=wire_text(reason))
        self._order(run, ToStartd(stop=order))

    def suspend(self, run: Run, suspended: bool) -> None:
        self._order(run, ToStartd(suspend=Suspension(run_id=run.id, suspended=suspended)))

    def on_edited(self, job: Job) -> None:
        if job.run:
            edit = RunEdit(run_id=job.run.id, job=job.wire_ad(own_ad_for_run(job)))
            self._order(job.run, ToStartd(edit=edit))

    def repeat_orders(self, job: Job, run: Run) -> None:
        if run.stopping:
            self.stop(job, run)
        for order in run.orders.values():
            self._effects.tell_startd(run.claim.startd, order)

    def on_suspension(self, job: Job, run: Run, report: Suspension, now: float) -> None:
        state = JobState.SUSPENDED if report.suspended else JobState.RUNNING
        if run.stopping or job.state is state:
            return
        (records.note_suspension if report.suspended else records.note_continuation)(job.ad, now)
        processes = report.processes if report.suspended else None
        self._outbox.log(job, job_events.suspension(job, now, processes))
        self._queue.move(job, state, now)

    def on_usage(self, job: Job, usage: UsageSoFar) -> None:
        records.note_usage(job.ad, usage)
        self._effects.touch(job)
        self._queue.notice(job)

    def on_started(self, job: Job, run: Run, started: RunStarted, now: float) -> None:
        if run.stopping:
            return
        if run.executing:  # A startd repeats itself only on a new stream.
            self._outbox.log(job, job_events.reconnected(job, now))
            return
        run.executing = True
        if not run.is_at_site:  # That would be how late the site was asked.
            JOB_START.observe(now - run.began_at)
        records.note_start(job.ad, now)
        self._effects.touch(job)
        self._queue.notice(job)
        self._outbox.log(job, job_events.executing(job, now, started.scratch_folder))

    def close(self, job: Job, run: Run, ended: RunEnded, *, counts: bool) -> Outputs | None:
        """Lets go of a job's or a node's run. Returns the outputs that are to be put in place."""
        self._untrack(job, run)
        if not run.gang:  # Each of its nodes has been counted.
            count_end(ended, has_files=bool(run.file_key))
        if run.gang or run.is_at_site:
            return None
        self._effects.tell_startd(run.claim.startd, ToStartd(forget=run.id))
        if not run.file_key:
            return None
        outputs = Outputs(run_id=run.id, staged=ended.outputs)
        if counts and ended.outputs and _is_result(ended):
            return outputs
        outputs.job.CopyFrom(job.wire_ad(run.own_ad))  # It says where else to look.
        self._discard(job.cluster.owner, outputs, ended)
        return None

    def on_ended(
        self, job: Job, run: Run, ended: RunEnded, now: float, imposed: Verdict | None = None
    ) -> Verdict | None:
        """The jobs of a parallel cluster share one verdict. A stopped run gets none."""
        if ended.outcome == RunEnded.REFUSED and run.matched_ad:
            before, matched = (unpack(own, job.cluster.ad) for own in (run.matched_ad, run.own_ad))
            records.undo_match(job.ad, before, matched)
        else:
            records.note_continuation(job.ad, now)
            records.note_end(job.ad, ended, self._seconds_of(run, now))
        if not run.stopping:
            retry_with_more(job.ad, ended)
        counts = not run.stopping and _is_result(ended)
        outputs = self.close(job, run, ended, counts=counts)
        if run.stopping:
            self._after_stop(job, run, ended.usage, now)
            return None
        own = self._verdict(job, ended)
        verdict = imposed or own
        if verdict.hold:
            _log.info("Job %s of %s is held: %s", job, job.cluster.owner, verdict.hold.reason)
            records.note_hold(job.ad, verdict.hold)
            events = job_events.held(job, now)
        elif verdict.state is JobState.REMOVED:
            job.ad["RemoveReason"] = verdict.reason
            # Apart from the outputs: it has gone, whether or not they arrive.
            evicted = job_events.evicted(job, now, ended.usage, verdict.reason)
            self._outbox.result(job, evicted, outputs)
            events, outputs = job_events.aborted(job, now), None
        elif verdict.state is JobState.COMPLETED:
            job.ad["CompletionDate"] = int(now)
            events = job_events.terminated(job, now, ended.usage)
        else:
            job.ad["LastVacateTime"], job.ad["VacateReason"] = int(now), verdict.reason
            exited = ended.outcome == RunEnded.EXITED
            events = job_events.evicted(job, now, ended.usage, verdict.reason, exited=exited)
        self._outbox.result(job, events if run.executing or counts else [], outputs)
        self._queue.move(job, verdict.state, now)
        return verdict

    def hold(self, job: Job, hold: Hold, now: float) -> None:
        events = []
        if job.run and not job.run.stopping:
            if not job.run.is_at_site:  # It may be held there.
                self.stop(job, job.run)
            if job.run.executing:
                job.run.executing = False  # So that its end logs no second eviction.
                events = job_events.evicted(job, now, RunUsage(), hold.reason)
        records.note_hold(job.ad, hold)
        self._outbox.log(job, events + job_events.held(job, now))
        self._queue.move(job, JobState.HELD, now)

    def on_shadow_attached(self, owner: str) -> None:
        if owner in self._attached:
            self.on_shadow_gone(owner)
        self._effects.cancel(TellShadow, owner)
        for jobs in self.by_startd.values():
            for job in jobs.values():
                if job.run and job.cluster.owner == owner:
                    self._expect_files(job, job.run)
        self._outbox.send_again(owner)
        self._attached.add(owner)

    def on_shadow_gone(self, owner: str) -> None:
        self._attached.discard(owner)
        self._outbox.on_shadow_gone(owner)

    def on_delivered(self, owner: str, delivered: Delivered, now: float) -> None:
        entry = self._outbox.on_delivered(owner, delivered.id)
        if entry and delivered.log_failed:
            _log.warning("Events of %s were not logged: %s", owner, delivered.log_failed)
        failed, void = delivered.HasField("outputs_failed"), 0
        if entry and entry.delivery.HasField("outputs"):
            void = self._outbox.on_outputs_placed(entry, failed=failed)
        job = self._queue.get(*entry.job_id) if entry and entry.job_id else None
        if job is None:
            return
        job.undelivered -= 1 + void
        if delivered.log_failed:
            job.ad["UserLogError"] = delivered.log_failed
        if not failed or job.state is JobState.REMOVED:
            self._queue.settle(job, now)
            return
        TRANSFER_FAILURES.add(1, "output")
        _log.info("Job %s of %s is held: %s", job, owner, delivered.outputs_failed.reason)
        if job.run and job.state is not JobState.HELD:  # They were one node's, of a parallel job.
            self.hold(job, delivered.outputs_failed, now)
            return
        job.ad["CompletionDate"] = 0
        records.note_hold(job.ad, delivered.outputs_failed)
        self._outbox.result(job, job_events.held(job, now))
        if job.state is JobState.HELD:
            self._queue.settle(job, now)
        else:
            self._queue.move(job, JobState.HELD, now)

    def _verdict(self, job: Job, ended: RunEnded) -> Verdict:
        if ended.WhichOneof("exit") and ended.outcome == RunEnded.EXITED:
            records.note_exit(job.ad, ended)
        if ended.HasField("hold"):
            return Verdict(JobState.HELD, ended.hold)
        if ended.outcome == RunEnded.EXITED and ended.WhichOneof("exit"):
            records.note_completion(job.ad)
            return exit_policy(job.ad, self.system_rules)
        place = job.ad.get("LastRemoteHost") or "its slot"
        _log.info("Job %s goes back to the queue from %s: %s", job, place, ended.reason)
        return Verdict(JobState.IDLE, reason=ended.reason)

    def _after_stop(self, job: Job, run: Run, usage: RunUsage, now: float) -> None:
        """A removal is logged only now, so that whoever waits for it finds the processes gone."""
        if job.state is JobState.REMOVED:
            reason = typed.text(job.ad, "RemoveReason")
            evicted = job_events.evicted(job, now, usage, reason) if run.executing else []
            self._outbox.result(job, evicted + job_events.aborted(job, now))
        self._queue.settle(job, now)

    def _order(self, run: Run, order: ToStartd) -> None:
        run.orders[order.WhichOneof("kind") or ""] = order
        self._tell(run, order)

    def _tell(self, run: Run, order: ToStartd) -> None:
        if run.is_at_site:
            self.tell_site(run, order)
            return
        if run.gang is None:
            self._effects.tell_startd(run.claim.startd, order)
            return
        kind = order.WhichOneof("kind") or ""
        for node in run.gang.nodes:
            if node.run and (kind != "edit" or node.job.run is run):
                (own := ToStartd()).CopyFrom(order)
                getattr(own, kind).run_id = node.run.id
                self._order(node.run, own)

    def _seconds_of(self, run: Run, now: float) -> float:
        seconds = now - run.began_at
        if self.elapsed is None or run.began_elapsed is None:
            return seconds
        steady_seconds = self.elapsed - run.began_elapsed
        return seconds if abs(seconds - steady_seconds) < _CLOCKS_AGREE_SECONDS else steady_seconds

    def _discard(self, owner: str, outputs: Outputs, ended: RunEnded) -> None:
        orderly = ended.outcome in (RunEnded.EXITED, RunEnded.REFUSED)
        if orderly and not (ended.outputs or ended.HasField("hold")):  # It has staged nothing.
            self._effects.tell_shadow(owner, ToShadow(discard=outputs))
        else:
            self._outbox.discard(owner, outputs)

    def _expect_files(self, job: Job, run: Run) -> None:
        if run.chirp_key:
            grant = ChirpGrant(run_id=run.id, key=run.chirp_key, job=job.wire_ad(run.own_ad))
            self._effects.tell_shadow(job.cluster.owner, ToShadow(grant_chirp=grant))
        if run.file_key:
            expect = Expect(run_id=run.id, file_key=run.file_key, job=job.wire_ad(run.own_ad))
            self._effects.tell_shadow(job.cluster.owner, ToShadow(expect=expect))

    def _untrack(self, job: Job, run: Run) -> None:
        job.run = None
        if run.is_at_site:
            return
        self.count -= type(job) is not Node
        if run.gang:
            return
        self._shortest_leases.pop(run.claim.startd, None)
        self.gathering.on_ended(run.id)
        self._with_files[job.cluster.owner] -= bool(run.file_key or run.chirp_key)
        if run.chirp_key:
            self._effects.tell_shadow(job.cluster.owner, ToShadow(revoke_chirp=run.id))
        del self.by_startd[run.claim.startd][run.id]
        if not self.by_startd[run.claim.startd]:
            del self.by_startd[run.claim.startd]


def _is_result(ended: RunEnded) -> bool:
    return ended.outcome == RunEnded.EXITED or ended.HasField("hold")
