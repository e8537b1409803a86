"""A daemon's link to the pool: its own ads go up, and watched ads and word come down.

Ads and word go to every collector. Watched ads come from one, the first in the list that answers.
"""

import asyncio
import logging
import random
import time
from collections.abc import Mapping, Sequence
from math import inf
from typing import Protocol

from classad import ClassAd
from classad.packing import difference, pack, unpack
from daemoncore.clients.collector_line import REDIAL_SECONDS, FindWay, Line
from daemoncore.clients.inbox import Inbox
from daemoncore.collector_list import reporting_addresses
from daemoncore.daemon import Daemon
from daemoncore.shutdown import obey_shutdown_policy
from daemoncore.wire.collector_pb2 import AdChange, AdKind, FromCollector, ToCollector, Word

ADVERTISED = "advertised"  # The source of ads that programs have sent. A daemon's name has an @.

_OWN_KINDS = (AdKind.SLOT_AD, AdKind.SCHEDD_AD, AdKind.NEGOTIATOR_AD, AdKind.MASTER_AD)
# Before a watcher goes back to a collector that is earlier in the list, which is full by then.
_RETURN_SECONDS = 3 * REDIAL_SECONDS

_log = logging.getLogger(__name__)


class Listener:
    def on_connect(self) -> None:
        """Every watched ad is about to come again, and word may have been lost."""

    def on_synced(self) -> None:
        """The collector has this daemon's ads, and has sent all the watched ones."""

    def on_disconnect(self) -> None:
        """Nothing more will be heard until the next `on_connect`."""

    def on_change(self, change: AdChange) -> None:
        """A watched ad has come, changed or gone."""

    def on_word(self, word: Word) -> None:
        """Another daemon has sent word."""


class Abroad(Protocol):
    """The daemon's links to other pools."""

    def on_ad(self, kind: AdKind, key: str, ad: ClassAd | None) -> None:
        """One of the daemon's own ads has come, changed or gone."""

    def takes(self, word: Word) -> bool:
        """Passes on what is for another pool. Says whether it is for no other."""

    def has(self, address: str) -> bool:
        """Whether this entry of COLLECTOR_HOST is known to be another pool's."""


def changed_ad(old: ClassAd | None, change: AdChange) -> ClassAd | None:
    """The ad after a change, or None if it has gone. `old` is left as it is."""
    if change.form == AdChange.WHOLE:
        return unpack(change.attributes)
    if change.form == AdChange.REMOVAL or old is None:
        return None
    ad = old.copy()
    ad.update(unpack(change.attributes))
    for name in change.deleted:
        ad.pop(name, None)
    return ad


class CollectorLink:
    def __init__(
        self, daemon: Daemon, listener: Listener | None = None, watch: Sequence[AdKind] = ()
    ) -> None:
        self.synced = asyncio.Event()
        self._daemon, self._listener, self._watch = daemon, listener or Listener(), list(watch)
        self._ads: dict[AdKind, dict[str, ClassAd]] = {}
        self._lines: dict[str, Line] = {}  # By address, in the list's order.
        self._open: dict[Line, float] = {}  # Since when.
        self._followed: Line | None = None
        self._inbox = Inbox(self._listener.on_word, time.monotonic)
        self._inbox_timer: asyncio.TimerHandle | None = None
        self.abroad: Abroad | None = None

    @property
    def collector_began_at(self) -> float:
        """When the followed collector started, on the monotonic clock."""
        return self._followed.collector_began_at if self._followed else -inf

    @property
    def refusal(self) -> str:
        return next((line.refusal for line in self._lines.values() if line.refusal), "")

    def published(self, kind: AdKind) -> Mapping[str, ClassAd]:
        return self._ads.get(kind, {})

    def publish(self, kind: AdKind, key: str, ad: ClassAd) -> None:
        """Sends what differs from last time. The caller must not change `ad` afterwards."""
        ads = self._ads.setdefault(kind, {})
        old, ads[key] = ads.get(key), ad
        if self.abroad and ad is not old:
            self.abroad.on_ad(kind, key, ad)
        if old is None:
            self._send(AdChange(kind=kind, key=key, attributes=pack(ad)))
            return
        changed, deleted = difference(old, ad)
        if changed or deleted:
            form, data = AdChange.DIFFERENCE, pack(changed)
            self._send(AdChange(kind=kind, key=key, form=form, attributes=data, deleted=deleted))

    def withdraw(self, kind: AdKind, key: str) -> None:
        if self._ads.get(kind, {}).pop(key, None) is not None:
            self._send(AdChange(kind=kind, key=key, form=AdChange.REMOVAL))
            if self.abroad:
                self.abroad.on_ad(kind, key, None)

    def publish_all(self, kind: AdKind, ads: Mapping[str, ClassAd]) -> None:
        """Also withdraws the other ads of this kind."""
        for key in self._ads.get(kind, {}).keys() - ads.keys():
            self.withdraw(kind, key)
        for key, ad in ads.items():
            self.publish(kind, key, ad)

    def tell(self, word: Word) -> None:
        if self.abroad and self.abroad.takes(word):
            return
        item = ToCollector(word=word)
        if len(self._open) > 1:
            item.word.id = random.getrandbits(64) | 1
        for line in self._open:
            line.send(item)

    async def wait_synced(self, patience_seconds: float) -> None:
        """Gives up in time, or at an order to stop: a daemon is of use without a collector too."""
        waits = [asyncio.create_task(e.wait()) for e in (self.synced, self._daemon.stopping)]
        await asyncio.wait(waits, timeout=patience_seconds, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()

    async def run(self) -> None:
        self._daemon.on_login.append(self.follow_list)
        self._daemon.on_reconfig.append(lambda _config: self.follow_list())
        self.follow_list()
        await obey_shutdown_policy(self._daemon, self._own_ads)

    def on_turn(self, line: Line) -> None:
        self._open[line] = time.monotonic()
        if self._followed is None:
            self._follow(line)
        else:
            line.watch([])
            self._plan_return()

    def on_item(self, line: Line, item: FromCollector) -> None:
        match item.WhichOneof("kind"):
            case "word":
                self._inbox.on_word(item.word, line)
                self._mind_inbox()
            case "change" if line is self._followed:
                self._listener.on_change(change := item.change)
                self._inbox.on_change(change)
            case "synced" if line is self._followed:
                self.synced.set()
                self._listener.on_synced()
                self._inbox.on_synced()

    def on_end(self, line: Line) -> None:
        self._open.pop(line, None)
        if line is self._followed:
            self._leave()
            if others := self._in_order():
                self._follow(others[0])

    def is_keen(self, line: Line) -> bool:
        return line is self._followed and bool(self._watch) and len(self._open) > 1

    def follow_list(self) -> None:
        listed, abroad = reporting_addresses(self._daemon.config, self._daemon.login), self.abroad
        self.report_to([each for each in listed if not (abroad and abroad.has(each))])

    def report_to(self, addresses: Sequence[str], find_way: FindWay | None = None) -> None:
        daemon, before = self._daemon, self._lines
        self._lines = {}
        for address in addresses:
            if line := before.pop(address, None):
                line.hurry()
            else:
                line = Line(daemon, address, self._ads, self, find_way)
                daemon.spawn(line.run())
            self._lines[address] = line
        for line in before.values():
            line.end()
        self._return()

    def _in_order(self) -> list[Line]:
        return [line for line in self._lines.values() if line in self._open]

    def _follow(self, line: Line) -> None:
        self._followed = line
        if self._watch and len(self._lines) > 1:
            _log.info("Following the collector at %s.", line.address)
        self._listener.on_connect()
        line.watch(self._watch)
        if self._watch:
            self._inbox.follow(line)

    def _leave(self) -> None:
        self._followed = None
        self.synced.clear()
        self._listener.on_disconnect()

    def _plan_return(self) -> None:
        asyncio.get_running_loop().call_later(_RETURN_SECONDS + 0.01, self._return)

    def _return(self) -> None:
        steady_since = time.monotonic() - _RETURN_SECONDS
        for line in self._in_order():
            if line is self._followed or not (self._watch and self._followed):
                return
            if self._open[line] <= steady_since:
                self._followed.watch([])
                self._leave()
                self._follow(line)
                return

    def _mind_inbox(self) -> None:
        if self._inbox_timer is None and (due_at := self._inbox.due_at()) < inf:
            seconds = due_at - time.monotonic()
            self._inbox_timer = asyncio.get_running_loop().call_later(seconds, self._expire_inbox)

    def _expire_inbox(self) -> None:
        self._inbox_timer = None
        self._inbox.expire()
        self._mind_inbox()

    def _own_ads(self) -> list[ClassAd]:
        return [ad for kind in _OWN_KINDS for ad in self._ads.get(kind, {}).values()]

    def _send(self, change: AdChange) -> None:
        item = ToCollector(change=change)
        for line in self._open:
            line.send_change(item)
