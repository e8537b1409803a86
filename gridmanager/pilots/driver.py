"""Brings one site's queue in line with the blocks' states, a command at a time."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf

from daemoncore.daemon import Daemon
from daemoncore.errors import PoolError
from daemoncore.pilots.sites import Route
from gridmanager.batch.adapter import Adapter, RejectedError, SiteError, State
from gridmanager.pilots.blocks import Block, BlockState
from gridmanager.pilots.core import Core
from gridmanager.pilots.pool import Pool
from gridmanager.pilots.tasks import adapter_for, task_for

_FIRST_POLL_SECONDS = 0.25  # After a change. The waits then double.

_log = logging.getLogger(__name__)


class Driver:
    def __init__(
        self, route: Route, daemon: Daemon, core: Core, pool: Pool, commit: Callable[[], None]
    ) -> None:
        self._route, self._daemon, self._core, self._pool = route, daemon, core, pool
        self._commit = commit
        self._opened: Adapter | None = None
        self._wake = asyncio.Event()
        self._poll_at, self._poll_seconds = 0.0, _FIRST_POLL_SECONDS
        self._extended_at = -inf
        self._error = ""
        self._dismissed: set[str] = set()
        self._tried: set[str] = set()  # To cancel.

    def wake(self) -> None:
        self._wake.set()

    def try_again(self) -> None:
        """Without the wait that a failure has brought."""
        self._tried.clear()
        for block in self._blocks():
            block.is_stuck = False

    async def run(self) -> None:
        """Until the route has no block."""
        while self._blocks():
            self._wake.clear()
            try:
                await self._turn()
            except (PoolError, OSError) as error:
                _log.warning("%s", error)
                await asyncio.sleep(1)
            self._commit()
            with suppress(TimeoutError):
                seconds = self._daemon.config.number("PILOT_INTERVAL")
                seconds = min(seconds, max(0.05, self._poll_at - time.monotonic()))
                await asyncio.wait_for(self._wake.wait(), seconds)

    async def _turn(self) -> None:
        await self._extend_invites()
        await self._drain()
        while new := self._blocks(BlockState.NEW):
            await self._submit(new[0])
        is_urgent = {block.tag for block in self._blocks(BlockState.CANCELLING)} - self._tried
        if is_urgent:
            self._tried |= is_urgent
            self._poll_seconds = _FIRST_POLL_SECONDS
        if is_urgent or time.monotonic() >= self._poll_at:
            await self._ask_site()
        await self._clear_away()

    async def _submit(self, block: Block) -> None:
        core, site = self._core, self._core.suppliers[block.site].site
        block.advance(BlockState.SUBMITTING, time.time())
        self._commit()
        try:
            invite = await asyncio.to_thread(self._pool.invite, block.tag, block.nodes)
            task = task_for(block, site, invite, self._daemon.config.number("PILOT_LOST_TIMEOUT"))
            site_id = await self._adapter().submit(task)
        except (PoolError, OSError) as error:
            is_certain = isinstance(error, RejectedError) or not isinstance(error, SiteError)
            core.on_submit_failed(block, str(error), time.time(), is_certain=is_certain)
        else:
            _log.info("Submitted %s, with %d node(s), as %s.", block.tag, block.nodes, site_id)
            core.on_submitted(block, site_id, time.time())
        self._poll_seconds = _FIRST_POLL_SECONDS
        self._poll_at = time.monotonic() + _FIRST_POLL_SECONDS

    async def _ask_site(self) -> None:
        unwanted = [
            block for block in self._blocks(BlockState.CANCELLING) if not block.is_cancelled
        ]
        known = [b for b in self._blocks() if b.state not in (BlockState.NEW, BlockState.ENDED)]
        errors = []
        for step, blocks in ((self._cancel, unwanted), (self._poll, known)):
            try:
                if blocks:
                    await step(blocks)
            except (PoolError, OSError) as error:
                errors.append(str(error))
                self._core.on_site_error(blocks, str(error), time.time())
        if errors and errors[0] != self._error:
            _log.warning("%s", errors[0])
        elif self._error and not errors:
            self._core.on_site_answers(known, self._error)
        self._error = errors[0] if errors else ""
        longest = self._daemon.config.number("PILOT_POLL_INTERVAL")
        self._poll_seconds = min(longest, 2 * self._poll_seconds)
        self._poll_at = time.monotonic() + self._poll_seconds
        if errors:  # Workers that have lost their pool exit, and so end their block.
            await self._dismiss([block for block in unwanted if not block.is_cancelled])

    async def _cancel(self, blocks: list[Block]) -> None:
        self._commit()
        await self._adapter().cancel([block.tag for block in blocks])
        for block in blocks:
            block.is_cancelled, block.is_stuck = True, False

    async def _poll(self, blocks: list[Block]) -> None:
        reports = await self._adapter().poll([block.tag for block in blocks])
        for block in blocks:
            report = reports.get(block.tag)
            is_sudden = report and report.state is State.ENDED and not block.state.is_leaving
            words = await self._adapter().last_words(block.tag) if is_sudden else ""
            self._core.on_report(block, report, time.time(), words)

    async def _drain(self) -> None:
        async def tell(machine: str, reason: str) -> None:
            try:
                await asyncio.to_thread(self._pool.drain, machine, reason)
            except PoolError as error:
                _log.info("Can't drain %s: %s", machine, error)

        blocks = [block for block in self._blocks(BlockState.DRAINING) if not block.is_closed]
        await asyncio.gather(*(tell(w.machine, b.note) for b in blocks for w in b.workers))
        for block in blocks:
            block.is_closed = True

    async def _extend_invites(self) -> None:
        """A block may wait for days, and its invite is good only while somebody waits for it."""
        due_at = self._extended_at + self._daemon.config.number("PILOT_INVITE_LIFETIME") / 3
        tags = [block.tag for block in self._blocks() if block.state.awaits_workers]
        if tags and time.monotonic() >= due_at:
            await asyncio.to_thread(self._pool.extend, tags)
            self._extended_at = time.monotonic()

    async def _dismiss(self, blocks: list[Block]) -> None:
        if tags := {block.tag for block in blocks} - self._dismissed:
            await asyncio.to_thread(self._pool.dismiss, tags)
            self._dismissed |= tags

    async def _clear_away(self) -> None:
        if not (ended := self._blocks(BlockState.ENDED)):
            return
        self._commit()
        await self._dismiss(ended)
        tags = {block.tag for block in ended}
        try:
            await self._adapter().forget(tags)
        except (PoolError, OSError) as error:
            _log.warning("Some files of %s may be left: %s", ", ".join(sorted(tags)), error)
        for tag in tags:
            _log.info("%s has ended.", tag)
            del self._core.blocks[tag]
        self._dismissed -= tags
        self._tried -= tags

    def _adapter(self) -> Adapter:
        patience_seconds = self._daemon.config.number("PILOT_COMMAND_TIMEOUT")
        self._opened = self._opened or adapter_for(self._route, patience_seconds)
        return self._opened

    def _blocks(self, state: BlockState | None = None) -> list[Block]:
        own = (block for block in self._core.blocks.values() if block.route == self._route)
        return [block for block in own if state in (None, block.state)]
