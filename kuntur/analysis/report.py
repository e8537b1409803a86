"""The text of `condor_q -analyze` and `-better-analyze`."""

from collections.abc import Iterator

from classad import ClassAd, typed
from classad.index.bits import without
from classad.references import reads
from classad.stored import unparse
from condorfiles import grid
from daemoncore.diagnosis.misfit import misfit, refusals
from daemoncore.diagnosis.remedies import remedies
from daemoncore.diagnosis.survey import Survey
from daemoncore.diagnosis.wording import REASON, counted
from daemoncore.wire.jobs import JobStatus
from kuntur.analysis.groups import Group, state_of
from kuntur.analysis.slots import Slots


def analysis(group: Group, slots: Slots | None, *, detailed: bool) -> Iterator[str]:
    """Lines without their ends. `slots` is None if the collector could not be asked."""
    job, status = group.job, group.job.get("JobStatus")
    yield f"Job {group.name} {state_of(job).rstrip('.')}."
    if group.size > 1:
        yield f"The same goes for {counted(group.size - 1, 'other job')} like it."
    elif host := typed.text(job, "RemoteHost"):
        yield f"Its slot is {host}."
    if status == JobStatus.HELD:
        yield f"It is not matched until it is released: condor_release {group.name}"
    if (
        slots is None
        or job.get("JobUniverse") == grid.UNIVERSE
        or status not in (JobStatus.IDLE, JobStatus.HELD)
    ):
        return
    survey = slots.survey(job)
    reason = misfit(survey)
    if reason and reason.text != job.get(REASON):
        yield f"As the pool is now, {reason.text}."
    if not survey.everything:
        return
    if detailed:
        yield from _requirements(group.name, job)
    yield from _steps(group.name, survey)
    yield from _summary(group.name, survey, slots)
    if reason:
        yield from _suggestions(survey)


def _requirements(name: str, job: ClassAd) -> Iterator[str]:
    yield from ("", f"The Requirements expression for job {name} is", "")
    yield f"    {unparse(job.stored('Requirements', False))}"
    read = reads(job, ["Requirements"]).own - {"requirements"}
    if names := sorted(each for each in job if each.lower() in read):
        yield from ("", f"Job {name} defines the following attributes:", "")
        yield from (f"    {each} = {unparse(job.stored(each))}" for each in names)


def _steps(name: str, survey: Survey) -> Iterator[str]:
    yield from ("", f"The Requirements expression for job {name} reduces to these conditions:", "")
    yield "         Slots     Slots"
    yield "Step    Matched      Left  Condition"
    yield "-----  --------  --------  ---------"
    left = survey.everything
    for step, condition in enumerate(survey.conditions):
        left &= condition.members
        counts = f"{condition.members.bit_count():8}  {left.bit_count():8}"
        yield f"{f'[{step}]':5}  {counts}  {condition.text}"


def _summary(name: str, survey: Survey, slots: Slots) -> Iterator[str]:
    tally, total = slots.tally(survey), counted(survey.everything.bit_count(), "slot")
    yield from ("", f"{name}:  Run analysis summary ignoring user priority.  Of {total},")
    yield f"{tally.unsuitable:7} are rejected by your job's requirements"
    yield f"{tally.refusing:7} reject your job because of their own requirements"
    if refusing := without(survey.suitable, survey.fitting):
        yield from (f"          on {n}, {cause}" for cause, n in refusals(survey, refusing).items())
    yield f"{tally.busy:7} match but are busy"
    yield f"{tally.free:7} are able to run your job"


def _suggestions(survey: Survey) -> Iterator[str]:
    found = remedies(survey)
    yield ""
    if not found:
        yield "No change to its requirements or requests was found that a slot would accept."
        return
    yield "Suggestion:" if len(found) == 1 else "Suggestions, of which one is enough:"
    for remedy in found:
        changes = [str(change) for change in remedy.changes]
        yield f"    {', and '.join(changes)}: {counted(remedy.slots, 'slot')} would match"
