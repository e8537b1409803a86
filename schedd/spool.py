"""The jobs' folders in SPOOL: inputs that come with a submission, and outputs that wait there."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from classad import ClassAd, Value
from classad.typed import text
from condorfiles.submit.nodes import NODE_MARK
from daemoncore.backup_lock import outwait_backup
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError, PoolError, RequestError
from daemoncore.identity.caller import Caller, Level
from daemoncore.logs import log_path
from daemoncore.transfer.plan import Plan, is_url, own_plugins
from daemoncore.transfer.shelf import ERROR, JOB_ID, OUTPUT, OUTPUTS, Shelf
from daemoncore.transfer.spool import (
    AS_SUBMITTED,
    INPUTS,
    NODE_ERROR,
    NODE_OUTPUT,
    PROGRAM,
    STANDARD_INPUT,
    is_spooled,
)
from daemoncore.transfer.threads import Threads
from daemoncore.wire.common_pb2 import Empty, JobId
from daemoncore.wire.files_pb2 import Parcel
from daemoncore.wire.server import rpc
from daemoncore.wire.spool_pb2 import ShelfAnswer, ShelfOrder
from schedd.job_events import log_of
from schedd.jobs import Job
from schedd.porters import Ask, Porters
from schedd.queue import JobQueue

_KEY_FILES = ("EC2AccessKeyId", "EC2SecretAccessKey")  # They stay with the user.
_MOST_TIDYING = 2
_TIDYING_SECONDS = 60

_log = logging.getLogger(__name__)


class Spool:
    def __init__(self, daemon: Daemon, queue: JobQueue) -> None:
        config = daemon.config
        self._spool, self._sync = config.path("SPOOL"), config.flag("CONDOR_FSYNC")
        self._spawn, self._queue = daemon.spawn, queue
        self._porters = Porters(self._spool, log_path(config.path("LOG"), "shadow"))
        self._doomed: dict[str, list[str]] = {}  # By owner, while a task is removing them.
        self._tidying: dict[str, asyncio.Task[None]] = {}
        self._waiting_room = Threads("backup", 1)

    def remove(self, owner: str, job_id: str) -> None:
        if owner not in self._doomed:
            self._doomed[owner] = []
            self._spawn(self._remove_doomed(owner))
        self._doomed[owner].append(job_id)

    def remove_strays(self) -> None:
        """What a crash has left. Before any submission, since its cluster id may come again."""
        if self._porters.act_as_owners:
            turns = asyncio.Semaphore(_MOST_TIDYING)
            for owner in self._porters.owners_with_jobs():
                self._tidying[owner] = self._spawn(self._tidy(owner, turns))
            return
        shelf = Shelf(self._porters.folder_of(""))
        for job_id in self._strays(shelf.job_ids()):
            shelf.remove(job_id)

    @asynccontextmanager
    async def intake(self, owner: str) -> AsyncIterator["Intake"]:
        """Unless the block ends well, nothing stays."""

        async def hire() -> Ask:
            if tidying := self._tidying.get(owner):
                await asyncio.shield(tidying)
            return await stack.enter_async_context(self._porters.hire(owner))

        stack = AsyncExitStack()
        intake = Intake(self._porters.folder_of(owner), hire, stack.aclose, sync=self._sync)
        try:
            async with stack:
                yield intake
        except BaseException:
            for job_id in intake.job_ids:
                self.remove(owner, job_id)
            raise

    @rpc(Level.WRITE)
    async def fetch_outputs(self, caller: Caller, request: JobId) -> AsyncIterator[Parcel]:
        job = self._queue.get(request.cluster, request.proc)
        if not (job and is_spooled(job.ad)):
            raise RequestError("it is not in the queue, or was not submitted with -spool.")
        owner = job.cluster.owner
        if not caller.is_owner(owner):  # An admin would write wherever the ad says.
            raise DeniedError(f"it belongs to {owner}, and only its owner can fetch its files.")
        async with self._porters.hire(owner) as ask:
            answer = ShelfAnswer()
            while not answer.parcel.last:
                answer = await ask(ShelfOrder(job_id=str(job), fetch=Empty()))
                if answer.problem:
                    raise PoolError(
                        f"the schedd can't read '{answer.problem_path}': {answer.problem}."
                    )
                yield answer.parcel

    def _strays(self, names: Iterable[str]) -> list[str]:
        ids = filter(None, map(JOB_ID.fullmatch, names))
        return [each[0] for each in ids if not self._queue.get(int(each[1]), int(each[2]))]

    async def _tidy(self, owner: str, turns: asyncio.Semaphore) -> None:
        with _logging_failure():
            async with turns, asyncio.timeout(_TIDYING_SECONDS), self._porters.hire(owner) as ask:
                for job_id in self._strays((await ask(ShelfOrder(list=Empty()))).job_ids):
                    await ask(ShelfOrder(job_id=job_id, remove=Empty()))

    async def _remove_doomed(self, owner: str) -> None:
        """What fails here is a stray for the next schedd."""
        while job_ids := self._doomed[owner]:
            self._doomed[owner] = []
            await self._waiting_room.run(outwait_backup, self._spool)
            with _logging_failure():
                async with self._porters.hire(owner) as ask:
                    for job_id in job_ids:
                        await ask(ShelfOrder(job_id=job_id, remove=Empty()))
        del self._doomed[owner]


class Intake:
    """The inputs of one submission, job after job."""

    def __init__(
        self,
        folder: Path,
        hire: Callable[[], Awaitable[Ask]],
        dismiss: Callable[[], Awaitable[None]],
        *,
        sync: bool,
    ) -> None:
        self.job_ids: list[str] = []
        self._folder, self._hire, self._dismiss, self._sync = folder, hire, dismiss, sync
        self._ask: Ask | None = None
        self._unfinished: Job | None = None

    async def add(self, job: Job, parcel: Parcel) -> None:
        if self._unfinished is None:
            _redirect(job.ad, self._folder / str(job), os.fsdecode(log_of(job)))
            self.job_ids.append(str(job))
        elif self._unfinished is not job:
            raise RequestError("the inputs are out of order. Nothing was queued.")
        self._unfinished = None if parcel.last else job
        await self._order(ShelfOrder(job_id=str(job), store=parcel))

    async def finish(self) -> None:
        """After this, leaving the block waits for nothing, so a commit can come in between."""
        if self._unfinished:
            raise RequestError("the inputs broke off. Nothing was queued.")
        if self.job_ids and self._sync:
            await self._order(ShelfOrder(sync=Empty()))
        await self._dismiss()

    async def _order(self, order: ShelfOrder) -> None:
        self._ask = self._ask or await self._hire()
        if (answer := await self._ask(order)).problem:
            raise PoolError(
                f"the schedd can't spool '{answer.problem_path}': {answer.problem}. "
                "Nothing was queued."
            )


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except (PoolError, TimeoutError) as error:
        _log.warning("Leaving folders in SPOOL: %s", str(error) or "a porter does not answer.")


def _redirect(ad: ClassAd, folder: Path, log: str) -> None:
    """Points a job at its files in SPOOL. What is at a URL, or goes to one, is left so."""
    plan = Plan.of(ad)
    remaps = {name: target for name, target in plan.remaps.items() if is_url(target)}
    if plan.destination:  # It gets all but what is remapped to a full path, which has to wait here.
        remaps = {
            name: str(folder / OUTPUTS / name) if os.path.isabs(target) else target
            for name, target in plan.remaps.items()
        }
    values = {
        "Iwd": str(folder / OUTPUTS),
        # Relative, since the path of SPOOL may have a comma in it.
        "TransferInput": ",".join([f"../{INPUTS}/", *filter(is_url, plan.inputs)]),
        "TransferOutputRemaps": ";".join("=".join(map(_escaped, pair)) for pair in remaps.items()),
        "ShouldTransferFiles": "YES",
    }
    if plugins := own_plugins(ad):
        values["TransferPlugins"] = ";".join(
            f"{method}={path if is_url(path) else f'../{INPUTS}/{plan.arrival_name(path)}'}"
            for method, path in plugins.items()
        )
    for name in _KEY_FILES:
        if path := text(ad, name):
            values[name] = os.path.join(plan.folder, path)
    joined = plan.standard_output if plan.error_joins_output else ""
    output = f"{OUTPUTS}/{NODE_OUTPUT}{NODE_MARK}" if NODE_MARK in plan.standard_output else OUTPUT
    error = f"{OUTPUTS}/{NODE_ERROR}{NODE_MARK}" if NODE_MARK in plan.standard_error else ERROR
    streams = (
        ("Out", plan.standard_output, output),
        ("Err", plan.standard_error or joined, output if joined else error),
    )
    for name, path, spooled in (
        ("Cmd", plan.executable, f"{PROGRAM}/{os.path.basename(plan.executable)}"),
        ("In", plan.standard_input, f"{STANDARD_INPUT}/{os.path.basename(plan.standard_input)}"),
        ("x509userproxy", plan.proxy, f"{INPUTS}/{os.path.basename(plan.proxy)}"),
        *(() if plan.destination else streams),  # There they go by their own names.
    ):
        if path and not is_url(path):
            values[name] = str(folder / spooled)
    if log:
        ad["UserLog"] = log
    for name, value in values.items():
        ad[f"{AS_SUBMITTED}{name}"] = ad.stored(name, Value.Undefined)
        ad[name] = value


def _escaped(name: str) -> str:
    return "".join(f"\\{each}" if each in "\\;=" else each for each in name)
