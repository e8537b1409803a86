"""`kuntur sql`: runs a SELECT statement on the queue and the history."""

import os
import sys

from kuntur.cli.flags import Flag, Usage
from kuntur.cli.query import write
from kuntur.sql.front import FLAGS, chosen_format, moment_of, show
from kuntur.sql.snapshot import Result
from kuntur.sql.views import COLUMNS

USAGE = Usage(
    "kuntur sql",
    "[OPTIONS] STATEMENT|-",
    "Runs one SELECT statement, in SQLite's SQL, on the read-only views queue, history and jobs,\n"
    "which is both. A column ad_NAME is any attribute of the job. - reads standard input.",
    [Flag("col|umns", "List the views' columns"), *FLAGS],
    "kuntur sql 'SELECT owner, state, count(*) AS jobs FROM jobs GROUP BY owner, state'",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.has("columns"):
        if line.words:
            raise USAGE.error("--columns takes no statement. All views have the same columns.")
        rows = [(each.name, each.type, each.meaning.replace("`", "")) for each in COLUMNS]
        write(chosen_format(line)(Result(["column", "type", "meaning"], rows)))
        return 0
    if len(line.words) != 1:
        raise USAGE.error("give one statement, in quotes.")
    statement = os.fsdecode(sys.stdin.buffer.read()) if line.words == ["-"] else line.words[0]
    show(statement, line, moment_of(line, "since"), moment_of(line, "until"))
    return 0
