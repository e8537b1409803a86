"""The owner's end of spooling: a job's inputs leave, and its outputs come back. It all blocks."""

import os
from collections.abc import Iterable, Iterator

from daemoncore.errors import RequestError
from daemoncore.transfer import placing, staging
from daemoncore.transfer.parcels import Packer, Problem, Source
from daemoncore.transfer.plan import Plan, is_url
from daemoncore.transfer.spool import INPUTS, PROGRAM, STANDARD_INPUT
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.files_pb2 import Parcel
from daemoncore.wire.queue_pb2 import SubmitPart


class InputError(RequestError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(f"can't read the input '{problem.path}': {problem.text}")
        self.problem = problem


def spooled_parts(cluster: int, proc: int, plan: Plan) -> Iterator[SubmitPart]:
    """Files are read only as the parts are asked for. Raises InputError."""
    packer, last = Packer(input_sources(plan)), False
    while not last:
        part = SubmitPart(cluster=cluster, inputs_of=proc)
        packer.fill(part.inputs)
        if packer.problem:
            raise InputError(packer.problem)
        last = part.inputs.last
        yield part


def input_sources(plan: Plan) -> Iterator[Source]:
    """Under their names in a spooled job's folder."""
    for entry in plan.inputs:
        if not is_url(entry):
            name = f"{INPUTS}/{plan.arrival_name(entry)}".removesuffix("/")
            path = os.path.join(plan.folder, entry)
            yield Source(path, name)
    for folder, entry in ((PROGRAM, plan.executable), (STANDARD_INPUT, plan.standard_input)):
        if entry and not is_url(entry):
            yield Source(os.path.join(plan.folder, entry), f"{folder}/{os.path.basename(entry)}")


def take_outputs(label: str, plan: Plan, parcels: Iterable[Parcel]) -> Problem | Hold | None:
    """Puts all in place once all have come. Returns what went wrong before that, or during it."""
    upload = staging.Staging(label, plan, sync=True)
    try:
        for parcel in parcels:
            upload.unpack(parcel)
    except BaseException:
        upload.abandon()
        raise
    if problem := upload.problem:
        upload.abandon()
        return problem
    changed: set[str] = set()
    failure = placing.deliver(label, upload.receipt, repeated=False, changed=changed)
    for folder in changed:
        placing.sync(folder)
    return failure
