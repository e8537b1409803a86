"""The flags and the output that `kuntur sql` and `kuntur report` share."""

import sys
import time
from collections.abc import Callable, Iterator
from datetime import datetime

from classad import ClassAdException
from classad.stored import parse_value
from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.clients.whereabouts import listed
from daemoncore.wire.channel import wire_text
from daemoncore.wire.jobs import ended_within
from daemoncore.wire.queue_pb2 import JobQuery, Selection
from kuntur.cli.durations import seconds_of
from kuntur.cli.entry import CommandError
from kuntur.cli.expressions import all_of, constraints
from kuntur.cli.flags import CommandLine, Flag
from kuntur.cli.pool_flags import POOL, SCHEDD_NAME, open_session
from kuntur.cli.query import write
from kuntur.cli.tables import printable
from kuntur.sql.formats import as_csv, as_json, as_table
from kuntur.sql.planning import plan
from kuntur.sql.snapshot import Result, result_of

FLAGS = (
    Flag("j|son", "Print an array of objects"),
    Flag("cs|v", "Print CSV that is safe to open in a spreadsheet"),
    Flag("s|ince", "Only jobs that ended since then: 12h, 7d, 2030-01-31T08:00", ("TIME",)),
    Flag("un|til", "Only jobs that ended before then", ("TIME",)),
    Flag("us|er", "Only this owner's jobs. It may be repeated", ("NAME",)),
    Flag("con|straint", "Only jobs for which this ClassAd expression is true", ("EXPR",)),
    Flag("g|lobal", "Read every schedd of the pool"),
    SCHEDD_NAME,
    POOL,
)
_QUIET_SECONDS = 1


def chosen_format(line: CommandLine) -> Callable[[Result], Iterator[str]]:
    if line.has("json") and line.has("csv"):
        raise CommandError("choose one of --json and --csv.")
    return as_json if line.has("json") else as_csv if line.has("csv") else as_table


def moment_of(line: CommandLine, flag: str) -> int | None:
    """A date is in local time, and a length of time is counted back from now."""
    if (text := line.value(flag)) is None:
        return None
    try:
        if text[-1:].isalpha() and "-" not in text:
            return max(0, int(time.time()) - seconds_of(line, flag, ""))
        return int(datetime.fromisoformat(text).timestamp())
    except (CommandError, ValueError, OverflowError):
        raise CommandError(
            f"--{flag} needs a time such as 12h, 7d, 2030-01-31 or 2030-01-31T08:00, "
            f"not '{printable(text)}'."
        ) from None


def show(
    statement: str, line: CommandLine, since: int | None, until: int | None, title: str = ""
) -> None:
    """Only a table has the title."""
    lines_of, request = chosen_format(line), _request(line, since, until)
    with result_of(plan(statement), _schedds(line), request, _Progress()) as result:
        if title and lines_of is as_table:
            print(title, end="\n\n")
        write(lines_of(result))


def _request(line: CommandLine, since: int | None, until: int | None) -> JobQuery:
    if since is not None and until is not None and since >= until:
        raise CommandError("--since must be earlier than --until.")
    if not all(name.strip() for name in line.values("user")):
        raise CommandError("--user needs an owner's name, and this one is empty.")
    # By itself, the span is a constraint that the history need not evaluate job by job.
    span = ended_within(since, until)
    ended = ["JobStatus == 4 || JobStatus == 3"] if span else []
    constraint = all_of([*ended, *map(_whole, constraints(line))])
    selection = Selection(owners=map(wire_text, line.values("user")), constraint=constraint)
    return JobQuery(selection=selection, query=make_query(span))


def _whole(constraint: str) -> str:
    """Joined to others, `a) || (b` would undo them, and a mistake's column would be wrong."""
    try:
        parse_value(constraint, old=True)
    except ClassAdException as error:
        raise CommandError(printable(f"--constraint is not a valid expression: {error}")) from None
    return constraint


def _schedds(line: CommandLine) -> Iterator[ScheddClient]:
    if line.has("global") and line.has("name"):
        raise CommandError("choose one of --global and --name.")
    session = open_session(line)
    if line.has("global"):
        yield from (session.schedd(each.name) for each in listed(session.collector(), "schedd"))
    else:
        yield session.schedd(line.value("name"))


class _Progress:
    """Counts the jobs on a terminal, once the reading takes a while."""

    def __init__(self) -> None:
        self._jobs, self._is_shown = 0, False
        self._due_at = time.monotonic() + _QUIET_SECONDS

    def __call__(self, more_jobs: int) -> None:
        self._jobs += more_jobs
        if more_jobs and time.monotonic() > self._due_at and sys.stderr.isatty():
            print(f"\rRead {self._jobs:,} jobs", end="", file=sys.stderr, flush=True)
            self._is_shown = True
        elif not more_jobs and self._is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
