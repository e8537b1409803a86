"""Follows jobs at a schedd: the queue by its census, and the history by what is new in it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.queue_pb2 import JobQuery, Selection
from kuntur.cli.job_selection import WHOLE_CLUSTER
from kuntur.cli.tables import Row, amount, string
from kuntur.watch.progress import COLUMNS, Grouping, Jobs, Progress, progress_of

_REASONS = ("IdleReason", "IdleIsHopeless", "HoldReason", "HoldReasonCode")


class Waiting(NamedTuple):
    jobs: Jobs
    reason: str
    is_hopeless: bool
    hold_code: int


class Tracker:
    """It needs no event log, and a new schedd answers it as the old one did."""

    def __init__(
        self,
        constraint: str = "",
        earlier_clusters: Sequence[int] = (),
        most_departed: int = 20_000,
        *,
        splits_clusters: bool = False,
    ) -> None:
        """The past is read for those clusters, and for the ones that are in the queue at first.

        Beyond `most_departed` groups of like jobs, the clusters that left first are forgotten.
        If the constraint may choose a part of a cluster, the rest is followed too, though not
        shown: jobs that are seen nowhere would count as done.
        """
        self._splits_clusters = splits_clusters
        self._most_departed = most_departed
        self._constraint, self._earlier_clusters = constraint, earlier_clusters
        self._newest: tuple[int, int] | None = None  # In the history, when it was last read.
        self._has_begun = False
        self._queued: list[Jobs] = []
        self._departed: dict[tuple[Any, ...], Jobs] = {}
        self.waiting: list[Waiting] = []

    def begin_with(self, history: Sequence[Row]) -> None:
        """For a caller that has read the newest jobs of the whole history. Rows have COLUMNS."""
        self._newest = (history[0][0], history[0][1]) if history else None
        self._note_departed(map(Jobs.of, reversed(history)))
        self._has_begun = True

    def refresh(self, schedd: ScheddClient) -> None:
        """The queue comes first, so no job is missed on its way out. A failure changes nothing."""
        newest, past = self._newest, list[Row]()
        if not self._has_begun:
            top = list(schedd.rows(JobQuery(query=make_query("", COLUMNS, limit=1)), history=True))
            newest = (top[0][0], top[0][1]) if top else None
        queued, waiting = self._read_queue(schedd)
        query = make_query(columns=(*COLUMNS, self._constraint or "true"))
        if not self._has_begun:
            clusters = {jobs.cluster for jobs in queued if not jobs.is_node}
            if clusters := clusters.union(self._earlier_clusters):
                past += schedd.rows(JobQuery(selection=_whole(clusters), query=query), history=True)
        since = "ClusterId == {} && ProcId == {}".format(*newest) if newest else ""
        news = list(schedd.rows(JobQuery(query=query, since=since), history=True))

        followed = {row[0] for row in news if row[-1] is True}
        if self._splits_clusters:
            followed.update(self.clusters(), (jobs.cluster for jobs in queued))
        wanted = past + [row for row in reversed(news) if row[0] in followed]
        self._newest = (news[0][0], news[0][1]) if news else newest
        self._queued, self.waiting, self._has_begun = queued, waiting, True
        once = {(row[0], row[1]): row for row in wanted}.values()
        self._note_departed(Jobs.of(row, is_shown=row[-1] is True) for row in once)

    def progress(self, grouping: Grouping = Grouping.BATCH) -> list[Progress]:
        return progress_of(self._queued, self._departed.values(), grouping)

    def clusters(self) -> set[int]:
        return {jobs.cluster for jobs in (*self._queued, *self._departed.values())}

    def _read_queue(self, schedd: ScheddClient) -> tuple[list[Jobs], list[Waiting]]:
        query = make_query(columns=(*COLUMNS, "JobsAlike", "LastProcId", *_REASONS))
        request = JobQuery(selection=Selection(constraint=self._constraint), query=query)
        rows = list(schedd.census(request))
        if self._splits_clusters and rows:
            query.columns.add(expression=self._constraint)
            request = JobQuery(selection=_whole({row[0] for row in rows}), query=query)
            rows = list(schedd.census(request))
        queued, waiting = [], []
        for row in rows:
            count, last_proc, idle_reason, hopeless, hold_reason, code, *meets = row[len(COLUMNS) :]
            queued.append(jobs := Jobs.of(row, count, last_proc, is_shown=meets in ([], [True])))
            reason = string(idle_reason) or string(hold_reason)
            waiting.append(Waiting(jobs, reason, hopeless is True, int(amount(code))))
        return queued, waiting

    def _note_departed(self, departed: Iterable[Jobs]) -> None:
        for jobs in departed:
            if jobs.is_node and jobs.cluster not in self._earlier_clusters:
                continue  # Its manager counts it, and may yet try it again.
            key = jobs.cluster, jobs.status, jobs.has_failed, string(jobs.row[4])
            if (like := self._departed.setdefault(key, jobs)) is not jobs:
                like.count += 1
                like.last_proc = max(like.last_proc, jobs.last_proc)
                like.row = min(like.row, jobs.row, key=lambda row: int(row[1]))
        if (excess := len(self._departed) - self._most_departed) > 0:
            live = {jobs.cluster for jobs in self._queued}
            for key in [key for key in self._departed if key[0] not in live][:excess]:
                del self._departed[key]


def _whole(clusters: set[int]) -> Selection:
    return Selection(jobs=[JobId(cluster=each, proc=WHOLE_CLUSTER) for each in clusters])
