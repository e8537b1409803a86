"""The collector's RPCs."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from functools import partial

from classad import ClassAd, ClassAdException
from classad.packing import pack
from collector.attendance import Attendance
from collector.gauges import pool_gauges
from collector.orders import OrderRelay
from collector.queries import answers
from collector.registry import Registry
from collector.settings import Settings
from daemoncore.errors import DeniedError, PoolError
from daemoncore.identity.caller import Caller, Level
from daemoncore.wire.collector_pb2 import (
    AdChange,
    AdKind,
    AdQuery,
    Advertisement,
    CodOrder,
    MachineOrder,
    MasterOrders,
    OrderAnswer,
    Outcomes,
)
from daemoncore.wire.common_pb2 import Answer, Empty
from daemoncore.wire.link import Stream
from daemoncore.wire.server import rpc

# A query that nobody reads keeps one answer of about 1 MiB.
MAX_QUERIES_PER_CALLER = 64

_log = logging.getLogger(__name__)


class CollectorService:
    def __init__(self, name: str, own_ad: ClassAd, settings: Settings) -> None:
        self._registry, self._own_ad = Registry(), own_ad
        self.attendance = Attendance(settings, self._registry)
        self._orders = OrderRelay(name, self.attendance.present, self._registry)
        self.attendance.on_answer = self._orders.on_answer
        self._queries: dict[tuple[str, str], set[object]] = {}  # By user and machine.
        self._controls = 0
        self.gauges = partial(pool_gauges, self._registry)

    @rpc(Level.READ)
    async def find(self, caller: Caller, request: AdQuery) -> AsyncIterator[Answer]:
        if caller.pool and request.kind != AdKind.SLOT_AD:  # Requests show what is in the queues.
            raise DeniedError("another pool's schedd may read only the slots' ads.")
        under_way = self._queries.setdefault((caller.name, caller.machine), set())
        if len(under_way) >= MAX_QUERIES_PER_CALLER:
            raise PoolError(
                f"{caller.name} has {MAX_QUERIES_PER_CALLER} unfinished queries at the collector. "
                "End some, such as those that wait in a pager."
            )
        if request.kind in (AdKind.COLLECTOR_AD, AdKind.ANY_AD):
            self._note_own_ad()
        under_way.add(query := object())
        if task := asyncio.current_task():  # An abandoned generator may be closed much later.
            task.add_done_callback(lambda _task: under_way.discard(query))
        try:
            async for part in answers(self._registry, request.kind, request.query):
                yield part
        finally:
            under_way.discard(query)

    @rpc(Level.ADMINISTRATOR)
    async def advertise(self, caller: Caller, parts: AsyncIterator[Advertisement]) -> Empty:
        self._note_own_ad()
        try:
            async for part in parts:
                await self.attendance.advertised.take(part)
        except (PoolError, ClassAdException) as error:
            _log.warning("From %s: %s", caller.name, error)
            raise
        return Empty()

    @rpc(Level.ADMINISTRATOR)
    async def command(self, _caller: Caller, order: MachineOrder) -> Outcomes:
        return Outcomes(outcomes=[await self._orders.to_startds(order)])

    @rpc(Level.ADMINISTRATOR)
    async def control(self, caller: Caller, orders: MasterOrders) -> Outcomes:
        self._controls += 1
        try:
            return Outcomes(outcomes=await self._orders.to_masters(caller, orders))
        finally:
            asyncio.get_running_loop().call_later(0.2, self._end_control)  # The reply has left.

    @rpc(Level.WRITE)
    async def demand(self, caller: Caller, order: CodOrder) -> OrderAnswer:
        return await self._orders.on_demand(caller, order)

    @rpc(Level.DAEMON)
    async def attend(self, caller: Caller, stream: Stream) -> None:
        await self.attendance.attend(caller, stream)

    async def finish(self) -> None:
        """An order that stops this collector is still to be confirmed."""
        for _ in range(100):
            if self._controls:
                await asyncio.sleep(0.02)

    def own_ads(self) -> list[ClassAd]:
        uptime = int(time.monotonic() - self.attendance.began_at)
        self._own_ad.update(self._registry.totals(), DaemonUptime=uptime)
        return [self._own_ad]

    def _note_own_ad(self) -> None:
        [ad] = self.own_ads()
        self._registry.apply(AdChange(kind=AdKind.COLLECTOR_AD, attributes=pack(ad)))

    def _end_control(self) -> None:
        self._controls -= 1
