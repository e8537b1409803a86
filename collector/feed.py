"""All that goes to one daemon, in order, and in bounded memory however slowly it reads.

While the daemon is behind, differences wait as long as there is room. Beyond that only the keys of
changed ads are kept, and each ad is sent as it is when its turn comes. Other items wait in the same
queue, so word never overtakes an earlier change.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Iterable

from collector.registry import AdKey, Registry
from daemoncore.identity.caller import Caller
from daemoncore.wire.collector_pb2 import AdChange, AdKind, FromCollector
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.heads import SentHeads
from daemoncore.wire.link import Link

WINDOW_BYTES = 2**19
MAX_WAITING_BYTES = 16 * 2**20
# One cycle can send a schedd several tickets for each slot, and the negotiator gets the receipts.
_MORE_BYTES_PER_AD = {"schedd": 4096, "negotiator": 4096}
DIFFERENCE_BYTES_PER_AD = 1024  # A whole ad in their place costs both sides several times as much.
MAX_GONE_KEYS = 100_000  # Beyond one for each ad that there is.
_ITEM_BYTES = 200  # What an item takes in memory, beside its content.

_log = logging.getLogger(__name__)


class _Difference(bytes):
    """An item with a change, as it waits."""

    __slots__ = ()


class Feed:
    def __init__(self, caller: Caller, link: Link[FromCollector], registry: Registry) -> None:
        self.kinds: frozenset[AdKind] = frozenset()
        self._name, self._link, self._registry = caller.name, link, registry
        self._bytes_per_ad = _MORE_BYTES_PER_AD.get(caller.role, 0)
        self._unread_bytes = self._waiting_bytes = self._difference_bytes = 0
        self._queue: deque[AdKey | bytes] = deque()
        self._queued_keys: set[AdKey] = set()
        self._catching_up: asyncio.Task[None] | None = None
        self._keeps_heads, self._heads = False, SentHeads()
        self.is_closed = False

    def send(self, item: FromCollector) -> None:
        if self.is_closed:
            return
        if self._catching_up is None:
            self._write(item)
        elif item.HasField("change"):
            self._note(item)
        else:
            self._queue.append(data := item.SerializeToString())  # A message takes far more room.
            self._waiting_bytes += len(data) + _ITEM_BYTES
        ads = len(self._registry)
        too_many_keys = len(self._queued_keys) > ads + MAX_GONE_KEYS
        if too_many_keys or self._waiting_bytes > MAX_WAITING_BYTES + ads * self._bytes_per_ad:
            _log.warning("Cutting off %s, which does not read.", self._name)
            self.close()

    def watch(self, kinds: Iterable[AdKind], *, keeps_heads: bool = False) -> None:
        in_order = dict.fromkeys(kinds)
        self.kinds, self._keeps_heads = frozenset(in_order), keeps_heads
        if self._queued_keys or self._difference_bytes:
            self._queue = deque(item for item in self._queue if type(item) is bytes)
            self._queued_keys.clear()
            self._difference_bytes = 0
        for kind in in_order:
            keys = self._registry.keys_of(kind)
            self._queued_keys.update(keys)
            self._queue.extend(keys)
        if self._queue:
            self._fall_behind()
        self.send(FromCollector(synced=Empty()))

    def close(self) -> None:
        self.is_closed = True
        self._queue.clear()
        self._queued_keys.clear()
        self._link.close()

    def _note(self, item: FromCollector) -> None:
        change = item.change
        if (key := (change.kind, change.source, change.key)) in self._queued_keys:
            return
        if change.form == AdChange.DIFFERENCE:
            data = _Difference(item.SerializeToString())
            total = self._difference_bytes + len(data) + _ITEM_BYTES
            if total <= len(self._registry) * DIFFERENCE_BYTES_PER_AD:
                self._queue.append(data)
                self._difference_bytes = total
                return
        self._queued_keys.add(key)
        self._queue.append(key)

    def _write(self, item: FromCollector) -> None:
        self._link.send(item)
        self._unread_bytes += item.ByteSize() + _ITEM_BYTES
        if self._unread_bytes > WINDOW_BYTES:
            self._fall_behind()

    def _fall_behind(self) -> None:
        if self._catching_up is None:
            self._catching_up = asyncio.create_task(self._catch_up())

    async def _catch_up(self) -> None:
        while self._queue or self._unread_bytes > WINDOW_BYTES:
            await self._link.drained()
            self._unread_bytes = 0
            while self._queue and self._unread_bytes <= WINDOW_BYTES:
                self._write(self._take())
        self._catching_up = None

    def _take(self) -> FromCollector:
        entry = self._queue.popleft()
        if isinstance(entry, tuple):
            self._queued_keys.remove(entry)
            if self._keeps_heads and (ad := self._registry.get(entry)) is not None:
                change = (item := self._heads.abridged(*ad.parts())).change
                change.kind, change.source, change.key = entry
                return item
            return FromCollector(change=self._registry.as_change(entry))
        if isinstance(entry, _Difference):
            self._difference_bytes -= len(entry) + _ITEM_BYTES
        else:
            self._waiting_bytes -= len(entry) + _ITEM_BYTES
        return FromCollector.FromString(bytes(entry))
