"""A large pool with a long queue. The workloads `cycle` and `queue` share one."""

import time
from collections.abc import Collection
from contextlib import ExitStack, nullcontext
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from crowd.apart import Apart
from crowd.figures import Figure, Figures, expect, scaled
from crowd.jobs import VariedJobs
from crowd.pool import NO_STARTD, Pool, cpu_seconds
from crowd.prober import Prober, probing
from crowd.slots import VariedSlots
from crowd.startds import Crowd
from daemoncore import requests
from daemoncore.wire.collector_pb2 import NEGOTIATOR_AD, REQUEST_AD, SCHEDD_AD
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import JobQuery

QUERY_BOUND_MS = 250
# Left alone, the negotiator begins with the first job, and no one cycle has all the work.
_NO_CYCLES = "NEGOTIATOR_CYCLE_DELAY = 3600\n"
# Its ad has only the last three cycles.
_CYCLES_ALLOWED = "NEGOTIATOR_CYCLE_DELAY = 0.5\n"
# Room that is kept for a wide job would change the number of matches.
_SETTINGS = f"""{NO_STARTD}{_NO_CYCLES}NEGOTIATOR_UPDATE_AFTER_CYCLE = true
NEGOTIATOR_RESERVE_AFTER = 3600
"""
_SUBMISSIONS = 10


class _Cycle(NamedTuple):
    time: int
    duration: float
    matches: int
    totalslots: int
    numidlejobs: int
    handbackduration: float


def crowded(home: Path, scale: float, wanted: Collection[str], *, own_core: bool) -> Figures:
    slots = VariedSlots(scaled(1000, scale, least=2), each=100)
    clusters = scaled(5000, scale, least=20)
    jobs = VariedJobs(clusters, scaled(10**6, scale, 2000) // clusters, scaled(200, scale, 2))
    with ExitStack() as stack:
        run = _Run(stack, home, slots, jobs, own_core=own_core)
        yield from run.fill()
        if "queue" in wanted:
            yield from run.dump()
            yield from run.restart()
        yield from run.first_cycle()
        if "cycle" in wanted:
            yield from run.later_cycle()
        yield from run.memory()


def bad_case(home: Path, scale: float) -> Figures:
    """2,000 slots whose START reads the clock and the job, and 4,000 jobs that all differ."""
    slots = VariedSlots(scaled(20, scale, least=2), each=100, reads_clock=True)
    jobs = VariedJobs(scaled(200, scale, least=20), 20, scaled(20, scale, 2), all_differ=True)
    with ExitStack() as stack:
        run = _Run(stack, home, slots, jobs, own_core=False)
        for step in (run.fill, run.first_cycle, run.later_cycle, run.memory):
            for figure in step():
                if figure.workload == "cycle":
                    yield figure._replace(workload="bad_case", bound=None)


class _Run:
    def __init__(
        self, stack: ExitStack, home: Path, slots: VariedSlots, jobs: VariedJobs, *, own_core: bool
    ) -> None:
        self._slots, self._jobs, self._open = slots, jobs, slots.open_slots().total()
        self._pool = pool = stack.enter_context(Pool(home, _SETTINGS))
        self._cores = pool.core_for_the_negotiator if own_core else nullcontext
        self._crowd = stack.enter_context(Crowd(pool, slots))
        self._prober = stack.enter_context(Apart(Prober, pool.machine.config))
        self._clusters = jobs.make(pool, slots.open_slots())
        # It stays in the queue, since no slot fits it.
        self._probe = next(c.id for c in self._clusters if c.ad["Project"] == "hopeless"), 0

    def fill(self) -> Figures:
        pool, jobs = self._pool, self._jobs
        self._crowd.count("reporting")  # Its ads are made.
        pool.note(f"Advertising {self._slots.total:,} slots")
        began = time.monotonic()
        self._crowd.report()
        pool.settle()
        yield Figure("cycle", "take in the slots", time.monotonic() - began, "s")

        pool.note(f"Submitting {jobs.total:,} jobs in {jobs.autoclusters:,} autoclusters")
        in_turn = sorted(self._clusters, key=lambda cluster: cluster.id != self._probe[0])
        *parts, last = (in_turn[n::_SUBMISSIONS] for n in range(_SUBMISSIONS))
        began = time.monotonic()
        for part in parts:
            jobs.submit(pool, part)
        pool.note("The last tenth, in one submission")
        with probing(self._prober, *self._probe) as waits:
            jobs.submit(pool, last)
            self._await_requests()
        yield Figure("queue", "take in the jobs", time.monotonic() - began, "s")
        yield _slowest("a submission of a tenth more", waits)

    def dump(self) -> Figures:
        self._pool.note("Dumping the queue")
        with probing(self._prober, *self._probe) as waits:
            began = time.monotonic()
            total = sum(ad["ProcId"] + 1 for ad in self._pool.schedd.ads(JobQuery()))
            seconds = time.monotonic() - began
        expect("the sum of a dump's ProcIds", total, self._jobs.total * (self._jobs.each + 1) // 2)
        yield Figure("queue", "full dump", seconds, "s")
        yield _slowest("a full dump", waits)

    def restart(self) -> Figures:
        pool = self._pool
        pool.note("Killing the schedd")
        began = time.monotonic()
        seconds = pool.crash_schedd(self._clusters[-1].id, self._jobs.each - 1)
        yield Figure("queue", "restart, until it answers", seconds, "s", 15)
        with probing(self._prober, *self._probe) as waits:
            self._await_requests()
        yield Figure("queue", "restart, until its requests are back", time.monotonic() - began, "s")
        yield _slowest("the rest of a restart", waits)._replace(bound=None)
        expect("jobs after a restart", pool.job_counts(), {JobStatus.IDLE: self._jobs.total})

    def first_cycle(self) -> Figures:
        self._pool.note("The first cycle")
        with probing(self._prober, *self._probe) as waits:
            began = time.monotonic()
            cycle, used_seconds = self._next_cycle()
            seen = cycle.totalslots, cycle.numidlejobs, cycle.matches
            expect(
                "slots, jobs and matches", seen, (self._slots.total, self._jobs.total, self._open)
            )
            yield Figure("cycle", "first cycle", cycle.duration, "s", 30)
            yield Figure("cycle", "first cycle: the negotiator's CPU", used_seconds, "s")
            self._pool.note(f"Starting the rest of {self._open:,} jobs")
            self._await_running(self._jobs.total)
        yield Figure("cycle", "until every match runs a job", time.monotonic() - began, "s")
        yield Figure("cycle", "claims that were refused", self._crowd.count("refused"), "")
        yield _slowest("a cycle and its claims", waits)

    def later_cycle(self) -> Figures:
        pool, crowd = self._pool, self._crowd
        pool.tell_negotiator(_NO_CYCLES)
        pool.settle()
        pool.note("Freeing 1% of the slots")
        freed = crowd.call("end_jobs", self._slots.each // 100)
        expect("freed slots", freed, self._slots.total // 100)
        crowd.reach("claims", self._open - freed)
        pool.settle()
        pool.note("The later cycle")
        cycle, _ = self._next_cycle()
        expect("matches after a change", cycle.matches, freed)
        yield Figure("cycle", "cycle after 1% of the slots change", cycle.duration, "s", 2)
        yield Figure("cycle", "the next plan of hand-backs", self._next_plan(cycle), "s")
        self._await_running(self._jobs.total - freed)

    def memory(self) -> Figures:
        peaks = self._pool.peak_mib()
        for role, mib in peaks.items():
            yield Figure("cycle", f"peak memory of the {role}", mib, "MiB")
        gigabytes = sum(peaks.values()) * 2**20 / 10**9
        yield Figure("cycle", "peak memory of all three", gigabytes, "GB", 6)

    def _await_requests(self) -> None:
        pool, jobs = self._pool, self._jobs

        def are_there() -> bool:
            if pool.rows(SCHEDD_AD, "Autoclusters") != [[jobs.autoclusters]]:
                return False
            counts = [count for (count,) in pool.rows(REQUEST_AD, requests.COUNT)]
            return (len(counts), sum(counts)) == (jobs.autoclusters, jobs.total)

        pool.until("the resource requests", are_there)
        pool.settle()

    def _await_running(self, queued: int) -> None:
        self._crowd.reach("running", self._open)
        counts = {JobStatus.IDLE: queued - self._open, JobStatus.RUNNING: self._open}
        self._pool.until(f"the counts {counts}", lambda: self._pool.job_counts() == counts)

    def _next_cycle(self) -> tuple[_Cycle, float]:
        """Lets the negotiator go on. Returns its first cycle with a match, and its CPU time."""
        pool, known, negotiator = self._pool, self._cycles(), [self._pool.daemons["negotiator"]]
        used_before = cpu_seconds(negotiator)
        with self._cores():
            pool.tell_negotiator(_CYCLES_ALLOWED)
            new = pool.until(
                "a cycle", lambda: [c for c in self._cycles() if c.matches and c not in known]
            )
        return new[-1], cpu_seconds(negotiator) - used_before

    def _next_plan(self, cycle: _Cycle) -> float:
        """Its seconds. It follows this cycle, or a later one if the last plan was slow."""

        def seconds() -> float:
            later = takewhile(lambda each: each != cycle, self._cycles())
            return next(filter(None, (each.handbackduration for each in later)), 0)

        return cycle.handbackduration or self._pool.until("a plan of hand-backs", seconds)

    def _cycles(self) -> list[_Cycle]:
        """The latest first."""
        names = [[f"LastNegotiationCycle{name}{age}" for name in _Cycle._fields] for age in "012"]
        [row] = self._pool.rows(NEGOTIATOR_AD, *(f"{n} ?: 0" for each in names for n in each))
        size = len(_Cycle._fields)
        return [_Cycle(*row[at : at + size]) for at in range(0, len(row), size)]


def _slowest(during: str, waits: list[float]) -> Figure:
    return Figure("queue", f"slowest query: {during}", max(waits), "ms", QUERY_BOUND_MS)
