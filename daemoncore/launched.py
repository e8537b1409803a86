"""A process that the root launcher has started as another account, as its daemon sees it.

Its account can take it over, so it is believed in nothing, and can't keep its daemon waiting.
"""

import asyncio
import os
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from condorfiles.config.accepted import ACCEPTED_VARIABLE
from condorfiles.text import printable
from daemoncore.accounts import launcher_line
from daemoncore.logs import open_log, turn_at

_LAST_WORDS_SECONDS = 1.0
_CHUNK_BYTES = 4096
_UNKNOWN_STATUS = -9  # Its launcher has been replaced, so nobody has heard how it ended.


def ask_launcher(program: str, name: str, *descriptors: int) -> None:
    """The descriptors are the answer's pipe, standard input, the output, the pool's settings, and
    both ends of a pipe that kills the program."""
    line = launcher_line()
    assert line is not None
    with socket.socket(fileno=os.dup(line)) as launcher:
        launcher.settimeout(0)
        try:
            socket.send_fds(launcher, [os.fsencode(f"{program} {name}")], descriptors)
        except (BlockingIOError, ConnectionError):
            raise ConnectionError("the root launcher does not answer") from None


class Launched:
    def __init__(self, program: str, name: str, line: socket.socket, log: Path) -> None:
        """`line` becomes its standard input. What it prints goes to `log`, under its name."""
        self.refusal = ""
        self._name, self._log = name, log
        with ExitStack() as theirs, ExitStack() as ours:
            self._answer, answering = _pipe(ours, theirs)
            self._output, printing = _pipe(ours, theirs)
            self._switch = _pipe(ours, ours)
            accepted = os.environ.get(ACCEPTED_VARIABLE, os.devnull)
            settings = theirs.enter_context(open(accepted, "rb", buffering=0))
            if accepted != os.devnull:
                os.fchmod(settings.fileno(), 0o644)  # It is opened again, through /proc.
            given = (answering, line, printing, settings, *self._switch)
            ask_launcher(program, name, *[each.fileno() for each in given])
            self._ours = ours.pop_all()
        self._unfinished = b""
        for end in (self._answer, self._output):
            os.set_blocking(end.fileno(), False)
        asyncio.get_running_loop().add_reader(self._output, self._relay)

    def kill(self) -> None:
        with suppress(OSError, ValueError):  # It may have been reaped.
            self._switch[1].write(b"x")

    async def reap(self) -> int:
        """For when its line has closed. Returns its exit status."""
        self.kill()
        loop, said, ended = asyncio.get_running_loop(), bytearray(), asyncio.Event()

        def listen() -> None:
            if (more := self._answer.read(_CHUNK_BYTES)) == b"":
                ended.set()
            said.extend(more or b"")

        loop.add_reader(self._answer, listen)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), _LAST_WORDS_SECONDS)
            self._relay()
        finally:
            loop.remove_reader(self._answer)
            loop.remove_reader(self._output)
            self._ours.close()
        refusal, _, status = said.partition(b"\0")
        self.refusal = refusal.decode(errors="replace")
        self._write([b"Not started: " + refusal] if refusal else [])
        return int(status) if status.lstrip(b"-").isdigit() else _UNKNOWN_STATUS

    def _relay(self) -> None:
        """So that no account can read the log, cut it short, or write in another's name."""
        if (data := self._output.read(16 * _CHUNK_BYTES)) == b"":
            asyncio.get_running_loop().remove_reader(self._output)
        *lines, self._unfinished = (self._unfinished + (data or b"")).split(b"\n")
        if self._unfinished and (not data or len(self._unfinished) > _CHUNK_BYTES):
            lines, self._unfinished = [*lines, self._unfinished], b""
        self._write(lines)

    def _write(self, lines: list[bytes]) -> None:
        said = (printable(line.decode(errors="backslashreplace")) for line in lines)
        if text := "".join(f"[{self._name}] {line}\n" for line in said):
            with suppress(OSError), open_log(self._log) as log, turn_at(log.fileno()):
                os.write(log.fileno(), text.encode())


def _pipe(reading: ExitStack, writing: ExitStack) -> tuple[BinaryIO, BinaryIO]:
    readable, writable = os.pipe()
    return (
        reading.enter_context(open(readable, "rb", buffering=0)),
        writing.enter_context(open(writable, "wb", buffering=0)),
    )
