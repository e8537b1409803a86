"""Keeps the schedds told why their requests wait, in a fixed share of the negotiator's time."""

from collections.abc import Callable
from math import inf

from daemoncore.diagnosis.misfit import Reason
from daemoncore.wire.channel import wire_text
from daemoncore.wire.collector_pb2 import REQUEST_AD, SLOT_AD, AdChange, IdleReason, Word
from negotiator.cycle import Tally
from negotiator.demand import RequestKey
from negotiator.pool import Pool
from negotiator.reasons import why_waiting
from negotiator.rivals import Rivals

SHARE_OF_TIME = 0.1
SLICE_SECONDS = 0.01
# Between the starts of two passes over the requests that have a reason already.
PASS_SECONDS = 1
# After a cycle, so much of its length is left to its tickets.
_TICKETS_FIRST, _MOST_FOR_TICKETS_SECONDS = 0.75, 2


class Explainer:
    """It lives as long as its pool, so that after a lost connection all is sent again."""

    def __init__(self, pool: Pool, clock: Callable[[], float]) -> None:
        self._pool, self._clock = pool, clock
        self._tally = Tally()
        self.rivals = Rivals(pool, self._tally)
        self._told: dict[RequestKey, Reason] = {}
        self._fresh: set[RequestKey] = set()  # A cycle has left them waiting, with no reason yet.
        self._in_pass: list[RequestKey] = []
        self._outdated = False
        self._pass_at = self._rested_at = -inf

    def on_change(self, change: AdChange) -> None:
        if change.kind == SLOT_AD:
            self._outdated = True
        elif change.kind == REQUEST_AD and change.form != AdChange.DIFFERENCE:
            # Its schedd may have been away, and have missed the last word.
            self._told.pop(RequestKey(change.source, change.key), None)

    def on_cycle(self, tally: Tally, seconds: float) -> None:
        pause_seconds = min(_TICKETS_FIRST * seconds, _MOST_FOR_TICKETS_SECONDS)
        self._rested_at = max(self._rested_at, self._clock() + pause_seconds)
        self._tally, self._outdated = tally, True
        self.rivals = Rivals(self._pool, tally)
        self._fresh = self._pool.demand.waiting.difference(self._told)

    def due_at(self) -> float:
        if self._fresh or self._in_pass:
            return self._rested_at
        return max(self._rested_at, self._pass_at) if self._outdated and self._told else inf

    def work(self) -> list[Word]:
        """One slice, if it is due. No cycle may be under way."""
        began = self._clock()
        if began < self.due_at():
            return []
        if self._outdated and not self._in_pass and began >= self._pass_at:
            self._in_pass = list(self._told)
            self._pool.begin_moment()
            self._outdated, self._pass_at = False, began + PASS_SECONDS
        words = []
        while (self._fresh or self._in_pass) and self._clock() < began + SLICE_SECONDS:
            # In turns, so that a stream of new requests can't keep the old reasons stale.
            for queue in (self._fresh, self._in_pass):
                if queue and (word := self._explain(queue.pop())):
                    words.append(word)
        self._rested_at = began + (self._clock() - began) / SHARE_OF_TIME
        return words

    def _explain(self, key: RequestKey) -> Word | None:
        pool = self._pool
        request = pool.demand.by_key[key] if key in pool.demand.waiting else None
        if request is None or not request.covers(pool.significance.of_jobs):
            return None  # Its ad is about to be replaced, and may lack what the slots read.
        reason = why_waiting(request, pool, self._tally, self.rivals, self._clock())
        if self._told.get(key) == reason:
            return None
        self._told[key] = reason
        text = " ".join(wire_text(reason.text).splitlines())
        said = IdleReason(
            request=key.name, text=text, hopeless=reason.hopeless, is_passing=reason.is_passing
        )
        return Word(recipient=key.schedd, idle_reason=said)
