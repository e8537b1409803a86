"""What a running job asks of the queue through Chirp: its attributes, and notes for its log."""

import errno
import os
import re

from classad.stored import unparse
from condorfiles.events import Event, EventKind
from daemoncore.errors import DeniedError, RequestError
from daemoncore.identity.caller import Caller
from daemoncore.wire.chirp_pb2 import ChirpReply, JobAnswer, JobCall, JobQuestion
from daemoncore.wire.queue_pb2 import Assignment, EditRequest
from daemoncore.wire.shadows_pb2 import ToShadow
from schedd.core import Core
from schedd.jobs import Job
from schedd.protection import is_fixed

# Stored with the note itself, so that a call that is repeated after a crash logs nothing.
_LAST_NOTE = "LastJobNoteId"
# A job must not widen its own reach on the submit machine, or charge somebody else.
_NOT_FOR_JOBS = re.compile(
    r"iwd|cmd|in|out|err|userlog|transfer(in|out|err|input|output|executable|outputremaps)"
    r"|transfercheckpoint|outputdestination|shouldtransferfiles|preserverelativepaths"
    r"|transferplugins|ec2accesskeyid|ec2secretaccesskey|x509userproxy.*|dagmannodeslog"
    rf"|accountinggroup|acctgroup(user)?|match_exp_.*|submit_.*|{_LAST_NOTE}",
    re.IGNORECASE,
)


def answer(core: Core, owner: str, question: JobQuestion, now: float) -> None:
    """The answer leaves once what it has changed is on disk."""
    job, call = _asking_job(core, question), question.call
    if not (job and job.cluster.owner == owner):
        reply = ChirpReply(errno=errno.EACCES)
    elif call.verb == JobCall.GET:
        reply = ChirpReply(data=os.fsencode(_text(job, call.name)))
    elif call.verb == JobCall.LOG:
        reply = _log(core, job, call, now)
    else:
        reply = _set(core, job, call, now)
    core.effects.tell_shadow(owner, ToShadow(job_answer=JobAnswer(id=question.id, reply=reply)))


def _asking_job(core: Core, question: JobQuestion) -> Job | None:
    """If it is the present run that asks. All nodes of a parallel job share node 0's ad."""
    job = core.queue.get(question.cluster, question.proc)
    if job is None or job.run is None:
        return None
    if gang := job.run.gang:
        is_node = any(node.run and node.run.id == question.run_id for node in gang.nodes)
        return gang.jobs[0] if is_node else None
    return job if job.run.id == question.run_id else None


def _text(job: Job, name: str) -> str:
    return unparse(job.ad.stored(name), old=True) if name in job.ad else "UNDEFINED"


def _log(core: Core, job: Job, call: JobCall, now: float) -> ChirpReply:
    if job.ad.stored(_LAST_NOTE) != call.name:
        job.ad[_LAST_NOTE] = call.name
        core.effects.touch(job)
        fields = {"Info": os.fsdecode(call.text)}
        core.outbox.log(job, [Event(EventKind.GENERIC, job.cluster.id, job.proc, now, fields)])
    return ChirpReply()


def _set(core: Core, job: Job, call: JobCall, now: float) -> ChirpReply:
    if is_fixed(call.name) or _NOT_FOR_JOBS.fullmatch(call.name):
        return ChirpReply(errno=errno.EACCES)
    fields = {"Attribute": call.name}
    if call.name in job.ad:
        fields["PriorValue"] = _text(job, call.name)
    try:
        assignment = Assignment(name=call.name, expression=call.text.decode())
        request = EditRequest(assignments=[assignment])
        request.selections.add().jobs.add(cluster=job.cluster.id, proc=job.proc)
        core.verbs.edit(Caller(job.cluster.owner, "shadow", frozenset()), request, now)
    except DeniedError:
        return ChirpReply(errno=errno.EACCES)
    except (RequestError, UnicodeError):
        return ChirpReply(errno=errno.EINVAL)
    fields["Value"] = _text(job, call.name)
    if call.verb == JobCall.SET and fields["Value"] != fields.get("PriorValue"):
        event = Event(EventKind.ATTRIBUTE_UPDATE, job.cluster.id, job.proc, now, fields)
        core.outbox.log(job, [event])
    return ChirpReply()
