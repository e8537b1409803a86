"""A job's events, and their text in a log."""

import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from classad import typed
from classad.evaluation import attribute
from condorfiles.events import Event, EventKind, format_event, usage_text
from daemoncore.wire.run_pb2 import RunUsage
from schedd.jobs import Job, Node


class Logs(NamedTuple):
    """Either path may be empty."""

    own: bytes
    workflows: bytes = b""
    own_is_xml: bool = False


def logs_of(job: Job) -> Logs | None:
    own, workflows = log_of(job), log_of(job, "DAGManNodesLog")
    if own == workflows:  # A workflow's log is always plain.
        return Logs(own) if own else None
    return Logs(own, workflows, typed.flag(job.ad, "UserLogUseXML"))


def log_of(job: Job, attribute_name: str = "UserLog") -> bytes:
    log = typed.text(job.ad, attribute_name)
    if not log or log == os.devnull:
        return b""
    return os.path.join(typed.text(job.ad, "Iwd", "/"), log).encode(errors="surrogateescape")


def submitted(job: Job, now: float, schedd_address: str) -> list[Event]:
    notes = _texts(job, LogNotes="SubmitEventNotes", UserNotes="SubmitEventUserNotes")
    return _event(job, EventKind.SUBMIT, now, SubmitHost=f"<{schedd_address}>", **notes)


def cluster_submitted(cluster: Job, now: float, schedd_address: str) -> list[Event]:
    return _event(cluster, EventKind.CLUSTER_SUBMIT, now, SubmitHost=f"<{schedd_address}>")


def cluster_removed(cluster: Job, now: float, jobs_made: int) -> list[Event]:
    return _event(cluster, EventKind.CLUSTER_REMOVE, now, NextProcId=jobs_made, NextRow=jobs_made)


def executing(job: Job, now: float, scratch_folder: str) -> list[Event]:
    where = _texts(job, ExecuteHost="StartdIpAddr", SlotName="RemoteHost")
    if not (job.cluster.is_parallel or job.is_grid):  # Each node has its own.
        where = {"CondorScratchDir": scratch_folder, **where}
    return _event(job, EventKind.EXECUTE, now, **where)


def grid_submitted(job: Job, now: float) -> list[Event]:
    fields = _texts(job, GridResource="GridResource", GridJobId="GridJobId")
    return _event(job, EventKind.GRID_SUBMIT, now, **fields)


def grid_resource(job: Job, now: float, *, is_down: bool) -> list[Event]:
    kind = EventKind.GRID_RESOURCE_DOWN if is_down else EventKind.GRID_RESOURCE_UP
    return _event(job, kind, now, **_texts(job, GridResource="GridResource"))


def node_executing(node: Node, now: float) -> list[Event]:
    where = _texts(node, ExecuteHost="StartdIpAddr", SlotName="RemoteHost")
    return _event(node.gang.jobs[0], EventKind.NODE_EXECUTE, now, Node=node.number, **where)


def node_terminated(node: Node, now: float, usage: RunUsage) -> list[Event]:
    fields = _exit(node) | _usage(node, usage) | {"Node": node.number}
    return _event(node.gang.jobs[0], EventKind.NODE_TERMINATED, now, **fields)


def terminated(job: Job, now: float, usage: RunUsage) -> list[Event]:
    ad = job.ad
    totals = {
        "TotalRemoteUsage": usage_text(
            typed.number(ad, "CumulativeRemoteUserCpu"), typed.number(ad, "CumulativeRemoteSysCpu")
        ),
        "TotalSentBytes": typed.number(ad, "BytesRecvd"),
        "TotalReceivedBytes": typed.number(ad, "BytesSent"),
    }
    fields = _exit(job) | _usage(job, usage) | totals
    return _event(job, EventKind.JOB_TERMINATED, now, **fields)


def evicted(
    job: Job, now: float, usage: RunUsage, reason: str, *, exited: bool = False
) -> list[Event]:
    fields = _usage(job, usage) | (_exit(job) | {"TerminatedAndRequeued": True} if exited else {})
    return _event(job, EventKind.JOB_EVICTED, now, Reason=reason, **fields)


def held(job: Job, now: float) -> list[Event]:
    fields = {name: job.ad.get(name, 0) for name in ("HoldReasonCode", "HoldReasonSubCode")}
    reason = typed.text(job.ad, "HoldReason")
    return _event(job, EventKind.JOB_HELD, now, HoldReason=reason, **fields)


def suspension(job: Job, now: float, processes: int | None) -> list[Event]:
    """`processes` is None when the job goes on."""
    if processes is None:
        return _event(job, EventKind.JOB_UNSUSPENDED, now)
    return _event(job, EventKind.JOB_SUSPENDED, now, NumberOfPIDs=processes)


def released(job: Job, now: float) -> list[Event]:
    return _event(job, EventKind.JOB_RELEASED, now, **_texts(job, Reason="ReleaseReason"))


def aborted(job: Job, now: float) -> list[Event]:
    return _event(job, EventKind.JOB_ABORTED, now, **_texts(job, Reason="RemoveReason"))


def disconnected(job: Job, now: float) -> list[Event]:
    reason = "The connection between the schedd and the startd has closed"
    return _event(job, EventKind.JOB_DISCONNECTED, now, DisconnectReason=reason, **_startd(job))


def reconnected(job: Job, now: float) -> list[Event]:
    fields = _startd(job) | _texts(job, StarterAddr="StartdIpAddr")
    return _event(job, EventKind.JOB_RECONNECTED, now, **fields)


def text_of(job: Job, events: list[Event], attributes: Sequence[str]) -> str:
    """If there are attributes to log, another event with their values follows each one."""
    if attributes:
        events = [each for event in events for each in (event, _about(event, job, attributes))]
    return "".join(map(format_event, events))


def logged_attributes(job: Job) -> list[str]:
    return typed.text(job.ad, "JobAdInformationAttrs").replace(",", " ").split()


def _about(event: Event, job: Job, attributes: Sequence[str]) -> Event:
    values = ((name, attribute(job.ad, name)) for name in attributes)
    fields = {
        **event.fields,
        **{name: value for name, value in values if isinstance(value, str | int | float)},
        "Cluster": event.cluster,
        "Proc": event.proc,
        "Subproc": 0,
        "EventTime": time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(event.time)),
        "EventTypeNumber": EventKind.JOB_AD_INFORMATION.value,
        "TriggerEventTypeNumber": event.kind.value,
        "TriggerEventTypeName": f"ULOG_{event.kind.name}",
    }
    return event._replace(kind=EventKind.JOB_AD_INFORMATION, fields=fields)


def _event(job: Job, kind: EventKind, now: float, **fields: Any) -> list[Event]:
    return [Event(kind, job.cluster.id, job.proc, now, fields)]


def _texts(job: Job, **attributes: str) -> dict[str, Any]:
    return {field: text for field, name in attributes.items() if (text := typed.text(job.ad, name))}


def _startd(job: Job) -> dict[str, Any]:
    return _texts(job, StartdName="RemoteHost", StartdAddr="StartdIpAddr")


def _exit(job: Job) -> dict[str, Any]:
    if typed.flag(job.ad, "ExitBySignal"):
        return {"TerminatedNormally": False, "TerminatedBySignal": job.ad["ExitSignal"]}
    return {"TerminatedNormally": True, "ReturnValue": job.ad["ExitCode"]}


def _usage(job: Job, usage: RunUsage) -> dict[str, Any]:
    """The log counts bytes as the job sees them: it sends its outputs."""
    fields: dict[str, Any] = {
        "RunRemoteUsage": usage_text(usage.user_cpu_seconds, usage.system_cpu_seconds),
        "SentBytes": usage.output_bytes,
        "ReceivedBytes": usage.input_bytes,
        "CpusUsage": round(typed.number(job.ad, "CpusUsage"), 2),
        "MemoryUsage": -(-usage.peak_memory_kib // 1024),
        "DiskUsage": usage.disk_kib,
    }
    for resource in ("Cpus", "Disk", "Memory"):
        fields[f"Request{resource}"] = typed.integer(job.ad, f"Request{resource}")
        fields[resource] = typed.integer(job.ad, f"{resource}Provisioned")
    return fields
