"""A master's first daemons, which it forks once it has loaded the code that they have in common.

That code is then loaded once and its memory shared. The master has no thread, key or event loop
yet, and a fork gets all else that `python -P -m ROLE` would: command line, environment and
descriptors. One more fork, the nursery, forks the later daemons. One that can't be forked is
started by that command.
"""

import gc
import os
import runpy
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import classad
from condorfiles.config import Config
from daemoncore import nursery
from daemoncore.accounts import LAUNCHER_VARIABLE, launcher_line
from daemoncore.child import NURSERY, PRIVATE_UMASK, WITH_CREWS, command_for, launcher_line_for
from daemoncore.logs import log_path, open_log
from launcher.status import Status
from master.disguise import can_show, close_all_but, show
from master.roles import listed_roles

_COMMON_MODULES = (
    "classad.compiler",
    "classad.patterns",
    "classad.stencils",
    "condorfiles.knobs.gathered",
    "daemoncore.answers",
    "daemoncore.clients.collector_link",
    "daemoncore.consumption",
    "daemoncore.database",
    "daemoncore.identity.gate",
    "daemoncore.identity.tickets",
)


class Fork:
    """It loads its daemon's code, and waits for a login on `line`."""

    def __init__(self, role: str, log: Path) -> None:
        self._status: int | None = None
        kind = socket.SOCK_SEQPACKET if role == NURSERY else socket.SOCK_STREAM
        self.line, theirs = socket.socketpair(type=kind)
        with theirs, open_log(log) as output:
            self._pid = os.fork()
            if not self._pid:
                become(role, [], theirs.fileno(), output.fileno(), nursery.line())

    def poll(self) -> int | None:
        return self._wait(os.WNOHANG)

    def kill(self) -> None:
        if self.poll() is None:  # Or the id may be another process's.
            os.kill(self._pid, signal.SIGKILL)

    def discard(self) -> None:
        self.kill()
        self._wait(0)
        self.line.close()

    def _wait(self, options: int) -> int | None:
        if self._status is None:
            try:
                pid, status = os.waitpid(self._pid, options)
            except ChildProcessError:  # Whoever started the master has left SIGCHLD ignored.
                pid, status = self._pid, 0
            if pid:
                self._status = os.waitstatus_to_exitcode(status)
        return self._status


def load_common_code() -> None:
    for name in _COMMON_MODULES:
        import_module(name)


def fork_daemons(config: Config) -> dict[str, Fork]:
    roles = [role for role in listed_roles(config) if can_show(command_for(role))]
    if not roles:
        return {}
    load_common_code()
    # The parser's tables come last: at a first start, the command is still writing them.
    classad.ExprTree("isUndefined(A) || 1 < 2").eval()
    if len(os.listdir("/proc/self/task")) > 1:  # Such as a profiler's.
        return {}
    gc.freeze()  # Or collections would write to the shared pages.
    forks = {}
    if can_show(command_for(NURSERY)):
        with suppress(OSError):
            forks[NURSERY] = Fork(NURSERY, log_path(config.path("LOG"), "master"))
            nursery.use(forks[NURSERY].line.detach())
    for role in roles:
        with suppress(OSError):
            forks[role] = Fork(role, log_path(config.path("LOG"), role))
    return forks


def become(
    role: str, arguments: list[str], line: int, output: int, nursery_line: int | None
) -> NoReturn:
    """Never unwinds into the master's frames, whose objects still hold its descriptors' numbers."""
    try:
        for source, target in ((line, 0), (output, 1), (output, 2)):
            os.dup2(source, target)
        kept = launcher_line_for(role)
        if launcher_line() is not None:
            os.umask(PRIVATE_UMASK)
        if kept is None:
            os.environ.pop(LAUNCHER_VARIABLE, None)
        nursery_line = nursery_line if role in WITH_CREWS else None
        close_all_but(0, 1, 2, kept, nursery_line)
        nursery.use(nursery_line)
        command, sys.argv[1:] = command_for(role), arguments
        show([*command, *arguments], Status.of("self").command_line_place)
        runpy.run_module(command[-1], run_name="__main__", alter_sys=True)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
