"""The scratch folders and records of short jobs, which wait a moment for the next job.

Making and removing them costs a file system several times as much as a new name does.
"""

import asyncio
import os
import stat

from daemoncore.transfer.removal import remove_sandbox
from starter import sandbox
from starter.records import Record

_WAIT_SECONDS = 0.05
_ADS = (sandbox.JOB_AD, sandbox.MACHINE_AD)


class Spares:
    """A run keeps its record while its folder waits, so a successor would remove both."""

    def __init__(self) -> None:
        self._records: list[Record] = []
        self._sweep: asyncio.TimerHandle | None = None

    def keep(self, record: Record) -> bool:
        """Empties its folder but for the ads, unless the next job could tell it from a new one."""
        try:
            if not _clear_out(record.sandbox):
                return False
        except OSError:
            return False
        self._records.append(record)
        if not self._sweep:
            self._sweep = asyncio.get_running_loop().call_later(_WAIT_SECONDS, self.remove_all)
        return True

    def give_to(self, record: Record) -> bool:
        """For a run that has neither folder nor file yet. Returns whether it has got them."""
        if not self._records:
            return False
        try:
            os.rename(self._records[-1].sandbox, record.sandbox)
        except OSError:
            return False
        record.take_file_of(self._records.pop())
        return True

    def remove_all(self) -> None:
        self._sweep = None
        while self._records:
            record = self._records.pop()
            if not sandbox.remove_if_small(record.sandbox):
                remove_sandbox(record.sandbox)
            record.delete()


def _clear_out(folder: str) -> bool:
    status = os.lstat(folder)
    if status.st_mode != stat.S_IFDIR | 0o700 or status.st_gid != os.getegid():
        return False
    if any(not name.startswith("security.") for name in os.listxattr(folder)):  # Such as an ACL.
        return False
    if len(names := os.listdir(folder)) > sandbox.SMALL_FILES:
        return False
    size = 0
    for name in names:
        status = os.lstat(path := f"{folder}/{name}")
        size += status.st_size
        if size > sandbox.SMALL_BYTES or not stat.S_ISREG(status.st_mode):
            return False
        # An ad that has a second name must keep its text.
        if name not in _ADS or status.st_nlink > 1 or stat.S_IMODE(status.st_mode) & ~0o44 != 0o600:
            os.unlink(path)
    return True
