"""What `condor_now` may ask for, as far as the schedd can tell by itself."""

from daemoncore.errors import DeniedError, RequestError
from daemoncore.identity.caller import Caller
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.queue_pb2 import NowRequest
from schedd.choices.swaps import Seat, Swap, Swaps
from schedd.jobs import Job, JobState
from schedd.queue import JobQueue


def swap_for(
    caller: Caller, request: NowRequest, queue: JobQueue, swaps: Swaps, *, pool_has_caps: bool
) -> Swap:
    """Raises PoolError."""
    job, *holders = (_find(caller, each, queue) for each in (request.job, *request.vacate))
    if not holders or len({job, *holders}) <= len(holders):
        raise RequestError("name an idle job and at least one running job, each of them once.")
    _check_idle(job, swaps)
    for holder in holders:
        if holder.cluster.owner != job.cluster.owner:
            raise RequestError(
                f"job {job} is {job.cluster.owner}'s and job {holder} is "
                f"{holder.cluster.owner}'s. A slot passes only between jobs of one owner."
            )
        _check_running(holder, swaps)
        if pool_has_caps and holder.submitter != job.submitter:
            raise RequestError(
                f"job {job} is charged to {job.submitter} and job {holder} to {holder.submitter}. "
                "Only the negotiator can tell whether a quota or a ceiling allows that change. "
                "Name a running job of the same accounting group."
            )
    seats = [Seat.of(holder) for holder in holders]
    if len({seat.claim.startd for seat in seats}) > 1:
        raise RequestError(
            "slots of different machines can't be joined. Name jobs that run on one machine: "
            "`condor_q -run` shows where each is."
        )
    if not swaps.may_begin:
        raise RequestError(f"the schedd starts no job at present. {_see_reason(job)}")
    return Swap(job, seats, f"Vacated for job {job} via condor_now (by user {caller.name})")


def _find(caller: Caller, job_id: JobId, queue: JobQueue) -> Job:
    job = queue.get(job_id.cluster, job_id.proc)
    if job is None:
        raise RequestError(f"job {job_id.cluster}.{job_id.proc} is not in the queue.")
    if not caller.may_change_jobs_of(owner := job.cluster.owner):
        raise DeniedError(f"job {job} is {owner}'s. Only they or a queue super user may name it.")
    if job.cluster.is_parallel:
        raise RequestError(f"job {job} is a parallel job, whose nodes can't change slots singly.")
    if job.is_grid:
        raise RequestError(f"job {job} is a grid job, and takes no slot of this pool.")
    if job.is_local:
        raise RequestError(f"job {job} runs on the submit machine, and takes no slot.")
    return job


def _check_idle(job: Job, swaps: Swaps) -> None:
    if job.state is not JobState.IDLE:
        remedy = "Release it first" if job.state is JobState.HELD else "Name an idle job first"
        raise RequestError(f"job {job} is {job.state.name.lower()}, not idle. {remedy}.")
    if job in swaps.by_job:
        raise RequestError(f"a slot is being cleared for job {job} already.")
    if job.waiting is None:
        raise RequestError(f"job {job} can't start yet. {_see_reason(job)}")


def _check_running(job: Job, swaps: Swaps) -> None:
    if job.state is JobState.SUSPENDED:
        raise RequestError(
            f"job {job} is suspended. Use condor_continue first, if you have suspended it. If its "
            "machine has, perhaps for a claim that `condor_status -cod` shows, name another job."
        )
    if job.state is not JobState.RUNNING or job.run is None:
        raise RequestError(f"job {job} is {job.state.name.lower()}, so it has no slot to give.")
    if job.run in swaps.by_run or "stop" in job.run.orders:
        raise RequestError(f"job {job} is being vacated already. Name another running job.")
    if not swaps.can_vacate(job, job.run):
        raise RequestError(f"the machine of job {job} is not connected. Try again in a moment.")


def _see_reason(job: Job) -> str:
    return f"`condor_q {job} -af IdleReason` says why."
