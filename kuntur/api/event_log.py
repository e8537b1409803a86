"""JobEventLog: a job event log, followed event by event."""

import math
import os
import threading
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Self

from classad import ClassAd
from condorfiles.events import Event, EventKind, EventReader
from kuntur.api.errors import HTCondorException, RequestError, translated

# Polling, because change notification does not see what another machine writes over NFS.
POLL_SECONDS = 0.02


class JobEvent(Mapping[str, Any]):
    """An event's attributes by name, in any case. `str()` gives its text."""

    def __init__(self, event: Event, text: str) -> None:
        self._event, self._text = event, text

    @cached_property
    def _ad(self) -> ClassAd:
        from condorfiles.events.ads import as_ad

        with translated():
            return ClassAd(as_ad(self._event))

    @property
    def type(self) -> EventKind:
        return self._event.kind

    @property
    def cluster(self) -> int:
        return self._event.cluster

    @property
    def proc(self) -> int:
        return self._event.proc

    @property
    def timestamp(self) -> int:
        return int(self._event.time)

    def __getitem__(self, key: str) -> Any:
        return self._ad[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ad)

    def __len__(self) -> int:
        return len(self._ad)

    def __str__(self) -> str:
        return f"{self._text}\n"

    def __repr__(self) -> str:
        job = f"cluster={self.cluster}, proc={self.proc}"
        return f"JobEvent(type={self.type}, {job}, timestamp={self.timestamp})"


class JobEventLog:
    """Yields each event once. A new loop, or a pickled copy, goes on where the last stopped."""

    _lock: threading.Lock

    def __init__(self, filename: str | os.PathLike[str]) -> None:
        if not os.fspath(filename):
            raise RequestError("the event log's name is empty.")
        try:
            os.stat(filename)
        except OSError as error:
            raise HTCondorException(f"Couldn't open {filename}: {error.strerror}") from None
        self.__setstate__((EventReader(filename), math.inf))

    def events(self, stop_after: float | None = None) -> Self:
        """Loops wait for new events until this many seconds from now: never with 0, or for ever."""
        self._deadline = math.inf if stop_after is None else time.monotonic() + stop_after
        return self

    def close(self) -> None:
        """Ends every loop over this log, also one that waits in another thread."""
        with self._lock:
            self._is_closed = True
            self._unread: Iterator[tuple[Event, str]] = iter(())

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> JobEvent:
        while True:
            with self._lock:
                if self._is_closed:
                    raise StopIteration
                with translated():
                    if not (found := next(self._unread, None)):
                        self._unread = self._reader.read_with_text()
                        found = next(self._unread, None)
            if found:
                return JobEvent(*found)
            if (left := self._deadline - time.monotonic()) <= 0:
                raise StopIteration
            time.sleep(min(left, POLL_SECONDS))

    def __enter__(self) -> Self:
        return self.events()

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[EventReader, float]:
        from copy import copy

        with self._lock:
            return copy(self._reader), self._deadline - time.monotonic()

    def __setstate__(self, state: tuple[EventReader, float]) -> None:
        self._reader, seconds = state
        self._unread, self._is_closed, self._lock = iter(()), False, threading.Lock()
        self.events(seconds)
