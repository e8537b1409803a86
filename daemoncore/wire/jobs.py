"""Jobs as they travel between daemons."""

from enum import IntEnum
from functools import lru_cache

from classad import ClassAd
from classad.packing import unpack
from daemoncore.wire.common_pb2 import JobAd

# A removed job has no CompletionDate.
ENDED_AT = "((CompletionDate ?: 0) > 0 ? CompletionDate : EnteredCurrentStatus)"


class JobStatus(IntEnum):
    IDLE = 1
    RUNNING = 2
    REMOVED = 3
    COMPLETED = 4
    HELD = 5
    TRANSFERRING_OUTPUT = 6
    SUSPENDED = 7


class HoldCode(IntEnum):
    """HTCondor's values of HoldReasonCode."""

    UNSPECIFIED = 0
    USER_REQUEST = 1
    GRID_SITE = 2  # HTCondor's GlobusGramError: the site refused the job, or ended it.
    JOB_POLICY = 3
    FAILED_TO_CREATE_PROCESS = 6
    UNABLE_TO_OPEN_OUTPUT = 7
    UNABLE_TO_OPEN_INPUT = 8
    TRANSFER_OUTPUT_ERROR = 12
    TRANSFER_INPUT_ERROR = 13
    IWD_ERROR = 14
    SUBMITTED_ON_HOLD = 15
    MISSED_DEFERRED_EXECUTION_TIME = 20
    STARTD_HELD_JOB = 21
    SYSTEM_POLICY = 26
    JOB_OUT_OF_RESOURCES = 34
    INVALID_DOCKER_IMAGE = 35
    SINGULARITY_TEST_FAILED = 45
    JOB_DURATION_EXCEEDED = 46
    JOB_EXECUTE_EXCEEDED = 47


def ended_within(since: int | None, until: int | None = None) -> str:
    """A constraint that a schedd recognizes, so that it passes over the history of other times."""
    bounds = [(">=", since), ("<", until)]
    return " && ".join(f"{ENDED_AT} {operator} {at}" for operator, at in bounds if at is not None)


def unpack_job(job: JobAd) -> ClassAd:
    return unpack(job.own, _unpack_cluster(job.cluster))


@lru_cache(maxsize=64)
def _unpack_cluster(data: bytes) -> ClassAd:
    return unpack(data)
