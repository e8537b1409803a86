"""What /proc/PID/stat says of a process."""

import os
import signal

from launcher.frames import read_file

_EXITING = 0x4  # The kernel's PF_EXITING.


class Status:
    def __init__(self, text: bytes) -> None:
        if not text:
            raise ProcessLookupError
        self._fields = text.rpartition(b")")[2].split()  # The name before it may hold anything.

    @classmethod
    def of(cls, pid: int | str) -> "Status":
        """Raises OSError if it has gone, or is hidden from this account."""
        return cls(read_file(f"/proc/{pid}/stat"))

    @property
    def has_ended(self) -> bool:
        return self._fields[0] in (b"Z", b"X")

    @property
    def is_suspended(self) -> bool:
        return self._fields[0] in (b"T", b"t")

    @property
    def is_dying(self) -> bool:
        flags, pending = int(self._fields[6]), int(self._fields[28])
        return bool(flags & _EXITING or pending >> (signal.SIGKILL - 1) & 1)

    @property
    def parent(self) -> int:
        return int(self._fields[1])

    @property
    def cpu_seconds(self) -> float:
        """With that of the children that it has waited for."""
        return _seconds(self._fields[11:15])

    @property
    def system_cpu_seconds(self) -> float:
        return _seconds(self._fields[12:15:2])

    @property
    def command_line_place(self) -> range:
        """In its memory."""
        return range(*map(int, self._fields[45:47]))

    @property
    def environment_place(self) -> range:
        return range(*map(int, self._fields[47:49]))


def _seconds(ticks: list[bytes]) -> float:
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
