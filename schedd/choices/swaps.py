"""Sees a job through to claims that others must leave first, or to which it moves.

The startd is asked twice: on trial before anything is vacated, and for good once all is idle.
Nothing here is stored. A new schedd finds jobs that were vacated as any others are, and releases
the claims that have no run.
"""

import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from classad import ClassAdException, typed
from daemoncore.wire.channel import wire_text
from daemoncore.wire.claims_pb2 import Takeover, TakeoverAnswer, ToStartd
from daemoncore.wire.run_pb2 import RunEnded
from schedd.autoclusters import Autoclusters
from schedd.dispatch import Dispatcher
from schedd.effects import Effects
from schedd.grants import claim_of
from schedd.jobs import Claim, Job, JobState, Run
from schedd.queue import JobQueue
from schedd.runs import Runs

# Counters in jobs' ads, by which the policies come to an end.
TAKEN, GIVEN_UP, MOVES = "NumSlotsTaken", "NumSlotsGivenUp", "NumJobMoves"

PATIENCE_SECONDS = 20
# A run's lease counts from when its claim was last offered, so a claim that has waited is no use.
_FRESH_SECONDS = 2

_log = logging.getLogger(__name__)


class Phase(Enum):
    """Each leads only to the next."""

    TRYING = auto()
    VACATING = auto()
    TAKING = auto()


@dataclass(slots=True, eq=False)
class Seat:
    claim: Claim
    submitter: str  # Who is charged for it.
    holder: Job | None = None  # It gets the claim back if the swap fails.
    run: Run | None = None  # The holder's, until it has ended.
    idle_since: float = 0

    @classmethod
    def of(cls, job: Job) -> "Seat":
        assert job.run
        return cls(job.run.claim, job.submitter, job, job.run)


@dataclass(slots=True, eq=False)
class Swap:
    job: Job
    seats: list[Seat]  # All on one startd.
    reason: str = ""  # For the jobs that are vacated. Empty if a holder only returns to its seat.
    on_verdict: Callable[[str], None] = lambda _refusal: None  # Once, when the trial is over.
    own_run: Run | None = None  # Of a job that moves, until it has ended.
    phase: Phase = Phase.TRYING
    since: float = 0  # When it last got on.
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def startd(self) -> str:
        return self.seats[0].claim.startd

    @property
    def leaving(self) -> list[tuple[Job, Run]]:
        runs = [(self.job, self.own_run), *((seat.holder, seat.run) for seat in self.seats)]
        return [(job, run) for job, run in runs if job and run]

    @property
    def why_idle(self) -> str:
        if others := [str(job) for job, _ in self.leaving if job is not self.job]:
            return f"it waits for job {' and '.join(others)} to be vacated for it"
        return "a slot is kept for it, and it is about to start"


class Swaps:
    def __init__(
        self,
        effects: Effects,
        queue: JobQueue,
        autoclusters: Autoclusters,
        runs: Runs,
        dispatcher: Dispatcher,
    ) -> None:
        self._effects, self._queue, self._autoclusters = effects, queue, autoclusters
        self._runs, self._dispatcher = runs, dispatcher
        self.by_job: dict[Job, Swap] = {}
        self.by_run: dict[Run, Swap] = {}
        self._by_id: dict[str, Swap] = {}
        self.elapsed = 0.0  # Counted by ticks.

    @property
    def may_begin(self) -> bool:
        """Whether a job could start once another has left."""
        dispatcher = self._dispatcher
        return dispatcher.starts_jobs and self._runs.count <= dispatcher.most_running

    def can_vacate(self, job: Job, run: Run) -> bool:
        is_staying = job.run is run and job.state is JobState.RUNNING and "stop" not in run.orders
        is_free = is_staying and run not in self.by_run
        return is_free and self._dispatcher.is_connected(run.claim.startd)

    def begin(self, swap: Swap) -> None:
        self._add(swap)
        self._ask(swap, is_trial=True)

    def advance(self, now: float) -> None:
        for swap in list(self.by_job.values()):
            self._step(swap, now)

    def on_ended(self, run: Run, ended: RunEnded, now: float) -> None:
        """For one of `by_run`."""
        swap = self.by_run[run]
        if ended.outcome in (RunEnded.LOST, RunEnded.REFUSED):
            self._dispatcher.release(run.claim)
            self._fail(swap, f"a run ended badly: {ended.reason.rstrip('.')}", now)
            return
        del self.by_run[run]
        swap.since, has_moved = self.elapsed, run is swap.own_run
        if has_moved:
            swap.own_run = None
        else:
            seat = next(seat for seat in swap.seats if seat.run is run)
            seat.run, seat.idle_since = None, self.elapsed
            self._dispatcher.kept_claims += 1
        self._step(swap, now)
        if has_moved:  # Only now, when the job is out of the line, or it could get its old claim.
            self._dispatcher.reuse(run.claim, swap.job.submitter, now)

    def on_answer(self, startd: str, answer: TakeoverAnswer, now: float) -> None:
        swap = self._by_id.get(answer.takeover_id)
        if swap is None or swap.startd != startd:
            if answer.HasField("grant"):
                self._dispatcher.release(Claim(answer.grant.claim_id, startd))
        elif answer.refusal:
            self._fail(swap, answer.refusal, now)
        elif swap.phase is Phase.TRYING:
            self._vacate(swap, now)
        elif swap.phase is Phase.TAKING:
            self._start(swap, answer, now)

    def on_stream_ended(self, startd: str, now: float) -> None:
        """Answers may be lost, and the next stream releases the claims that have no run."""
        for swap in list(self.by_job.values()):
            has_idle = not all(seat.run for seat in swap.seats)
            if swap.startd == startd and (has_idle or swap.phase is Phase.TRYING):
                self._fail(swap, "the connection to the machine broke", now, is_in_touch=False)
            elif swap.own_run and swap.own_run.claim.startd == startd:
                self._fail(swap, "the connection to its machine broke", now)

    def _step(self, swap: Swap, now: float) -> None:
        is_clear = not swap.leaving
        waits_for_runs = swap.phase is Phase.VACATING and not is_clear
        if obstacle := self._obstacle(swap):
            self._fail(swap, obstacle, now)
        elif swap.phase is Phase.VACATING and is_clear and swap.job.waiting:
            self._autoclusters.discard(swap.job)  # Its claim is certain, so it needs no other.
            swap.phase, swap.since = Phase.TAKING, self.elapsed
            self._ask(swap, is_trial=False)
        elif not waits_for_runs and self.elapsed - swap.since > PATIENCE_SECONDS:
            is_late = swap.phase is Phase.VACATING
            why = "the job can't start yet" if is_late else "the machine does not answer"
            self._fail(swap, why, now, is_in_touch=swap.phase is not Phase.TAKING)

    def _obstacle(self, swap: Swap) -> str:
        job = swap.job
        for holder, run in swap.leaving:
            if holder.run is not run:
                return f"the run of job {holder} was lost"
        if swap.own_run and not swap.own_run.stopping:
            return ""
        if swap.phase is Phase.TAKING:
            return ""  # The answer says which claim there is to dispose of.
        if job.state is JobState.IDLE and job.is_queued:
            return ""
        if not swap.reason and swap.leaving:
            return ""  # A holder that is still on its way out.
        return f"job {job} is no longer idle"

    def _vacate(self, swap: Swap, now: float) -> None:
        if obstacle := self._obstacle(swap):
            self._fail(swap, obstacle, now)
            return
        if not swap.own_run:
            self._count(swap.job, TAKEN)
        for job, run in swap.leaving:
            if not run.stopping:
                _log.info("Job %s: %s", job, swap.reason)
                self._count(job, MOVES if job is swap.job else GIVEN_UP)
                if "stop" not in run.orders:
                    self._runs.vacate(run, swap.reason)
        swap.phase, swap.since = Phase.VACATING, self.elapsed
        swap.on_verdict("")
        self._step(swap, now)

    def _start(self, swap: Swap, answer: TakeoverAnswer, now: float) -> None:
        job, dispatcher = swap.job, self._dispatcher
        try:
            claim = claim_of(swap.startd, answer.grant)
        except ClassAdException as error:
            dispatcher.release(Claim(answer.grant.claim_id, swap.startd))
            self._fail(swap, f"the slot's ad is malformed: {error}", now, is_in_touch=False)
            return
        claim.pool = swap.seats[0].claim.pool
        self._remove(swap)
        is_ready = job.is_queued and job.state is JobState.IDLE and not (job.run or job.undelivered)
        if claim.slot is not None and is_ready and dispatcher.may_start:
            self._runs.begin(job, claim, claim.slot, now)
            if job.run:
                return
        self._line_up(job, now)
        holder = swap.seats[0].holder if len(swap.seats) == 1 else None
        self._give_back(swap, Seat(claim, job.submitter, holder, None, self.elapsed), now)

    def _fail(self, swap: Swap, why: str, now: float, *, is_in_touch: bool = True) -> None:
        """Unless `is_in_touch`, there is no telling what has become of the idle claims."""
        if swap.reason:
            _log.info("Job %s does not get the slot that was meant for it: %s", swap.job, why)
        self._remove(swap)
        if swap.phase is Phase.TRYING:
            swap.on_verdict(why)
        elif swap.phase is Phase.TAKING:
            self._line_up(swap.job, now)
        for seat in swap.seats:
            if seat.run is None and not is_in_touch:
                self._dispatcher.release(seat.claim)
            elif seat.run is None or (seat.holder and seat.holder.run is seat.run):
                self._give_back(swap, seat, now)

    def _give_back(self, swap: Swap, seat: Seat, now: float) -> None:
        """Nobody should be out of a slot for nothing."""
        holder = seat.holder
        was_vacated = swap.reason and swap.phase is not Phase.TRYING
        if holder and was_vacated and holder not in self.by_job:
            self._add(back := Swap(holder, [seat], phase=Phase.VACATING))
            self._step(back, now)
        elif seat.run is None and self.elapsed - seat.idle_since <= _FRESH_SECONDS:
            self._dispatcher.reuse(seat.claim, seat.submitter, now)
        elif seat.run is None:
            self._dispatcher.release(seat.claim)

    def _line_up(self, job: Job, now: float) -> None:
        if job.is_queued and job.state is JobState.IDLE:
            self._queue.settle(job, now)

    def _ask(self, swap: Swap, *, is_trial: bool) -> None:
        order = Takeover(id=swap.id, job=swap.job.wire_ad(), is_trial=is_trial)
        order.claim_ids.extend(seat.claim.id for seat in swap.seats)
        order.submitter = wire_text(swap.job.submitter)
        self._effects.tell_startd(swap.startd, ToStartd(take_over=order))

    def _count(self, job: Job, name: str) -> None:
        job.ad[name] = min(max(typed.integer(job.ad, name), 0), 2**62) + 1
        self._effects.touch(job)

    def _add(self, swap: Swap) -> None:
        swap.since = self.elapsed
        self.by_job[swap.job] = self._by_id[swap.id] = swap
        self.by_run.update((run, swap) for _, run in swap.leaving)
        self._dispatcher.kept_claims += sum(seat.run is None for seat in swap.seats)

    def _remove(self, swap: Swap) -> None:
        del self.by_job[swap.job], self._by_id[swap.id]
        for _, run in swap.leaving:
            self.by_run.pop(run, None)
        self._dispatcher.kept_claims -= sum(seat.run is None for seat in swap.seats)
