"""The schedds' resource requests, less the matches that their counts don't yet allow for."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from classad import ClassAd
from classad.index import AdIndex, Probe
from classad.packing import difference, pack
from classad.typed import integer, number, text
from daemoncore import requests
from daemoncore.limits import limits_of, may_vary_by_slot
from negotiator.sizes import Size, least_size

_QUEUE_NAMES = frozenset(
    name.lower()
    for name in (
        requests.COUNT,
        requests.PRIORITY,
        requests.FIRST_CLUSTER,
        requests.FIRST_PROC,
        requests.WAITING_SINCE,
        requests.WRITTEN_AT,
    )
)


class RequestKey(NamedTuple):
    schedd: str
    name: str


@dataclass(eq=False, slots=True)
class Request:
    key: RequestKey
    ad: ClassAd
    probe: Probe  # It outlives changes that only move the request in the queue.
    submitter: str
    count: int
    turn: tuple[int, int, int, RequestKey]  # A submitter's lowest goes first.
    compared: frozenset[str]
    waiting_since: float
    shape: bytes  # Requests of one shape fit the same slots.
    least: Size
    limits: str | None  # its concurrency limits, unless they may vary by slot

    def covers(self, significant: Set[str]) -> bool:
        """Whether its jobs are alike in all of these, so that its ad can stand for them."""
        return requests.EVERYTHING in self.compared or significant <= self.compared


class Demand:
    def __init__(self, index: AdIndex) -> None:
        self.by_key: dict[RequestKey, Request] = {}
        self.waiting: set[RequestKey] = set()  # those that want a match
        self._index = index
        self._promised: Counter[RequestKey] = Counter()

    def put(self, key: RequestKey, ad: ClassAd) -> Request:
        old = self.by_key.get(key)
        if old is not None and _only_moved(old.ad, ad):
            probe, compared, shape = old.probe, old.compared, old.shape
        else:
            names = text(ad, requests.ATTRIBUTES).lower().split(",")
            probe = Probe(self._index, ad)
            compared = requests.ALWAYS_SIGNIFICANT.union(map(str.strip, names))
            shape = _shape(ad, compared)
        first_job = integer(ad, requests.FIRST_CLUSTER), integer(ad, requests.FIRST_PROC)
        request = self.by_key[key] = Request(
            key,
            ad,
            probe,
            submitter=text(ad, requests.SUBMITTER),
            count=integer(ad, requests.COUNT),
            turn=(-integer(ad, requests.PRIORITY), *first_job, key),
            compared=compared,
            shape=shape,
            least=least_size(ad),
            limits=None if may_vary_by_slot(ad) else limits_of(ad, ad),
            waiting_since=number(ad, requests.WAITING_SINCE) or inf,
        )
        self._recount(key)
        return request

    def remove(self, key: RequestKey) -> None:
        del self.by_key[key]
        self._recount(key)

    def wanted(self, key: RequestKey) -> int:
        request = self.by_key.get(key)
        return max(0, request.count - self._promised[key]) if request else 0

    def promise(self, key: RequestKey) -> None:
        self._promised[key] += 1
        self._recount(key)

    def release(self, key: RequestKey) -> None:
        self._promised[key] -= 1
        if not self._promised[key]:
            del self._promised[key]
        self._recount(key)

    def _recount(self, key: RequestKey) -> None:
        if (request := self.by_key.get(key)) and request.count > self._promised[key]:
            self.waiting.add(key)
        else:
            self.waiting.discard(key)


def _shape(ad: ClassAd, compared: Set[str]) -> bytes:
    return pack(ad, None if requests.EVERYTHING in compared else sorted(compared))


def _only_moved(old: ClassAd, new: ClassAd) -> bool:
    changed, deleted = difference(old, new)
    return not deleted and _QUEUE_NAMES.issuperset(map(str.lower, changed))
