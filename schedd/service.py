"""The schedd as users call it."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial

from classad.borrowing import packed_tree
from daemoncore.answers import SLICE_SECONDS, answer, meeting
from daemoncore.daemon import Daemon
from daemoncore.errors import PoolError, RequestError
from daemoncore.identity.caller import Caller, Level
from daemoncore.rest import rest
from daemoncore.throttle import throttled_log
from daemoncore.wire.common_pb2 import Answer, Empty, JobId
from daemoncore.wire.queue_pb2 import (
    ActRequest,
    Counts,
    EditRequest,
    JobQuery,
    NowRequest,
    Source,
    SubmitPart,
    Submitted,
    Tallies,
    Tree,
    Unanswered,
)
from daemoncore.wire.server import rpc
from schedd.arrival import Arrival
from schedd.census import census
from schedd.changing import Changer
from schedd.core import Core
from schedd.history_queries import answer_from_history
from schedd.idle_reasons import reads_reason
from schedd.job_pages import JobPage, job_pages
from schedd.protection import check_submitter
from schedd.pump import Pump
from schedd.receipts import Receipts
from schedd.selection import Choice
from schedd.shadows import Shadows
from schedd.spool import Spool
from schedd.store import Store
from schedd.submission import Origin, Submission

# A command returns when its events are in the log, so that condor_wait can follow it at once.
_LOG_PATIENCE_SECONDS = 20

_submissions = throttled_log(__name__)


class QueueService:
    def __init__(
        self,
        daemon: Daemon,
        core: Core,
        store: Store,
        pump: Pump,
        shadows: Shadows,
        address: str,
        reschedule: Callable[[], None],
        spool: Spool,
    ) -> None:
        self._daemon, self._core, self._store, self._pump = daemon, core, store, pump
        self._address, self._reschedule = address, reschedule
        self._name = daemon.public_name()
        self._spool = spool
        self._written = partial(shadows.written, patience_seconds=_LOG_PATIENCE_SECONDS)
        self._changer = Changer(core, pump, self._written)
        self._receipts = Receipts(core.queue, partial(store.history, oldest_first=False))

    @rpc(Level.WRITE)
    async def new_cluster(self, caller: Caller, _request: Empty) -> JobId:
        check_submitter(caller, self._daemon.config)
        return JobId(cluster=self._core.cluster_ids.reserve(caller.name))

    @rpc(Level.WRITE)
    async def parse(self, _caller: Caller, request: Source) -> Tree:
        return Tree(packed=packed_tree(request.text))

    @rpc(Level.WRITE)
    async def submit(self, caller: Caller, parts: AsyncIterator[SubmitPart]) -> Submitted:
        config, core = self._daemon.config, self._core
        check_submitter(caller, config)
        domain = config.text("UID_DOMAIN")
        origin = Origin(caller.name, domain, self._name, self._address, time.time())
        most_jobs = config.integer("MAX_JOBS_PER_SUBMISSION")
        submission = Submission(origin, core.cluster_ids, most_jobs, core.door)
        async with self._spool.intake(caller.name) as intake:
            changes = await Arrival(submission, intake).run(
                parts, core.outbox, self._store, self._receipts
            )
        core.on_submitted(changes)
        self._pump.wake()
        ids = [entry.delivery.id for entry in changes.entries]
        await self._written(ids)
        jobs = {each.id: each.ad["TotalSubmitProcs"] for each in changes.clusters}
        for cluster, count in jobs.items():
            _submissions.info("%s submitted %s job(s) as cluster %d.", caller.name, count, cluster)
        return Submitted(jobs=jobs, warnings=submission.warnings)

    @rpc(Level.WRITE)
    async def settle(self, caller: Caller, request: Unanswered) -> Submitted:
        self._core.backlogs.top_up(time.time())
        stored = self._pump.try_flush()  # Or a job that has just left the queue is in neither.
        jobs = self._receipts.settle(request)
        if not (jobs or stored):
            raise PoolError("the schedd can't write its queue.")
        entries = self._core.outbox.entries() if jobs else []
        ids = [entry.delivery.id for entry in entries if entry.owner == caller.name]
        await self._written(ids)
        return Submitted(jobs=jobs)

    @rpc(Level.READ)
    async def find(self, _caller: Caller, request: JobQuery) -> AsyncIterator[Answer]:
        self._core.backlogs.top_up(time.time())  # Or a sweep could seem to have ended.
        query = request.query
        whole = not (query.columns or query.attributes)
        async for part in answer(query, self._queued(request, explained=whole)):
            yield part
        self._pump.store_departures()

    @rpc(Level.READ)
    async def census(self, _caller: Caller, request: JobQuery) -> AsyncIterator[Answer]:
        self._core.backlogs.top_up(time.time())
        pages = self._queued(JobQuery(selection=request.selection))
        async for part in answer(request.query, census(pages, self._core.idle_reasons.why_each)):
            yield part
        self._pump.store_departures()

    @rpc(Level.READ)
    def history(self, _caller: Caller, request: JobQuery) -> AsyncIterator[Answer]:
        self._pump.try_flush()  # Or a job that has just left the queue would be in neither.
        return answer_from_history(self._store, request)

    @rpc(Level.READ)
    async def count(self, _caller: Caller, request: JobQuery) -> Counts:
        queue, selection = self._core.queue, request.selection
        self._core.backlogs.top_up(time.time())
        growing = self._core.backlogs.select(selection)
        unmade = sum(cluster.backlog.unmade for cluster in growing if cluster.backlog)
        everything, selected = Counter[int](), Counter[int]()
        for (_, status), count in queue.counts.items():
            everything[status] += count
        counts = Counts(all=everything, unmade=unmade)
        counts.any_hopeless = self._core.idle_reasons.any_hopeless()
        if selection.jobs or selection.constraint or request.query.constraint:
            pause_at = time.monotonic() + SLICE_SECONDS
            for page in meeting(request.query.constraint, self._queued(request)):
                selected.update(page.stored("jobstatus"))
                if time.monotonic() > pause_at:
                    await rest()
                    pause_at = time.monotonic() + SLICE_SECONDS
        else:
            owners = Choice(selection).owners
            for (owner, status), count in queue.counts_by_owner.items():
                if owner in owners or not owners:
                    selected[status] += count
        counts.selected.update(selected)
        self._pump.store_departures()
        return counts

    @rpc(Level.WRITE)
    async def act(self, caller: Caller, request: ActRequest) -> Tallies:
        return await self._changer.change(caller, request)

    @rpc(Level.WRITE)
    async def edit(self, caller: Caller, request: EditRequest) -> Tallies:
        return await self._changer.change(caller, request)

    @rpc(Level.WRITE)
    async def run_now(self, caller: Caller, request: NowRequest) -> Empty:
        verdict = asyncio.get_running_loop().create_future()
        self._core.choices.run_now(caller, request, verdict.set_result)
        self._pump.wake()
        if refusal := await asyncio.shield(verdict):
            raise RequestError(f"{refusal}. Nothing was vacated.")
        self._pump.try_flush()
        return Empty()

    @rpc(Level.WRITE)
    async def reschedule(self, _caller: Caller, _request: Empty) -> Empty:
        self._reschedule()
        return Empty()

    def _queued(self, request: JobQuery, explained: bool = False) -> Iterator[JobPage]:
        query, selection = request.query, request.selection
        columns = (column.expression for column in query.columns)
        explained |= reads_reason(
            selection.constraint, query.constraint, *query.attributes, *columns
        )
        choice = Choice(selection, selection.constraint, query.constraint)
        shown = self._core.idle_reasons.shown if explained else None
        return meeting(selection.constraint, job_pages(self._core.queue.batches(choice), shown))
