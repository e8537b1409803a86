"""Ctrl-C, SIGTERM and SIGHUP interrupt a command, but not between two steps that go together."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_TERMINATIONS = (signal.SIGTERM, signal.SIGHUP)
_SIGNALS = (signal.SIGINT, *_TERMINATIONS)


def heed_interrupts() -> None:
    """Each raises KeyboardInterrupt from now on."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    heed_terminations()


def heed_terminations() -> None:
    """The same, but Ctrl-C stays as it is."""
    for number in _TERMINATIONS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, signal.default_int_handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """An interrupt takes effect at the end of the block."""
    heeded = [each for each in _SIGNALS if signal.getsignal(each) is signal.default_int_handler]
    heard: list[int] = []
    try:
        for number in heeded:
            signal.signal(number, lambda number, _frame: heard.append(number))
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.default_int_handler)
        if heard:
            raise KeyboardInterrupt
