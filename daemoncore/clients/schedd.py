"""Submits, finds and changes jobs."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from google.protobuf.message import Message

from classad import ClassAd
from classad.packing import pack
from daemoncore.clients.connection import Connection
from daemoncore.errors import PoolError, UnreachableError
from daemoncore.wire.channel import wire_text
from daemoncore.wire.common_pb2 import Empty, JobId
from daemoncore.wire.files_pb2 import Parcel
from daemoncore.wire.queue_pb2 import (
    ActRequest,
    Assignment,
    Counts,
    EditRequest,
    JobQuery,
    NowRequest,
    Selection,
    Source,
    SubmitPart,
    Submitted,
    Tallies,
    Tally,
    Tree,
    Unanswered,
)

if TYPE_CHECKING:
    from classad.series import Series
    from daemoncore.wire.visits_pb2 import Visit

_PART_BYTES = 2**18
_PART_JOBS = 2000
_SUBMIT = "/kuntur.Queue/Submit"
_MOST_ATTEMPTS = 3

_Reply = TypeVar("_Reply", bound=Message)


class NewCluster(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def ad(self) -> ClassAd: ...
    @property
    def series(self) -> "Iterable[Series]": ...
    @property
    def recipes(self) -> Iterable[bytes]: ...


class _Parts:
    """Made while the schedd checks the earlier ones, and kept for another attempt."""

    def __init__(self, unmade: Iterator[SubmitPart]) -> None:
        self._unmade = unmade
        self._failure: Exception | None = None
        self.made = list(islice(unmade, 2))  # A small submission's mistakes never reach the schedd.

    def __iter__(self) -> Iterator[SubmitPart]:
        yield from self.made
        try:
            for part in self._unmade:
                self.made.append(part)
                yield part
        except Exception as error:
            self._failure = error
            raise

    def make_rest(self) -> None:
        """After an attempt that broke off. Raises again what the making has raised."""
        if self._failure:
            raise self._failure
        self.made.extend(self._unmade)


class ScheddClient:
    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self.name = name

    @property
    def address(self) -> str:
        return self._connection.endpoint.address

    def new_cluster(self) -> int:
        return self._ask("/kuntur.Queue/NewCluster", Empty(), JobId).cluster

    def parse(self, text: bytes) -> bytes:
        """For `borrowed_parser`. An older schedd does not know the call."""
        try:
            return self._connection.call("/kuntur.Queue/Parse", Source(text=text), Tree).packed
        except PoolError:
            return b""

    def submit(
        self,
        clusters: Iterable[NewCluster],
        warn: Callable[[str], None] | None = None,
        inputs: Iterable[SubmitPart] | None = None,
    ) -> dict[int, int]:
        """Queues all the jobs or none, and returns how many each cluster has.

        `inputs` are the files to spool. They are read after the clusters.
        """
        parts = _Parts(part for cluster in clusters for part in parts_of(cluster))
        if not parts.made:
            return {}
        try:
            submitted = self._submit(parts, inputs)
        except KeyboardInterrupt:
            if warn:
                queued = ", ".join(map(str, sorted(self._settle(parts.made).jobs)))
                outcome = f"The jobs are queued, in cluster {queued}."
                warn(f"interrupted. {outcome if queued else 'Nothing was queued.'}")
            raise
        if warn:
            for warning in submitted.warnings:
                warn(warning)
        return dict(sorted(submitted.jobs.items()))

    def submit_once(self, submission_id: str, parts: Iterable[SubmitPart]) -> None:
        """For a caller that has stored the id. It adds `last`, and never tries again."""

        def all_parts() -> Iterator[SubmitPart]:
            for part in parts:
                part.submission_id = submission_id
                yield part
            yield SubmitPart(cluster=part.cluster, last=True)

        self._connection.pour(_SUBMIT, all_parts(), Submitted)

    def give_up(self, submission_id: str, clusters: Sequence[int] = ()) -> bool:
        """Whether those clusters of it have been queued. If not by now, they never will be."""
        request = Unanswered(submission_id=submission_id, clusters=clusters)
        return bool(self._ask("/kuntur.Queue/Settle", request, Submitted).jobs)

    def ads(self, request: JobQuery, *, history: bool = False) -> Iterator[ClassAd]:
        return self._connection.ads(_path(history), request)

    def rows(self, request: JobQuery, *, history: bool = False) -> Iterator[list[Any]]:
        return self._connection.rows(_path(history), request)

    def census(self, request: JobQuery) -> Iterator[list[Any]]:
        """A row for each group of like jobs. See queue.proto."""
        return self._connection.rows("/kuntur.Queue/Census", request)

    def count(self, request: JobQuery) -> Counts:
        return self._ask("/kuntur.Queue/Count", request, Counts)

    def act(
        self,
        verb: ActRequest.Verb,
        selections: Sequence[Selection],
        reason: str = "",
        subcode: int = 0,
    ) -> list[Tally]:
        """Returns a tally for each selection."""
        request = ActRequest(
            verb=verb, selections=selections, reason=wire_text(reason), subcode=subcode
        )
        return list(self._connection.call("/kuntur.Queue/Act", request, Tallies).tallies)

    def edit(
        self, selections: Sequence[Selection], assignments: Sequence[Assignment]
    ) -> list[Tally]:
        request = EditRequest(selections=selections, assignments=assignments)
        return list(self._connection.call("/kuntur.Queue/Edit", request, Tallies).tallies)

    def run_now(self, job: JobId, vacate: Sequence[JobId]) -> None:
        """Returns once the jobs are being vacated. If it is refused, none is."""
        self._connection.call("/kuntur.Queue/RunNow", NowRequest(job=job, vacate=vacate), Empty)

    def visit(self, items: "Iterator[Visit]") -> "Iterator[Visit]":
        from daemoncore.wire.visits_pb2 import Visit

        return self._connection.converse("/kuntur.Visits/Enter", items, Visit)

    def spooled_outputs(self, job: JobId) -> Iterator[Parcel]:
        return self._connection.download("/kuntur.Spool/FetchOutputs", job, Parcel)

    def reschedule(self) -> None:
        self._ask("/kuntur.Queue/Reschedule", Empty(), Empty)

    def close(self) -> None:
        self._connection.close()

    def _ask(self, path: str, request: Message, reply_type: type[_Reply]) -> _Reply:
        return self._connection.patiently(lambda: self._connection.call(path, request, reply_type))

    def _submit(self, parts: _Parts, inputs: Iterable[SubmitPart] | None) -> Submitted:
        made = parts.made
        end = SubmitPart(cluster=made[0].cluster, last=True)
        for _ in range(_MOST_ATTEMPTS):
            made[0].submission_id = os.urandom(12).hex()
            with suppress(UnreachableError):
                if len(made) == 1 and inputs is None:
                    made[0].last = True
                    return self._connection.call(_SUBMIT, made[0], Submitted)
                return self._connection.pour(_SUBMIT, chain(parts, inputs or (), [end]), Submitted)
            parts.make_rest()
            if (settled := self._settle(made)).jobs:
                return settled
            # The ads have their clusters' ids in them. A new schedd mostly gives the same again.
            if inputs is not None or any(self.new_cluster() != old for old in _clusters(made)):
                break
        raise PoolError("the schedd broke off the submission. Nothing was queued: submit again.")

    def _settle(self, parts: list[SubmitPart]) -> Submitted:
        request = Unanswered(submission_id=parts[0].submission_id, clusters=_clusters(parts))
        try:
            return self._ask("/kuntur.Queue/Settle", request, Submitted)
        except PoolError as error:
            raise UnreachableError(
                f"the jobs may or may not be queued, since {error} Before you submit again, "
                f"look for cluster {parts[0].cluster} with condor_q and condor_history."
            ) from None


def _clusters(parts: list[SubmitPart]) -> list[int]:
    return sorted({part.cluster for part in parts})


def _path(history: bool) -> str:
    return "/kuntur.Queue/History" if history else "/kuntur.Queue/Find"


def parts_of(cluster: NewCluster) -> Iterator[SubmitPart]:
    cluster_ad, size = pack(cluster.ad), 0
    procs: list[bytes] = []
    for proc in chain.from_iterable(series.packed() for series in cluster.series):
        procs.append(proc)
        size += len(proc)
        if size >= _PART_BYTES or len(procs) == _PART_JOBS:
            yield SubmitPart(cluster=cluster.id, cluster_ad=cluster_ad, procs=procs)
            cluster_ad, size, procs = b"", 0, []
    if procs:
        yield SubmitPart(cluster=cluster.id, cluster_ad=cluster_ad, procs=procs)
    for recipe in cluster.recipes:
        yield SubmitPart(cluster=cluster.id, recipes=[recipe])
