"""The user's end of spooling: inputs go with a submission, and outputs are fetched later."""

import secrets
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from classad import ClassAd
from classad.chain import child_of
from classad.typed import integer, text
from condorfiles.submit import Cluster
from condorfiles.submit.nodes import NODE_MARK
from daemoncore.errors import PoolError, RequestError
from daemoncore.parallel import NODES
from daemoncore.transfer.parcels import Problem
from daemoncore.transfer.plan import Plan, is_url
from daemoncore.transfer.spool import AS_SUBMITTED, NODE_ERROR, NODE_OUTPUT
from daemoncore.transfer.spooling import InputError, spooled_parts, take_outputs
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.files_pb2 import Parcel
from daemoncore.wire.queue_pb2 import SubmitPart

if TYPE_CHECKING:
    from daemoncore.clients.schedd import ScheddClient

_KEPT_SECONDS = 10 * 24 * 3600
_LOCAL_UNIVERSES = (7, 12)

# Read before the description, which may say otherwise.
SPOOL_DEFAULTS = (
    "should_transfer_files = YES",
    "leave_in_queue = JobStatus == 4 && (CompletionDate =?= undefined || CompletionDate == 0 "
    f"|| time() - CompletionDate < {_KEPT_SECONDS})",
)


def input_parts(made: list[tuple[Cluster, list[ClassAd]]]) -> Iterator[SubmitPart]:
    """Files are read only as the parts are asked for."""
    for cluster, procs in made:
        if cluster.recipes:
            raise _refusal("it can't go with max_idle or max_materialize")
        for own in procs:
            job = child_of(cluster.ad, own)
            if integer(job, "JobUniverse") in _LOCAL_UNIVERSES:
                raise _refusal("it can't go with the local or scheduler universe")
            if text(job, "ShouldTransferFiles") == "NO":
                raise _refusal("it can't go with should_transfer_files = NO")
            _refuse_paths_of_nodes(plan := Plan.of(job))
            try:
                yield from spooled_parts(cluster.id, own["ProcId"], plan)
            except InputError as error:
                raise _refusal(str(error)) from None


def fetch_outputs(schedd: "ScheddClient", job: ClassAd) -> str:
    """Returns what went wrong, if anything."""
    job_id = JobId(cluster=job["ClusterId"], proc=job["ProcId"])
    name = f"job {job_id.cluster}.{job_id.proc}"
    if "ExitCode" not in job and "ExitSignal" not in job:
        return f"There are no outputs of {name} yet. Wait for it with condor_wait."
    try:
        problem = _place_outputs(job, schedd.spooled_outputs(job_id))
    except PoolError as error:
        problem = str(error)
    return problem and f"The outputs of {name} stay with the schedd: {problem}"


def _place_outputs(job: ClassAd, parcels: Iterable[Parcel]) -> str:
    """Puts them where they would have gone without -spool. Returns what went wrong, if anything."""
    submitted = job.copy()
    for name in job:
        if name.startswith(AS_SUBMITTED):
            submitted[name.removeprefix(AS_SUBMITTED)] = job[name]
    # The shadow has let only the job's outputs into SPOOL, so all that is there is wanted.
    plan, label = Plan.of(submitted)._replace(outputs=["./"]), secrets.token_hex(8)
    for name, path in (NODE_OUTPUT, plan.standard_output), (NODE_ERROR, plan.standard_error):
        nodes = map(str, range(integer(job, NODES) if NODE_MARK in path else 0))
        remaps = {name + node: path.replace(NODE_MARK, node) for node in nodes}
        plan = plan._replace(remaps={**plan.remaps, **remaps})
    failure = take_outputs(label, plan, parcels)
    if isinstance(failure, Problem):
        return f"can't write '{failure.path}': {failure.text}."
    return failure.reason if failure else ""


def _refuse_paths_of_nodes(plan: Plan) -> None:
    """A job's nodes share its folder in SPOOL."""
    paths = plan.folder, plan.executable, plan.standard_input, *plan.inputs, *plan.remaps.values()
    if any(NODE_MARK in path and not is_url(path) for path in paths):
        raise _refusal("it can't go with $(Node) in initialdir, the program, an input or a remap")


def _refusal(why: str) -> RequestError:
    return RequestError(f"-spool: {why}. Nothing was queued.")
