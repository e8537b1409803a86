"""Appends to a job event log, and works out what an earlier writer has already written there."""

import errno
import os
import re
import stat
from collections import defaultdict
from contextlib import suppress

# Those that may go away, and are worth waiting out.
PASSING_ERRORS = frozenset(
    {errno.ENOSPC, errno.EDQUOT, errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM}
)
# How much others may have appended since an earlier writer's last write.
_TAIL_BYTES = 4 * 2**20
_EVENT_END = re.compile(rb"(?<=\n\.\.\.\n)|(?<=\n</c>\n)")
_JOB = re.compile(
    rb'\d{3} \((\d+)\.(\d+)\.|<c>\n(?:.*\n){2} *<a n="Cluster">(.*)\n *<a n="Proc">(.*)'
)


class Append:
    """Events for one log. After an OSError, `run` can be called again and goes on where it was."""

    def __init__(self, path: bytes, doubtful: bytes, new: bytes, *, sync: bool) -> None:
        self._path = path
        self._doubtful = doubtful
        self._unwritten = new
        self._sync = sync

    def run(self) -> None:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK | os.O_NOCTTY
        descriptor = os.open(self._path, flags, 0o664)
        try:
            status = os.fstat(descriptor)
            regular = stat.S_ISREG(status.st_mode)
            if self._doubtful:
                tail = self._read_tail(status.st_size) if regular else b""
                self._unwritten = missing_from(tail, self._doubtful) + self._unwritten
                self._doubtful = b""
            while self._unwritten:
                self._unwritten = self._unwritten[os.write(descriptor, self._unwritten) :]
            if self._sync and regular:
                os.fdatasync(descriptor)
        finally:
            os.close(descriptor)

    def _read_tail(self, size: int) -> bytes:
        with suppress(PermissionError), open(self._path, "rb") as log:
            log.seek(max(size - len(self._doubtful) - _TAIL_BYTES, 0))
            return log.read()
        return b""


def missing_from(tail: bytes, events: bytes) -> bytes:
    """What to append to a log that ends in `tail`, so that it has each of `events` once."""
    *logged, torn = _EVENT_END.split(tail)
    pending = [event for event in _EVENT_END.split(events) if event]
    logged_by_job = _by_job(logged)
    to_skip = {job: _overlap(logged_by_job[job], own) for job, own in _by_job(pending).items()}
    missing = []
    for event in pending:
        if to_skip[job := _job(event)]:
            to_skip[job] -= 1
        else:
            missing.append(event)
    if torn:
        seen = set()
        for index, event in enumerate(missing):
            if _job(event) not in seen and event.startswith(torn):
                return missing.pop(index)[len(torn) :] + b"".join(missing)
            seen.add(_job(event))
        if missing:  # Somebody else's unfinished event must not swallow ours.
            closing = b"</c>\n" if torn.startswith(b"<") else b"...\n"
            missing.insert(0, closing if torn.endswith(b"\n") else b"\n" + closing)
    return b"".join(missing)


def _overlap(logged: list[bytes], pending: list[bytes]) -> int:
    """The length of the longest start of `pending` with which `logged` ends."""
    for count in range(min(len(logged), len(pending)), 0, -1):
        if logged[-count:] == pending[:count]:
            return count
    return 0


def _by_job(events: list[bytes]) -> defaultdict[bytes, list[bytes]]:
    jobs = defaultdict(list)
    for event in events:
        jobs[_job(event)].append(event)
    return jobs


def _job(event: bytes) -> bytes:
    found = _JOB.match(event)
    return b".".join(found.groups(b"")) if found else b""
