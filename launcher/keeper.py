"""A keeper: the parent of one job at a time, which outlives its starter while it has a job."""

import fcntl
import math
import os
import select
import signal
import socket
import time
from contextlib import suppress

from launcher.afterwards import tidy_up
from launcher.frames import take_frames, write_all, write_file
from launcher.guard import Guard
from launcher.messages import (
    LEASE_RAN_OUT,
    Ended,
    Failed,
    Job,
    Message,
    Renew,
    Started,
    Stop,
    Suspend,
    decode,
    encode,
)
from launcher.places import LOCK_SUFFIX, remove_files
from launcher.process import ProcessTree
from launcher.tree import (
    DeadMansSwitch,
    become_subreaper,
    freeze_descendants,
    kill_children,
    thaw_descendants,
    watch_children,
)

_LONGEST_WAIT_SECONDS = 3600
_REHEARSALS = 10
# Slurm, or a machine that shuts down, signals every process in turn. If the keeper's turn comes,
# the job has not ended by itself, and must run again.
_OWN_TURN_SECONDS = 0.5


def prepare() -> "Keeper":
    """Does once, in the launcher, what each keeper would otherwise do in its own memory.

    A keeper pays for every page that it writes to, and Python writes to code and caches the first
    few times that it runs them. Running some empty jobs here saves a fifth of a keeper's memory.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGCHLD])
    signal.signal(signal.SIGTERM, _leave)
    null = os.devnull
    job = Job(null, ["/bin/true"], {"A": "B"}, "/", null, null, null, int(signal.SIGTERM), math.inf)
    ours, theirs = socket.socketpair()
    silent = os.eventfd(0)
    with ours:
        keeper = Keeper()
        keeper.open(silent, theirs.detach())
        for _ in range(_REHEARSALS):
            ours.sendall(encode(job) + encode(Renew(math.inf)))
            keeper.serve_one()
            keeper.guard.look()
        keeper.close()
    os.close(silent)
    return keeper


def keep(keeper: "Keeper", place: str, listener: int, starter: int) -> None:
    """The life of a freshly forked keeper. SIGTERM ends it, with its job."""
    os.setsid()
    become_subreaper()
    keeper.guard.place = place
    try:
        fcntl.lockf(os.open(place + LOCK_SUFFIX, os.O_WRONLY | os.O_CREAT, 0o600), fcntl.LOCK_EX)
        keeper.open(listener, starter)
        while keeper.serve_one():
            pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-1, os.WNOHANG)
                kill_children()
                os.wait()
        keeper.guard.close()
        remove_files(place)


def _leave(_number: int, _frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit


class Keeper:
    """The launcher makes one, and each fork opens its own copy."""

    def __init__(self) -> None:
        self.guard = Guard()
        self._starter: int | None = None
        self._buffer = bytearray()
        self._inbox: list[Message] = []
        self._suspension: Suspend | None = None
        self._unsent = b""  # A start, which goes with the job's end if that comes soon.
        self._poller = select.poll()

    def open(self, listener: int, starter: int) -> None:
        self._listener, self._starter = listener, starter
        self._switch = DeadMansSwitch()
        self._child_ended = watch_children()
        for source in (listener, starter, self._child_ended):
            self._poller.register(source, select.POLLIN)

    def serve_one(self) -> bool:
        """Waits for a job and sees it through. Returns whether another may follow."""
        while self._starter is not None:
            if not self._inbox:
                self._receive(self._starter)
            elif isinstance(job := self._inbox.pop(0), Job):  # Others were meant for the last job.
                tree = self.guard.start(job)
                result = tree if isinstance(tree, Failed) else self._see_through(job, tree)
                is_recorded = _record(job, data := encode(result))
                self._send(data)
                # Without its result, the record would lead a new starter to our next job.
                return is_recorded
        return False

    def close(self) -> None:
        self._hang_up()
        self._switch.close()
        self._inbox.clear()
        self.guard.close()
        self._poller.unregister(self._listener)
        self._poller.unregister(self._child_ended)
        os.close(self._child_ended)

    def _see_through(self, job: Job, tree: ProcessTree) -> Ended:
        try:
            return self.guard.finish(self._watch(job, tree))
        finally:
            if job.afterwards:
                tree.end(None)  # It is still there if we were told to leave.
                tidy_up(job)

    def _watch(self, job: Job, tree: ProcessTree) -> Ended:
        self._switch.aim_at(tree.pid)
        self._suspension = None
        self._unsent = started = encode(Started(time.time()))
        _record(job, started)
        if not job.defers_start:
            self._send(b"")
        lease_deadline, kill_deadline = job.lease_deadline, math.inf
        stop_reason: str | None = None
        while tree.status is None:
            now = time.monotonic()
            while self._inbox:
                order = self._inbox.pop(0)
                if isinstance(order, Renew):
                    lease_deadline = order.lease_deadline
                elif isinstance(order, Suspend) and stop_reason is None:
                    self._suspend(order)
                elif isinstance(order, Stop):
                    kill_deadline = min(kill_deadline, now + order.grace_seconds)
                    if stop_reason is None:
                        stop_reason = order.reason
                        if order.grace_seconds > 0:
                            self._suspend(Suspend(suspended=False))
                            _ask_to_stop(tree.pid, job.kill_signal)
            seconds_left = min(lease_deadline, kill_deadline) - now
            if seconds_left <= 0:
                return tree.end(LEASE_RAN_OUT if stop_reason is None else stop_reason)
            if now >= self.guard.next_look and self.guard.look():
                break
            self._wait(min(seconds_left, self.guard.next_look - now), started)
            tree.reap()
            if self._unsent and tree.status is None:
                self._send(b"")
        if stop_reason is None and tree.status in (-signal.SIGTERM, 128 + signal.SIGTERM):
            time.sleep(_OWN_TURN_SECONDS)
        return tree.end(stop_reason)

    def _suspend(self, order: Suspend) -> None:
        if order.suspended:
            order = order._replace(processes=freeze_descendants())
        elif self._suspension and self._suspension.suspended:
            thaw_descendants()
        else:
            return
        self._suspension = order
        self._send(encode(order))

    def _wait(self, seconds: float, started: bytes) -> None:
        if not (events := self._poller.poll(min(seconds, _LONGEST_WAIT_SECONDS) * 1000)):
            return
        ready = dict(events)
        if self._child_ended in ready:
            os.read(self._child_ended, 4096)
        if self._starter is not None and self._starter in ready:
            self._receive(self._starter)
        elif self._listener in ready:  # The starter's successor.
            self._hang_up()
            with socket.socket(fileno=os.dup(self._listener)) as listener:
                self._starter = listener.accept()[0].detach()
            self._poller.register(self._starter, select.POLLIN)
            self._unsent = b""
            self._send(started)
            if self._suspension:
                self._send(encode(self._suspension))

    def _receive(self, starter: int) -> None:
        try:
            data = os.read(starter, 4096)
        except ConnectionError:
            data = b""
        if data:
            self._buffer += data
            self._inbox += [decode(*frame) for frame in take_frames(self._buffer)]
        else:
            self._hang_up()

    def _hang_up(self) -> None:
        if self._starter is not None:
            self._poller.unregister(self._starter)
            os.close(self._starter)
            self._starter = None
            self._buffer.clear()

    def _send(self, data: bytes) -> None:
        data, self._unsent = self._unsent + data, b""
        if self._starter is not None:
            try:
                write_all(self._starter, data)
            except ConnectionError:
                return  # The next read notices.


def _record(job: Job, data: bytes) -> bool:
    try:
        write_file(job.record, data, os.O_APPEND)
    except OSError:
        return False
    return True


def _ask_to_stop(pid: int, kill_signal: int) -> None:
    with suppress(PermissionError):  # A setuid program.
        os.kill(pid, signal.SIGCONT)
        os.kill(pid, kill_signal)
