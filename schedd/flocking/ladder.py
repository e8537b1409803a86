"""Which pools each request is offered to: one more, each time that the last can't serve it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from daemoncore.wire.collector_pb2 import IdleReason

HOME = ""


class Pools(Protocol):
    def offer(self, pool: str, request: str) -> None: ...

    def why_out(self, pool: str) -> str:
        """Why no answer can be expected from the pool, or nothing."""


@dataclass(slots=True)
class _Climb:
    since: float  # When it reached the last pool, or was last served there.
    pools: list[str] = field(default_factory=lambda: [HOME])
    reasons: dict[str, IdleReason] = field(default_factory=dict)


class Ladder:
    def __init__(self, pools: Pools, explain: Callable[[IdleReason], None]) -> None:
        self._pools, self._explain = pools, explain
        self._order: Sequence[str] = ()
        self._patience_seconds = 0.0
        self._climbs: dict[str, _Climb] = {}
        self._climbing: set[str] = set()  # With a pool still to try.
        self._outs: list[str] = []

    def configure(self, order: Sequence[str], patience_seconds: float, now: float) -> None:
        self._patience_seconds = patience_seconds
        if order != self._order:
            self._order = order
            for request, climb in self._climbs.items():
                climb.pools = [pool for pool in climb.pools if pool == HOME or pool in order]
                self._advance(request, now)
                self._sum_up(request)

    def offered_to(self, request: str) -> Sequence[str]:
        """Other pools only."""
        return self._climbs[request].pools[1:] if request in self._climbs else ()

    def add(self, request: str, now: float) -> None:
        if request not in self._climbs:
            self._climbs[request] = _Climb(now)
            self._advance(request, now)

    def remove(self, request: str) -> None:
        self._climbs.pop(request, None)
        self._climbing.discard(request)

    def on_ticket(self, pool: str, request: str, now: float) -> None:
        """A pool that is still serving a large request has not ignored it."""
        if (climb := self._climbs.get(request)) and climb.pools[-1] == pool:
            climb.since = now

    def on_reason(self, pool: str, reason: IdleReason, now: float) -> None:
        if (climb := self._climbs.get(reason.request)) and pool in climb.pools:
            climb.reasons[pool] = reason
            self._advance(reason.request, now)
            self._sum_up(reason.request)

    def on_tick(self, now: float) -> None:
        outs = [self._pools.why_out(pool) for pool in self._order]
        for request in list(self._climbing):
            if self._advance(request, now):
                self._sum_up(request)
        if outs != self._outs:
            self._outs = outs
            for request in self._climbs:
                self._sum_up(request)

    def _advance(self, request: str, now: float) -> bool:
        climb = self._climbs[request]
        before = len(climb.pools)
        self._climbing.discard(request)
        for pool in self._order:
            if pool not in climb.pools:
                if not self._is_passed_over(climb, now):
                    self._climbing.add(request)
                    break
                climb.pools.append(pool)
                climb.since = now
                self._pools.offer(pool, request)
        return len(climb.pools) > before

    def _is_passed_over(self, climb: _Climb, now: float) -> bool:
        reason = climb.reasons.get(last := climb.pools[-1])
        if (reason and not reason.is_passing) or self._pools.why_out(last):
            return True
        return now - climb.since >= self._patience_seconds

    def _sum_up(self, request: str) -> None:
        """Waiting is hopeless only if every pool says so."""
        climb, parts, hopeless = self._climbs[request], [], 0
        for pool in climb.pools:
            reason, out = climb.reasons.get(pool), pool and self._pools.why_out(pool)
            hopeless += bool(reason and reason.hopeless and not out)
            text = out or (reason.text if reason else "its negotiator has not considered it yet")
            parts.append(f"at {pool}, {text}" if pool else text)
        is_hopeless = hopeless > len(self._order)
        self._explain(IdleReason(request=request, text="; ".join(parts), hopeless=is_hopeless))
