"""Runs the borrower's command, for as long as the machines are borrowed."""

import subprocess
import time
from contextlib import suppress

import psutil

from daemoncore.clients.session import Session
from daemoncore.errors import PoolError
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.borrow.claims import Claims
from kuntur.borrow.joining import why_gone
from kuntur.cli.entry import CommandError, warn
from kuntur.cli.interrupts import uninterrupted
from kuntur.cli.tables import printable

TIME_IS_UP = 124  # As timeout(1) has it.

_GRACE_SECONDS = 5
_OVER = (JobStatus.REMOVED, JobStatus.COMPLETED)


def run_command(words: list[str], claims: Claims, own: Session, seconds: float) -> int:
    """Returns its exit status, as a shell would."""
    deadline, working = time.monotonic() + seconds, list(claims.held)
    process = None
    try:
        with uninterrupted():  # Or the command could be running, and we without its id.
            process = subprocess.Popen(words)
        while (left := deadline - time.monotonic()) > 0:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(min(left, 1))
                _warn_of_jobs_left(own)
                return status if status >= 0 else 128 - status
            for claim in [claim for claim in working if why_gone(claim)]:
                working.remove(claim)
                warn(printable(f"{claim.machine} has left the pool: {why_gone(claim)}"))
            if not working:
                raise CommandError("no borrowed machine is left, so the command was stopped.")
        warn("the time is up, so the command is stopped. A longer --for gives it more.")
        return TIME_IS_UP
    finally:
        with uninterrupted():
            if process and process.poll() is None:
                _stop(psutil.Process(process.pid))


def _warn_of_jobs_left(own: Session) -> None:
    with suppress(PoolError):  # The command may have stopped its pool.
        counts = own.schedd().count(JobQuery()).all
        if left := sum(count for status, count in counts.items() if status not in _OVER):
            warn(
                f"{left} unfinished job(s) end with the borrowed pool. Have the command wait for "
                "its jobs, as 'kuntur run' and condor_wait do."
            )


def _stop(root: psutil.Process) -> None:
    """With its descendants, which would wait for ever for a pool that is gone."""
    family = [root, *root.children(recursive=True)]
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.Error):
                end(process)
        give_up_at = time.monotonic() + _GRACE_SECONDS
        while (family := list(filter(_lives, family))) and time.monotonic() < give_up_at:
            time.sleep(0.05)


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
