"""A borrower's COD claims: chosen, kept alive, and given back."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Thread

from classad import ClassAd, typed
from classad.packing import pack, unpack
from daemoncore.clients.collector import CollectorClient
from daemoncore.clients.connection import make_query
from daemoncore.errors import DeniedError, PoolError, RequestError, UnreachableError
from daemoncore.on_demand import machine_of
from daemoncore.wire.channel import wire_text
from daemoncore.wire.collector_pb2 import AdKind, CodOrder, OrderAnswer
from kuntur.cli.entry import warn
from kuntur.cli.interrupts import uninterrupted
from kuntur.cli.tables import printable

_LEAVING_SECONDS = 15  # For a machine's daemons to stop, before they are killed.
_MOST_AT_ONCE = 16
_REASONS_SHOWN = 3


@dataclass(eq=False)
class Borrowed:
    claim_id: str
    ad: ClassAd  # As of the last answer.
    renewed_at: float
    loss: str = ""  # Why it is of no more use.

    @property
    def machine(self) -> str:
        return typed.text(self.ad, "Machine")


class Claims:
    def __init__(
        self,
        connect: Callable[[], CollectorClient],
        lease_seconds: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._connect, self._collector = connect, connect()
        self._lease_seconds, self._clock = lease_seconds, clock
        self.held: list[Borrowed] = []

    def take(self, count: int, cpus: int | None, constraint: str) -> None:
        """Without `cpus`, all of each machine's. No job is suspended yet."""
        refusals: list[str] = []
        for machine in (machines := self._candidates(constraint)):
            order = CodOrder(verb=CodOrder.REQUEST, name=machine, lease_seconds=self._lease_seconds)
            order.cpus, order.all_cpus = min(cpus or 0, 2**31), not cpus
            try:
                answer = self._request(order)
            except (DeniedError, UnreachableError):
                raise
            except PoolError as error:  # One machine's silence.
                answer = OrderAnswer(refusal=str(error))
            if answer.refusal:
                refusals.append(answer.refusal)
            if len(self.held) == count:
                return
        lines = [f"can't borrow {count} machine(s), only {len(self.held)}."]
        lines += [f"  {printable(refusal)}" for refusal in refusals[:_REASONS_SHOWN]]
        if len(machines) < count:
            which = "that meet the constraint" if constraint else "in all"
            lines.append(f"  The pool has {len(machines)} {which}. See condor_status.")
        raise RequestError("\n".join(lines))

    def activate(self, jobs: dict[Borrowed, ClassAd]) -> None:
        def start(claim: Borrowed) -> str:
            return self._send(
                claim, CodOrder(verb=CodOrder.ACTIVATE, job=pack(jobs[claim]))
            ).refusal

        with ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
            refusals = list(threads.map(start, jobs))
        for claim, refusal in zip(jobs, refusals, strict=True):
            if refusal:
                raise RequestError(printable(f"can't borrow {claim.machine}: {refusal}"))

    def look(self, claim: Borrowed) -> None:
        """Notes its state, or its loss."""
        self._mind(claim, CodOrder.LOOK)

    def renew(self, claim: Borrowed) -> None:
        self._mind(claim, CodOrder.RENEW)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Renews the leases within the block, and releases the claims at its end."""
        done = Event()

        def renew() -> None:
            with ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
                while not done.wait(min(10, self._lease_seconds / 4)):
                    list(threads.map(self.renew, list(self.held)))

        Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            done.set()
            self.release()

    def release(self) -> None:
        """Returns once the machines' own jobs run again."""
        with uninterrupted(), ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
            held, self.held = self.held, []
            list(threads.map(self._release, held))

    def _request(self, order: CodOrder) -> OrderAnswer:
        with uninterrupted():  # A claim whose id is lost can't be given back.
            answer = self._collector.demand(order)
            if not answer.refusal:
                self.held.append(Borrowed(answer.claim_id, unpack(answer.ad), self._clock()))
        return answer

    def _mind(self, claim: Borrowed, verb: CodOrder.Verb) -> None:
        try:
            answer = self._send(claim, CodOrder(verb=verb))
        except PoolError as error:
            answer = OrderAnswer(refusal=wire_text(str(error)), absent=True)
        if not answer.absent:
            claim.loss = claim.loss or answer.refusal
            if verb == CodOrder.RENEW:
                claim.renewed_at = self._clock()
        elif self._clock() - claim.renewed_at > self._lease_seconds:  # That bridges a restart.
            claim.loss = claim.loss or f"its lease could not be renewed: {answer.refusal}"

    def _release(self, claim: Borrowed) -> None:
        try:
            answer = self._send(claim, CodOrder(verb=CodOrder.RELEASE))
            kill_at = time.monotonic() + _LEAVING_SECONDS
            while not answer.refusal and time.monotonic() < kill_at + _LEAVING_SECONDS:
                time.sleep(0.1)
                verb = CodOrder.RELEASE if time.monotonic() > kill_at else CodOrder.LOOK
                answer = self._send(claim, CodOrder(verb=verb, fast=True))
            if answer.absent or not answer.refusal:  # It knows no claim that has ended.
                raise PoolError(answer.refusal or "its job has not ended yet.")
        except PoolError as error:
            seconds = f"{self._lease_seconds:.0f} s"
            warn(
                printable(f"{claim.machine} is given back only by its lease of {seconds}: {error}")
            )

    def _send(self, claim: Borrowed, order: CodOrder) -> OrderAnswer:
        order.claim_id, order.name = claim.claim_id, machine_of(claim.claim_id)
        try:
            answer = self._collector.demand(order)
        except UnreachableError:  # A restart may have changed its port, or another may answer.
            self._collector = self._connect()
            answer = self._collector.demand(order)
        if answer.ad:
            claim.ad = unpack(answer.ad)
        return answer

    def _candidates(self, constraint: str) -> list[str]:
        """The machines with the fewest cores at work come first."""
        columns = ["Machine", 'ifThenElse(State == "Claimed", Cpus, 0)', constraint or "true"]
        working: Counter[str] = Counter()
        fitting = set()
        for machine, cpus, fits in self._collector.rows(AdKind.SLOT_AD, make_query("", columns)):
            working[machine] += cpus if isinstance(cpus, int) else 0
            if fits is True and isinstance(machine, str):
                fitting.add(machine)
        return sorted(fitting, key=lambda machine: (working[machine], machine))
