"""The views and their columns. Names, types and units are a promise: only add to them."""

import re
from typing import NamedTuple

VIEWS = ("jobs", "queue", "history")
ANY_ATTRIBUTE = "ad_"  # Before an attribute's name, it makes a column of that.
KEY = ("schedd", "cluster_id", "proc_id")
# What is read only of queued jobs. CurrentTime is then the schedd's.
OF_THE_MOMENT = frozenset({"CurrentTime", "ShadowBday", "RemoteHost"})

_INPUT = re.compile(r"\{(\w+):?(\w*)\}")


class Input(NamedTuple):
    attribute: str
    kind: str  # number, text or any. A value of another kind is NULL.

    @property
    def name(self) -> str:
        return f"{self.kind}_{self.attribute}"


class Column(NamedTuple):
    name: str
    type: str
    formula: str  # SQL, in which {Name} is a number of the job's ad, and {Name:text} a string.
    meaning: str = ""

    @property
    def inputs(self) -> list[Input]:
        return list(map(_input, _INPUT.finditer(self.formula)))

    @property
    def sql(self) -> str:
        return _INPUT.sub(lambda found: _input(found).name, self.formula)


def _input(found: re.Match[str]) -> Input:
    return Input(found[1], found[2] or "number")


def attribute_column(name: str) -> Column:
    return Column(name, "any", f"{{{name[len(ANY_ATTRIBUTE) :]}:any}}")


def _named(attribute: str, names: dict[int, str]) -> str:
    cases = " ".join(f"WHEN {number} THEN '{name}'" for number, name in names.items())
    return f"CASE {{{attribute}}} {cases} END"


_STATES = ("idle", "running", "removed", "completed", "held", "transferring", "suspended")
_UNIVERSES = {5: "vanilla", 7: "scheduler", 9: "grid", 11: "parallel", 12: "local"}
_ENDED = (
    "CASE WHEN {JobStatus} IN (3, 4)"
    " THEN coalesce(nullif({CompletionDate}, 0), {EnteredCurrentStatus}) END"
)
# With +AccountingGroup a job has only GROUP.USER. The inner rtrim cuts it at its last dot.
_GROUP = (
    "coalesce({AcctGroup:text}, CASE WHEN {AccountingGroup:text} IS NOT {AcctGroupUser:text} THEN"
    " nullif(rtrim(rtrim({AccountingGroup:text}, replace({AccountingGroup:text}, '.', '')), '.'),"
    " '') END)"
)

# fmt: off
COLUMNS = (
    Column("job_id", "text", "{ClusterId} || '.' || {ProcId}", "Such as `'12.0'`"),
    Column("cluster_id", "integer", "{ClusterId}", "Its first part"),
    Column("proc_id", "integer", "{ProcId}", "Its second part"),
    Column("schedd", "text", "schedd", "The name of the schedd that has the job"),
    Column("in_queue", "integer", "in_queue", "1 in the queue, 0 in the history"),
    Column("owner", "text", "{Owner:text}", "The account that submitted it"),
    Column("accounting_group", "text", _GROUP, "Such as `physics.hep`"),
    Column("batch_name", "text", "{JobBatchName:text}", "As in the submit file"),
    Column("dag_cluster_id", "integer", "{DAGManJobId}", "The cluster of its workflow's manager"),
    Column("universe", "text", _named("JobUniverse", _UNIVERSES), ", ".join(_UNIVERSES.values())),
    Column("state", "text", _named("JobStatus", dict(enumerate(_STATES, 1))), ", ".join(_STATES)),
    Column("executable", "text", "{Cmd:text}", "Its path"),
    Column("arguments", "text", "coalesce({Arguments:text}, {Args:text})", "As one string"),
    Column("slot", "text", "coalesce({RemoteHost:text}, {LastRemoteHost:text})",
           "Where it runs, or last ran"),
    Column("submitted_unix", "integer", "{QDate}", "When it was submitted, in seconds since 1970"),
    Column("started_unix", "integer", "{JobStartDate}", "When it first got a slot"),
    Column("ended_unix", "integer", _ENDED, "When it completed or was removed"),
    Column("wait_seconds", "integer",
           f"max(0, coalesce({{JobStartDate}}, {_ENDED}, {{CurrentTime}}) - {{QDate}})",
           "From its submission to its first slot, or else to its end or to now"),
    Column("starts", "integer", "coalesce({NumJobStarts}, 0)", "How often its program was started"),
    Column("current_run_seconds", "integer", "max(0, {CurrentTime} - {ShadowBday})",
           "The age of the run that is under way"),
    Column("run_seconds", "real", "1.0 * coalesce({RemoteWallClockTime}, 0)",
           "Time in slots, of all runs that have ended"),
    Column("lost_seconds", "real",
           "max(0.0, 1.0 * coalesce({RemoteWallClockTime}, 0) - coalesce({CommittedTime}, 0))",
           "The part of that in runs that were cut short, even if they left a checkpoint"),
    Column("cpu_seconds", "real",
           "0.0 + coalesce({CumulativeRemoteUserCpu}, 0) + coalesce({CumulativeRemoteSysCpu}, 0)",
           "User and system time, of all runs that have ended"),
    Column("nodes", "integer", "coalesce({MaxHosts}, 1)",
           "A parallel job's `machine_count`, or 1. Requests and peaks are those of one node"),
    Column("request_cpus", "integer", "{RequestCpus}", "Cores asked for"),
    Column("request_gpus", "integer", "coalesce({RequestGPUs}, 0)", "GPUs asked for"),
    Column("request_memory_mib", "integer", "{RequestMemory}",
           "Without `request_memory`, it follows the peak"),
    Column("request_disk_kib", "integer", "{RequestDisk}",
           "Without `request_disk`, it follows the peak"),
    Column("peak_memory_mib", "integer", "({ResidentSetSize} + 1023) / 1024",
           "Of the current or last run"),
    Column("peak_disk_kib", "integer", "{DiskUsage}", "The same. Before a run, the inputs' size"),
    Column("exit_code", "integer", "{ExitCode}", "Of the program's last exit"),
    Column("exit_signal", "integer", "{ExitSignal}", "In its place, if a signal ended the program"),
    Column("hold_code", "integer", "{HoldReasonCode}", "`HoldReasonCode`"),
    Column("hold_reason", "text", "{HoldReason:text}", "Why it is held"),
)
# fmt: on
