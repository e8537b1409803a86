"""condor_q's default table, with a line for each batch: a cluster, or the jobs of one name."""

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


class _Batch:
    """No dataclass, whose import would take a tenth of condor_q's time."""

    def __init__(self, owner: str, name: str, submitted_at: float, first: tuple[int, int]) -> None:
        self.owner, self.name, self.submitted_at = owner, name, submitted_at
        self.first = self.last = first
        self.statuses: list[int] = []
        self.cluster_sizes: dict[int, int] = {}
        self.unmade: dict[int, int] = {}  # Late jobs, by cluster.
        self.nodes: tuple[int, int] | None = None  # Of its outermost DAG: those done, and all.

    def cells(self, whole_clusters: bool) -> list[str]:
        running = sum(map(self.statuses.count, ACTIVE))
        idle, held = self.statuses.count(JobStatus.IDLE), self.statuses.count(JobStatus.HELD)
        total = max(sum(self.cluster_sizes.values()), len(self.statuses))
        seen = total - sum(self.unmade.values()) if whole_clusters else len(self.statuses)
        done, total = self.nodes or (seen - running - idle - held, total)
        counts = (done, running, idle, held, total)
        return [
            self.owner,
            self.name + " ",
            date(self.submitted_at),
            *(str(count or "_") for count in counts),
            self._ids(),
        ]

    def _ids(self) -> str:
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


def _batches(rows: Iterable[Row]) -> Iterable[_Batch]:
    batches: dict[tuple[str, str], _Batch] = {}
    for cluster, proc, status, owner, name, submitted_at, size, made, nodes, done in rows:
        key = known(owner), string(name) or f"ID: {cluster}"
        if (batch := batches.get(key)) is None:
            batch = _Batch(*key, amount(submitted_at), (cluster, proc))
            batches[key] = batch
        if amount(nodes):
            batch.nodes = batch.nodes or (int(amount(done)), int(nodes))
            if status in ACTIVE:  # A manager at work is none of the jobs that a user waits for.
                continue
        if not batch.statuses:
            batch.first = cluster, proc
        batch.last = cluster, proc
        batch.statuses.append(status)
        batch.cluster_sizes[cluster] = int(amount(size)) or proc + 1
        if amount(made):
            batch.unmade[cluster] = max(0, batch.cluster_sizes[cluster] - int(amount(made)))
    return batches.values()
