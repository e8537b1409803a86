"""Forks a machine's later daemons, from the state in which the master forked its first ones.

A process with gRPC's threads can't fork, and a new interpreter takes a quarter of a second to load
the code that all daemons have. Nothing depends on this process: without it, they run their command.
"""

import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

from condorfiles.config import detected
from daemoncore import locks
from daemoncore.child import NURSERY, command_for
from daemoncore.daemon import SIGNALS, leave, take_standard_input
from daemoncore.descriptors import raise_limit
from daemoncore.folder import PoolFolder
from master.disguise import can_show
from master.forks import become

_REQUEST_BYTES = 4096
_DESCRIPTORS = 4

_Stamp = tuple[int, int, int] | None


class Nursery:
    def __init__(self) -> None:
        files = (vars(module).get("__file__") for module in list(sys.modules.values()) if module)
        loaded = (sys.executable, _time_zone_file(), *_libraries(), *files)
        self._loaded = {file: _stamp(file) for file in loaded if file}
        self._news: dict[int, int] = {}  # By child, where to report its end.

    def serve(self, requests: socket.socket) -> None:
        """Until all who could ask have gone."""
        signal.signal(signal.SIGCHLD, self._report_ends)
        # Signals for a whole process group are the daemons' business.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
        while True:
            request, descriptors, _, _ = socket.recv_fds(requests, _REQUEST_BYTES, _DESCRIPTORS)
            if not request:
                return
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
            if len(descriptors) == _DESCRIPTORS:
                self._fork(os.fsdecode(request).split("\0"), usual, *descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])

    def _fork(self, words: list[str], mask: set[int | signal.Signals], *descriptors: int) -> None:
        (role, *arguments), (line, output, news, requests) = words, descriptors
        if not can_show([*command_for(role), *arguments]) or self._is_outdated():
            return
        with suppress(OSError):
            if not (pid := os.fork()):
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                become(role, arguments, line, output, requests)
            self._news[pid] = os.dup(news)
            os.write(news, str(pid).encode())

    def _is_outdated(self) -> bool:
        """After an upgrade, a daemon must not mix what it loads with what was loaded before."""
        return any(_stamp(file) != stamp for file, stamp in self._loaded.items())

    def _report_ends(self, *_signal: object) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if (news := self._news.pop(ended[0], None)) is not None:
                    with suppress(OSError):
                        os.write(news, str(os.waitstatus_to_exitcode(ended[1])).encode())
                    os.close(news)


def _time_zone_file() -> str:
    """The C library has read it once and for all."""
    zone = os.environ.get("TZ", "/etc/localtime").removeprefix(":")
    return zone and os.path.join(os.environ.get("TZDIR", "/usr/share/zoneinfo"), zone)


def _libraries() -> list[str]:
    """Such as OpenSSL, whose upgrade changes none of Python's files."""
    rows = (row.split(maxsplit=5) for row in Path("/proc/self/maps").read_bytes().splitlines())
    return [os.fsdecode(row[-1]) for row in rows if b"x" in row[1] and row[-1].startswith(b"/")]


def _stamp(file: str) -> _Stamp:
    try:
        found = os.stat(file)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


if __name__ == "__main__":
    requests = take_standard_input()
    with suppress(OSError):  # By which `kuntur down` finds it, after its master's death.
        locks.acquire(PoolFolder(Path.cwd()).lock(NURSERY), wait=False)
    raise_limit()  # As those who ask have done.
    detected.forget()
    Nursery().serve(requests)
    leave(0)
