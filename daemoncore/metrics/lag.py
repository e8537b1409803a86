"""Measures how late the event loop is, but only while somebody scrapes: a timer costs idle CPU."""

import asyncio

from daemoncore.metrics.table import LOOP_LAG

_PERIOD_SECONDS = 0.5
_INTEREST_SECONDS = 330  # Prometheus needs a scrape at least every five minutes.


class LagProbe:
    def __init__(self) -> None:
        self._until: float | None = None

    def keep_going(self) -> None:
        loop = asyncio.get_running_loop()
        if self._until is None:
            loop.call_soon(self._on_timer, loop, loop.time())
        self._until = loop.time() + _INTEREST_SECONDS

    def _on_timer(self, loop: asyncio.AbstractEventLoop, due_at: float) -> None:
        now = loop.time()
        LOOP_LAG.observe(now - due_at)
        if self._until is not None and now < self._until:
            loop.call_later(_PERIOD_SECONDS, self._on_timer, loop, now + _PERIOD_SECONDS)
        else:
            self._until = None
