"""How far a node has got. It is all that the journal keeps of one."""

from dataclasses import dataclass, field
from enum import IntEnum

# In place of an exit code, as $RETURN. A signal is its number, negated.
NOT_SUBMITTED, REMOVED, PRE_FAILED = -1001, -1002, -1004


class Stage(IntEnum):
    """The numbers are those of the status file."""

    UNREADY = 0
    READY = 1
    PRE = 2
    QUEUED = 3
    POST = 4
    DONE = 5
    FAILED = 6
    FUTILE = 7  # A node before it has failed.


class DagStatus(IntEnum):
    """As $DAG_STATUS."""

    OK = 0
    NODE_FAILED = 2
    ABORTED = 3
    REMOVED = 4
    HALTED = 6


@dataclass(slots=True)
class Progress:
    stage: Stage = Stage.UNREADY
    retry: int = 0
    pre_return: int = -1
    job_return: int = 0
    clusters: dict[int, int] = field(default_factory=dict)  # Each with its number of jobs.
    submission: str = ""  # Its id, until the schedd is known to have taken it.
    reason: str = ""
    is_late: bool = False  # The schedd makes its jobs a few at a time.


@dataclass
class Stop:
    """Why no more nodes start, but for the FINAL one."""

    status: DagStatus
    exit_code: int
    reason: str
