"""Who does the file work in SPOOL: threads of the schedd, or a porter that runs as the owner."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from google.protobuf.message import DecodeError

from daemoncore.accounts import launcher_line
from daemoncore.errors import PoolError
from daemoncore.lifeline import Lifeline
from daemoncore.transfer.shelf import Shelf
from daemoncore.transfer.spool import jobs_folder
from daemoncore.transfer.threads import Threads
from daemoncore.wire.spool_pb2 import ShelfAnswer, ShelfOrder

Ask = Callable[[ShelfOrder], Awaitable[ShelfAnswer]]

_PATIENCE_SECONDS = 600


class Porters:
    def __init__(self, spool: Path, log: Path) -> None:
        self.act_as_owners = launcher_line() is not None
        self._spool, self._log = spool.absolute(), log
        self._threads = Threads("spool", 8)

    def folder_of(self, owner: str) -> Path:
        if self.act_as_owners:  # As the launcher names it.
            return jobs_folder(self._spool.resolve() / "accounts" / owner)
        return jobs_folder(self._spool)

    def owners_with_jobs(self) -> list[str]:
        """We can't look into their folders, but one with two links has no folder in it."""
        return [each.name for each in self._spool.glob("accounts/*") if each.stat().st_nlink != 2]

    @asynccontextmanager
    async def hire(self, owner: str) -> AsyncIterator[Ask]:
        """Raises PoolError, also from what it yields, if the owner's porter fails."""
        if not self.act_as_owners:
            with closing(Shelf(self.folder_of(owner))) as shelf:
                yield lambda order: self._threads.complete(shelf.obey, order)
            return
        from daemoncore.launched import Launched

        trouble = f"the schedd can't reach the spooled files of {owner}"
        ours, theirs = socket.socketpair()
        with theirs, closing(Lifeline(ours)) as line:
            try:
                porter = Launched("porter", owner, theirs, self._log)
            except OSError as error:
                raise PoolError(f"{trouble}: {error}.") from None
            theirs.close()

            async def ask(order: ShelfOrder) -> ShelfAnswer:
                line.send(order)
                with suppress(TimeoutError, DecodeError, StopAsyncIteration):
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        return ShelfAnswer.FromString(await anext(answers))
                raise PoolError(f"{trouble}. See {self._log}, and try again.")

            answers = line.messages()
            try:
                yield ask
            finally:
                await asyncio.shield(porter.reap())
