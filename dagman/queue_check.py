"""Finds the nodes whose jobs have ended without a word in the nodes' log."""

from collections.abc import Callable, Iterable

from classad import ClassAd, typed
from condorfiles.events import Event, EventKind
from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import JobQuery, Selection
from dagman.workflow import Workflow

_RESULT = (
    "ClusterId",
    "ProcId",
    "JobStatus",
    "ExitCode",
    "ExitBySignal",
    "ExitSignal",
    "RemoveReason",
)
_UNFINISHED = f"JobStatus != {JobStatus.COMPLETED} && JobStatus != {JobStatus.REMOVED}"


def selection_of(clusters: Iterable[int], manager: int) -> Selection:
    """Another pool may have given the same ids to other jobs."""
    jobs = [JobId(cluster=cluster, proc=-1) for cluster in clusters]
    return Selection(jobs=jobs, constraint=f"DAGManJobId =?= {manager}" if jobs else "false")


def check_queue(
    workflow: Workflow, schedd: ScheddClient, manager: int, read_log: Callable[[], None]
) -> None:
    """The log may have been deleted, or not be writable."""
    if not (clusters := set(workflow.jobs.by_cluster)):
        return
    query = make_query(_UNFINISHED, columns=["ClusterId"])
    request = JobQuery(selection=selection_of(clusters, manager), query=query)
    clusters -= {cluster for (cluster,) in schedd.rows(request)}
    read_log()  # A job is seen to end only after its events were written.
    for cluster in sorted(clusters.intersection(workflow.jobs.by_cluster)):
        selection = selection_of([cluster], manager)
        request = JobQuery(selection=selection, query=make_query(attributes=_RESULT))
        if schedd.count(JobQuery(selection=Selection(jobs=selection.jobs))).unmade:
            continue
        jobs = [*schedd.ads(request), *schedd.ads(request, history=True)]
        if all(job["JobStatus"] in (JobStatus.COMPLETED, JobStatus.REMOVED) for job in jobs):
            for job in sorted(jobs, key=lambda job: job["JobStatus"] == JobStatus.REMOVED):
                workflow.on_event(_last_event(job))
            workflow.on_cluster_gone(cluster)


def _last_event(job: ClassAd) -> Event:
    has_completed = job["JobStatus"] == JobStatus.COMPLETED
    fields = {
        "Reason": typed.text(job, "RemoveReason"),
        "TerminatedNormally": not typed.flag(job, "ExitBySignal"),
        "ReturnValue": typed.integer(job, "ExitCode"),
        "TerminatedBySignal": typed.integer(job, "ExitSignal"),
    }
    kind = EventKind.JOB_TERMINATED if has_completed else EventKind.JOB_ABORTED
    return Event(kind, job["ClusterId"], job["ProcId"], 0.0, fields)
