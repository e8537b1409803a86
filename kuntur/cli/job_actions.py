"""What condor_rm, condor_hold and condor_release share. They differ only in their words."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.wire.queue_pb2 import ActRequest, JobQuery, Selection, Tally
from kuntur.cli.expressions import all_of, constraints
from kuntur.cli.flags import VERSION, CommandLine, Flag, Usage, lacking
from kuntur.cli.job_selection import WHOLE_CLUSTER, selection_of
from kuntur.cli.pool_flags import ADDRESS, DEBUG, POOL, SCHEDD_NAME, open_schedd
from kuntur.cli.tables import printable


class Action(NamedTuple):
    verb: ActRequest.Verb
    infinitive: str
    # Each of these follows "Job 1.0".
    done: str
    already: str
    wrong_state: str


class Target(NamedTuple):
    """The jobs that one argument names."""

    selection: Selection
    phrase: str  # It follows "Job" if it is one job, and otherwise "all jobs".
    is_one_job: bool = False


def action_usage(program: str, summary: str, own_flags: Sequence[Flag], example: str) -> Usage:
    flags = (
        Flag("c|onstraint", "Only jobs for which this is true; may be repeated", ("EXPR",)),
        Flag("a|ll", "Every job that you may change"),
        Flag("r|eason", "Why, for the job's ad and log", ("TEXT",)),
        *own_flags,
        Flag("t|otals", "Print how many jobs were changed, and how many were not"),
        SCHEDD_NAME,
        POOL,
        VERSION,
        ADDRESS,
        DEBUG,
        lacking("l|ong", "the result as an ad; -totals works"),
    )
    return Usage(program, "[OPTIONS] [CLUSTER | CLUSTER.PROC | OWNER]...", summary, flags, example)


def act(usage: Usage, line: CommandLine, action: Action, subcode: int = 0) -> int:
    targets = chosen_targets(usage, line)
    reason = line.value("reason") or ""
    selections = [target.selection for target in targets]
    schedd = open_schedd(line)
    tallies = schedd.act(action.verb, selections, reason, subcode)
    only_groups = not any(target.is_one_job for target in targets)
    found_nothing = only_groups and all(tally == Tally() for tally in tallies)
    if found_nothing and not line.has("totals") and _is_excused(schedd, selections):
        print("There are no jobs in the queue", file=sys.stderr)
        return 0
    for target, tally in zip(targets, tallies, strict=True):
        if line.has("totals"):
            print(_totals(target, tally))
        if not tally.done:
            sys.stdout.flush()
            print(outcome(action, target, tally), file=sys.stderr)
        elif not line.has("totals"):
            print(outcome(action, target, tally))
    if refusal := next(
        (tally.refusal for tally in tallies if tally.refusal and not tally.done), ""
    ):
        print(printable(refusal), file=sys.stderr)
    return exit_status(targets, tallies)


def chosen_targets(usage: Usage, line: CommandLine) -> list[Target]:
    """A constraint narrows each of the other arguments."""
    constraint = all_of(constraints(line))
    if line.has("all") and line.words:
        raise usage.error(f"-all can't go with '{line.words[0]}'.")
    if not (line.words or constraint or line.has("all")):
        raise usage.error("name the jobs: ids, a user, -constraint or -all.")
    matching = f" matching constraint ({printable(constraint)})" if constraint else ""
    targets = []
    for word in dict.fromkeys(line.words):
        selection = selection_of([word], constraint)
        if selection.owners:
            targets.append(Target(selection, f' of user "{printable(word)}"{matching}'))
        elif (job := selection.jobs[0]).proc == WHOLE_CLUSTER:
            targets.append(Target(selection, f" in cluster {job.cluster}{matching}"))
        else:
            targets.append(Target(selection, f" {job.cluster}.{job.proc}{matching}", True))
    return targets or [Target(Selection(constraint=constraint), matching)]


def outcome(action: Action, target: Target, tally: Tally) -> str:
    if not target.is_one_job:
        if tally.done:
            refused = f", except for {tally.denied} that you may not change" if tally.denied else ""
            return f"All jobs{target.phrase} have been {action.done}{refused}"
        return f"Couldn't find/{action.infinitive} all jobs{target.phrase}{_why(action, tally)}"
    if tally.denied:
        return f"Permission denied to {action.infinitive} job{target.phrase}"
    if tally.already or tally.wrong_state:
        return f"Job{target.phrase} {action.already if tally.already else action.wrong_state}"
    return f"Job{target.phrase} {action.done if tally.done else 'not found'}"


def exit_status(targets: Sequence[Target], tallies: Sequence[Tally]) -> int:
    """As in HTCondor, single jobs fail only if all of them do: some may just have finished."""
    results = [(target, tally.done > 0) for target, tally in zip(targets, tallies, strict=True)]
    singles = [good for target, good in results if target.is_one_job]
    groups = [good for target, good in results if not target.is_one_job]
    return 0 if all(groups) and (any(singles) or not singles) else 1


def _why(action: Action, tally: Tally) -> str:
    counts = (
        (tally.already, action.already),
        (tally.wrong_state, action.wrong_state),
        (tally.denied, "not yours to change"),
    )
    reasons = ", ".join(f"{count} {words}" for count, words in counts if count)
    return f": {reasons}" if reasons else ""


def _totals(target: Target, tally: Tally) -> str:
    missing = int(target.is_one_job and tally == Tally())
    return (
        f"{tally.done} Succeeded, 0 Failed, {missing} Not Found, {tally.wrong_state} Bad Status, "
        f"{tally.already} Already Done, {tally.denied} Permission Denied"
    )


def _is_excused(schedd: ScheddClient, selections: list[Selection]) -> bool:
    """As in HTCondor: scripts clean up with `condor_rm -all`, and clients ask after a cluster."""
    if schedd.count(JobQuery()).selected:
        return False
    if not any(selection.jobs for selection in selections):
        return True
    any_job = JobQuery(query=make_query(columns=["ClusterId"], limit=1))
    return not list(schedd.rows(any_job, history=True))
