"""A daemon's process, as its parent sees it."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from google.protobuf.message import DecodeError

from daemoncore import nursery
from daemoncore.accounts import LAUNCHER_VARIABLE, launcher_line
from daemoncore.lifeline import Lifeline
from daemoncore.logs import log_path, open_log
from daemoncore.wire.lifeline_pb2 import FromChild, Login, Measures, Order, Ready, ToChild

if TYPE_CHECKING:
    from daemoncore.launched import Launched

# A daemon that exits with this status has stopped for good, and is not restarted.
NO_RESTART_STATUS = 99
PRIVATE_UMASK = 0o077  # Where users can pass through SPOOL.
NURSERY = "nursery"
WITH_CREWS = ("schedd", "startd")

_ACTING_FOR_USERS = ("shadow", "starter", "gridjobs")
_MODULES = {
    "dedicated": "schedd.dedicated",
    "gridjobs": "gridmanager.jobs",
    "gridmanager": "gridmanager.pilots",
    NURSERY: "master.nursery",
}


class _Process(Protocol):
    def poll(self) -> int | None: ...
    def kill(self) -> None: ...


class Begun(_Process, Protocol):
    """A daemon's process that waits for its login."""

    line: socket.socket


class Child:
    def __init__(
        self, role: str, log_folder: Path, login: Login, *arguments: str, begun: Begun | None = None
    ) -> None:
        self.role = role
        self.ready: Ready | None = None
        self.unanswered = 0  # Pings.
        self._take_measures: Callable[[Measures], None] | None = None  # While it owes them.
        self._measured = asyncio.Event()
        self._failure = ""
        self._status = 0
        self._log = log_path(log_folder, role)
        self._unsent = [ToChild(login=login)]
        self._lifeline: Lifeline | None = None
        self._process: _Own | nursery.Nursling | Launched
        self._is_launched = role in _ACTING_FOR_USERS and launcher_line() is not None
        if begun:
            self._socket, self._process = begun.line, _Own(begun)
            return
        if not self._is_launched and (nursling := nursery.ask_for([role, *arguments], self._log)):
            self._socket, self._process = nursling.line, nursling
            return
        self._socket, theirs = socket.socketpair()
        with theirs:
            if self._is_launched:
                from daemoncore import launched

                self._process = launched.Launched(role, arguments[0], theirs, self._log)
            else:
                self._process = _Own(_spawn(role, arguments, theirs, self._log))

    def send_login(self, login: Login) -> None:
        self._send(ToChild(login=login))

    def order(self, order: Order) -> None:
        self._send(ToChild(order=order))

    def ping(self) -> None:
        self.unanswered += 1
        self._send(ToChild(ping=True))

    async def measure(self, take: Callable[[Measures], None], patience_seconds: float) -> bool:
        """Says whether it has answered in time. A late answer is still taken, and only one."""
        if self._take_measures is None:
            self._measured.clear()
            self._send(ToChild(measure=True))
        self._take_measures = take
        with suppress(TimeoutError):
            await asyncio.wait_for(self._measured.wait(), patience_seconds)
        return self._take_measures is None

    def kill(self) -> None:
        self._process.kill()
        if self._is_launched:  # It may have passed its lifeline on.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    async def wait(self, on_ready: Callable[[], None] = lambda: None) -> int:
        """Talks to the child until it has ended, and returns its exit status."""
        self._lifeline = Lifeline(self._socket)
        for unsent in self._unsent:
            self._lifeline.send(unsent)
        try:
            async for data in self._lifeline.messages():
                message, self.unanswered = FromChild.FromString(data), 0
                if message.HasField("ready"):
                    self.ready = message.ready
                    on_ready()
                elif message.HasField("failure"):
                    self._failure = message.failure
                elif message.HasField("measures") and (take := self._take_measures):
                    self._take_measures = None
                    take(message.measures)
                    self._measured.set()
        except DecodeError:
            self._failure = "it sent a malformed message."
            self.kill()
        self._lifeline.close()
        self._measured.set()
        self._status = await self._process.reap()
        self.ready = None
        return self._status

    def epitaph(self) -> str:
        """Why it ended, for a person to read."""
        if self._process.refusal:
            return f"the {self.role} could not be started: {self._process.refusal}."
        if self._failure:
            return f"the {self.role} stopped: {self._failure}"
        if self._status < 0:
            number = -self._status
            cause = "SIGKILL" if number == signal.SIGKILL else signal.strsignal(number)
            return f"the {self.role} was killed ({cause})."
        return f"the {self.role} exited with status {self._status}. See {self._log}."

    def _send(self, message: ToChild) -> None:
        if self._lifeline:
            self._lifeline.send(message)
        else:
            self._unsent.append(message)


class _Own:
    """A process of this account."""

    refusal = ""

    def __init__(self, process: _Process) -> None:
        self._process = process

    def kill(self) -> None:
        self._process.kill()

    async def reap(self) -> int:
        # The lifeline closes as the process exits, so this is short.
        while (status := self._process.poll()) is None:
            await asyncio.sleep(0.005)
        return status


def command_for(role: str) -> list[str]:
    """-P keeps a user's own `master.py` from standing in for ours."""
    return [sys.executable, "-P", "-m", _MODULES.get(role, role)]


def launcher_line_for(role: str) -> int | None:
    return launcher_line() if role in (*WITH_CREWS, NURSERY) else None


def _spawn(role: str, arguments: tuple[str, ...], line: socket.socket, log: Path) -> _Process:
    launcher, environment = launcher_line_for(role), dict(os.environ)
    if launcher is None:
        environment.pop(LAUNCHER_VARIABLE, None)
    with open_log(log) as output:
        return subprocess.Popen(
            [*command_for(role), *arguments],
            stdin=line.fileno(),
            stdout=output,
            stderr=output,
            env=environment,
            pass_fds=[] if launcher is None else [launcher],
            umask=-1 if launcher_line() is None else PRIVATE_UMASK,
        )
