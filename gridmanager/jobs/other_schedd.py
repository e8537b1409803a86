"""Another Kuntur schedd as a site, used as `condor_submit -pool -name -spool` would use it."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import TypeVar

from classad import ClassAd, ClassAdException, typed
from classad.packing import pack
from classad.stored import unparse
from condorfiles.config import Config
from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.clients.session import Session
from daemoncore.errors import DeniedError, PoolError, RequestError
from daemoncore.transfer.plan import Plan
from daemoncore.transfer.spooling import InputError, spooled_parts
from daemoncore.transfer.threads import Threads
from daemoncore.wire.channel import wire_text
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.grid_pb2 import GridProgress
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import ActRequest, Assignment, JobQuery, Selection, SubmitPart, Tally
from daemoncore.wire.run_pb2 import RunEnded
from gridmanager.jobs.ledger import Destination
from gridmanager.jobs.remote_ad import ORIGIN, remote_ad, sends_files
from gridmanager.jobs.site import JobError, bring_home, failed

_TAG = "SubmissionId"
_READ = (
    *(_TAG, "ClusterId", "JobStatus", "IdleReason", "RemoveReason", "RemoteHost", "LastRemoteHost"),
    *("HoldReason", "HoldReasonCode", "HoldReasonSubCode", "JobCurrentStartDate"),
    *("ExitBySignal", "ExitCode", "ExitSignal", "LastRemoteWallClockTime", "RemoteUserCpu"),
    *("RemoteSysCpu", "ResidentSetSize", "DiskUsage", "BytesSent", "BytesRecvd"),
)
# How a schedd words the refusals that pass: it has restarted, or its queue is full.
_PASSING = ("submit again", "wait for some")

_Result = TypeVar("_Result")


class OtherSchedd:
    def __init__(self, config: Callable[[], Config], destination: Destination) -> None:
        self._config, self._resource = config, destination.resource
        self._token_file = destination.token_file
        self._is_unusable = "\0" in self._token_file  # No file has such a name, so no job is there.
        self._thread = Threads("site", 1)  # The client blocks.
        self._client: ScheddClient | None = None
        self._user = ""
        self._queued: dict[str, JobId] = {}  # By tag, as of the last poll.

    async def poll(self, tags: Collection[str]) -> dict[str, GridProgress]:
        if self._is_unusable:
            return {}
        return await self._call(lambda schedd: self._poll(schedd, set(tags)))

    async def search(self, tags: Collection[str]) -> dict[str, GridProgress]:
        def work(schedd: ScheddClient) -> dict[str, GridProgress]:
            for tag in tags:  # It may still be on its way into the queue.
                schedd.give_up(tag)
            queued = self._poll(schedd, set(tags))
            constraint = f"stringListMember({_TAG}, {unparse(','.join(tags))})"
            gone = schedd.ads(self._query(constraint), history=True)
            return {typed.text(ad, _TAG): self._departure(ad) for ad in gone} | queued

        return {} if self._is_unusable else await self._call(work)

    async def submit(self, tag: str, job: ClassAd) -> str:
        if self._is_unusable:
            raise JobError(
                f"GridTokenFile is {self._token_file!r}, but a file's name can't have a zero "
                "byte. Mend it with condor_qedit, and release the job."
            )
        return await self._call(lambda schedd: self._submit(schedd, tag, job))

    async def hold(self, tags: Collection[str], reason: str) -> None:
        await self._act(ActRequest.HOLD, tags, f"Held where it was submitted: {reason}")

    async def release(self, tags: Collection[str]) -> None:
        await self._act(ActRequest.RELEASE, tags, "Released where it was submitted")

    async def cancel(self, tags: Collection[str]) -> None:
        await self._act(ActRequest.REMOVE, tags, "Withdrawn where it was submitted")

    async def collect(self, tag: str, job: ClassAd, ended: RunEnded) -> None:
        if sends_files(job):
            plan, job_id = Plan.of(job), self._queued[tag]
            await self._call(lambda schedd: bring_home(tag, plan, schedd.spooled_outputs(job_id)))

    async def forget(self, tags: Collection[str]) -> None:
        leave = [Assignment(name="LeaveJobInQueue", expression="false")]
        if (selection := self._selection(tags)).jobs:
            _check(await self._call(lambda schedd: schedd.edit([selection], leave)))
        for tag in tags:
            self._queued.pop(tag, None)

    async def _act(self, verb: ActRequest.Verb, tags: Collection[str], reason: str) -> None:
        if (selection := self._selection(tags)).jobs:
            _check(await self._call(lambda schedd: schedd.act(verb, [selection], reason)))

    async def _call(self, work: Callable[[ScheddClient], _Result]) -> _Result:
        def connected() -> _Result:
            try:
                if self._client is None:
                    session = Session(self._config(), self._resource.pool, self._token_file)
                    self._client, self._user = session.schedd(self._resource.schedd), session.user
                return work(self._client)
            except (PoolError, ClassAdException) as error:
                if self._client:  # A pool that has restarted needs a new login.
                    self._client.close()
                self._client = None
                # The advice is for commands.
                advice = "_CONDOR_TOKEN_FILE", "grid_token_file"
                raise PoolError(
                    str(error).replace(*advice).replace("TOKEN_FILE", advice[1])
                ) from None

        return await self._thread.run(connected)

    def _selection(self, tags: Collection[str]) -> Selection:
        """With no ids, it would mean all jobs."""
        return Selection(jobs=[self._queued[tag] for tag in tags if tag in self._queued])

    def _query(self, constraint: str) -> JobQuery:
        selection = Selection(owners=[self._user], constraint=constraint)
        return JobQuery(selection=selection, query=make_query(attributes=_READ))

    def _poll(self, schedd: ScheddClient, tags: set[str]) -> dict[str, GridProgress]:
        ads = {
            typed.text(ad, _TAG): ad for ad in schedd.ads(self._query(f"{ORIGIN} isnt undefined"))
        }
        for tag in tags:
            if tag in ads:
                self._queued[tag] = JobId(cluster=_bounded(ads[tag], "ClusterId"), proc=0)
            else:
                self._queued.pop(tag, None)
        return {tag: self._progress(ad) for tag, ad in ads.items() if tag in tags}

    def _submit(self, schedd: ScheddClient, tag: str, job: ClassAd) -> str:
        ad, cluster = remote_ad(job), schedd.new_cluster()
        first = SubmitPart(
            cluster=cluster, cluster_ad=pack(ad), procs=[pack(ClassAd({"ProcId": 0}))]
        )
        inputs: Iterator[SubmitPart] = iter(())
        if sends_files(job):
            inputs = spooled_parts(cluster, 0, Plan.of(job))
        try:
            schedd.submit_once(tag, chain([first], inputs))
        except InputError as error:
            raise JobError.of_input(error.problem) from None
        except RequestError as error:
            if any(words in str(error) for words in _PASSING):
                raise
            raise JobError(f"{self._resource} refuses the job: {error}") from None
        return self._id(cluster)

    def _id(self, cluster: int) -> str:
        return f"{self._resource} {cluster}.0"

    def _progress(self, ad: ClassAd) -> GridProgress:
        status = _bounded(ad, "JobStatus")
        progress = GridProgress(
            id=self._id(_bounded(ad, "ClusterId")),
            status=JobStatus.RUNNING if status == JobStatus.TRANSFERRING_OUTPUT else status,
            reason=_text(ad, "IdleReason"),
            host=_text(ad, "RemoteHost") or _text(ad, "LastRemoteHost"),
            started_at=typed.number(ad, "JobCurrentStartDate"),
        )
        if status == JobStatus.HELD:
            progress.hold.reason = f"Held at {self._resource}: {_text(ad, 'HoldReason')}"
            progress.hold.code = _bounded(ad, "HoldReasonCode")
            progress.hold.subcode = _bounded(ad, "HoldReasonSubCode")
        elif status == JobStatus.COMPLETED:
            progress.ended.CopyFrom(_exit(ad))
        return progress

    def _departure(self, ad: ClassAd) -> GridProgress:
        why = _text(ad, "RemoveReason") or "it left the queue before its outputs were fetched"
        reason = f"The job was removed at {self._resource}: {why}. Release it to run it again."
        return GridProgress(id=self._id(_bounded(ad, "ClusterId")), ended=failed(reason))


def _exit(ad: ClassAd) -> RunEnded:
    ended = RunEnded(outcome=RunEnded.EXITED)
    if typed.flag(ad, "ExitBySignal"):
        ended.exit_signal = _bounded(ad, "ExitSignal")
    else:
        ended.exit_code = _bounded(ad, "ExitCode")
    usage = ended.usage
    usage.wall_seconds = typed.number(ad, "LastRemoteWallClockTime")
    usage.user_cpu_seconds = typed.number(ad, "RemoteUserCpu")
    usage.system_cpu_seconds = typed.number(ad, "RemoteSysCpu")
    usage.peak_memory_kib = _bounded(ad, "ResidentSetSize", 62)
    usage.disk_kib = _bounded(ad, "DiskUsage", 62)
    usage.input_bytes = _bounded(ad, "BytesSent", 62)
    usage.output_bytes = _bounded(ad, "BytesRecvd", 62)
    return ended


def _bounded(ad: ClassAd, name: str, bits: int = 31) -> int:
    value = typed.integer(ad, name)
    return value if value.bit_length() <= bits else 0


def _text(ad: ClassAd, name: str) -> str:
    return wire_text(typed.text(ad, name))


def _check(tallies: list[Tally]) -> None:
    for tally in tallies:
        if tally.denied:
            raise DeniedError(tally.refusal)
