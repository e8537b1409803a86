"""Wires the master together."""

import asyncio
import logging
import os
import shutil
import signal
from contextlib import suppress
from typing import NoReturn

from condorfiles.config import Config
from condorfiles.user_maps import load_user_maps
from daemoncore import garbage
from daemoncore.accounts import launcher_line
from daemoncore.child import NURSERY
from daemoncore.daemon import SIGNALS, Daemon, leave
from daemoncore.folder import PoolFolder
from daemoncore.identity.gate import Gate
from daemoncore.logs import start_logging
from daemoncore.network import Port
from daemoncore.wire import master_pb2
from daemoncore.wire.collector_pb2 import AdKind
from daemoncore.wire.lifeline_pb2 import Order
from daemoncore.wire.server import Server
from master.forks import Fork
from master.household import Household
from master.issuer import issuer_for
from master.launch import COMMAND, stopping_mark, sweep
from master.log_rotation import bound_logs
from master.login_socket import LoginSockets
from master.metrics.endpoint import Endpoint
from master.metrics.scrapes import Scrapes
from master.metrics.web import Web
from master.orders import RelayedOrders
from master.report import Report
from master.service import MasterService

_log = logging.getLogger("master")


def run(config: Config, lock: int, forks: dict[str, Fork], report: Report, temporary: bool) -> None:
    garbage.adopt_policy()
    asyncio.run(_serve(config, lock, forks, report, temporary))


async def _serve(
    config: Config, lock: int, forks: dict[str, Fork], report: Report, temporary: bool
) -> NoReturn:
    folder = PoolFolder.of(config)
    start_logging(config, "master")
    load_user_maps(config, "MASTER")
    issuer = issuer_for(config)
    master = Daemon("master", config, issuer.daemon_login("master"))
    master.obey_signals()
    if launcher_line() is not None:
        from master.sweeping import mind_launcher

        mind_launcher(master)

    server = Server()
    address = server.listen(master.login, Port())
    household = Household(master, issuer, address)
    service = MasterService(master, household)
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, service.on_hangup)
    gate = Gate(master)
    server.add_public(master_pb2, service, gate)
    server.follow(master)
    issuer.attach(master, server, gate)
    is_shared = config.flag("SHARED_POOL")
    logins = LoginSockets(folder.login_socket, household.user_login, is_shared=is_shared)
    collector = RelayedOrders(master, service, gate).link
    collector.publish(
        AdKind.MASTER_AD, "", master.ad("DaemonMaster", master.public_name(), address)
    )

    def on_change() -> None:
        if collector_address := household.address("collector"):
            logins.follow_collector(int(collector_address.rpartition(":")[2]))
        wards = [ward for ward in household.wards.values() if ward.wanted]
        if report.is_due and (troubles := [ward.trouble for ward in wards if ward.trouble]):
            report.failed(troubles[0])
            master.obey(Order.STEP_ASIDE)
        elif wards and all(ward.ready for ward in wards):
            report.ready(collector_address)

    household.on_change.append(on_change)
    master.on_reconfig.append(lambda _config: household.reconfigure())
    master.on_stop_order.append(household.hurry)
    if temporary:
        report.when_abandoned(lambda: master.obey(Order.STOP_FAST))
    metrics = Endpoint(master, Web(Scrapes(master.meters, household.wards.values()).page))
    master.spawn(metrics.run())
    nursery = forks.pop(NURSERY, None)
    household.start(forks)
    await server.start()
    master.spawn(collector.run())
    master.spawn(bound_logs(master))
    master.spawn(garbage.thaw_regularly())
    master.spawn(_stop_when_deleted(master, lock))
    master.ready(address)
    if not any(ward.wanted for ward in household.wards.values()):
        report.ready("")  # DAEMON_LIST has the master alone, so there is nobody to wait for.

    await master.stopping.wait()
    if not _is_deleted(lock):
        with suppress(OSError):  # A full disk must not keep the pool running.
            stopping_mark(folder).touch()
    await household.stop()
    if nursery:
        nursery.discard()
    if _is_deleted(lock):  # Whatever is at the folder's path now belongs to another pool.
        leave(1)
    logins.close()
    metrics.withdraw()
    await server.stop(grace_seconds=1)
    if service.restart_wanted and not master.was_signalled:
        _restart(lock, temporary)
    if master.stop_order != Order.STEP_ASIDE or master.was_signalled:
        sweep(folder)
    folder.master_pid.unlink(missing_ok=True)
    _log.info("The pool has stopped.")
    if temporary:
        shutil.rmtree(folder.path, ignore_errors=True)
    leave(master.exit_status)


def _is_deleted(lock: int) -> bool:
    return os.fstat(lock).st_nlink == 0


async def _stop_when_deleted(master: Daemon, lock: int) -> None:
    """No command can find, and so none can stop, a pool whose folder is gone."""
    while not _is_deleted(lock):
        await asyncio.sleep(1)
    master.obey(Order.STOP_FAST)


def _restart(lock: int, temporary: bool) -> NoReturn:
    """The new program keeps the process id and the lock, and signals wait for its handlers."""
    logging.shutdown()
    os.set_inheritable(lock, True)
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    # A flag also makes the command line long enough for those of the forks.
    os.execv(COMMAND[0], [*COMMAND, "--temporary" if temporary else "--restarted"])
