"""A scratch folder for a job on Slurm, on the file system that its nodes share. It all blocks."""

import errno
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from classad import ClassAd, typed
from daemoncore.transfer.parcels import Packer, Problem, Source, Target, Unpacker
from daemoncore.transfer.plan import Plan
from daemoncore.transfer.spool import INPUTS, PROGRAM, STANDARD_INPUT
from daemoncore.transfer.spooling import input_sources
from daemoncore.wire.files_pb2 import Parcel, Piece
from gridmanager.jobs.site import JobError, bring_home

_STAMP = "stamp"  # Its time is that of all inputs, so any other time marks an output.
_CLASHES = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG)  # No retry mends these.


def needs_sandbox(job: ClassAd) -> bool:
    """Otherwise the job runs in its own folder."""
    mode, plan = typed.text(job, "ShouldTransferFiles").upper(), Plan.of(job)
    names_files = plan.inputs or plan.outputs or typed.text(job, "TransferOutputRemaps")
    return mode == "YES" or (mode != "NO" and bool(names_files))


class Sandbox:
    def __init__(self, folder: Path, job: ClassAd) -> None:
        self._folder, self._plan = folder, (plan := Plan.of(job))
        self.scratch = folder / INPUTS
        self.program = plan.executable and folder / PROGRAM / os.path.basename(plan.executable)
        name = os.path.basename(plan.standard_input)
        self.stdin = name and folder / STANDARD_INPUT / name
        self.stdout = plan.standard_output and folder / "stdout"
        self.stderr = plan.standard_error and folder / "stderr"
        if plan.error_joins_output:
            self.stderr = self.stdout

    def fill(self) -> None:
        self.scratch.mkdir(0o700, parents=True)
        (stamp := self._folder / _STAMP).touch()
        os.utime(stamp, (long_ago := int(stamp.stat().st_mtime) - 60, long_ago))
        unpacker = Unpacker(
            lambda piece: Target(f"{self._folder}/{os.fsdecode(piece.name)}"), long_ago
        )
        for parcel in _parcels(packer := Packer(input_sources(self._plan))):
            unpacker.unpack(parcel)
        if packer.problem:
            raise JobError.of_input(packer.problem)
        if problem := unpacker.problem:
            if problem.errno in _CLASHES:
                raise JobError.of_input(problem)
            raise OSError(problem.errno, problem.text, problem.path)
        if self.program:
            os.chmod(self.program, 0o700)

    def empty(self, tag: str, status: int) -> None:
        """Copies, so that it can be done again. A signal's status is negative."""
        packer = Packer(self._outputs(self._plan.after(status)))
        bring_home(tag, self._plan, _parcels(packer))
        if problem := packer.problem:
            raise JobError.of_output(
                problem._replace(path=problem.path.removeprefix(f"{self.scratch}/"))
            )

    def _outputs(self, plan: Plan) -> Iterator[Source]:
        if plan.standard_output:
            yield Source(str(self.stdout), "stdout", Piece.STANDARD_OUTPUT)
        if plan.standard_error:
            yield Source(str(self.stderr), "stderr", Piece.STANDARD_ERROR)
        for entry in self._changed() if plan.outputs is None else plan.outputs:
            yield Source(os.path.join(self.scratch, entry), plan.arrival_name(entry))

    def _changed(self) -> Iterable[str]:
        try:
            unchanged = (self._folder / _STAMP).stat().st_mtime
            files = [path for path in self.scratch.iterdir() if os.path.isfile(path)]
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            text = "The scratch folder has been deleted or locked"
            problem = Problem(str(self.scratch), error.errno or 0, text)
            raise JobError.of_output(problem) from None
        return [path.name for path in files if path.stat().st_mtime != unchanged]


def _parcels(packer: Packer) -> Iterator[Parcel]:
    parcel = Parcel()
    while not parcel.last:
        packer.fill(parcel := Parcel())
        yield parcel
