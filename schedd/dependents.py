"""Removes the jobs that a removed job names in OtherJobRemoveRequirements, as a DAG's nodes."""

import logging

from classad.stored import unparse
from daemoncore.errors import PoolError
from daemoncore.identity.caller import USER_ROLE, Caller
from daemoncore.wire.channel import wire_text
from daemoncore.wire.queue_pb2 import ActRequest, Selection
from schedd.jobs import Job
from schedd.verbs import Verbs

_ATTRIBUTE = "OtherJobRemoveRequirements"

_log = logging.getLogger(__name__)


class Dependents:
    def __init__(self, verbs: Verbs) -> None:
        self._verbs = verbs
        self._due: dict[tuple[str, str], str] = {}  # By owner and constraint, the removed job.

    def note(self, job: Job) -> None:
        """At its removal, and again as it leaves: until then it may have submitted more."""
        value = job.ad.stored(_ATTRIBUTE, False)
        if value is not False and value != "":
            constraint = value if isinstance(value, str) else unparse(value)
            self._due[job.cluster.owner, wire_text(constraint)] = str(job)

    def remove(self, now: float) -> None:
        """Before the commit that stores the first removal."""
        while self._due:
            (owner, constraint), job_id = self._due.popitem()
            request = ActRequest(
                verb=ActRequest.REMOVE,
                selections=[Selection(owners=[owner], constraint=constraint.strip() or "false")],
                reason=f"job {job_id}, which it belongs to, was removed",
            )
            try:
                self._verbs.act(Caller(owner, USER_ROLE, frozenset()), request, now)
            except PoolError as error:
                _log.warning("%s of job %s removes nothing: %s", _ATTRIBUTE, job_id, error)
