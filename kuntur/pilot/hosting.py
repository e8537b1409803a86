"""Changes a pool's sites, and makes the pool one that workers can join."""

import os
import random
import socket
from collections.abc import Callable
from contextlib import suppress
from shlex import quote

from condorfiles.config import Config, load_config
from condorfiles.errors import FileError
from daemoncore.clients.session import Session
from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from daemoncore.network import LOOPBACK, listening_host
from daemoncore.pilots.sites import read_sites
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.master_pb2 import ControlRequest
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.cli.entry import CommandError, warn
from kuntur.local_pool import start_in, turn
from master import launch
from master.settings import Settings
from startd.check import check_machine

_PORTS = ("COLLECTOR_PORT", "REGISTRY_PORT", "SCHEDD_PORT", "TRANSFER_PORT", "NEGOTIATOR_PORT")
_PORT_RANGE = range(20000, 32000)  # Below those that the kernel hands out by itself.
_UNDER_WAY = (JobStatus.RUNNING, JobStatus.TRANSFERRING_OUTPUT, JobStatus.SUSPENDED)


def config_of(folder: PoolFolder) -> Config:
    return load_config("GRIDMANAGER", root=folder.config)


def check_may_manage(folder: PoolFolder) -> None:
    if not folder.config.exists():
        return
    if central := config_of(folder).text("REGISTRY_HOST"):
        raise CommandError(f"run this on the pool's central machine, at {central}.")
    if (owner := folder.config.stat().st_uid) != os.geteuid():
        who = "root" if owner == 0 else "the account that has started it"
        raise CommandError(f"only {who} can change the sites of the pool in {folder.path}.")


def add_site(
    folder: PoolFolder, edit: Callable[[str], str], listen: str | None, *, is_local: bool
) -> list[str]:
    """Returns what else it has done. After an error, the pool is as it was."""
    folder.path.mkdir(parents=True, exist_ok=True)
    settings = Settings(folder)
    settings.write_root()
    with turn(folder):
        launch.outwait_stopping(folder, lambda: warn("waiting for the pool, which is stopping."))
        before, was_running = config_of(folder), bool(launch.running_master(folder))
        is_personal = not before.flag("SHARED_POOL")
        if listen is None and is_personal and is_local and not before.place("NETWORK_INTERFACE"):
            listen = LOOPBACK
        moves = is_personal or listen not in (None, before.text("NETWORK_INTERFACE"))
        if moves and was_running:
            _check_quiet(folder, before)
        try:
            with settings.undoing():
                if is_personal:
                    settings.rewrite(lambda text: text + _owner_only(before))
                if moves:
                    settings.share(listen)
                settings.rewrite(edit)
                _check(after := config_of(folder))
                if was_running and not moves:
                    reconfigure(folder)
                    return []
                if was_running:
                    launch.stop(folder, fast=False)
                start_in(folder, None, warn, temporary=False).tie.close()
        except (FileError, PoolError):
            if was_running and not launch.running_master(folder):
                start_in(folder, None, warn, temporary=False).tie.close()
            raise
    news = [f"{'Restarted' if was_running else 'Started'} the pool in {folder.path}."]
    if is_personal:
        host = listening_host(after)
        news.append(f"Workers can now join it, at {host}. It keeps its queue, and serves only you.")
    return news


def reconfigure(folder: PoolFolder) -> None:
    Settings(folder).refresh_for_master(check_machine)
    Session(load_config(root=folder.config)).master().control(ControlRequest.RECONFIGURE)


def _check(config: Config) -> None:
    if problems := config.check():
        raise problems[0]
    read_sites(config)
    listening_host(config)


def _check_quiet(folder: PoolFolder, config: Config) -> None:
    session = Session(config)
    counts = session.schedd().count(JobQuery()).all if session.is_up("schedd") else {}
    running = sum(counts.get(status, 0) for status in _UNDER_WAY)
    if running or folder.pilots_mark.exists():
        loss = f"evict {running} running job(s)" if running else "cancel its blocks"
        raise CommandError(
            f"the pool must restart so that these workers can reach it, which would {loss}. "
            f"Repeat this when it is idle, or after: kuntur down --dir {quote(str(folder.path))}"
        )


def _owner_only(config: Config) -> str:
    """The ports are fixed, since workers must find the pool again after a restart."""
    ports = (port for port in random.sample(_PORT_RANGE, len(_PORT_RANGE)) if _is_free(port))
    lines = [f"{knob} = {next(ports)}\n" for knob in _PORTS if not config.place(knob)]
    return f"\n# So that pilot workers can join.\nOWNER_ONLY_POOL = true\n{''.join(lines)}"


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.socket() as trial:
        trial.bind(("", port))
        return True
    return False
