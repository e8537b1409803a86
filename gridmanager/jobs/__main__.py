"""Tends one owner's grid jobs, as that owner: `python -P -m gridmanager.jobs OWNER`."""

import asyncio
import os
import sys
from contextlib import suppress

from daemoncore.daemon import Daemon, run
from daemoncore.wire import grid_pb2
from daemoncore.wire.channel import Endpoint
from daemoncore.wire.grid_pb2 import GridOrder, GridReport, GridReportBatch
from daemoncore.wire.jobs import unpack_job
from daemoncore.wire.link import Link, dial
from gridmanager.jobs.ledger import Destination, Ledger
from gridmanager.jobs.other_schedd import OtherSchedd
from gridmanager.jobs.site import Site
from gridmanager.jobs.slurm import Slurm
from gridmanager.jobs.tender import Tender

_LAST_ROUND_SECONDS = 3.0


async def serve(daemon: Daemon) -> None:
    owner, link = sys.argv[1], Link[GridReport](GridReportBatch)
    ledger = Ledger(daemon.folder.private / "gridjobs" / owner, daemon.config.flag("CONDOR_FSYNC"))
    tenders: dict[Destination, Tender] = {}
    left_over = dict(ledger.tried)  # Until the schedd speaks of them.

    def interval_seconds() -> float:
        return daemon.config.number("GRIDMANAGER_JOB_PROBE_INTERVAL")

    def open_site(destination: Destination) -> Site:
        config = daemon.config
        if not destination.resource.is_batch:
            return OtherSchedd(lambda: daemon.config, destination)
        patience_seconds = config.number("GRIDMANAGER_GAHP_CALL_TIMEOUT")
        return Slurm(destination.folder, patience_seconds)

    def tender_of(destination: Destination) -> Tender:
        if destination not in tenders:
            site = open_site(destination)
            tenders[destination] = Tender(destination, site, ledger, link.send, interval_seconds)
            daemon.spawn(tenders[destination].run())
        return tenders[destination]

    def obey(order: GridOrder) -> None:
        if order.that_is_all:
            for tag, destination in left_over.items():
                tender_of(destination).obey(GridOrder(tag=tag, wish=GridOrder.FORGET))
            return
        left_over.pop(order.tag, None)
        known = (each for each, tender in tenders.items() if order.tag in tender.attempts)
        if earlier := next(known, None) or ledger.tried.get(order.tag):
            tender_of(earlier).obey(order)
        elif order.HasField("job"):
            named = os.path.expanduser(daemon.config.text("GRIDMANAGER_BATCH_FOLDER"))
            folder = (daemon.config.path("SPOOL") / named / f"grid-{owner}").absolute()
            tender_of(Destination.of(order.resource, unpack_job(order.job), folder)).obey(order)

    daemon.on_stop_order.append(lambda _order: link.close())
    if daemon.stopping.is_set():
        return
    daemon.ready()
    schedd = Endpoint(daemon.login.addresses["schedd"], "schedd", b"")
    async with dial(schedd, grid_pb2, "Serve", daemon.login.token) as stream:
        await link.run(stream, obey)
    with suppress(TimeoutError):
        async with asyncio.timeout(_LAST_ROUND_SECONDS):
            while any(tender.is_tidying for tender in tenders.values()):
                await asyncio.sleep(0.05)


if __name__ == "__main__":
    run("gridjobs", serve)
