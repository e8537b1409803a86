"""Daemons' own logs. Any number of processes append to one, and the master rotates it in place."""

import errno
import fcntl
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from condorfiles.config import Config
from condorfiles.text import printable

_NAMES = {"schedd": "SchedLog", "startd": "StartLog"}
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOCTTY
_STANDARD_ERROR = 2
_PATIENCE_SECONDS = 0.05


class OneLine(logging.Formatter):
    """Users' text in a message can't pass for another entry, or steer a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


class _Appender(logging.Handler):
    """A line that can't be written is dropped, and counted in the next that can."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._dropped = path, 0

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = f"{self.format(record)}\n"
        except (TypeError, ValueError):
            self.handleError(record)
            return
        if self._dropped:  # The last may have been cut short.
            text = f"\n({self._dropped} lines could not be written.)\n{text}"
        data = text.encode(errors="backslashreplace")
        try:
            is_written = self._append(data) == len(data)
        except OSError:
            is_written = False
        self._dropped = 0 if is_written else self._dropped + 1

    def _append(self, data: bytes) -> int:
        """By name, so that a log that has been deleted comes back."""
        try:
            descriptor = os.open(self._path, _APPEND, 0o644)
        except OSError:  # A daemon of another account has the log only as its parent opened it.
            descriptor = os.dup(_STANDARD_ERROR)
        try:
            with turn_at(descriptor):
                return os.write(descriptor, data)
        finally:
            os.close(descriptor)


def log_path(folder: Path, role: str) -> Path:
    return folder / _NAMES.get(role, f"{role.capitalize()}Log")


def open_log(path: Path) -> BinaryIO:
    """For a child's output. A full disk does not keep the child from starting."""
    try:
        return open(os.open(path, _APPEND, 0o644), "ab")
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        return open(os.devnull, "ab")


@contextmanager
def turn_at(log: int) -> Iterator[None]:
    """Keeps lines out of the end of a rotation. A process that is stopped holds nobody up."""
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up_at:
        try:
            fcntl.lockf(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except (BlockingIOError, PermissionError):
            time.sleep(0.001)
        except OSError:  # This file system has no locks.
            break
    try:
        yield
    finally:
        with suppress(OSError):
            fcntl.lockf(log, fcntl.LOCK_UN)


def start_logging(config: Config, role: str) -> None:
    handler = _Appender(log_path(config.path("LOG"), role))
    handler.setFormatter(OneLine("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
