"""Group commit: stores all that has been decided in one transaction, and only then acts on it."""

import asyncio
import logging
import time
from collections.abc import Callable

from daemoncore.database import StoreError
from daemoncore.gathering import LONGEST_WAIT_SECONDS
from schedd.advertising import Advertiser
from schedd.core import Core
from schedd.effects import Action, TellPool
from schedd.store import Store

# Changes that nobody waits for, and ads that only count, ride along with later ones.
_LAZY_SECONDS = 0.25
_RETRY_SECONDS = 1.0
_REST_SECONDS = 0.003

_log = logging.getLogger(__name__)


class Pump:
    def __init__(
        self,
        core: Core,
        store: Store,
        advertiser: Advertiser,
        carry_out: Callable[[Action], None],
    ) -> None:
        self._core, self._effects, self._store = core, core.effects, store
        self._advertiser, self._carry_out = advertiser, carry_out
        self._gathering = core.runs.gathering
        self._loop = asyncio.get_running_loop()
        self._soon: asyncio.Handle | None = None
        self._later: asyncio.Handle | None = None
        self._overdue: asyncio.Handle | None = None  # Ends a wait for more results.
        self._rested: asyncio.Handle | None = None
        self._failing = False
        self.after_deciding: list[Callable[[], None]] = []

    def wake(self) -> None:
        """To be called after any decision."""
        if self._soon is None:
            self._soon = self._loop.call_soon(self._on_soon)

    def flush(self) -> None:
        """Raises StoreError, and keeps everything for another try."""
        if self._overdue:
            self._overdue.cancel()
            self._overdue = None
        self._core.dependents.remove(time.time())
        try:
            if self._effects.changes:
                self._store.commit(self._effects.changes)
        except StoreError as error:
            if not self._failing:
                _log.error("No job can start or finish: %s", error)
            self._failing = True
            self.wake()
            raise
        if self._failing:
            _log.info("The queue can be written again.")
            self.wake()
        self._failing = False
        if self._core.is_busy:
            self._go_on_after_a_rest()
        for run_id in self._effects.followers:
            self._gathering.on_begun(run_id, self._loop.time())
        actions = self._effects.take()
        # A receipt tells the negotiator that the requests before it are up to date.
        if self._advertiser.is_urgent() or any(type(each) is TellPool for each in actions):
            self._advertiser.publish_requests()
        for action in actions:
            self._carry_out(action)
        if self._advertiser.is_urgent():  # Many new requests go in slices.
            self._go_on_after_a_rest()
        self._schedule_later()

    def store_departures(self) -> None:
        """Before a query's answer: a job that was seen to be gone must not return after a crash."""
        if not all(job.is_queued for job in self._effects.changes.jobs):
            self.try_flush()

    def _on_soon(self) -> None:
        self._soon = None
        if not self._failing:
            self._core.advance(time.time())
            for follow_up in self.after_deciding:
                follow_up()
            if self._core.is_busy:
                self._go_on_after_a_rest()
        if not self._failing and (self._effects.actions or self._advertiser.is_urgent()):
            if not self._gathering.is_worth_waiting(
                len(self._effects.followers), self._loop.time()
            ):
                self.try_flush()
            elif self._overdue is None:
                self._overdue = self._loop.call_later(LONGEST_WAIT_SECONDS, self.try_flush)
        self._schedule_later()

    def _go_on_after_a_rest(self) -> None:
        """In a loop that never rests, gRPC's thread seldom gets the interpreter's lock."""
        if self._rested is None:
            self._rested = self._loop.call_later(_REST_SECONDS, self._on_rested)

    def _on_rested(self) -> None:
        self._rested = None
        self.wake()

    def _schedule_later(self) -> None:
        if self._later is None:
            seconds = _RETRY_SECONDS if self._failing else _LAZY_SECONDS
            self._later = self._loop.call_later(seconds, self._on_later)

    def _on_later(self) -> None:
        self.try_flush()
        self._later = None
        self._advertiser.publish_requests()
        self._advertiser.publish_totals()

    def try_flush(self) -> bool:
        try:
            self.flush()
        except StoreError:
            return False  # It is logged, and will be tried again.
        return True
