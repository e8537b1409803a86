"""Wires the schedd together."""

import asyncio
import logging
import time
from functools import partial

from condorfiles.config import Config
from daemoncore.clients.collector_link import CollectorLink
from daemoncore.daemon import Daemon, run
from daemoncore.identity.gate import Gate
from daemoncore.identity.hearsay import Hearsay
from daemoncore.metrics.seats import Seats
from daemoncore.network import contact_for, port_of
from daemoncore.wire import (
    claims_pb2,
    dedicated_pb2,
    grid_pb2,
    queue_pb2,
    shadows_pb2,
    spool_pb2,
    starters_pb2,
    visits_pb2,
)
from daemoncore.wire.collector_pb2 import AdKind
from daemoncore.wire.lifeline_pb2 import Order
from daemoncore.wire.run_pb2 import ShadowRoute
from daemoncore.wire.server import Server
from schedd.advertising import Advertiser
from schedd.central_log import CentralLogWriter
from schedd.core import Core
from schedd.effects import Action, EmptySpool, TellGrid, TellShadow, TellStartd
from schedd.flocking.travels import Travels
from schedd.gauges import queue_gauges
from schedd.grid.service import GridService
from schedd.housekeeping import Housekeeping
from schedd.local_jobs import LOCAL_PEER_PREFIX
from schedd.local_machine import LocalMachine
from schedd.outbox import POOL
from schedd.parallel.planning import Planning
from schedd.pool_news import PoolNews
from schedd.pump import Pump
from schedd.service import QueueService
from schedd.settings import Settings
from schedd.shadows import Shadows
from schedd.slices import Slices
from schedd.spool import Spool
from schedd.startds import Startds
from schedd.store import Store
from schedd.tunnel import Tunnel
from schedd.visits import Visits

_TICK_SECONDS = 0.5
_COLLECTOR_PATIENCE_SECONDS = 10
_LAST_EVENTS_SECONDS = 5

_log = logging.getLogger("schedd")


async def serve(daemon: Daemon) -> None:
    config = daemon.config
    store = Store(
        config.path("SPOOL") / "queue.sqlite",
        daemon.folder.private,
        sync=config.flag("CONDOR_FSYNC"),
    )
    server = Server()
    server.follow(daemon)
    address = server.listen(daemon.login, port_of(config, "SCHEDD_PORT"))
    contact = contact_for(config, address)
    core = Core(store.load(), contact, store.recipe)
    core.configure(Settings.of(config))
    _log.info("The queue has %d job(s), %d running.", core.queue.owned.total(), core.runs.count)
    spool = Spool(daemon, core.queue)
    spool.remove_strays()

    def reconfigure(config: Config) -> None:
        core.configure(Settings.of(config))

    def wake() -> None:
        pump.wake()

    def carry_out(action: Action) -> None:
        if isinstance(action, TellStartd) and action.peer.startswith(LOCAL_PEER_PREFIX):
            local_machine.send(action.peer, action.item)
        elif isinstance(action, TellStartd):
            startds.send(action.peer, shadows.with_owner_uid(action.peer, action.item))
        elif isinstance(action, TellShadow) and action.peer == POOL:
            central_log.add(action.item.deliver)
        elif isinstance(action, TellShadow):
            shadows.send(action.peer, action.item)
        elif isinstance(action, TellGrid):
            grid.crew.send(action.peer, action.item)
        elif isinstance(action, EmptySpool):
            spool.remove(action.owner, action.peer)
        elif not action.peer.startswith(LOCAL_PEER_PREFIX):  # No collector could call that.
            travels.on_word_sent(action.item)
            collector.tell(action.item)

    async def find_shadow(owner: str) -> str:
        return await shadows.crew.address(owner) if core.runs.needs_shadow(owner) else ""

    tunnel = Tunnel(port_of(config, "TRANSFER_PORT"), find_shadow)
    route = ShadowRoute(address=tunnel.address, authority_pem=daemon.login.authority_pem)
    slices = Slices()
    core.dispatcher.has_backlog = slices.has_backlog
    news = PoolNews(core, slices, wake, Hearsay(daemon).heeds)
    collector = CollectorLink(daemon, news, watch=[AdKind.NEGOTIATOR_AD])
    travels = Travels(daemon, core, collector, news)
    advertiser = Advertiser(daemon, core, collector, contact)
    pump = Pump(core, store, advertiser, carry_out)
    own_address = server.listen_locally()
    shadows = Shadows(daemon, core, own_address, slices, wake)
    shadows.vouch_in(route)
    local_machine = LocalMachine(daemon, core, own_address, route, wake)
    grid = GridService(daemon, core, own_address, wake)
    planning = Planning(daemon, core.parallel, own_address, wake, travels.leads)
    pump.after_deciding += [local_machine.summon_if_needed, planning.ask_if_due]
    central_log = CentralLogWriter(
        lambda: core.outbox.central_log,
        lambda number: shadows.on_delivered(POOL, shadows_pb2.Delivered(id=number)),
        pump.try_flush,
    )
    daemon.on_reconfig.append(reconfigure)
    far_route = ShadowRoute()
    far_route.CopyFrom(route)
    far_route.address = contact_for(config, route.address)
    startds = Startds(daemon, core.dispatcher, far_route, slices, wake)
    queue = QueueService(daemon, core, store, pump, shadows, address, news.reschedule, spool)

    daemon.meters.sources += [partial(queue_gauges, core, Seats()), shadows.gauges]
    daemon.spawn(Housekeeping(daemon, core, store, wake).run())

    gate = Gate(daemon, travels)
    server.add_public(queue_pb2, queue, gate)
    server.add_public(visits_pb2, Visits(core, wake), gate)
    server.add_public(spool_pb2, spool, gate)
    server.add_public(claims_pb2, startds, gate)
    server.add(shadows_pb2, shadows, shadows.crew.authenticate)
    server.add(starters_pb2, local_machine, local_machine.crew.authenticate)
    server.add(dedicated_pb2, planning, planning.crew.authenticate)
    server.add(grid_pb2, grid, grid.crew.authenticate)
    await server.start()
    for owner in core.outbox.owners:
        shadows.crew.summon(owner)
    advertiser.publish_requests()
    advertiser.publish_totals()
    pump.wake()
    daemon.spawn(tunnel.run())
    daemon.spawn(central_log.run())
    daemon.spawn(collector.run())
    daemon.spawn(_keep_time(daemon, core, pump, travels))
    await collector.wait_synced(_COLLECTOR_PATIENCE_SECONDS)
    daemon.ready(address, advertiser.name)

    # Running jobs go on under their leases, and the next schedd takes them back.
    await daemon.stopping.wait()
    core.dispatcher.starts_jobs = False
    core.parallel.on_stop()
    wake()
    await planning.crew.stop(daemon.stop_order)
    await grid.crew.stop(daemon.stop_order)
    await local_machine.stop()
    while daemon.stop_order == Order.STOP_PEACEFULLY and core.runs.by_startd:
        await asyncio.sleep(_TICK_SECONDS)
    await shadows.written((e.delivery.id for e in core.outbox.entries()), _LAST_EVENTS_SECONDS)
    await shadows.crew.stop(daemon.stop_order)
    pump.try_flush()
    store.close()


async def _keep_time(daemon: Daemon, core: Core, pump: Pump, travels: Travels) -> None:
    began = advertised_at = time.monotonic()
    while True:
        await asyncio.sleep(_TICK_SECONDS)
        core.dispatcher.on_tick(time.monotonic() - began, time.time())
        core.watch.on_tick(time.time())
        travels.on_tick()
        core.parallel.on_tick(time.monotonic() - began)
        overdue = time.monotonic() - advertised_at > daemon.config.number("SCHEDD_INTERVAL")
        has_work = core.is_busy or core.parallel.has_work
        if overdue or has_work or core.effects.actions or core.autoclusters.changed:
            advertised_at = time.monotonic()
            pump.wake()


if __name__ == "__main__":
    run("schedd", serve)
