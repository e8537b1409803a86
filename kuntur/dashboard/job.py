"""One job: its timeline, and its use against its request."""

import os
from collections.abc import Iterator
from typing import Any

from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import JobQuery, Selection
from kuntur.cli.job_tables import ACTIVE
from kuntur.cli.tables import amount, string
from kuntur.dashboard.values import Json, text

# Never the arguments or the environment, which may hold secrets.
_ATTRIBUTES = (
    *("JobStatus", "Owner", "JobBatchName", "DAGNodeName", "Cmd", "JobDescription"),
    *("QDate", "JobStartDate", "JobLastStartDate", "JobCurrentStartDate", "NumJobStarts"),
    *("JobCurrentStartExecutingDate", "EnteredCurrentStatus", "LastRemoteWallClockTime"),
    *("RemoteHost", "LastRemoteHost", "ExitCode", "ExitSignal", "TotalSubmitProcs"),
    *("IdleReason", "HoldReason", "RemoveReason"),
    *("RequestCpus", "RequestMemory", "RequestDisk", "AllowedExecuteDuration"),
    *("RemoteUserCpu", "RemoteSysCpu", "CpusUsage", "MemoryUsage", "DiskUsage"),
)
# By default these requests follow the job's use, so the two can't be compared.
_FOLLOWS_USE = {
    name: f'regexp("Usage", unparse({name}), "i")' for name in ("RequestMemory", "RequestDisk")
}
_COLUMNS = (*_ATTRIBUTES, *_FOLLOWS_USE.values())
_Ad = dict[str, Any]


def find_job(schedd: ScheddClient, job: JobId, now: float) -> Json | None:
    request = JobQuery(selection=Selection(jobs=[job]), query=make_query("", _COLUMNS, limit=1))
    rows = list(schedd.rows(request)) or list(schedd.rows(request, history=True))
    if not rows:
        return None
    ad = dict(zip(_COLUMNS, rows[0], strict=True))
    return {"cluster": job.cluster, "proc": job.proc} | describe(ad, now)


def describe(ad: _Ad, now: float) -> Json:
    status, stage, outcome = ad.get("JobStatus"), "idle", string(ad.get("IdleReason"))
    if status in ACTIVE:
        stage, outcome = "running", "it is suspended" * (status == JobStatus.SUSPENDED)
    elif status == JobStatus.HELD:
        stage, outcome = "held", string(ad.get("HoldReason"))
    elif status == JobStatus.REMOVED:
        stage, outcome = "removed", string(ad.get("RemoveReason"))
    elif status == JobStatus.COMPLETED:
        signal, code = (int(_number(ad, name)) for name in ("ExitSignal", "ExitCode"))
        stage = "failed" if signal or code else "done"
        outcome = f"it was killed by signal {signal}" if signal else f"it exited with code {code}"
    program = string(ad.get("JobDescription")) or os.path.basename(string(ad.get("Cmd")))
    facts = {
        "Owner": ad.get("Owner"),
        "Batch": ad.get("JobBatchName"),
        "DAG node": ad.get("DAGNodeName"),
        "Program": program,
        "Slot": string(ad.get("RemoteHost")) or ad.get("LastRemoteHost"),
        "Starts": str(int(_number(ad, "NumJobStarts"))),
    }
    return {
        "stage": stage,
        "outcome": text(outcome),
        "siblings": _number(ad, "TotalSubmitProcs"),
        "facts": [[name, text(value)] for name, value in facts.items() if string(value)],
        "timeline": _timeline(ad, stage, now),
        "use": list(_use(ad, now)),
    }


def _number(ad: _Ad, name: str) -> float:
    return amount(ad.get(name))


def _timeline(ad: _Ad, stage: str, now: float) -> list[Json]:
    """Each phase lasts until the next. The ad has the first start, and all of the last run."""
    began, since = _number(ad, "JobCurrentStartDate"), _number(ad, "EnteredCurrentStatus")
    phases = [(_number(ad, "QDate"), "idle", "Submitted, and waiting")]
    if began and _number(ad, "JobLastStartDate"):
        phases.append(
            (_number(ad, "JobStartDate"), "later", "Earlier runs, and waits between them")
        )
    if began:
        phases.append((began, "later", "Matched, and fetching inputs"))
        if (executing := _number(ad, "JobCurrentStartExecutingDate")) >= began:
            phases.append((executing, "running", "Running"))
        ended = began + _number(ad, "LastRemoteWallClockTime")
        # Both are in whole seconds, and the status follows once the outputs are in place.
        if stage == "idle" or (stage in ("held", "removed") and since > ended + 2):
            phases.append((ended, "idle", "Waiting again"))
    if stage not in ("idle", "running"):
        phases.append((since, stage, stage.capitalize()))
    moments = [phases[0][0]]
    for moment, _, _ in phases[1:]:
        moments.append(max(moment, moments[-1]))
    last = max(now, moments[-1]) if stage in ("idle", "running", "held") else None
    return [
        {"at": start, "seconds": end and end - start, "stage": look, "label": label}
        for start, end, (_, look, label) in zip(moments, [*moments[1:], last], phases, strict=True)
    ]


def _use(ad: _Ad, now: float) -> Iterator[Json]:
    """`used` is None where nothing has been measured."""
    began = _number(ad, "JobCurrentStartExecutingDate")
    cores, seconds = _number(ad, "CpusUsage"), _number(ad, "LastRemoteWallClockTime")
    has_cores = isinstance(ad.get("CpusUsage"), float)
    if ad.get("JobStatus") in ACTIVE:
        seconds = max(0, now - began) if began >= _number(ad, "JobCurrentStartDate") else 0
        cpu_seconds = _number(ad, "RemoteUserCpu") + _number(ad, "RemoteSysCpu")
        cores, has_cores = cpu_seconds / max(seconds, 1), bool(cpu_seconds and seconds)
    memory_mib, disk_kib = _number(ad, "MemoryUsage"), _number(ad, "DiskUsage")
    rows = [
        ("CPU, on average", "cores", cores if has_cores else None, _request(ad, "RequestCpus")),
        ("Peak memory", "mib", memory_mib or None, _request(ad, "RequestMemory")),
        ("Disk", "mib", disk_kib / 1024 or None, _request(ad, "RequestDisk") / 1024),
        ("Run time", "seconds", seconds, _request(ad, "AllowedExecuteDuration")),
    ]
    for name, unit, used, asked in rows:
        if asked > 0 or (began and used):
            yield {"name": name, "unit": unit, "used": used if began else None, "asked": asked}


def _request(ad: _Ad, name: str) -> float:
    return 0 if ad.get(_FOLLOWS_USE.get(name, "")) is True else max(0, _number(ad, name))
