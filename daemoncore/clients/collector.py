"""Asks a pool's collectors for ads, and hands them ads and orders."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from classad import ClassAd
from daemoncore.clients.connection import Connection, make_query
from daemoncore.errors import PoolError, RequestError, UnreachableError
from daemoncore.wire.channel import wire_text
from daemoncore.wire.collector_pb2 import (
    AdKind,
    AdQuery,
    Advertisement,
    CodOrder,
    MachineOrder,
    MasterOrders,
    OrderAnswer,
    Outcome,
    Outcomes,
)
from daemoncore.wire.common_pb2 import Empty, Query

_FIND = "/kuntur.Collector/Find"
_PART_BYTES = 2**20
PROBE_SECONDS = 10

_Found = TypeVar("_Found")


class CollectorClient:
    """Ads come in order of name, with numbers in it compared as numbers.

    Of several collectors, the first that answers is asked, and the next if that one fails.
    """

    def __init__(self, *connections: Connection) -> None:
        self._connections = connections
        self._chosen = connections[0] if len(connections) == 1 else None

    def ads(self, kind: AdKind, query: Query) -> Iterator[ClassAd]:
        return self._find(lambda each: each.ads(_FIND, AdQuery(kind=kind, query=query)))

    def rows(self, kind: AdKind, query: Query) -> Iterator[list[Any]]:
        return self._find(lambda each: each.rows(_FIND, AdQuery(kind=kind, query=query)))

    def some_slots(
        self, constraint: str, attributes: Sequence[str], limit: int, seconds: float
    ) -> list[ClassAd]:
        """For a caller that would rather do without than wait longer than `seconds`."""
        query = make_query(constraint, attributes=attributes, limit=limit)
        self._chosen = self._chosen or _first_to_answer(self._connections, seconds)
        return list(self._chosen.ads(_FIND, AdQuery(kind=AdKind.SLOT_AD, query=query), seconds))

    def advertise(
        self, kind: AdKind, packed_ads: Sequence[bytes], *, invalidate: bool
    ) -> dict[str, bool]:
        """Sends them to every collector. Returns, by address, whether it could be reached."""
        parts, size = [], _PART_BYTES
        for data in packed_ads:
            if size + len(data) > _PART_BYTES:
                parts.append(Advertisement(kind=kind, invalidate=invalidate))
                size = 0
            parts[-1].ads.append(data)
            size += len(data)
        reached = {connection.endpoint.address: False for connection in self._connections}
        for connection in self._each():
            connection.upload("/kuntur.Collector/Advertise", parts, Empty)
            reached[connection.endpoint.address] = True
        return reached

    def command(self, order: MachineOrder) -> None:
        """Returns once the machine has the order."""
        for connection in self._each():
            [outcome] = connection.call("/kuntur.Collector/Command", order, Outcomes).outcomes
            if not outcome.absent:
                break
        if outcome.refusal:
            raise RequestError(outcome.refusal)

    def demand(self, order: CodOrder) -> OrderAnswer:
        """The startd's answer, which may be a refusal."""
        for connection in self._each():
            answer = connection.call("/kuntur.Collector/Demand", order, OrderAnswer)
            if not answer.absent:
                break
        return answer

    def control(self, names: Sequence[str], request: bytes) -> list[Outcome]:
        """Gives these masters a ControlRequest. Returns what became of it at each."""
        outcomes = [Outcome(name=wire_text(name), absent=True) for name in names]
        for connection in self._each():
            left = [outcome for outcome in outcomes if outcome.absent]
            orders = MasterOrders(names=[outcome.name for outcome in left], request=request)
            reply = connection.call("/kuntur.Collector/Control", orders, Outcomes)
            for outcome, new in zip(left, reply.outcomes, strict=True):
                outcome.CopyFrom(new)
            if not any(outcome.absent for outcome in left):
                break
        return outcomes

    def _find(self, ask: Callable[[Connection], Iterator[_Found]]) -> Iterator[_Found]:
        """A query that fails halfway is not asked again: some ads would come twice."""
        for connection in self._each():
            answers = ask(connection)
            try:
                first = next(answers)
            except StopIteration:
                return
            except UnreachableError as error:
                failure = error
                continue
            self._chosen = connection
            yield first
            yield from answers
            return
        raise failure

    def _each(self) -> Iterator[Connection]:
        """The collectors that answer, the best first. There is at least one, or this raises."""
        self._chosen = self._chosen or _first_to_answer(self._connections, PROBE_SECONDS)
        left = [each for each in self._connections if each is not self._chosen]
        yield self._chosen
        while left:
            try:
                left.remove(connection := _first_to_answer(left, PROBE_SECONDS / 3))
            except PoolError:
                return
            yield connection


def _first_to_answer(connections: Sequence[Connection], seconds: float) -> Connection:
    from daemoncore.clients.probing import first_to_answer  # Most pools have no need of it.

    return first_to_answer(connections, _FIND, seconds)
