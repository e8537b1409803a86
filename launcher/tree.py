"""Finds, freezes and kills a job's processes."""

import ctypes
import fcntl
import math
import os
import signal
import time
from collections.abc import Collection
from contextlib import closing, suppress

from launcher.frames import read_file
from launcher.status import Status

_MOST_SWEEPS = 20
_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_libc = ctypes.CDLL(None, use_errno=True)
_prctl, _signalfd = _libc.prctl, _libc.signalfd
_prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
_ONLY_SIGCHLD = (ctypes.c_ulong * 32)(1 << signal.SIGCHLD - 1)  # A sigset_t.
_SIGKILL = int(signal.SIGKILL)


def become_subreaper() -> None:
    """Orphans below this process become its children, however they have detached."""
    if _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "can't become a subreaper")


def watch_children() -> int:
    """A descriptor that becomes readable when a child ends. SIGCHLD must be blocked."""
    descriptor: int = _signalfd(-1, _ONLY_SIGCHLD, os.O_NONBLOCK | os.O_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "can't watch for the end of children")
    return descriptor


def forbid_tracing() -> None:
    """Other processes of this account can't read or steer this one any more."""
    _prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


def kill_children(spared: Collection[int] = ()) -> None:
    """Kills one generation. A child's id can't be reused before it is reaped, so this is safe."""
    for pid in _children():
        if pid not in spared:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
                # A whole group dies at once, so its members can't outrun us by forking.
                if (group := os.getpgid(pid)) != os.getpgrp():
                    os.killpg(group, signal.SIGKILL)


def kill_marked(variable: bytes) -> None:
    """Kills every process with `variable` (NAME=value) in its environment, and waits for it.

    This is the last resort, for a job whose keeper and launcher have both been killed.
    """
    found = True
    while found:
        found = False
        for pid in _all_processes():
            with suppress(OSError), closing(Handle(pid)) as process:
                if variable in read_file(f"/proc/{pid}/environ").split(b"\0"):
                    process.signal(signal.SIGKILL)
                    process.await_exit(math.inf)
                    found = True


def freeze_descendants() -> int:
    """Parents first, so that none sees a child stop. Returns how many there are."""
    frozen: set[int] = set()
    for _ in range(_MOST_SWEEPS):  # Some may have been forking.
        found = [pid for pid in ProcessTable().below(os.getpid()) if pid not in frozen]
        if not found:
            break
        _signal_all(found, signal.SIGSTOP)
        frozen.update(found)
    return len(frozen)


def thaw_descendants() -> None:
    _signal_all(ProcessTable().below(os.getpid())[::-1], signal.SIGCONT)


class ProcessTable:
    """Some or all of the machine's processes, at about one moment."""

    def __init__(self, pids: list[int] | None = None) -> None:
        self._children: dict[int, list[int]] = {}
        self.statuses: dict[int, Status] = {}
        for pid in _all_processes() if pids is None else pids:
            with suppress(OSError):
                self.statuses[pid] = status = Status.of(pid)
                self._children.setdefault(status.parent, []).append(pid)

    def below(self, root: int) -> list[int]:
        """Each comes after its parent."""
        found = [root]
        for pid in found:
            found += [child for child in self._children.get(pid, ()) if child != root]
        return found[1:]


class Handle:
    """A process that is not our child. Unlike its id, its open file in /proc never changes hands.

    A pidfd would do the same, but the kernels of many clusters have none.
    """

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._stat = os.open(f"/proc/{pid}/stat", os.O_RDONLY)

    def is_alive(self) -> bool:
        try:
            return not Status(os.pread(self._stat, 1024, 0)).has_ended
        except ProcessLookupError:
            return False

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            if self.is_alive():
                os.kill(self._pid, number)

    def await_exit(self, deadline: float) -> bool:
        while self.is_alive():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.002)
        return True

    def close(self) -> None:
        os.close(self._stat)


class DeadMansSwitch:
    """Has the kernel kill a process group when this process dies, even by SIGKILL.

    When one end of a pipe closes, the owner of the other end gets a signal of our choice. Both
    ends are armed, since either may close first.
    """

    def __init__(self) -> None:
        self._ends = os.pipe()
        for end in self._ends:
            fcntl.fcntl(end, fcntl.F_SETSIG, _SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)

    def aim_at(self, group: int) -> None:
        """The kernel remembers the group itself, and not its number, which may be reused."""
        for end in self._ends:
            fcntl.fcntl(end, fcntl.F_SETOWN, -group)

    def close(self) -> None:
        self.aim_at(0)
        for end in self._ends:
            os.close(end)


def _signal_all(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def _children() -> list[int]:
    me = os.getpid()
    with suppress(FileNotFoundError):  # Not every kernel has this file.
        return [int(pid) for pid in read_file(f"/proc/{me}/task/{me}/children").split()]
    return [pid for pid, status in ProcessTable().statuses.items() if status.parent == me]


def _all_processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]
