"""Asks the master's nursery for a daemon's process, which then needs no new interpreter."""

import asyncio
import logging
import os
import signal
import socket
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from daemoncore.logs import open_log

_PATIENCE_SECONDS = 2
_UNKNOWN_STATUS = -signal.SIGKILL
_NUMBER_BYTES = 32

_log = logging.getLogger(__name__)
_line: socket.socket | None = None


def use(line: int | None) -> None:
    """For a master, and for those of its forks that have children. It takes the descriptor over."""
    global _line
    if _line:
        _line.detach()  # This is a fork, in which that number has been closed or is given again.
    _line = None if line is None else socket.socket(fileno=line)
    if _line:
        _line.set_inheritable(False)


def line() -> int | None:
    return _line.fileno() if _line else None


class Nursling:
    """A process that the nursery has forked. Its exit status comes from there."""

    refusal = ""

    def __init__(self, pid: int, news: socket.socket, line: socket.socket) -> None:
        self.line = line
        self._pid, self._news = pid, news
        news.setblocking(False)

    def kill(self) -> None:
        if not self._is_reaped():  # Or the id may be another process's.
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    async def reap(self) -> int:
        """For when its line has closed."""
        with self._news as news, suppress(OSError, ValueError):  # The nursery has died, or hangs.
            said = asyncio.get_running_loop().sock_recv(news, _NUMBER_BYTES)
            return int(await asyncio.wait_for(said, _PATIENCE_SECONDS))
        return _UNKNOWN_STATUS

    def _is_reaped(self) -> bool:
        with suppress(OSError):
            return bool(self._news.recv(1, socket.MSG_PEEK))
        return self._news.fileno() < 0


def ask_for(words: Sequence[str], log: Path) -> Nursling | None:
    """`words` are the role and its arguments. None if the daemon's command must be run instead."""
    if _line is None:
        return None
    # Without its line, a fork that comes late finds no parent, and leaves.
    with ExitStack() as kept, ExitStack() as given:
        output = given.enter_context(open_log(log))
        ours, theirs = _pair(socket.SOCK_STREAM, kept, given)
        news, their_news = _pair(socket.SOCK_SEQPACKET, kept, given)
        descriptors = [each.fileno() for each in (theirs, output, their_news, _line)]
        try:
            socket.send_fds(_line, [b"\0".join(map(os.fsencode, words))], descriptors)
            given.close()
            news.settimeout(_PATIENCE_SECONDS)
            if pid := int(news.recv(_NUMBER_BYTES) or 0):
                kept.pop_all()
                return Nursling(pid, news, ours)
        except OSError as error:
            _log.info("The nursery does not answer (%s). Daemons start without it.", error)
            _line.close()
            use(None)
    return None


def _pair(kind: int, one: ExitStack, other: ExitStack) -> tuple[socket.socket, socket.socket]:
    ends = socket.socketpair(type=kind)
    return one.enter_context(ends[0]), other.enter_context(ends[1])
