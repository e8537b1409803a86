"""Keeps the attempts at one site as the schedd wants them, in rounds that start with one poll."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from daemoncore.backoff import Backoff
from daemoncore.errors import PoolError
from daemoncore.wire.channel import wire_text
from daemoncore.wire.grid_pb2 import GridOrder, GridProgress, GridReport, GridTrouble
from daemoncore.wire.jobs import JobStatus, unpack_job
from daemoncore.wire.run_pb2 import RunEnded
from gridmanager.jobs.ledger import Destination, Ledger
from gridmanager.jobs.site import JobError, Site, failed

_TROUBLES = (PoolError, OSError)
_UNWANTED = (GridOrder.CANCEL, GridOrder.FORGET)
_SUBMITS_PER_ROUND = 50
_GATHERING_SECONDS = 0.1  # Orders that come together share a round.
_FIRST_WAIT_SECONDS = 0.5

_log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class _Attempt:
    order: GridOrder
    is_tried: bool
    is_seen: bool
    released_for: int = 0  # The serial of an order.
    end: GridProgress | None = None  # Once nothing is left to do but to forget it.
    trouble: str = ""
    told: GridProgress | None = None
    told_trouble: GridTrouble | None = None


class Tender:
    def __init__(
        self,
        destination: Destination,
        site: Site,
        ledger: Ledger,
        send: Callable[[GridReport], None],
        interval_seconds: Callable[[], float],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._destination, self._site, self._ledger = destination, site, ledger
        self._send, self._interval_seconds, self._clock = send, interval_seconds, clock
        self.attempts: dict[str, _Attempt] = {}
        self._woken = asyncio.Event()
        self._pace, self._submit_pace = Backoff(_FIRST_WAIT_SECONDS, 0, 1.5), Backoff(1, 0)
        self._down_because = self._submit_trouble = ""
        self._submit_at = clock()

    @property
    def is_tidying(self) -> bool:
        orders = (attempt.order for attempt in self.attempts.values())
        return not self._down_because and any(order.wish in _UNWANTED for order in orders)

    def obey(self, order: GridOrder) -> None:
        if order.tag not in self.attempts:
            is_tried = order.was_seen or order.tag in self._ledger.tried
            self.attempts[order.tag] = _Attempt(order, is_tried, order.was_seen)
        attempt = self.attempts[order.tag]
        attempt.order = order
        if attempt.is_tried or order.wish in (GridOrder.FOLLOW, GridOrder.RELEASE):
            self._pace.reset()
            self._woken.set()
        elif order.wish == GridOrder.CANCEL:  # No site need answer for that.
            self._tell(attempt, order, GridProgress(ended=RunEnded(outcome=RunEnded.STOPPED)))
        elif order.wish == GridOrder.FORGET:
            del self.attempts[order.tag]

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_GATHERING_SECONDS)
            self._woken.clear()
            await self.do_round()
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self._woken.wait(), self._pace.next() if self.attempts else None
                )

    async def do_round(self) -> None:
        self._pace.most_seconds = self._submit_pace.most_seconds = self._interval_seconds()
        # Orders may change meanwhile, and a report says which one it follows.
        orders = {attempt: attempt.order for attempt in self.attempts.values()}
        try:
            found = await self._look(orders) if orders else {}
        except _TROUBLES as error:
            self._down_because = self._logged(error, self._down_because)
        else:
            self._down_because = ""
            self._tell_troubles()
            await self._steer(orders, found)
            await self._report(orders, found)
            await self._submit_some()
        self._tell_troubles()

    async def _look(self, orders: dict[_Attempt, GridOrder]) -> dict[str, GridProgress]:
        found = await self._site.poll([order.tag for order in orders.values()])
        missing = [
            order.tag
            for attempt, order in orders.items()
            if attempt.is_tried and not (order.tag in found or attempt.end)
            if not (attempt.is_seen and order.wish in _UNWANTED)
        ]
        return found | (await self._site.search(missing) if missing else {})

    async def _steer(
        self, orders: dict[_Attempt, GridOrder], found: dict[str, GridProgress]
    ) -> None:
        """What it orders the site to change is taken out of `orders`, until the next poll."""
        doomed, freed, done = list[str](), list[str](), list[str]()
        held: dict[str, list[str]] = {}  # By reason.
        for attempt, order in list(orders.items()):
            progress = found.get(order.tag)
            attempt.is_tried |= progress is not None
            if progress and progress.id and not attempt.is_seen:  # It has arrived after all.
                attempt.is_seen, self._submit_trouble = True, ""
            if progress is None or progress.HasField("ended"):
                if order.wish == GridOrder.FORGET and order.tag in self.attempts:
                    done.append(order.tag)
                continue
            is_held = progress.status == JobStatus.HELD
            if order.wish in _UNWANTED:
                if progress.status == JobStatus.REMOVED:
                    continue
                doomed.append(order.tag)
            elif order.wish == GridOrder.HOLD and not is_held:
                held.setdefault(order.reason, []).append(order.tag)
            elif (
                order.wish == GridOrder.RELEASE and is_held and attempt.released_for != order.serial
            ):
                freed.append(order.tag)
            else:
                continue
            self._tell(attempt, GridOrder(tag=order.tag), GridProgress(id=progress.id))
            del orders[attempt]
        serials = {tag: self.attempts[tag].order.serial for tag in freed}
        if doomed:
            with self._trying(doomed):
                await self._site.cancel(doomed)
        for reason, tags in held.items():
            with self._trying(tags):
                await self._site.hold(tags, reason)
        if freed:
            with self._trying(freed):
                await self._site.release(freed)
                for tag, serial in serials.items():
                    self.attempts[tag].released_for = serial
        if done:
            with self._trying(done):
                await self._site.forget(done)
                await asyncio.to_thread(self._ledger.remove, done)
                for tag in done:
                    self.attempts.pop(tag, None)

    async def _report(
        self, orders: dict[_Attempt, GridOrder], found: dict[str, GridProgress]
    ) -> None:
        for attempt, order in orders.items():
            if order.wish == GridOrder.FORGET or not attempt.is_tried:
                continue
            progress = attempt.end or found.get(order.tag) or self._absence(attempt)
            if not progress.HasField("ended"):
                attempt.trouble = ""
            elif order.wish == GridOrder.HOLD:  # Its outputs wait for its release.
                progress = GridProgress(id=progress.id, status=progress.status)
            elif not attempt.end:
                with self._trying([order.tag]):
                    attempt.end = await self._finished(attempt, progress)
                if not attempt.end:
                    progress = GridProgress(id=progress.id, status=progress.status)
            self._tell(attempt, order, progress)

    def _absence(self, attempt: _Attempt) -> GridProgress:
        if not attempt.is_seen:
            return GridProgress(ended=RunEnded(outcome=RunEnded.REFUSED))
        where = self._destination.resource
        return GridProgress(
            ended=failed(f"The job has vanished from {where}. Release it to run it again.")
        )

    async def _finished(self, attempt: _Attempt, progress: GridProgress) -> GridProgress:
        order, ended = attempt.order, progress.ended
        if order.wish in _UNWANTED:
            ended.outcome = RunEnded.STOPPED
        elif ended.outcome == RunEnded.EXITED:
            try:
                await self._site.collect(order.tag, unpack_job(order.job), ended)
            except JobError as error:
                ended.hold.CopyFrom(error.hold)
        return progress

    async def _submit_some(self) -> None:
        if self._clock() < self._submit_at:
            return
        new = [attempt for attempt in self.attempts.values() if _is_new(attempt)]
        # An order that comes during one submission may withdraw the next.
        for attempt in filter(_is_new, new[:_SUBMITS_PER_ROUND]):
            try:
                await self._submit(attempt, attempt.order)
            except _TROUBLES as error:
                self._submit_trouble = self._logged(error, self._submit_trouble)
                self._submit_at = self._clock() + self._submit_pace.next()
                return
            self._submit_trouble = ""
            self._submit_pace.reset()
        if len(new) > _SUBMITS_PER_ROUND:
            self._woken.set()

    async def _submit(self, attempt: _Attempt, order: GridOrder) -> None:
        attempt.is_tried = True
        await asyncio.to_thread(self._ledger.add, order.tag, self._destination)
        try:
            job_id = await self._site.submit(order.tag, unpack_job(order.job))
        except JobError as error:
            attempt.end = GridProgress(ended=RunEnded(hold=error.hold))
            self._tell(attempt, order, attempt.end)
        else:
            attempt.is_seen = True
            self._tell(attempt, order, GridProgress(id=job_id, status=JobStatus.IDLE))

    @contextmanager
    def _trying(self, tags: list[str]) -> Iterator[None]:
        attempts = [self.attempts[tag] for tag in tags if tag in self.attempts]
        trouble = ""
        try:
            yield
        except _TROUBLES as error:
            trouble = self._logged(error, attempts[0].trouble if attempts else "")
        for attempt in attempts:
            attempt.trouble = trouble

    def _logged(self, error: Exception, before: str) -> str:
        text = wire_text(" ".join(str(error).split()) or type(error).__name__)
        if text != before:
            _log.warning("%s: %s", self._destination.resource, text)
        return text

    def _tell(self, attempt: _Attempt, order: GridOrder, progress: GridProgress) -> None:
        report = GridReport(tag=order.tag, progress=progress)
        report.progress.serial = order.serial
        if report.progress != attempt.told:
            attempt.told = report.progress
            self._send(report)
            if not self._submit_trouble:
                self._pace.reset()

    def _tell_troubles(self) -> None:
        for tag, attempt in self.attempts.items():
            own = attempt.trouble or ("" if attempt.is_seen else self._submit_trouble)
            trouble = GridTrouble(text=self._down_because or own, is_down=bool(self._down_because))
            if trouble != attempt.told_trouble:
                attempt.told_trouble = trouble
                self._send(GridReport(tag=tag, trouble=trouble))


def _is_new(attempt: _Attempt) -> bool:
    return not attempt.is_tried and attempt.order.wish in (GridOrder.FOLLOW, GridOrder.RELEASE)
