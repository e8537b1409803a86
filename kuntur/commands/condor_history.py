"""condor_history: shows the jobs that have left the queue."""

from daemoncore.wire.common_pb2 import Query
from daemoncore.wire.jobs import ended_within
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.api.job_ids import as_expression
from kuntur.cli.entry import command
from kuntur.cli.expressions import all_of, constraints, typed_expression
from kuntur.cli.flags import VERSION, CommandLine, Flag, Usage, lacking
from kuntur.cli.job_selection import JobSource, selection_of
from kuntur.cli.job_tables import history_fields
from kuntur.cli.pool_flags import SCHEDD_NAME, open_schedd
from kuntur.cli.query import QUERY_FLAGS, WholeAds, chosen_output, named_rows, page_width, write
from kuntur.cli.tables import attributes_of, table
from kuntur.cli.whole_ads import Form

USAGE = Usage(
    "condor_history",
    "[OPTIONS] [CLUSTER | CLUSTER.PROC | OWNER]...",
    "Show the jobs that have left the queue, newest first.",
    (
        *QUERY_FLAGS,
        Flag("m|atch", "The same as -limit", ("N",)),
        Flag("forw|ards", "Oldest first"),
        Flag("b|ackwards", "Newest first (the default)"),
        Flag("si|nce", "Stop at this job, or at the first for which this is true", ("ID|EXPR",)),
        Flag("com|pletedsince", "Only jobs that ended at or after this Unix time", ("TIME",)),
        SCHEDD_NAME,
        VERSION,
        lacking("fi|le", "history from a file"),
        lacking("sea|rch", "history from files"),
        lacking("loc|al", "history from the schedd's files"),
        lacking("u|serlog", "history from an event log"),
        lacking("sta|rtd", "a startd's history"),
        lacking("e|pochs", "a record for each run"),
        lacking("sca|nlimit", "a limit on the jobs that are read; -limit and -since work"),
    ),
    "condor_history -limit 10 -af:jh ExitCode RemoteWallClockTime",
)
_ROWS_PER_PAGE = 1000


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    output, width, request = chosen_output(line), page_width(line), _request(line)
    source = JobSource([open_schedd(line)], request, history=True)
    if output is None:
        fields = history_fields()
        write(table(fields, named_rows(source, attributes_of(fields)), width, _ROWS_PER_PAGE))
        return 0
    lines = output.lines(source)
    if isinstance(output, WholeAds) and output.form is Form.JSON:
        # Alone among HTCondor's commands, this one prints an empty list.
        write([next(lines, "[\n]\n")])
    write(lines)
    return 0


def _request(line: CommandLine) -> JobQuery:
    clauses = constraints(line)
    if (moment := line.integer("completedsince")) is not None:
        clauses.append(ended_within(moment))
    directions = [use.name for use in line.uses if use.name in ("forwards", "backwards")]
    # HTCondor's callers pass -1 for no limit.
    limit = line.integer("limit", -1) or line.integer("match", -1) or 0
    return JobQuery(
        selection=selection_of(line.words, all_of(clauses)),
        query=Query(limit=max(limit, 0)),
        oldest_first=directions[-1:] == ["forwards"],
        since=as_expression(typed_expression(line.value("since") or "")),
    )
