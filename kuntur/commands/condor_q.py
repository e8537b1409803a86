"""condor_q: shows the jobs in the queue."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from daemoncore.clients.schedd import ScheddClient
from daemoncore.clients.session import Session
from daemoncore.wire.common_pb2 import Column, Query
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import JobQuery, Selection
from kuntur.cli import job_tables
from kuntur.cli.batches import BATCH_ATTRIBUTES, batch_table
from kuntur.cli.entry import command
from kuntur.cli.expressions import all_of, any_of, constraints
from kuntur.cli.flags import VERSION, CommandLine, Flag, Usage, lacking
from kuntur.cli.job_selection import WHOLE_CLUSTER, JobSource, owner_name, selection_of
from kuntur.cli.pool_flags import ADDRESS, SCHEDD_NAME
from kuntur.cli.query import QUERY_FLAGS, chosen_output, named_rows, page_width, write
from kuntur.cli.settings import command_config
from kuntur.cli.tables import Field, attributes_of, printable, table

USAGE = Usage(
    "condor_q",
    "[OPTIONS] [CLUSTER | CLUSTER.PROC | OWNER]...",
    "Show the jobs in the queue: your own, unless you name jobs or owners, or say -allusers.",
    (
        Flag("nob|atch", "A line for each job"),
        Flag("ba|tch", "A line for each batch of jobs (the default)"),
        Flag("tot|als", "Only the totals"),
        Flag("ho|ld", "Held jobs, and why they are held", aliases=("held",)),
        Flag("r|unning", "Running jobs, and where they run"),
        Flag("id|le", "Idle jobs, and what they ask for"),
        Flag("da|g", "A line for each job, with each DAG's nodes under it"),
        Flag("gr|id", "Grid jobs, and how they fare at their sites"),
        Flag("an|alyze", "Why jobs wait: the slots that each clause leaves, and what would match"),
        Flag("be|tter-analyze", "The same, with the requirements and the values that they read"),
        Flag("cp|utime", "Show CPU time in place of run time"),
        Flag("cu|rrentrun", "Count only the current run in the run time"),
        Flag("al|lusers", "Everybody's jobs"),
        Flag("s|ubmitter", "This user's jobs, at every schedd", ("USER",)),
        Flag("g|lobal", "Ask every schedd in the pool"),
        SCHEDD_NAME,
        *QUERY_FLAGS,
        VERSION,
        ADDRESS,
        lacking("rev|erse-analyze", "which jobs a slot can run"),
        lacking("unm|atchable", "jobs that fit no slot"),
        lacking("autoc|luster", "a line for each autocluster; try condor_status -requests"),
        lacking("fac|tory", "job factories"),
        lacking("jobs|et", "job sets"),
        lacking("go|odput", "goodput statistics"),
        lacking("io", "file transfer statistics"),
        lacking("j|obads", "jobs from a file"),
        lacking("userl|og", "jobs from an event log"),
        lacking("sche|dd-constraint", "a choice of schedds; -name and -global work"),
        lacking("str|eam-results", "a table that is printed as jobs arrive"),
    ),
    "condor_q -constraint 'RequestMemory > 1024' -af:jh Owner RequestMemory",
)
_STATUSES = {
    "hold": (JobStatus.HELD,),
    "running": job_tables.ACTIVE,
    "idle": (JobStatus.IDLE,),
}


class _Report(NamedTuple):
    """The heading, table and totals for one schedd."""

    line: CommandLine
    request: JobQuery
    in_batches: bool  # Unless a flag asks for another table.
    own_user: str | None  # Set if the jobs are the caller's because nobody else was named.
    width: int | None
    stuck: list[ScheddClient]  # Filled with the schedds that may have jobs to add a note on.

    def lines(self, schedd: ScheddClient) -> list[str]:
        line, selection = self.line, self.request.selection
        mine = Selection(owners=[self.own_user] if self.own_user else [])
        counts, body = None, list[str]()
        if line.has("totals"):
            counts = schedd.count(JobQuery(selection=selection))
            shown: Mapping[int, int] = counts.selected
        else:
            body, shown = self._table(JobSource([schedd], self.request))
        if line.has("global") and not any(shown.values()):
            return []
        now = time.strftime("%m/%d/%y %H:%M:%S")
        heading = printable(f"-- Schedd: {schedd.name} : <{schedd.address}> @ {now}")
        lines = [f"\n\n{heading}\n", *body]
        if body and (line.has("running") or line.has("idle")) and not line.has("batch"):
            return lines
        if counts is None or (self.own_user and selection != mine):
            counts = schedd.count(JobQuery(selection=mine))
        if counts.any_hopeless and shown.get(JobStatus.IDLE) and body:
            self.stuck.append(schedd)
        totals = [job_tables.totals_line("query", shown)]
        if self.own_user:
            totals.append(job_tables.totals_line(printable(self.own_user), counts.selected))
        totals.append(job_tables.totals_line("all users", counts.all))
        return [*lines, "\n" if body else "", " \n".join(totals), "\n\n"]

    def _table(self, source: JobSource) -> tuple[list[str], Mapping[int, int]]:
        fields, tree = _fields(self.line, self.in_batches), None
        if fields and self.line.has("dag"):
            from kuntur.cli.dag_table import DagTree

            tree = DagTree(fields)
            fields = tree.fields
        names = list(BATCH_ATTRIBUTES) if fields is None else attributes_of(fields)
        if "JobStatus" not in names:
            names.append("JobStatus")
        rows, status = list(named_rows(source, names)), names.index("JobStatus")
        if fields is None:
            lines = batch_table(rows, _whole_clusters(self.request))
        else:
            lines = table(fields, tree.arrange(rows, names) if tree else rows, self.width)
        return list(lines), Counter(row[status] for row in rows)


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    output, width = chosen_output(line, ("ClusterId", "ProcId")), page_width(line)
    if output is not None and line.has("totals"):
        raise USAGE.error("-totals prints no jobs, so it can't go with -af, -long or -json.")
    analyzes = line.has("analyze") or line.has("better-analyze")
    if analyzes and (output is not None or line.has("totals")):
        raise USAGE.error(
            "an analysis has its own layout. For one line a job, try -af:j IdleReason."
        )
    request = JobQuery(selection=_selection(line), query=Query(limit=line.integer("limit", 1)))

    config = command_config()
    session = Session(config, line.value("pool"))
    named = line.words or line.has("allusers") or line.has("submitter")
    own_user = None if named else session.user
    if own_user:
        request.selection.owners.append(own_user)
    schedds = [session.schedd(name) for name in _schedd_names(line, session)] or [session.schedd()]

    if output is not None:
        write(output.lines(JobSource(schedds, request)))
        return 0
    if analyzes:
        from kuntur.analysis.command import analyze

        write(analyze(session, schedds, request, detailed=line.has("better-analyze")))
        return 0
    in_batches = config.flag("CONDOR_Q_DASH_BATCH_IS_DEFAULT")
    report = _Report(line, request, in_batches, own_user, width, stuck=[])
    lines = [text for schedd in schedds for text in report.lines(schedd)]
    write(lines or ["All queues are empty\n"])
    if report.stuck:
        from kuntur.analysis import notes

        notes.show(notes.notes(JobSource(report.stuck, request)))
    return 0


def _fields(line: CommandLine, in_batches: bool) -> list[Field] | None:
    """None stands for the table of batches."""
    grouping = [use.name for use in line.uses if use.name in ("batch", "nobatch")]
    if grouping[-1:] == ["batch"]:
        return None
    if line.has("grid"):
        return job_tables.grid_fields()
    clock = job_tables.run_time(time.time(), earlier_runs=not line.has("currentrun"))
    if line.has("cputime"):
        clock = job_tables.CPU_TIME
    match [name for name in _STATUSES if line.has(name)]:
        case ["hold"]:
            return job_tables.held_fields()
        case ["running"]:
            return job_tables.running_fields(clock)
        case ["idle"]:
            return job_tables.idle_fields()
        case [] if in_batches and not (
            grouping or any(map(line.has, ("cputime", "currentrun", "dag")))
        ):
            return None
    return job_tables.queue_fields(clock)


def _whole_clusters(request: JobQuery) -> bool:
    single_jobs = any(job.proc != WHOLE_CLUSTER for job in request.selection.jobs)
    return not (single_jobs or request.selection.constraint or request.query.limit)


def _selection(line: CommandLine) -> Selection:
    statuses = [status for name in _STATUSES if line.has(name) for status in _STATUSES[name]]
    in_status = any_of(f"JobStatus == {status.value}" for status in statuses)
    in_universe = "JobUniverse == 9" if line.has("grid") else ""
    selection = selection_of(line.words, all_of([in_status, in_universe, *constraints(line)]))
    selection.owners.extend(map(owner_name, line.values("submitter")))
    if line.has("dag"):
        from kuntur.cli.dag_table import with_nodes

        return with_nodes(selection)
    return selection


def _schedd_names(line: CommandLine, session: Session) -> list[str]:
    """If there are none, the local schedd is meant."""
    if line.has("name") or not (line.has("global") or line.has("submitter")):
        return line.values("name")
    from daemoncore.wire.collector_pb2 import AdKind

    rows = session.collector().rows(AdKind.SCHEDD_AD, Query(columns=[Column(expression="Name")]))
    return [name for (name,) in rows]
