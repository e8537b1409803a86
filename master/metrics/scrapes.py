"""Gathers the numbers of this machine's daemons for a scrape."""

import asyncio
import time
from collections.abc import Collection
from math import inf

from condorfiles.version import VERSION
from daemoncore.metrics.meters import Meters, Numbers
from daemoncore.metrics.table import BUILD, UP
from master.ward import Ward

_PATIENCE_SECONDS = 3  # Prometheus waits for 10.
_FRESH_SECONDS = 1


class Scrapes:
    """However many clients ask, the daemons are asked once a second at most."""

    def __init__(self, meters: Meters, wards: Collection[Ward]) -> None:
        self._meters, self._wards = meters, wards
        self._latest: asyncio.Task[bytes] | None = None
        self._stale_at = inf
        meters.inquiries.append(self._ask_all)
        meters.sources.append(lambda: [BUILD.at(1, VERSION), UP.at(1)])

    async def page(self) -> bytes:
        if self._latest is None or time.monotonic() >= self._stale_at:
            self._latest, self._stale_at = asyncio.create_task(self._make_page()), inf
        return await asyncio.shield(self._latest)

    async def _make_page(self) -> bytes:
        try:
            return await asyncio.to_thread(_render, await self._meters.measure())
        finally:
            self._stale_at = time.monotonic() + _FRESH_SECONDS

    async def _ask_all(self) -> None:
        await asyncio.gather(*[self._ask(w) for w in self._wards if w.wanted or w.child])

    async def _ask(self, ward: Ward) -> None:
        child, meters = ward.child, self._meters
        is_up = bool(child and child.ready and await child.measure(meters.take, _PATIENCE_SECONDS))
        if is_up or ward.wanted:
            meters.show(UP.at(is_up), ward.role)
            meters.count_restarts(ward.role, 0)


def _render(numbers: Numbers) -> bytes:
    from master.metrics.exposition import render

    return render(numbers)
