"""Wires the gridmanager together, and answers `kuntur pilots list`."""

import asyncio
import logging
import time
from contextlib import suppress

from condorfiles.config import Config
from daemoncore.daemon import Daemon
from daemoncore.errors import PoolError
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.gate import Gate
from daemoncore.network import Port
from daemoncore.pilots.sites import Route
from daemoncore.wire import pilots_pb2
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.lifeline_pb2 import Order
from daemoncore.wire.pilots_pb2 import Overview
from daemoncore.wire.server import Server, rpc
from gridmanager.pilots.blocks import BlockState
from gridmanager.pilots.core import Core
from gridmanager.pilots.driver import Driver
from gridmanager.pilots.gauges import pilot_gauges
from gridmanager.pilots.overview import overview
from gridmanager.pilots.pool import Pool
from gridmanager.pilots.store import Store

_REST_FACTOR = 10  # In a very large pool, looks take this small a part of the time.
_HURRIED_SECONDS = 0.25
_ENDING_SECONDS = 15  # At a stop, for blocks whose sites have taken the order.

_log = logging.getLogger(__name__)


class Service:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._pool = daemon, Pool(daemon)
        self._store = Store(daemon.folder, sync=daemon.config.flag("CONDOR_FSYNC"))
        self._core = Core(daemon.config, self._store.blocks(), self._store.served(), time.time())
        self._drivers: dict[Route, Driver] = {}
        self._wake = asyncio.Event()
        daemon.on_reconfig.append(self._on_reconfig)
        daemon.meters.sources.append(lambda: pilot_gauges(self._core))

    @rpc(Level.READ)
    async def list(self, _caller: Caller, _request: Empty) -> Overview:
        return overview(self._core, time.time())

    async def run(self) -> None:
        core, trouble = self._core, ""
        while True:
            self._wake.clear()
            self._act()
            began = time.monotonic()
            # One worker of each site's newest block shows what the next will be like.
            sampled = {block.site: block.tag for block in core.blocks.values() if block.workers}
            at_jobs = bool(core.suppliers) and not core.is_stopping
            try:
                look = await asyncio.to_thread(self._pool.look, sampled.values(), at_jobs=at_jobs)
            except PoolError as error:
                if trouble != (trouble := str(error)):
                    _log.info("Can't look at the pool: %s", error)
                core.on_blind(time.time())
                began = time.monotonic()
            else:
                core.on_look(look, time.time())
            self._act()
            seconds = self._daemon.config.number("PILOT_INTERVAL")
            if any(block.state is BlockState.DRAINING for block in core.blocks.values()):
                seconds = min(seconds, _HURRIED_SECONDS)
            seconds = max(seconds, min(60, _REST_FACTOR * (time.monotonic() - began)))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), seconds)

    async def stop(self) -> None:
        """What is left then is for `kuntur down`, and for the next gridmanager."""
        for driver in self._drivers.values():
            driver.try_again()
        unsettled_at = time.monotonic()
        while self._daemon.stop_order != Order.STEP_ASIDE:
            self._core.stop(self._daemon.stop_order, time.time())
            self._act()
            if any(block.state is BlockState.DRAINING for block in self._core.blocks.values()):
                self._wake.set()
            hopeful = [block for block in self._core.blocks.values() if not block.is_stuck]
            if not all(each.is_cancelled or each.state is BlockState.ENDED for each in hopeful):
                unsettled_at = time.monotonic()
            if not hopeful or time.monotonic() > unsettled_at + _ENDING_SECONDS:
                return
            await asyncio.sleep(0.1)

    def _on_reconfig(self, config: Config) -> None:
        self._core.configure(config, time.time())
        self._act()
        self._wake.set()

    def _act(self) -> None:
        self._commit()
        for route in {block.route for block in self._core.blocks.values()}:
            if route not in self._drivers:
                driver = Driver(route, self._daemon, self._core, self._pool, self._commit)
                self._drivers[route] = driver
                self._daemon.spawn(self._drive(route))
            self._drivers[route].wake()

    async def _drive(self, route: Route) -> None:
        await self._drivers[route].run()
        del self._drivers[route]

    def _commit(self) -> None:
        self._store.save(self._core.blocks.values(), self._core.served)


async def serve(daemon: Daemon) -> None:
    service, server = Service(daemon), Server()
    address = server.listen(daemon.login, Port())
    server.add_public(pilots_pb2, service, Gate(daemon))
    server.follow(daemon)
    await server.start()
    daemon.spawn(service.run())
    daemon.ready(address)
    await daemon.stopping.wait()
    await service.stop()
