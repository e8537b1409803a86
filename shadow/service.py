"""Serves the files of the runs that the schedd has announced."""

import asyncio
import errno
from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from functools import partial
from typing import Any

from classad import ClassAd
from daemoncore.daemon import Daemon
from daemoncore.errors import RequestError, UnreachableError
from daemoncore.identity.caller import Caller, Level
from daemoncore.transfer import placing, staging
from daemoncore.transfer.bulk import BulkLine
from daemoncore.transfer.convoys import Convoys
from daemoncore.transfer.parcels import (
    Offer,
    Packer,
    ends_inside_file,
)
from daemoncore.transfer.plan import Plan
from daemoncore.transfer.spool import job_folder, jobs_folder
from daemoncore.transfer.threads import Threads
from daemoncore.wire.files_pb2 import FromSandbox, Parcel, Piece, ToSandbox
from daemoncore.wire.jobs import unpack_job
from daemoncore.wire.link import Stream
from daemoncore.wire.server import rpc
from daemoncore.wire.shadows_pb2 import Expect, Outputs, Turn
from shadow import inputs
from shadow.checkpoints import Checkpoint
from shadow.expected import Expected, ExpectedRuns
from shadow.full_spool import put_off_if_full
from shadow.s3_keys import read_s3_keys
from shadow.turns import Turns

_Line = BulkLine[FromSandbox] | None

_STARTER = Caller("a starter", "starter", frozenset({Level.DAEMON}))


class FileService:
    def __init__(self, daemon: Daemon, turns: Turns) -> None:
        self._daemon, self._turns = daemon, turns
        self._threads = Threads("files")
        self._convoys = Convoys(self._threads)
        self._runs = ExpectedRuns()
        self._discards: set[asyncio.Task[None]] = set()
        self.on_checkpoint: Callable[[str], None] = lambda _run_id: None

    def expect(self, order: Expect) -> None:
        self._runs.add(order)

    def close_run(self, run_id: str) -> Expected | None:
        return self._runs.close(run_id)

    def discard(self, outputs: Outputs) -> None:
        task = self._daemon.spawn(self._discard(outputs, self.close_run(outputs.run_id)))
        self._discards.add(task)
        task.add_done_callback(self._discards.discard)

    async def finish_discards(self) -> None:
        while self._discards:
            await asyncio.wait(self._discards)

    def authenticate(self, token: str) -> Caller:
        self._runs.require(token)
        return _STARTER

    @rpc(Level.DAEMON)
    async def exchange(self, _caller: Caller, stream: Stream) -> None:
        """A transfer may be called off, but not its write: gRPC can't end a call that has one
        pending, and the starter would wait on that call for ever."""
        writing: asyncio.Future[None] | None = None

        async def write(message: Any) -> None:
            nonlocal writing
            writing = asyncio.ensure_future(stream.write(message))
            await asyncio.shield(writing)

        try:
            await self.serve(Stream(stream.read, write))
        except UnreachableError:
            if writing:
                await asyncio.wait([writing])
            raise

    async def serve(self, stream: Stream, line: _Line = None) -> None:
        """`line` is what carries the stream, unless gRPC does."""
        while isinstance(request := await stream.read(), FromSandbox):
            key = (
                request.fetch
                or request.stage
                or request.s3_keys
                or request.fetch_checkpoint
                or request.save_checkpoint
            )
            run = await self._runs.take_over(key)
            if request.fetch_checkpoint or request.save_checkpoint:
                await self._carry_out(run, self._move_checkpoint(run, request, stream))
                continue
            if request.s3_keys:
                await stream.write(await self._threads.run(read_s3_keys, unpack_job(run.job)))
                continue
            if request.fetch:
                offer = partial(inputs.offer, request.cache_bytes, unpack_job(run.job))
                await self._carry_out(run, self._send_inputs(run.plan, offer, stream, line))
            else:
                await self._carry_out(run, self._stage(run, request.parcel, stream, line))

    async def run_errand(self, request: FromSandbox) -> ToSandbox | None:
        """Nothing, if it takes more than one parcel."""
        run = await self._runs.take_over(request.fetch or request.stage)
        if request.fetch:
            return await self._convoys.run(partial(inputs.read_if_small, run.plan))
        if not request.parcel.last:
            return None
        run.transfer = asyncio.current_task()
        upload = self._begin_upload(run)
        unpacking = self._convoys.run(partial(upload.unpack, request.parcel))
        try:
            await asyncio.shield(unpacking)
        except BaseException:
            await asyncio.wait([unpacking])
            await self._threads.run(upload.abandon)
            raise
        return await self._end_upload(run, upload)

    async def _carry_out(self, run: Expected, work: Coroutine[Any, Any, None]) -> None:
        transfer = run.transfer = asyncio.create_task(work)
        try:
            await asyncio.wait([transfer])
        finally:
            if run.transfer is transfer:
                run.interrupt()
        if transfer.cancelled():
            raise UnreachableError("the transfer was called off.")
        transfer.result()

    async def _send_inputs(self, plan: Plan, offer: Offer, stream: Stream, line: _Line) -> None:
        if message := await self._threads.run(inputs.read_if_small, plan):
            await stream.write(message)
        else:
            async with self._turns.take(Turn.UPLOAD):
                await self._send_all(Packer(inputs.sources(plan), offer), stream, line)

    async def _send_all(self, packer: Packer, stream: Stream, line: _Line) -> None:
        def read() -> ToSandbox:
            message = ToSandbox()
            packer.fill(message.parcel)
            return message

        reading = self._threads.run(read)
        while True:
            message = await reading
            if packer.problem:
                await stream.write(ToSandbox(failure=inputs.hold_for(packer.problem)))
                return
            if message.parcel.last:
                await stream.write(message)
                return
            if message.parcel.pieces[-1].kind == Piece.OFFER:
                await stream.write(message)
                if not isinstance(answer := await stream.read(), FromSandbox):
                    raise RequestError("an offer was not answered.")
                packer.declined = answer.cached
                reading = self._threads.run(read)
            elif line and ends_inside_file(message.parcel):
                await stream.write(message)
                await line.pour(packer)
                reading = self._threads.run(read)
            else:
                reading = self._threads.run(read)  # While this one is on its way.
                await stream.write(message)

    async def _stage(self, run: Expected, parcel: Parcel, stream: Stream, line: _Line) -> None:
        upload = self._begin_upload(run)
        try:
            async with nullcontext() if parcel.last else self._turns.take(Turn.DOWNLOAD):
                while not parcel.last:
                    if line and ends_inside_file(parcel):
                        await self._threads.complete(upload.unpack, parcel)
                        await line.drain(upload.unpacker, despite_problems=True)
                        parcel = await _next_parcel(stream)
                    else:
                        async with self._threads.beside(upload.unpack, parcel):
                            parcel = await _next_parcel(stream)
                await self._threads.complete(upload.unpack, parcel)
        except BaseException:
            await asyncio.shield(self._threads.run(upload.abandon))
            raise
        await stream.write(await self._end_upload(run, upload))

    def _begin_upload(self, run: Expected) -> staging.Staging:
        return staging.Staging(run.run_id, run.plan, sync=self._daemon.config.flag("CONDOR_FSYNC"))

    async def _end_upload(self, run: Expected, upload: staging.Staging) -> ToSandbox:
        if (problem := upload.problem) and problem.errno == errno.ENOSPC:
            spool = self._daemon.config.path("SPOOL")
            if run.plan.folder.startswith(f"{jobs_folder(spool)}/"):
                await self._threads.run(upload.abandon)
                await self._threads.run(put_off_if_full, spool, problem.errno)
        run.receipt = upload.receipt
        return ToSandbox(staged=run.receipt, failure=upload.failure)

    async def _move_checkpoint(self, run: Expected, request: FromSandbox, stream: Stream) -> None:
        config = self._daemon.config
        folder = job_folder(config.path("SPOOL"), unpack_job(run.job))
        checkpoint = Checkpoint(folder, run.run_id, self._threads, sync=config.flag("CONDOR_FSYNC"))
        if request.fetch_checkpoint:
            await checkpoint.send(stream, self._turns.take(Turn.UPLOAD))
        else:
            async with nullcontext() if request.parcel.last else self._turns.take(Turn.DOWNLOAD):
                await checkpoint.receive(request, stream)
            if checkpoint.is_saved:
                self.on_checkpoint(run.run_id)

    async def _discard(self, outputs: Outputs, run: Expected | None) -> None:
        if run and (transfer := run.interrupt()):
            await asyncio.wait([transfer])
        job = run.job if run else outputs.job
        plan = Plan.of(unpack_job(job)) if job.cluster else Plan.of(ClassAd())
        receipt = outputs.staged + b"\0" + (run.receipt if run else b"")
        await self._threads.run(placing.discard, outputs.run_id, plan, receipt)


async def _next_parcel(stream: Stream) -> Parcel:
    if not isinstance(message := await stream.read(), FromSandbox):
        raise RequestError("the upload ended early.")
    return message.parcel
