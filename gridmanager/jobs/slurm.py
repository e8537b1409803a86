"""Slurm as a site: a job's ad becomes an adapter's task, and its report the job's progress."""

import asyncio
import os
import shlex
from collections.abc import Collection
from pathlib import Path

from classad import ClassAd, typed
from condorfiles.arguments import QuotingError, job_arguments, job_environment
from daemoncore.memory_limits import asks_for_memory
from daemoncore.transfer.plan import proxy_variable
from daemoncore.transfer.removal import remove_sandbox
from daemoncore.wire.channel import wire_text
from daemoncore.wire.grid_pb2 import GridProgress
from daemoncore.wire.jobs import HoldCode, JobStatus
from daemoncore.wire.run_pb2 import RunEnded
from gridmanager.batch.adapter import RejectedError, Report, SiteError, State, Task
from gridmanager.batch.kinds import Access, open_adapter
from gridmanager.jobs.sandbox import Sandbox, needs_sandbox
from gridmanager.jobs.site import JobError, failed

_STATUSES = {
    State.QUEUED: JobStatus.IDLE,
    State.HELD: JobStatus.HELD,
    State.RUNNING: JobStatus.RUNNING,
    State.ENDED: JobStatus.COMPLETED,
}


class Slurm:
    def __init__(self, folder: Path, patience_seconds: float) -> None:
        self._folder, self._sandboxes = folder, folder / "sandboxes"
        self._adapter = open_adapter("slurm", Access(folder / "tasks", patience_seconds))

    async def poll(self, tags: Collection[str]) -> dict[str, GridProgress]:
        reports = await self._adapter.poll(tags)
        return {tag: await self._progress(tag, report) for tag, report in reports.items()}

    async def search(self, tags: Collection[str]) -> dict[str, GridProgress]:
        """The adapter's poll is as thorough."""
        return {}

    async def submit(self, tag: str, job: ClassAd) -> str:
        await asyncio.to_thread(_make_private, self._folder)
        sandbox = Sandbox(self._sandboxes / tag, job) if needs_sandbox(job) else None
        task = await asyncio.to_thread(_prepared, tag, job, sandbox)
        try:
            return _id(await self._adapter.submit(task))
        except RejectedError as error:
            raise JobError(f"Slurm refuses the job: {error}") from None

    async def hold(self, tags: Collection[str], reason: str) -> None:
        raise AssertionError("the schedd cancels a job on Slurm that is held")

    async def release(self, tags: Collection[str]) -> None:
        raise AssertionError("the schedd submits a job on Slurm anew that is released")

    async def cancel(self, tags: Collection[str]) -> None:
        await self._adapter.cancel(tags)

    async def collect(self, tag: str, job: ClassAd, ended: RunEnded) -> None:
        if needs_sandbox(job):
            sandbox = Sandbox(self._sandboxes / tag, job)
            await asyncio.to_thread(sandbox.empty, tag, ended.exit_code or -ended.exit_signal)

    async def forget(self, tags: Collection[str]) -> None:
        await self._adapter.forget(tags)
        for tag in tags:
            await asyncio.to_thread(remove_sandbox, str(self._sandboxes / tag))

    async def _progress(self, tag: str, report: Report) -> GridProgress:
        progress = GridProgress(id=_id(report.id), status=_STATUSES[report.state])
        progress.reason, progress.started_at = wire_text(report.reason), report.started_at or 0
        ended = progress.ended
        if report.state is State.HELD:
            progress.hold.CopyFrom(JobError(f"Held in Slurm: {report.reason}").hold)
        elif report.exit_code is not None:
            ended.outcome, ended.exit_code = RunEnded.EXITED, report.exit_code
        elif report.exit_signal is not None:
            ended.outcome, ended.exit_signal = RunEnded.EXITED, report.exit_signal
        elif report.state is State.ENDED:
            words = " ".join((await self._adapter.last_words(tag)).split())[-500:]
            why = f"{report.reason or 'it gives no reason'}. {words}".rstrip(". ")
            ended.CopyFrom(failed(f"Slurm ended the job: {why}. Release it to run it again."))
        if report.state is State.ENDED and report.started_at and report.ends_at:
            # With 0, the schedd would count the time until it hears of the end.
            ended.usage.wall_seconds = max(report.ends_at - report.started_at, 0.001)
        return progress


def _id(slurm_id: str) -> str:
    return slurm_id and wire_text(f"batch slurm {slurm_id}")


def _make_private(folder: Path) -> None:
    """It may lie where all users write. Whoever owns it can change the scripts in it."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.geteuid():
        raise SiteError(
            f"{folder} belongs to another account. Have it removed, or change "
            "GRIDMANAGER_BATCH_FOLDER."
        )
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)


def _prepared(tag: str, job: ClassAd, sandbox: Sandbox | None) -> Task:
    """It blocks."""
    try:
        arguments, environment = job_arguments(job), job_environment(job)
        options = shlex.split(typed.text(job, "BatchExtraSubmitArgs"))
    except (QuotingError, ValueError) as error:
        raise JobError(f"The job's arguments or environment can't be read: {error}") from None
    folder = Path(typed.text(job, "Iwd", "/"))
    if not os.path.isdir(folder):
        raise JobError(
            f"The job's folder {folder} is not there, or can't be reached.", HoldCode.IWD_ERROR
        )
    program = folder / typed.text(job, "Cmd")
    stdin, stdout, stderr = (
        folder / (typed.text(job, name) or os.devnull) for name in ("In", "Out", "Err")
    )
    if sandbox:
        sandbox.fill()
        folder, program = sandbox.scratch, Path(sandbox.program or program)
        stdin, stdout = Path(sandbox.stdin or stdin), Path(sandbox.stdout or stdout)
        stderr = Path(sandbox.stderr or stderr)
        environment["_CONDOR_SCRATCH_DIR"] = str(folder)
    environment |= proxy_variable(job, str(folder) if sandbox else None)
    return Task(
        tag,
        [str(program), *arguments],
        environment,
        cpus=max(0, typed.integer(job, "RequestCpus")),
        # The usual default is a guess from the program's size, and Slurm would enforce it.
        memory_mib=max(0, typed.integer(job, "RequestMemory")) if asks_for_memory(job) else 0,
        gpus=max(0, typed.integer(job, "RequestGPUs")),
        seconds=max(0, typed.integer(job, "BatchRuntime")),
        folder=folder,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        queue=typed.text(job, "BatchQueue"),
        project=typed.text(job, "BatchProject"),
        options=options,
    )
