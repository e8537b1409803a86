"""What the schedd hears through collectors: tickets, idle reasons, significant attributes.

A pool is named by its entry in FLOCK_TO, and the schedd's own by nothing.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from classad import ClassAd, typed
from daemoncore import requests
from daemoncore.clients.collector_link import Listener, changed_ad
from daemoncore.wire.collector_pb2 import AdChange, IdleReason, Ticket, Word
from daemoncore.wire.common_pb2 import Empty
from schedd.core import Core
from schedd.slices import Lane, Slices


class PoolNews(Listener):
    def __init__(
        self, core: Core, slices: Slices, wake: Callable[[], None], heeds: Callable[[Word], bool]
    ) -> None:
        self._core, self._wake, self.heeds = core, wake, heeds
        self._tickets = Lane(slices)
        self._negotiators: defaultdict[str, dict[str, ClassAd]] = defaultdict(dict)  # By pool.
        # From the schedd's own pool.
        self.on_reason: Callable[[IdleReason], None] = core.idle_reasons.on_reason
        self.on_ticket: Callable[[bytes], None] = lambda _match: None

    def reschedule(self) -> None:
        for negotiators in self._negotiators.values():
            for name in negotiators:
                self._core.effects.tell_pool(Word(recipient=name, reschedule=Empty()))
        self._wake()

    def has_negotiator(self, pool: str) -> bool:
        return bool(self._negotiators[pool])

    def forget(self, pool: str) -> None:
        self._negotiators.pop(pool, None)

    def on_connect(self) -> None:
        self.forget("")
        self._core.idle_reasons.hears_collector = True
        self._core.idle_reasons.has_negotiator = False

    def on_disconnect(self) -> None:
        self._core.idle_reasons.hears_collector = False

    def on_synced(self) -> None:
        self._core.dispatcher.on_pool_reached()
        self._wake()

    def on_change(self, change: AdChange, pool: str = "") -> None:
        old = self._negotiators[pool].pop(change.source, None)
        if (ad := changed_ad(old, change)) is not None:
            self._negotiators[pool][change.source] = ad
        self._core.idle_reasons.has_negotiator = self.has_negotiator("")
        if ad is None:
            return  # The jobs stay grouped as they are, for when it comes back.
        ads = [each for negotiators in self._negotiators.values() for each in negotiators.values()]
        caps = (typed.flag(each, requests.HAS_CAPS) for each in ads)
        self._core.parallel.pool_has_caps = self._core.choices.pool_has_caps = any(caps)
        if old is not None and old.stored(requests.SIGNIFICANT) == ad.stored(requests.SIGNIFICANT):
            return  # Its statistics change with each cycle, even in an idle pool.
        lists = (typed.text(each, requests.SIGNIFICANT) for each in ads)
        self._core.autoclusters.set_significant(",".join(lists).replace(",", " ").lower().split())
        self._wake()

    def on_word(self, word: Word) -> None:
        if word.HasField("call_back") and word.sender.startswith("startd@") and self.heeds(word):
            self.call(word.sender)
        if not (word.sender.startswith("negotiator@") and self.heeds(word)):
            return
        if word.HasField("ticket"):
            self.on_ticket(word.ticket.match)
            self.take_ticket(word.ticket)
        elif word.HasField("idle_reason"):
            self.on_reason(word.idle_reason)

    def call(self, startd: str) -> None:
        self._core.dispatcher.call(startd)
        self._wake()

    def take_ticket(self, ticket: Ticket, pool: str = "") -> None:
        self._tickets.put(partial(self._on_ticket, ticket, pool))

    def _on_ticket(self, ticket: Ticket, pool: str) -> None:
        self._core.dispatcher.on_ticket(ticket, pool)
        self._wake()
