"""The jobs of one `kuntur run`, followed through the schedd."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar

from classad import ClassAd
from condorfiles.config import Config
from condorfiles.submit import Cluster, Context
from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.clients.session import Session
from daemoncore.diagnosis.wording import HOPELESS, REASON
from daemoncore.errors import NoPoolError, UnreachableError
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import ActRequest, JobQuery, Selection
from kuntur.api.submission import enqueue

UNMADE = 0  # In place of a JobStatus.

_SCHEDD_PATIENCE_SECONDS = 60
_Result = TypeVar("_Result")


class Work(Protocol):
    def clusters(self, context: Context, new_cluster: Callable[[], int]) -> Iterator[Cluster]: ...


class Batch:
    def __init__(self, config: Config, session: Session) -> None:
        self._config = config
        self._schedd = session.schedd()
        self.cluster_ids: list[int] = []
        self.size = 0

    def submit(self, work: Work, context: Context) -> None:
        def new_cluster() -> int:
            self.cluster_ids.append(self._schedd.new_cluster())
            return self.cluster_ids[-1]

        clusters = work.clusters(context, new_cluster)
        self.size = sum(enqueue(clusters, self._schedd, context.warn).counts.values())

    def statuses(self) -> Counter[int]:
        """Of the jobs that are still in the queue, or have yet to be made."""
        request = JobQuery(selection=self._selection())
        counts = self._ask(lambda schedd: schedd.count(request))
        return +Counter({**counts.selected, UNMADE: counts.unmade})

    def idle_reasons(self) -> list[list[Any]]:
        """Each idle job's cluster and proc, why it waits, and whether that is hopeless."""
        columns = ["ClusterId", "ProcId", REASON, HOPELESS]
        query = make_query(f"JobStatus == {JobStatus.IDLE}", columns=columns)
        request = JobQuery(selection=self._selection(), query=query)
        return self._ask(lambda schedd: list(schedd.rows(request)))

    def final_ads(self, attributes: list[str]) -> list[ClassAd]:
        query = make_query(attributes=["ClusterId", "ProcId", *attributes])
        request = JobQuery(selection=self._selection(), query=query)
        # The queue first: a job that leaves it in between is then in both, and not in neither.
        ads = self._ask(lambda schedd: [*schedd.ads(request), *schedd.ads(request, history=True)])
        by_id = {(ad["ClusterId"], ad["ProcId"]): ad for ad in ads}
        return [by_id[job_id] for job_id in sorted(by_id)]

    def queued(self, constraint: str, attributes: list[str]) -> list[ClassAd]:
        """Also jobs that the batch's own have submitted."""
        query = make_query(constraint, attributes=["ClusterId", "ProcId", *attributes])
        return self._ask(lambda schedd: list(schedd.ads(JobQuery(query=query))))

    def remove(self, reason: str, *, force: bool = False) -> None:
        verb = ActRequest.REMOVE_BY_FORCE if force else ActRequest.REMOVE
        if self.cluster_ids:  # An empty selection would mean every job.
            self._ask(lambda schedd: schedd.act(verb, [self._selection()], reason))

    def _selection(self) -> Selection:
        return Selection(jobs=[JobId(cluster=number, proc=-1) for number in self.cluster_ids])

    def _ask(self, question: Callable[[ScheddClient], _Result]) -> _Result:
        """A schedd that restarts comes back at another address."""
        give_up_at, stale = time.monotonic() + _SCHEDD_PATIENCE_SECONDS, False
        while True:
            try:
                if stale:
                    self._schedd = Session(self._config).schedd()
                return question(self._schedd)
            except NoPoolError:
                raise NoPoolError(
                    "the pool has stopped. The jobs stay in its queue, and go on when it starts."
                ) from None
            except UnreachableError:
                if time.monotonic() > give_up_at:
                    raise
            stale = True
            time.sleep(0.2)
