"""Wires the collector together."""

from collector.guests import Guests
from collector.service import CollectorService
from collector.settings import Settings
from daemoncore.collector_list import own_port
from daemoncore.daemon import Daemon, run
from daemoncore.errors import PoolError
from daemoncore.identity.gate import Gate
from daemoncore.network import contact_for, port_at
from daemoncore.shutdown import obey_shutdown_policy
from daemoncore.wire import collector_pb2
from daemoncore.wire.server import Server


async def serve(daemon: Daemon) -> None:
    config, server = daemon.config, Server()
    server.follow(daemon)
    try:
        address = server.listen(daemon.login, port_at(config, own_port(config), "COLLECTOR_HOST"))
    except PoolError as error:
        if config.flag("SHARED_POOL"):
            raise
        raise PoolError(f"{error} Set COLLECTOR_HOST = 127.0.0.1:0 to take a free one.") from None
    own_ad = daemon.ad("Collector", daemon.public_name(), contact_for(config, address))
    service = CollectorService(daemon.login.name, own_ad, Settings.of(config))
    server.add_public(collector_pb2, service, Gate(daemon, Guests(daemon)))
    daemon.on_reconfig.append(lambda config: service.attendance.configure(Settings.of(config)))
    daemon.spawn(service.attendance.keep_time())
    daemon.spawn(service.attendance.advertised.keep_time())
    daemon.spawn(obey_shutdown_policy(daemon, service.own_ads))
    daemon.meters.sources.append(service.gauges)
    await server.start()
    daemon.ready(address)
    await daemon.stopping.wait()
    await service.finish()


if __name__ == "__main__":
    run("collector", serve)
