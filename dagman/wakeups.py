"""Sleeps until the nodes' log grows, a script ends, or a signal asks us to stop."""

import ctypes
import os
import select
import signal
from contextlib import suppress

_IN_MODIFY = 0x2
_BLIND_SECONDS = 0.1  # Between looks, when the account has used up its inotify instances.


class Wakeups:
    def __init__(self) -> None:
        self.is_told_to_stop = False
        self._libc = ctypes.CDLL(None)
        self._inotify: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._is_watching = False
        signals, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda _number, _frame: None)
        for number in (signal.SIGTERM, signal.SIGUSR1):
            signal.signal(number, self._on_stop)
        self._poll = select.poll()
        for descriptor in (signals, self._inotify):
            if descriptor >= 0:
                self._poll.register(descriptor, select.POLLIN)

    def watch(self, path: str) -> None:
        """Before each look at the file, since it may have been replaced."""
        watch = self._libc.inotify_add_watch(self._inotify, os.fsencode(path), _IN_MODIFY)
        self._is_watching = watch >= 0

    def sleep(self, seconds: float) -> None:
        seconds = seconds if self._is_watching else min(seconds, _BLIND_SECONDS)
        for descriptor, _ in self._poll.poll(min(max(0, seconds), 3600) * 1000):
            with suppress(BlockingIOError):
                os.read(descriptor, 2**16)

    def _on_stop(self, _number: int, _frame: object) -> None:
        self.is_told_to_stop = True
