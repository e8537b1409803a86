"""What the gridmanager asks of its own pool's daemons. Everything here blocks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from classad import ClassAd, typed
from daemoncore import parallel, requests
from daemoncore.clients.collector import CollectorClient
from daemoncore.clients.connection import Connection, make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.collector_list import reporting_addresses
from daemoncore.daemon import Daemon
from daemoncore.errors import PoolError, UnreachableError
from daemoncore.pilots.names import BLOCK, ENDS_AT, tag_in
from daemoncore.wire.channel import Endpoint
from daemoncore.wire.collector_pb2 import AdKind, MachineOrder
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.lifeline_pb2 import Order
from daemoncore.wire.pilot_invites_pb2 import BlockInvite, Tags
from daemoncore.wire.queue_pb2 import JobQuery
from gridmanager.pilots.blocks import Worker
from gridmanager.pilots.core import Look
from gridmanager.pilots.demand import Need

_INVITES = "/kuntur.pilots.PilotInvites"
_IS_FREE = 'State == "Unclaimed" && Cpus > 0'
_IS_WHOLE = "PartitionableSlot && Draining =!= true && OfflineReason =?= undefined"
_USE = (
    "Machine",
    "Cpus",
    'State == "Claimed" || State == "Preempting" || State == "Matched"',
    "DynamicSlot =?= true ? 0 : JobStarts",
    ENDS_AT,
)
_MOST_PARALLEL_JOBS = 100


class Pool:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._connections: dict[tuple[str, str], Connection] = {}

    def look(self, sampled: Iterable[str], *, at_jobs: bool) -> Look:
        """In this order, a job that starts meanwhile is never counted as left over."""
        collector = self._collector()
        workers = self._workers(collector)
        samples = {}
        for tag in sampled:
            query = make_query(f'{BLOCK} =?= "{tag}" && {_IS_WHOLE}', limit=1)
            for ad in collector.ads(AdKind.SLOT_AD, query):
                samples[tag] = ad
        if not (at_jobs and self._needs(collector, limit=1)):
            return Look(workers=workers, samples=samples)
        free = list(collector.ads(AdKind.SLOT_AD, make_query(_IS_FREE)))
        return Look(self._needs(collector), free, workers, samples)

    def drain(self, machine: str, reason: str) -> None:
        is_fast = self._daemon.stop_order == Order.STOP_FAST
        haste = MachineOrder.FAST if is_fast else MachineOrder.QUICK
        order = MachineOrder(verb=MachineOrder.DRAIN, haste=haste, name=machine, reason=reason)
        self._collector().command(order)

    def invite(self, tag: str, nodes: int) -> str:
        request = Tags(tags=[tag], nodes=nodes, seconds=self._invite_seconds())
        return self._local("master").call(f"{_INVITES}/Issue", request, BlockInvite).text

    def extend(self, tags: Iterable[str]) -> None:
        request = Tags(tags=tags, seconds=self._invite_seconds())
        self._local("master").call(f"{_INVITES}/Extend", request, Empty)

    def dismiss(self, tags: Iterable[str]) -> None:
        self._local("master").call(f"{_INVITES}/Dismiss", Tags(tags=tags), Empty)

    def _invite_seconds(self) -> float:
        return self._daemon.config.number("PILOT_INVITE_LIFETIME")

    def _workers(self, collector: CollectorClient) -> dict[str, list[Worker]]:
        """A block is told by the machine's name, which the collector has checked."""
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        query = make_query(f"{BLOCK} =!= undefined", _USE)
        for machine, cpus, is_busy, starts, ends_at in collector.rows(AdKind.SLOT_AD, query):
            total = totals[str(machine)]
            total.update(cpus=_whole(cpus), starts=_whole(starts))
            total.update(busy=_whole(cpus) if is_busy is True else 0)
            total["ends_at"] = _whole(ends_at)
        workers = defaultdict(list)
        for machine, total in totals.items():
            counts = (total[name] for name in ("cpus", "busy", "starts", "ends_at"))
            workers[tag_in(machine)].append(Worker(machine, *counts))
        return workers

    def _needs(self, collector: CollectorClient, limit: int = 0) -> list[Need]:
        query = make_query(f"{requests.COUNT} > 0", limit=limit)
        ads = sorted(collector.ads(AdKind.REQUEST_AD, query), key=_waiting_since)
        if ads and limit:
            return list(map(_need_of, ads))
        gathering = {ad.get(requests.FIRST_CLUSTER) for ad in ads if requests.FOR_NODES in ad}
        jobs = [job for job in self._parallel_jobs() if job.get("ClusterId") not in gathering]
        wide = (Need(job, parallel.node_count(job), parallel.node_count(job)) for job in jobs)
        return [*map(_need_of, ads), *wide]

    def _parallel_jobs(self) -> list[ClassAd]:
        """One for which the pool has too few machines makes no request."""
        waits = f"JobUniverse == {parallel.UNIVERSE} && JobStatus == {JobStatus.IDLE.value}"
        query = JobQuery(query=make_query(waits, limit=_MOST_PARALLEL_JOBS))
        with suppress(PoolError):  # The central machine need not have a schedd.
            return list(ScheddClient(self._local("schedd"), "").ads(query))
        return []

    def _collector(self) -> CollectorClient:
        if self._daemon.login.addresses.get("collector"):
            return CollectorClient(self._local("collector"))
        if not (addresses := reporting_addresses(self._daemon.config, self._daemon.login)):
            raise UnreachableError("the collector is not running.")
        return CollectorClient(*(self._connect("collector", each) for each in addresses))

    def _local(self, role: str) -> Connection:
        if not (address := self._daemon.login.addresses.get(role)):
            raise UnreachableError(f"the {role} is not running.")
        return self._connect(role, address)

    def _connect(self, role: str, address: str) -> Connection:
        if (role, address) not in self._connections:
            endpoint = Endpoint(address, role, self._daemon.login.authority_pem)
            if role != "collector":
                endpoint = endpoint._replace(machine_id=self._daemon.login.machine_id)
            connection = Connection(endpoint, lambda: self._daemon.login.token)
            self._connections[role, address] = connection
        return self._connections[role, address]


def _need_of(request: ClassAd) -> Need:
    names = frozenset(typed.text(request, requests.ATTRIBUTES).split(","))
    count = typed.integer(request, requests.COUNT)
    return Need(request, count, attributes=None if requests.EVERYTHING in names else names)


def _waiting_since(request: ClassAd) -> int:
    return typed.integer(request, requests.WAITING_SINCE)


def _whole(value: Any) -> int:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**48 else 0
