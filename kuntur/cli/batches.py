"""Batches: a cluster, or the jobs of one name. condor_q's default table has a line for each."""

from collections.abc import Iterable, Iterator

from daemoncore.wire.jobs import JobStatus
from kuntur.cli.job_tables import ACTIVE
from kuntur.cli.tables import Field, Row, amount, date, grid, known, string

BATCH_ATTRIBUTES = (
    "ClusterId",
    "ProcId",
    "JobStatus",
    "Owner",
    "JobBatchName",
    "QDate",
    "TotalSubmitProcs",
    "JobMaterializeNextProcId",
    "DAG_NodesTotal",
    "DAG_NodesDone",
)
_HOLD_COLUMN = 6


class Batch:
    """No dataclass, whose import would take a tenth of condor_q's time."""

    def __init__(self, owner: str, name: str, submitted_at: float, first: tuple[int, int]) -> None:
        self.owner, self.name, self.submitted_at = owner, name, submitted_at
        self.first = self.last = first
        self.statuses: dict[int, int] = {}  # How many jobs have each.
        self.cluster_sizes: dict[int, int] = {}
        self.unmade: dict[int, int] = {}  # Late jobs, by cluster.
        self.nodes: tuple[int, int] | None = None  # Of its outermost DAG: those done, and all.

    def add(self, row: Row, jobs: int = 1, last_proc: int | None = None) -> None:
        """`row` holds BATCH_ATTRIBUTES, and stands for that many jobs of the queue."""
        cluster, proc, status, _, _, _, size, made, nodes, done = row
        if amount(nodes):
            self.nodes = self.nodes or (int(amount(done)), int(nodes))
            if status in ACTIVE:  # A manager at work is none of the jobs that a user waits for.
                return
        last = cluster, last_proc or proc
        if not self.statuses:
            self.first, self.last = (cluster, proc), last
        elif last > self.last:
            self.last = last
        self.statuses[status] = self.statuses.get(status, 0) + jobs
        self.cluster_sizes[cluster] = int(amount(size)) or last[1] + 1
        if amount(made):
            self.unmade[cluster] = max(0, self.cluster_sizes[cluster] - int(amount(made)))

    def counts(self, whole_clusters: bool = True) -> tuple[int, int, int, int, int]:
        """Done, running, idle, held, and all. The first and the last count a DAG's nodes."""
        statuses, queued = self.statuses, sum(self.statuses.values())
        running = sum(statuses.get(status, 0) for status in ACTIVE)
        idle, held = statuses.get(JobStatus.IDLE, 0), statuses.get(JobStatus.HELD, 0)
        total = max(sum(self.cluster_sizes.values()), queued)
        seen = total - sum(self.unmade.values()) if whole_clusters else queued
        done, total = self.nodes or (seen - running - idle - held, total)
        return done, running, idle, held, total

    def cells(self, whole_clusters: bool) -> list[str]:
        return [
            self.owner,
            self.name + " ",
            date(self.submitted_at),
            *(str(count or "_") for count in self.counts(whole_clusters)),
            self.ids(),
        ]

    def ids(self) -> str:
        (cluster, proc), (last_cluster, last_proc) = self.first, self.last
        if cluster != last_cluster:
            return f"{cluster}.{proc} ... {last_cluster}.{last_proc}"
        return f"{cluster}.{proc}" if proc == last_proc else f"{cluster}.{proc}-{last_proc}"


def batch_table(rows: Iterable[Row], whole_clusters: bool = True) -> Iterator[str]:
    """`rows` hold BATCH_ATTRIBUTES, in order of job id.

    A job that is missing from them is done only if the query left out no part of a cluster.
    """
    cells = [batch.cells(whole_clusters) for batch in _batches(rows)]
    fields = [
        Field("OWNER", ""),
        Field("BATCH_NAME ", "", width=0 if cells else 13),
        Field("SUBMITTED", "", width=11, right=True),
        *(
            Field(name, "", width=6, right=True)
            for name in ("DONE", "RUN ", "IDLE", "HOLD", "TOTAL")
        ),
        Field("JOB_IDS", "", loose=True),
    ]
    if cells and all(row[_HOLD_COLUMN] == "_" for row in cells):
        del fields[_HOLD_COLUMN]
        for row in cells:
            del row[_HOLD_COLUMN]
    return grid(fields, cells)


def batch_key(row: Row) -> tuple[str, str]:
    """The owner and the name of a row's batch."""
    return known(row[3]), string(row[4]) or f"ID: {row[0]}"


def _batches(rows: Iterable[Row]) -> Iterable[Batch]:
    batches: dict[tuple[str, str], Batch] = {}
    for row in rows:
        key = batch_key(row)
        if (batch := batches.get(key)) is None:
            batch = batches[key] = Batch(*key, amount(row[5]), (row[0], row[1]))
        batch.add(row)
    return batches.values()
