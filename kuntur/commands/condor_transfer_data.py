"""condor_transfer_data: fetches the outputs of jobs that were submitted with -spool."""

import os
import pwd
import sys

from daemoncore.transfer.spool import is_spooled
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.cli.entry import command
from kuntur.cli.flags import VERSION, Flag, Usage
from kuntur.cli.job_actions import chosen_targets
from kuntur.cli.pool_flags import ADDRESS, DEBUG, POOL, SCHEDD_NAME, open_schedd
from kuntur.cli.tables import printable
from kuntur.spooling import fetch_outputs

USAGE = Usage(
    "condor_transfer_data",
    "[OPTIONS] [CLUSTER | CLUSTER.PROC | OWNER]...",
    "Fetch the outputs of jobs that were submitted with -spool.\n"
    "The jobs stay in the queue until condor_rm removes them.",
    [
        Flag("c|onstraint", "Only jobs for which this is true; may be repeated", ("EXPR",)),
        Flag("a|ll", "Every spooled job of yours"),
        SCHEDD_NAME,
        POOL,
        VERSION,
        ADDRESS,
        DEBUG,
    ],
    "condor_transfer_data 12",
)


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    targets = chosen_targets(USAGE, line)
    schedd = open_schedd(line)
    print("Fetching data files...", flush=True)
    problems = []
    for target in targets:
        selection = target.selection
        if not (selection.jobs or selection.owners):
            selection.owners.append(pwd.getpwuid(os.getuid()).pw_name)
        jobs = list(filter(is_spooled, schedd.ads(JobQuery(selection=selection))))
        if not jobs:
            which = f"job{'' if target.is_one_job else 's'}{target.phrase}"
            problems.append(f"The queue has no spooled {which}. See condor_submit -spool.")
        problems += filter(None, (fetch_outputs(schedd, job) for job in jobs))
    for problem in problems:
        print(printable(problem), file=sys.stderr)
    return 1 if problems else 0
