"""Lets a job's owner in, and passes items between the command and the job's startd."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable

import grpc

from classad import typed
from daemoncore.errors import DeniedError, RequestError
from daemoncore.identity.caller import Caller, Level
from daemoncore.visiting import CHUNK_BYTES, ITEMS_UNDER_WAY, PING_SECONDS, SILENCE_SECONDS
from daemoncore.wire.channel import wire_text
from daemoncore.wire.claims_pb2 import ToStartd
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.link import Stream
from daemoncore.wire.server import rpc
from daemoncore.wire.visits_pb2 import Visit, VisitEnd
from schedd.core import Core
from schedd.jobs import Job, JobState, Run

_MOST_ITEM_BYTES = 4 * CHUNK_BYTES

_log = logging.getLogger(__name__)


class Visits:
    def __init__(self, core: Core, wake: Callable[[], None]) -> None:
        self._core, self._wake = core, wake
        self._relays: dict[tuple[str, str], _Relay] = {}  # By startd and visit.
        core.dispatcher.on_visit = self._on_item

    @rpc(Level.WRITE)
    async def enter(self, caller: Caller, stream: Stream) -> None:
        first = await stream.read()
        if first is grpc.aio.EOF or not (purpose := first.open.WhichOneof("kind")):
            raise RequestError("a visit must begin with what it is for.")
        job = self._job(caller, first.open.job.cluster, first.open.job.proc)
        run = None if job.run and job.run.stopping else job.run
        if run and run.is_at_site:
            raise RequestError(f"job {job} is a grid job. Look into it at {run.claim.id}.")
        if run and run.gang:  # Its first node that still runs.
            run = next((node.run for node in run.gang.live if node.job is job), None)
        if run is None:
            await stream.write(Visit(end=_not_running(job)))
            return
        _log.info("%s visits job %s (%s).", caller.name, job, purpose)
        relay = _Relay(run, stream, self._tell)
        key = (relay.startd, relay.id)
        self._relays[key] = relay
        try:
            await relay.run(_checked(first))
        finally:
            del self._relays[key]

    def _job(self, caller: Caller, cluster_id: int, proc: int) -> Job:
        cluster = self._core.queue.clusters.get(cluster_id)
        if not (cluster and (job := cluster.jobs.get(proc))):
            raise RequestError(
                f"job {cluster_id}.{proc} is not in the queue. If it has ended, see condor_history."
            )
        if not caller.may_change_jobs_of(cluster.owner):
            raise DeniedError(
                f"only {cluster.ad['User']} and queue super users may look inside job {job}, "
                f"and you are {caller.identity}. Ask one of them."
            )
        return job

    def _tell(self, startd: str, item: Visit) -> None:
        self._core.effects.tell_startd(startd, ToStartd(visit=item))
        self._wake()

    def _on_item(self, startd: str, item: Visit) -> None:
        if relay := self._relays.get((startd, item.id)):
            relay.receive(item)


class _Relay:
    def __init__(self, run: Run, stream: Stream, tell: Callable[[str, Visit], None]) -> None:
        self.id, self.startd = secrets.token_hex(8), run.claim.startd
        self._run_id, self._stream, self._tell = run.id, stream, tell
        self._for_visitor: asyncio.Queue[Visit] = asyncio.Queue()
        self._room = asyncio.Semaphore(ITEMS_UNDER_WAY)
        self._heard_at = time.monotonic()

    def receive(self, item: Visit) -> None:
        self._heard_at = time.monotonic()
        if item.HasField("taken"):
            self._room.release()
        elif self._for_visitor.qsize() > 2 * ITEMS_UNDER_WAY:
            return  # Only a starter that breaks the rules gets here.
        elif not item.HasField("ping"):
            self._for_visitor.put_nowait(item)

    async def run(self, order: Visit) -> None:
        self._send(order)
        helpers = [asyncio.create_task(work) for work in (self._pass_input(), self._ping())]
        try:
            while not (item := await self._for_visitor.get()).HasField("end"):
                await self._stream.write(item)
                self._send(Visit(taken=Empty()))
            await self._stream.write(item)
        finally:
            self._send(Visit(leave=Empty()))
            for helper in helpers:
                helper.cancel()

    async def _pass_input(self) -> None:
        try:
            while (item := await self._stream.read()) is not grpc.aio.EOF:
                if item.WhichOneof("kind") in ("input", "window"):
                    await self._room.acquire()
                    self._send(_checked(item))
        except RequestError as error:
            self._end(str(error))
        except grpc.aio.BaseError:
            self._end("the visitor has left.")

    async def _ping(self) -> None:
        while time.monotonic() - self._heard_at < SILENCE_SECONDS:
            await asyncio.sleep(PING_SECONDS)
            self._send(Visit(ping=Empty()))
        self._end("the job's machine does not answer.")

    def _end(self, problem: str) -> None:
        self._for_visitor.put_nowait(Visit(end=VisitEnd(problem=problem)))

    def _send(self, item: Visit) -> None:
        item.id, item.run_id = self.id, self._run_id
        self._tell(self.startd, item)


def _checked(item: Visit) -> Visit:
    if item.ByteSize() > _MOST_ITEM_BYTES:
        raise RequestError(f"a visit's messages may have {_MOST_ITEM_BYTES} bytes at most.")
    return item


def _not_running(job: Job) -> VisitEnd:
    if job.state is JobState.IDLE:
        problem = f"job {job} is not running: it is idle. To see why: condor_q -analyze {job}"
    elif job.state is JobState.HELD:
        problem = f"job {job} is not running: it is held. {typed.text(job.ad, 'HoldReason')}"
    elif job.state is JobState.REMOVED:
        problem = f"job {job} is not running: it was removed."
    elif job.state is JobState.COMPLETED:
        problem = f"job {job} is not running: it has completed."
    else:
        problem = f"job {job} is being stopped."
    return VisitEnd(problem=wire_text(problem), too_early=job.state is JobState.IDLE)
