"""How far a batch has come, from its jobs in the queue and those that have left."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from daemoncore.wire.jobs import JobStatus
from kuntur.cli.batches import BATCH_ATTRIBUTES, Batch, batch_key
from kuntur.cli.tables import Row, amount, known, string


class Stage(StrEnum):
    """In the order of a progress bar."""

    DONE = "done"
    FAILED = "failed"  # It has ended with a signal, or with an exit code other than 0.
    REMOVED = "removed"  # Or it will never run, since its DAG or its sweep has ended.
    RUNNING = "running"
    HELD = "held"
    IDLE = "idle"
    LATER = "later"  # A DAG's node or a sweep's job that is not in the queue yet.


class Grouping(StrEnum):
    BATCH = "batch"
    CLUSTER = "cluster"
    LOG = "log"


_Key = tuple[str, str]  # An owner and a name.

COLUMNS = (
    *BATCH_ATTRIBUTES,
    *("DAGManJobId", "DAG_NodesFailed", "Iwd", "UserLog", "ExitCode", "ExitBySignal"),
    "AccountingGroup",
)


@dataclass(slots=True)
class Jobs:
    """Like jobs of one cluster, by the first of them."""

    row: Row  # Its BATCH_ATTRIBUTES.
    count: int
    last_proc: int
    is_node: bool
    failed_nodes: int
    log: str
    has_failed: bool
    account: str  # Who is charged.
    is_shown: bool = True  # Or they only share a cluster with jobs that are.

    @classmethod
    def of(cls, values: Row, count: int = 1, last_proc: int = 0, is_shown: bool = True) -> "Jobs":
        """`values` begin with COLUMNS."""
        split = len(BATCH_ATTRIBUTES)
        manager, failed, folder, log, code, by_signal, group = values[split : len(COLUMNS)]
        path = os.path.join(string(folder), log) if string(log) and log != os.devnull else ""
        has_failed = values[2] == JobStatus.COMPLETED and bool(amount(code) or by_signal is True)
        last_proc, is_node = last_proc or values[1], type(manager) is int
        row, failed, account = (
            values[:split],
            int(amount(failed)),
            string(group) or known(values[3]),
        )
        return cls(row, count, last_proc, is_node, failed, path, has_failed, account, is_shown)

    @property
    def cluster(self) -> int:
        return int(self.row[0])

    @property
    def status(self) -> Any:
        return self.row[2]

    @property
    def nodes(self) -> tuple[int, int] | None:
        """For a DAG's manager: those done, and all."""
        total, done = (int(amount(value)) for value in self.row[-2:])
        return (done, total) if total > 0 else None


class Progress(NamedTuple):
    owner: str
    name: str
    counts: Counter[Stage]
    ids: str
    example: str  # The id of a job that is worth a look.
    is_active: bool = True
    is_dag: bool = False
    submitted_at: float = 0
    account: str = ""


def progress_of(
    queued: Iterable[Jobs], departed: Iterable[Jobs], grouping: Grouping = Grouping.BATCH
) -> list[Progress]:
    """In order of their first jobs."""
    groups: dict[_Key, tuple[list[Jobs], list[Jobs]]] = {}
    last_keys: dict[int, _Key] = {}
    split: dict[int, _Key] = {}  # Clusters whose jobs are in several rows, each with its last.
    both = [(jobs, False) for jobs in queued] + [(jobs, True) for jobs in departed]
    for jobs, has_left in sorted(both, key=lambda pair: (pair[0].row[0], pair[0].row[1])):
        groups.setdefault(key := _key(jobs, grouping), ([], []))[has_left].append(jobs)
        if last_keys.setdefault(jobs.cluster, key) != key:
            split[jobs.cluster] = last_keys[jobs.cluster] = key
    return [
        _progress(key, here, gone, split)
        for key, (here, gone) in groups.items()
        if any(jobs.is_shown for jobs in here + gone)
    ]


def _key(jobs: Jobs, grouping: Grouping) -> _Key:
    """A DAG is never split: only its manager knows of the nodes that are not in the queue."""
    owner, name = batch_key(jobs.row)
    if grouping is Grouping.BATCH or jobs.is_node or jobs.nodes:
        return owner, name
    # The census has one log for like jobs, so those with a log each are under the first one's.
    return owner, str(jobs.cluster) if grouping is Grouping.CLUSTER else jobs.log or "(no log)"


def _progress(
    key: _Key, queued: list[Jobs], departed: list[Jobs], split: dict[int, _Key]
) -> Progress:
    first = (queued or departed)[0]
    batch = Batch(*key, amount(first.row[5]), (first.cluster, first.row[1]))
    for jobs in queued:
        batch.add(jobs.row, jobs.count, jobs.last_proc)
    for jobs in [] if queued else departed:
        batch.last = max(batch.last, (jobs.cluster, jobs.last_proc))
    _, running, idle, held, _ = batch.counts()
    counts = Counter({Stage.RUNNING: running, Stage.IDLE: idle, Stage.HELD: held})
    live = {jobs.cluster for jobs in queued if not _has_ended(jobs)}
    # A manager that leaves between the two queries is in both, and the later word counts.
    managers = {jobs.cluster: jobs for jobs in queued + departed if jobs.nodes}
    outermost = [jobs for jobs in managers.values() if not jobs.is_node] or [*managers.values()][:1]
    if outermost:
        _count_nodes(counts, outermost, live)
    else:
        _count_jobs(counts, batch, queued, departed, split)
    example = min(queued + departed, key=_interest)
    return Progress(
        *key,
        +counts,
        batch.ids(),
        example=f"{example.cluster}.{example.row[1]}",
        is_active=bool(live or counts[Stage.LATER]),
        is_dag=bool(outermost),
        submitted_at=batch.submitted_at,
        account=example.account,
    )


def _has_ended(jobs: Jobs) -> bool:
    return jobs.status in (JobStatus.COMPLETED, JobStatus.REMOVED)


def _interest(jobs: Jobs) -> tuple[bool, ...]:
    is_held, is_running = jobs.status == JobStatus.HELD, jobs.status == JobStatus.RUNNING
    return not is_held, not jobs.has_failed, bool(jobs.nodes), not is_running


def _count_nodes(counts: Counter[Stage], managers: list[Jobs], live: set[int]) -> None:
    queued, unsettled = counts.total(), 0
    for manager in managers:
        done, total = manager.nodes or (0, 0)
        counts.update({Stage.DONE: done, Stage.FAILED: manager.failed_nodes})
        rest = max(0, total - done - manager.failed_nodes)
        if manager.cluster in live:
            unsettled += rest
        else:
            counts[Stage.REMOVED] += rest
    counts[Stage.LATER] = max(0, unsettled - queued)


def _count_jobs(
    counts: Counter[Stage],
    batch: Batch,
    queued: list[Jobs],
    departed: list[Jobs],
    split: dict[int, _Key],
) -> None:
    """The history may have dropped jobs, so whatever is not known to be otherwise is done."""
    gone: dict[int, list[Jobs]] = {}
    for jobs in departed:
        if jobs.cluster not in batch.cluster_sizes:
            gone.setdefault(jobs.cluster, []).append(jobs)
    removed = sum(jobs.count for jobs in queued + departed if jobs.status == JobStatus.REMOVED)
    failed = sum(jobs.count for jobs in queued + departed if jobs.has_failed)
    for cluster, parts in gone.items():
        made = max(jobs.last_proc for jobs in parts) + 1
        batch.cluster_sizes[cluster] = size = max(made, int(amount(parts[0].row[6])))
        if cluster not in split and any(jobs.status == JobStatus.REMOVED for jobs in parts):
            removed += size - made  # A sweep's jobs that were never made.
    for cluster in [each for each in batch.cluster_sizes if each in split]:
        if split[cluster] != (batch.owner, batch.name):
            batch.unmade.pop(cluster, None)
        seen = sum(jobs.count for jobs in queued + departed if jobs.cluster == cluster)
        batch.cluster_sizes[cluster] = seen + batch.unmade.get(cluster, 0)
    ended = max(0, batch.counts()[0])
    counts[Stage.LATER] = sum(batch.unmade.values())
    counts[Stage.REMOVED] = min(removed, ended)
    counts[Stage.FAILED] = min(failed, ended - counts[Stage.REMOVED])
    counts[Stage.DONE] = ended - counts[Stage.REMOVED] - counts[Stage.FAILED]
