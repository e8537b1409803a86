"""What grid jobs ask of the place where they run."""

from collections.abc import Collection, Iterable
from typing import Protocol

from classad import ClassAd
from daemoncore.transfer.parcels import Problem
from daemoncore.transfer.plan import Plan
from daemoncore.transfer.spooling import take_outputs
from daemoncore.wire.channel import wire_text
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.files_pb2 import Parcel
from daemoncore.wire.grid_pb2 import GridProgress
from daemoncore.wire.jobs import HoldCode
from daemoncore.wire.run_pb2 import RunEnded


class JobError(Exception):
    """The job is at fault, and is to be held. Trying again would not help."""

    def __init__(self, reason: str, code: int = HoldCode.GRID_SITE, subcode: int = 0) -> None:
        super().__init__(reason)
        self.hold = Hold(code=code, subcode=subcode, reason=wire_text(reason))

    @classmethod
    def of_input(cls, problem: Problem) -> "JobError":
        reason = f"Can't transfer the input '{problem.path}': {problem.text}."
        return cls(reason, HoldCode.TRANSFER_INPUT_ERROR, problem.errno)

    @classmethod
    def of_output(cls, problem: Problem) -> "JobError":
        reason = (
            f"Can't transfer the output '{problem.path}': {problem.text}. "
            "Mend that, and release the job to run it again."
        )
        return cls(reason, HoldCode.TRANSFER_OUTPUT_ERROR, problem.errno)


class Site(Protocol):
    """After a PoolError or an OSError, nothing follows about any job."""

    async def poll(self, tags: Collection[str]) -> dict[str, GridProgress]:
        """One whose submission is still in doubt may be there, without an id."""

    async def search(self, tags: Collection[str]) -> dict[str, GridProgress]:
        """For what a poll has not found. One that is left out here will never run."""

    async def submit(self, tag: str, job: ClassAd) -> str:
        """Returns the GridJobId. After a JobError, the site does not have the job."""

    async def hold(self, tags: Collection[str], reason: str) -> None: ...

    async def release(self, tags: Collection[str]) -> None: ...

    async def cancel(self, tags: Collection[str]) -> None: ...

    async def collect(self, tag: str, job: ClassAd, ended: RunEnded) -> None:
        """Puts the outputs of a job that has exited in place. Raises JobError."""

    async def forget(self, tags: Collection[str]) -> None:
        """For those that have ended or are not there."""


def failed(reason: str) -> RunEnded:
    return RunEnded(hold=JobError(reason).hold)


def bring_home(tag: str, plan: Plan, parcels: Iterable[Parcel]) -> None:
    """It blocks. The job's ad here says what may come and where it goes, whatever the site says."""
    if plan.outputs and plan.preserve_paths:  # The folders above an output come too.
        tops = (plan.arrival_name(entry).partition("/")[0] for entry in plan.outputs)
        plan = plan._replace(outputs=[top or "./" for top in tops])
    failure = take_outputs(tag, plan, parcels)
    if isinstance(failure, Problem):
        raise JobError.of_output(failure)
    if failure:
        raise JobError(failure.reason, failure.code, failure.subcode)
