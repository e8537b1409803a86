"""The tables that have a line for each job."""

from collections.abc import Mapping
from typing import Any

from daemoncore.wire.jobs import JobStatus
from kuntur.cli.tables import UNKNOWN, Field, amount, date, duration, known, string, value_text

ACTIVE = (JobStatus.RUNNING, JobStatus.TRANSFERRING_OUTPUT, JobStatus.SUSPENDED)

_LETTERS: dict[int, str] = dict(zip(JobStatus, "IRXCH>S", strict=True))
_UNIVERSES = {5: "Vanilla", 7: "Scheduler", 9: "Grid", 10: "Java", 11: "Parallel", 12: "Local"}
_ID = Field(
    " ID",
    "ClusterId ProcId",
    lambda cluster, proc: f"{known(cluster):>4}.{known(proc):<3}",
    width=8,
)
_OWNER = Field("OWNER", "Owner", width=14)
_SUBMITTED = Field("SUBMITTED", "QDate", date, 11, right=True)

CPU_TIME = Field(
    "CPU_TIME", "RemoteUserCpu", lambda seconds: duration(amount(seconds)), 12, right=True
)


def run_time(now: float, earlier_runs: bool = True) -> Field:
    def show(status: Any, earlier_seconds: Any, shadow_start: Any, run_start: Any) -> str:
        seconds = amount(earlier_seconds) if earlier_runs else 0
        if status in ACTIVE and (start := amount(shadow_start) or amount(run_start)):
            seconds += now - start
        return duration(seconds)

    reads = "JobStatus RemoteWallClockTime ShadowBday JobCurrentStartDate"
    return Field("RUN_TIME", reads, show, 12, right=True)


def queue_fields(time_field: Field) -> list[Field]:
    return [
        _ID,
        _OWNER,
        _SUBMITTED,
        time_field,
        Field("ST", "JobStatus", _letter),
        Field("PRI", "JobPrio"),
        Field("SIZE", "MemoryUsage ImageSize", _size_mib, right=True),
        Field("CMD", "JobDescription Cmd Arguments Args", _short_command, loose=True),
    ]


def running_fields(time_field: Field) -> list[Field]:
    return [_ID, _OWNER, _SUBMITTED, time_field, Field("HOST(S)", "RemoteHost", loose=True)]


def held_fields() -> list[Field]:
    return [
        _ID,
        _OWNER,
        Field("HELD_SINCE", "EnteredCurrentStatus", date, 11),
        Field("HOLD_REASON", "HoldReason", loose=True),
    ]


def idle_fields() -> list[Field]:
    return [
        _ID,
        _OWNER,
        Field(
            "UNIVERSE", "JobUniverse", lambda code: _UNIVERSES.get(int(amount(code)), UNKNOWN), 9
        ),
        Field("CPUS", "RequestCpus", right=True),
        Field("MEMORY", "RequestMemory", right=True),
        Field("STARTS", "NumJobStarts", lambda starts: str(amount(starts)), right=True),
        Field("LAST_HOST", "LastRemoteHost", value_text, loose=True),
    ]


def grid_fields() -> list[Field]:
    return [
        _ID,
        _OWNER,
        Field("STATUS", "GridJobStatus JobStatus", _grid_status, 10),
        Field("GRID->MANAGER    HOST", "GridResource", _grid_resource, 27),
        Field("GRID_JOB_ID", "GridJobId", lambda text: string(text).rpartition(" ")[2], loose=True),
    ]


def history_fields() -> list[Field]:
    return [
        Field(" ID", "ClusterId ProcId", lambda cluster, proc: f"{cluster}.{proc}", 7),
        _OWNER,
        Field("SUBMITTED", "QDate", date, 11),
        Field(
            "RUN_TIME    ",
            "RemoteWallClockTime",
            lambda seconds: duration(amount(seconds)),
            right=True,
        ),
        Field("ST", "JobStatus", _letter),
        Field("COMPLETED", "CompletionDate", date, 11),
        Field("CMD", "Cmd Arguments Args", _command, loose=True),
    ]


def totals_line(whose: str, jobs_by_status: Mapping[int, int]) -> str:
    def count(*statuses: JobStatus) -> int:
        return sum(jobs_by_status.get(status, 0) for status in statuses)

    return (
        f"Total for {whose}: {sum(jobs_by_status.values())} jobs; "
        f"{count(JobStatus.COMPLETED)} completed, {count(JobStatus.REMOVED)} removed, "
        f"{count(JobStatus.IDLE)} idle, "
        f"{count(JobStatus.RUNNING, JobStatus.TRANSFERRING_OUTPUT)} running, "
        f"{count(JobStatus.HELD)} held, {count(JobStatus.SUSPENDED)} suspended"
    )


def _letter(status: Any) -> str:
    return _LETTERS.get(int(amount(status)), UNKNOWN)


def _grid_status(there: Any, here: Any) -> str:
    return string(there) or (JobStatus(here).name if amount(here) in _LETTERS else UNKNOWN)


def _grid_resource(resource: Any) -> str:
    return " ".join(string(resource).split()).replace(" ", "->", 1)


def _size_mib(memory_mib: Any, image_kib: Any) -> str:
    return f"{amount(memory_mib) or amount(image_kib) / 1024:.1f}"


def _command(program: Any, arguments: Any, old_arguments: Any) -> str:
    return f"{string(program)} {string(arguments) or string(old_arguments)}".rstrip(" ")


def _short_command(description: Any, program: Any, arguments: Any, old_arguments: Any) -> str:
    if string(description):
        return f"({description})"
    return _command(string(program).rpartition("/")[2], arguments, old_arguments)
