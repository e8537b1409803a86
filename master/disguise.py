"""Makes a fork look like a new program: only its own descriptors, and its own command line."""

import os
from contextlib import suppress
from pathlib import Path

from launcher.status import Status


def close_all_but(*kept: int | None) -> None:
    """A Python without close_range(2) would take minutes for `os.closerange` over all numbers."""
    for number in set(map(int, os.listdir("/proc/self/fd"))).difference(kept):
        with suppress(OSError):  # One was the listing's own.
            os.close(number)


def can_show(command: list[str]) -> bool:
    """Tries with this process's own command line, and the room that it takes is all there is."""
    try:
        own = Path("/proc/self/cmdline").read_bytes()
        _overwrite(Status.of("self").command_line_place, own)
    except (OSError, ValueError):
        return False
    return len(_joined(command)) <= len(own)


def show(words: list[str], place: range) -> None:
    _overwrite(place, _joined(words))


def _joined(command: list[str]) -> bytes:
    return b"".join(os.fsencode(word) + b"\0" for word in command)


def _overwrite(place: range, data: bytes) -> None:
    """As setproctitle(3) does. Python has its own copy of the arguments."""
    if not 0 < len(data) <= len(place):
        raise ValueError("no room for the words")
    with open("/proc/self/mem", "r+b", buffering=0) as memory:
        os.pwrite(memory.fileno(), data.ljust(len(place), b"\0"), place.start)
