"""Why an edit has changed no job, for `condor_qedit` and `Schedd.edit` alike."""

from collections.abc import Sequence

from daemoncore.wire.queue_pb2 import Tally
from kuntur.api.errors import DeniedError, HTCondorException, RequestError


def edit_failure(tallies: Sequence[Tally]) -> HTCondorException:
    if denied := next((tally for tally in tallies if tally.denied), None):
        return DeniedError(f"the matching jobs are not yours to change. {denied.refusal}")
    problem = "no job in the queue matches"
    if any(tally.wrong_state for tally in tallies):
        problem = "the matching jobs are leaving the queue"
    return RequestError(f"{problem}. No attributes were set.")
