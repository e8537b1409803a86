"""Keeps one daemon's latest answer, so that no number of pages adds to the daemon's load."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from classad import ClassAdException
from condorfiles.errors import FileError
from daemoncore.errors import PoolError
from kuntur.watch.pacing import Pace

_LEAST_PAUSE_SECONDS = 2
_UNWATCHED_PAUSE_SECONDS = 30
_OVERDUE_SECONDS = 10

_Value = TypeVar("_Value")
Spawn = Callable[[Callable[[], None]], None]  # Runs a task in a thread.


class Source(Generic[_Value]):
    """Each has a thread, so that a daemon that hangs delays only its own part of the page."""

    def __init__(self, role: str, read: Callable[[], _Value]) -> None:
        self.role, self._read = role, read
        self.value: _Value | None = None  # It outlives a failure.
        self.read_at: float | None = None
        self._failure, self._asked_at = "", 0.0
        self._wanted = threading.Event()
        self._is_stopped = False

    @property
    def trouble(self) -> str:
        seconds = time.monotonic() - asked_at if (asked_at := self._asked_at) else 0
        if seconds > _OVERDUE_SECONDS and not self._failure:
            return f"the {self.role} has not answered for {seconds:.0f} s."
        return self._failure

    def want(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._is_stopped = True

    def run(self) -> None:
        pace = Pace(_LEAST_PAUSE_SECONDS)
        while not self._is_stopped:
            self._asked_at = began_at = time.monotonic()
            try:
                self.value, self.read_at, self._failure = self._read(), time.time(), ""
            except (PoolError, FileError, ClassAdException, OSError) as error:
                self._failure = str(error)
            self._asked_at = 0
            self._wanted.clear()
            time.sleep(pace.pause_after(0 if self._failure else time.monotonic() - began_at))
            self._wanted.wait(_UNWATCHED_PAUSE_SECONDS)
