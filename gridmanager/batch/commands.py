"""Runs a site's commands, each with a deadline, a process group and a bound on its output."""

import asyncio
import os
import shlex
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, NamedTuple

from condorfiles.text import plain_words
from gridmanager.batch.adapter import SiteError
from gridmanager.batch.kinds import Access

MAX_OUTPUT_BYTES = 16 << 20
_SHOWN_CHARACTERS = 600


class MissingCommandError(SiteError):
    """The program could not be started, so it has done nothing."""


class Outcome(NamedTuple):
    words: Sequence[str]
    status: int
    stdout: str
    stderr: str

    def failure(self) -> str:
        how = f"died of signal {-self.status}" if self.status < 0 else f"exited with {self.status}"
        return f"{_show(self.words)} {how}: {brief(self.stderr or self.stdout) or 'no message'}"

    def check(self) -> "Outcome":
        if self.status:
            raise SiteError(self.failure())
        return self

    def unexpected(self, text: str | None = None) -> SiteError:
        said = brief(self.stdout + self.stderr if text is None else text) or "nothing at all"
        return SiteError(f"{_show(self.words)} printed something unexpected: {said}")


def brief(text: str) -> str:
    """One line of valid Unicode, fit for an ad or a terminal."""
    line = plain_words(text[-8000:])
    half = _SHOWN_CHARACTERS // 2
    return line if len(line) <= _SHOWN_CHARACTERS else f"{line[:half]} ... {line[-half:]}"


def _show(words: Sequence[str]) -> str:
    line = brief(shlex.join(words))
    return f"`{line if len(line) <= 160 else line[:160] + ' ...'}`"


def foreign_environment() -> dict[str, str]:
    """This process's environment, without what would lead a command to this pool."""
    own = ("_CONDOR_", "CONDOR_CONFIG", "CONDOR_INHERIT", "CONDOR_PRIVATE_INHERIT")
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(own)}


class _Listener(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output = {1: bytearray(), 2: bytearray()}
        self.closed = {1: asyncio.Event(), 2: asyncio.Event()}
        self.over = asyncio.Event()
        self.exited = asyncio.Event()
        self.flooded = False

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.output[fd]) + len(data) <= MAX_OUTPUT_BYTES:
            self.output[fd] += data
        else:
            self.flooded = True
            self.over.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd in self.closed:
            self.closed[fd].set()

    def process_exited(self) -> None:
        self.exited.set()
        self.over.set()

    def text(self, fd: int) -> str:
        return self.output[fd].decode(errors="replace")


class Commands:
    def __init__(self, access: Access, environment: Mapping[str, str]) -> None:
        self._access = access
        self._environment = environment

    async def run(
        self,
        program: str,
        *arguments: str,
        feed: bytes | None = None,
        folder: Path | None = None,
        stdout: IO[bytes] | None = None,
    ) -> Outcome:
        """Raises SiteError unless the command ends by itself, with whatever status."""
        path = os.path.join(self._access.bin_folder, program)
        words = [*self._access.wrapper, path, *arguments]
        shown = [program, *arguments]
        starting = asyncio.create_task(
            asyncio.get_running_loop().subprocess_exec(
                _Listener,
                *words,
                stdin=DEVNULL if feed is None else PIPE,
                stdout=stdout or PIPE,
                stderr=PIPE,
                cwd=folder or "/",
                env=self._environment,
                start_new_session=True,
            )
        )
        try:
            # Cancelled here, asyncio would kill the command alone, and wait for its children.
            process, heard = await asyncio.shield(starting)
        except asyncio.CancelledError:
            with suppress(OSError, ValueError):
                await _end(*await starting, is_finished=False)
            raise
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            raise MissingCommandError(f"can't run {brief(words[0])}: {error.strerror}") from error
        except (OSError, ValueError) as error:
            raise SiteError(f"can't run {_show(shown)}: {error}") from error
        finished = False
        try:
            if feed is not None:
                pipe = process.get_pipe_transport(0)
                assert isinstance(pipe, asyncio.WriteTransport)
                pipe.write(feed)
                pipe.write_eof()
            async with asyncio.timeout(self._access.patience_seconds):
                await heard.over.wait()
                if stdout is None and not heard.flooded:
                    await heard.closed[1].wait()
            if heard.flooded:
                raise SiteError(f"{_show(shown)} printed more than {MAX_OUTPUT_BYTES >> 20} MiB")
            finished = True
            # A connection that ssh keeps for the next command may hold this one's stderr open.
            await _within(1, heard.closed[2])
        except TimeoutError:
            said = brief(heard.text(2))
            late = f"{_show(shown)} did not end within {self._access.patience_seconds:g} s"
            raise SiteError(f"{late}: {said}" if said else late) from None
        finally:
            await _end(process, heard, is_finished=finished)
        return Outcome(shown, process.get_returncode() or 0, heard.text(1), heard.text(2))


async def _end(process: asyncio.SubprocessTransport, heard: _Listener, is_finished: bool) -> None:
    try:
        if not is_finished:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.get_pid(), signal.SIGKILL)
            await _within(1, heard.exited)
    finally:
        with suppress(PermissionError):  # A wrapper may have changed its account.
            process.close()


async def _within(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
