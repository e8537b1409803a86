"""Waits until no job of a batch can get any further."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from daemoncore.diagnosis.wording import NO_MACHINES, REFUSED
from daemoncore.errors import UnreachableError
from daemoncore.wire.jobs import JobStatus
from kuntur.cli.entry import warn
from kuntur.cli.tables import printable
from kuntur.run.batch import UNMADE, Batch

Show = Callable[[Counter[int]], None]
Stuck = dict[tuple[int, int], str]  # Why each idle job can't run.

_STALL_SECONDS = 2
_REMOVAL_SECONDS = 5
_AT_REST = (JobStatus.COMPLETED, JobStatus.HELD, JobStatus.REMOVED, UNMADE)


def wait(batch: Batch, show: Show, *, pool_may_change: bool) -> Stuck:
    began = time.monotonic()
    look_at, warned = began + _STALL_SECONDS, set[str]()
    last_seconds = 0.0
    while True:
        asked_at = time.monotonic()
        statuses = batch.statuses()
        show(statuses)
        moving = {status for status in statuses if status not in _AT_REST}
        now = time.monotonic()
        if not moving:
            return {}
        if moving != {JobStatus.IDLE}:
            look_at = now + _STALL_SECONDS
        elif now > look_at:
            with suppress(UnreachableError):
                if stuck := _stuck(batch, pool_may_change, warned):
                    return stuck
            look_at = now + _STALL_SECONDS + 20 * (time.monotonic() - now)
        # Short work is noticed at once, and a large batch does not keep the schedd counting.
        # One slow answer says nothing of that: the schedd may have been restarting.
        usual_seconds, last_seconds = min(last_seconds, now - asked_at, 1), now - asked_at
        time.sleep(max(0.02, min((now - began) / 20, 0.25), 10 * usual_seconds))


def remove_and_wait(batch: Batch, reason: str) -> None:
    """Jobs get a moment to leave by themselves. A second Ctrl-C cuts it short."""
    batch.remove(reason)
    with suppress(KeyboardInterrupt):
        give_up_at = time.monotonic() + _REMOVAL_SECONDS
        while batch.cluster_ids and batch.statuses() and time.monotonic() < give_up_at:
            time.sleep(0.05)
    batch.remove(reason, force=True)


@contextmanager
def progress_bar(size: int) -> Iterator[Callable[[int, str], None]]:
    """Gives a function that takes how many are done, and words about the rest."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task("", total=size)
        yield lambda done, words: progress.update(task, completed=done, description=words)


def progress_of(statuses: Counter[int], size: int) -> tuple[int, str]:
    kinds = JobStatus.RUNNING, JobStatus.IDLE, JobStatus.HELD
    words = (f"{statuses[kind]} {kind.name.lower()}" for kind in kinds if statuses[kind])
    return size - statuses.total() + statuses[JobStatus.COMPLETED], ", ".join(words)


def is_stuck(
    job: str, reason: str, hopeless: bool, pool_may_change: bool, warned: set[str]
) -> bool:
    # A machine may yet join, or its owner relent. A temporary pool stays as it is.
    unwelcome = reason.startswith((NO_MACHINES, REFUSED))
    if hopeless or (unwelcome and not pool_may_change):
        return True
    if unwelcome and reason not in warned:
        warned.add(reason)
        warn(f"job {job} waits, since {printable(reason)}. Ctrl-C removes it.")
    return False


def _stuck(batch: Batch, pool_may_change: bool, warned: set[str]) -> Stuck:
    """Empty if any of the idle jobs may still run."""
    stuck = {}
    for cluster, proc, reason, hopeless in batch.idle_reasons():
        if not is_stuck(
            f"{cluster}.{proc}", str(reason), hopeless is True, pool_may_change, warned
        ):
            return {}
        stuck[cluster, proc] = reason
    return stuck
