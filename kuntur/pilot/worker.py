"""Joins the pool as an execute machine, and stays until its time is up or the pool is lost."""

import os
import shutil
import signal
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread, Timer

from condorfiles.config import load_config
from condorfiles.errors import FileError
from daemoncore.clients.connection import make_query
from daemoncore.clients.registry import RegistryClient
from daemoncore.clients.session import Session
from daemoncore.errors import DeniedError, PoolError, UnreachableError
from daemoncore.folder import PoolFolder
from daemoncore.identity.invites import Invite
from daemoncore.identity.membership import Membership, membership_file
from daemoncore.pilots.briefing import Briefing
from daemoncore.pilots.names import ENDS_AT, worker_name
from daemoncore.wire.collector_pb2 import AdKind
from kuntur.cli.entry import warn
from kuntur.joining import join
from kuntur.pilot.allocation import Allocation
from master import launch

_JOIN_TRIES = 4
_Reasons = SimpleQueue[tuple[str, int]]  # To leave, each with an exit status. Safe in a handler.


def main() -> int:
    reasons = _Reasons()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: reasons.put(("The site has told it to stop.", 0)))
    try:
        briefing = Briefing.parse(sys.stdin.readline())
    except ValueError:
        sys.exit("This program is started by a pool's gridmanager. Use 'kuntur pilots add'.")
    allocation = Allocation.of(briefing, os.environ, time.time())
    try:
        with ExitStack() as cleanup:
            path = tempfile.mkdtemp(prefix=f"kuntur-{briefing.tag}-", dir=allocation.scratch)
            cleanup.callback(shutil.rmtree, path, ignore_errors=True)
            return _work(PoolFolder(Path(path).resolve()), briefing, allocation, reasons, cleanup)
    except (FileError, PoolError, OSError) as error:
        print(f"ERROR: {str(error).splitlines()[0]}", file=sys.stderr)
        return 1


def _work(
    folder: PoolFolder,
    briefing: Briefing,
    allocation: Allocation,
    reasons: _Reasons,
    cleanup: ExitStack,
) -> int:
    _leave_outer_pool(folder)
    drain_at, invite = allocation.ends_at - briefing.drain_seconds, Invite.parse(briefing.invite)
    name, file = worker_name(os.uname().nodename, briefing.tag), folder.path / "worker.conf"
    own = f"NETWORK_HOSTNAME = {name}\n{ENDS_AT} = {int(drain_at)}\n"
    file.write_text(briefing.settings + allocation.settings + own)
    cleanup.callback(launch.stop, folder, fast=True)
    for tries_left in reversed(range(_JOIN_TRIES)):
        try:
            join(folder, invite, ["execute"], None, file, warn, tied_to=cleanup)
            break
        except (DeniedError, UnreachableError):  # A pool that restarts extends its invites late.
            if not (tries_left and reasons.empty()):
                raise
            time.sleep(min(5, briefing.lost_seconds / _JOIN_TRIES))
    print(f"{name} has joined.", flush=True)
    watch = Thread(target=_watch_pool, args=(folder, invite, briefing, reasons), daemon=True)
    watch.start()
    try:
        reason, status = reasons.get(timeout=max(0, drain_at - time.time()))
    except Empty:
        reason, status = "Its time is up.", 0
    with suppress(OSError):  # Whoever read this may have gone.
        print(f"{name} leaves. {reason}", flush=True)
    if not status:
        _stop_gracefully(folder, briefing.drain_seconds * 3 / 4)
    return status


def _leave_outer_pool(folder: PoolFolder) -> None:
    """In another pool's job, these variables would be read as settings."""
    for name in list(os.environ):
        if name.upper().startswith(("_CONDOR_", "CONDOR_CONFIG")):
            del os.environ[name]
    if not os.access(os.path.expanduser("~"), os.W_OK):
        os.environ["HOME"] = str(folder.path)


def _watch_pool(folder: PoolFolder, invite: Invite, briefing: Briefing, reasons: _Reasons) -> None:
    heard_at = time.monotonic()
    while launch.running_master(folder):
        try:
            if not _is_welcome(folder, invite):
                reasons.put(("The pool has revoked it.", 1))
                return
            heard_at = time.monotonic()
        except (FileError, PoolError, OSError) as error:
            if time.monotonic() - heard_at >= briefing.lost_seconds:
                reasons.put((f"It has lost its pool: {error}", 1))
                return
        time.sleep(min(10, briefing.lost_seconds / 4))
    reasons.put(("Its daemons were stopped.", 0))


def _is_welcome(folder: PoolFolder, invite: Invite) -> bool:
    try:
        collector = Session(load_config(root=folder.config)).collector()
        next(collector.rows(AdKind.COLLECTOR_AD, make_query("", ["Name"])), None)
    except DeniedError:  # Or the pool only keeps this machine's users from reading.
        return RegistryClient(invite).knows(Membership(membership_file(folder)).secret)
    return True


def _stop_gracefully(folder: PoolFolder, seconds: float) -> None:
    """Evicted jobs are back in their queue at once, and need not wait for their leases."""
    hurry = Timer(seconds, lambda: launch.stop(folder, fast=True))
    hurry.daemon = True
    hurry.start()
    launch.stop(folder, fast=False)
    hurry.cancel()
