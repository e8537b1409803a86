"""condor_qedit: changes the attributes of jobs in the queue."""

import sys

from classad.literals import is_plain_name
from daemoncore.wire.queue_pb2 import Assignment, Selection
from kuntur.api.editing import edit_failure
from kuntur.cli.entry import command, warn
from kuntur.cli.expressions import all_of, any_of, constraints, string_literal, typed_expression
from kuntur.cli.flags import VERSION, CommandLine, Flag, Usage, lacking
from kuntur.cli.job_selection import job_id, owner_name
from kuntur.cli.pool_flags import DEBUG, POOL, SCHEDD_NAME, open_schedd

USAGE = Usage(
    "condor_qedit",
    "[OPTIONS] {CLUSTER... | CLUSTER.PROC... | OWNER} {NAME VALUE | NAME=VALUE}...",
    "Set attributes of jobs in the queue. A value is an expression, so text needs double quotes.",
    (
        Flag("c|onstraint", "Only jobs for which this is true; may be repeated", ("EXPR",)),
        Flag("o|wner", "Only this user's jobs", ("USER",)),
        Flag("j|obids", "Only these jobs and clusters", ("ID,ID,...",)),
        SCHEDD_NAME,
        POOL,
        VERSION,
        DEBUG,
        lacking("dr|y-run", "a trial that changes nothing"),
        lacking("e|dits", "edits from a file"),
        lacking("f|orward", "sending edits on to a running job"),
    ),
    "condor_qedit 12.0 RequestMemory 4096 Note '\"second try\"'",
)
_REQUESTS = {
    "request_cpus": "RequestCpus",
    "request_gpus": "RequestGPUs",
    "request_memory": "RequestMemory, in MB",
    "request_disk": "RequestDisk, in KB",
}


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    selection, assignments = read_edit(line)
    (tally,) = open_schedd(line).edit([selection], assignments)
    if not tally.done:
        raise edit_failure([tally])
    for assignment in assignments:
        print(f'Set attribute "{assignment.name}" for {tally.done} matching jobs.')
        if meant := _REQUESTS.get(assignment.name.lower()):
            warn(
                f"{assignment.name} is the submit file's word, and has no effect here. Set {meant}."
            )
    if tally.denied:
        print(f"{tally.denied} more were left as they are. {tally.refusal}", file=sys.stderr)
    return 0


def read_edit(line: CommandLine) -> tuple[Selection, list[Assignment]]:
    """Unlike in condor_q, a job must meet every kind of restriction that is given."""
    words, owners, clauses = list(line.words), line.values("owner"), constraints(line)
    ids = [word for text in line.values("jobids") for word in text.replace(",", " ").split()]
    if line.has("jobids") and not ids:
        raise USAGE.error("-jobids needs at least one id.")
    while words and job_id(words[0]) is not None:
        ids.append(words.pop(0))
    if not (ids or owners or clauses):
        if not words or "=" in words[0]:
            raise USAGE.error("name the jobs first: ids, a user or -constraint.")
        owners = [words.pop(0)]
    clauses.append(any_of(f"Owner =?= {string_literal(owner_name(owner))}" for owner in owners))
    selection = Selection(constraint=all_of(clauses))
    for word in ids:
        if (job := job_id(word)) is None:
            raise USAGE.error(f"'{word}' is not a job id, such as 12 or 12.0.")
        selection.jobs.append(job)
    return selection, _assignments(words)


def _assignments(words: list[str]) -> list[Assignment]:
    assignments, rest = [], iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        name, value = name.strip(), value if equals else next(rest, "")
        if not is_plain_name(name):
            raise USAGE.error(f"'{name}' can't be the name of an attribute.")
        if not value.strip():
            raise USAGE.error(f"{name} needs a value.")
        assignments.append(Assignment(name=name, expression=typed_expression(value)))
    if not assignments:
        raise USAGE.error("say what to set, as NAME VALUE or NAME=VALUE.")
    return assignments
