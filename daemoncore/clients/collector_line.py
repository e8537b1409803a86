"""A daemon's stream to one collector, which is dialled again whenever it ends or falls silent."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, Protocol

from classad import ClassAd
from classad.packing import pack
from daemoncore.backoff import Backoff
from daemoncore.daemon import Daemon
from daemoncore.throttle import throttled_log
from daemoncore.wire import collector_pb2
from daemoncore.wire.channel import Endpoint
from daemoncore.wire.collector_pb2 import (
    AdChange,
    AdKind,
    FromCollector,
    Rejection,
    ToCollector,
    ToCollectorBatch,
    Watch,
    Welcome,
)
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.heads import KeptHeads
from daemoncore.wire.link import Link, dial

REDIAL_SECONDS = 3
# A large pool spreads its calls further, so that they come no faster than a collector takes them.
_SPREAD_SECONDS_EACH, _MOST_SPREAD_SECONDS = 0.01, 45
_FEW = ("negotiator", "schedd")
# Silence is counted in ticks, not read from the clock: a process that was stopped blames nobody.
TICKS_OF_SILENCE = 12
TICKS_PER_BEAT = 3
_TICKS_WHEN_KEEN = 4
_WELCOME_SECONDS = 10

_log = logging.getLogger(__name__)


def redial_seconds(backoff_seconds: float, daemons: int) -> float:
    spread_seconds = min(daemons * _SPREAD_SECONDS_EACH, _MOST_SPREAD_SECONDS)
    return max(backoff_seconds / 3, random.uniform(0, max(backoff_seconds, spread_seconds)))


class Way(NamedTuple):
    endpoint: Endpoint
    token: str


FindWay = Callable[[], Awaitable[Way | None]]  # To another pool's collector, before each call.


class Owner(Protocol):
    def on_turn(self, line: "Line") -> None:
        """The line has sent all ads, and takes changes and word. It awaits its first watch."""

    def on_item(self, line: "Line", item: FromCollector) -> None:
        """A change, word, or `synced`."""

    def on_end(self, line: "Line") -> None: ...

    def is_keen(self, line: "Line") -> bool:
        """Whether to give up sooner on a silent collector, since another could take over."""


class Line:
    def __init__(
        self,
        daemon: Daemon,
        address: str,
        ads: Mapping[AdKind, Mapping[str, ClassAd]],
        owner: Owner,
        find_way: FindWay | None = None,
    ) -> None:
        self.address, self._find_way = address, find_way
        self.collector_began_at = 0.0
        self.refusal = ""  # Of the last call.
        self._daemon, self._ads, self._owner = daemon, ads, owner
        self._link: Link[ToCollector] = Link(ToCollectorBatch)
        self._wanted = True
        self._backoff, self._hurry = Backoff(0.1, REDIAL_SECONDS), asyncio.Event()
        self._watches_due = self._daemons = 0
        self._silence_seconds, self._quiet_ticks, self._ticks = 0.0, 0, 0
        self._ticker: asyncio.TimerHandle | None = None
        self._heads = KeptHeads()
        self._rejected: set[tuple[AdKind, str]] = set()
        self._offer_backoff = Backoff(1, 60)
        self._offer: asyncio.TimerHandle | None = None
        self._complaints = throttled_log(__name__)

    async def run(self) -> None:
        while self._wanted:
            self._hurry.clear()
            await self._attend()
            with suppress(TimeoutError):
                crowd = 0 if self._daemon.role in _FEW else self._daemons
                seconds = redial_seconds(self._backoff.next(), crowd)
                await asyncio.wait_for(self._hurry.wait(), seconds)

    def hurry(self) -> None:
        self._hurry.set()

    def end(self) -> None:
        self._wanted = False
        self._link.close()
        self.hurry()

    def send(self, item: ToCollector) -> None:
        self._link.send(item)

    def send_change(self, item: ToCollector) -> None:
        if self._rejected and (key := (item.change.kind, item.change.key)) in self._rejected:
            self._rejected.remove(key)
            self._send_whole(*key)
        else:
            self.send(item)

    def watch(self, kinds: list[AdKind]) -> None:
        self._watches_due += 1
        self.send(ToCollector(watch=Watch(kinds=kinds, keeps_heads=True)))

    async def _attend(self) -> None:
        login = self._daemon.login
        at_home = Way(Endpoint(self.address, "collector", login.authority_pem), login.token)
        if not (way := await self._find_way() if self._find_way else at_home) or not self._wanted:
            return
        self._link, self._watches_due, refusals = Link(ToCollectorBatch), 0, list[str]()
        self._ticker = asyncio.get_running_loop().call_later(_WELCOME_SECONDS, self._link.close)
        async with dial(
            way.endpoint, collector_pb2, "Attend", way.token, refusals.append
        ) as stream:
            await self._link.run(stream, self._receive)
            for timer in filter(None, (self._ticker, self._offer)):
                timer.cancel()
            self._offer = None
            self._rejected.clear()
            self._owner.on_end(self)
        self.refusal = "".join(refusals)

    def _receive(self, item: FromCollector) -> None:
        self._quiet_ticks, self._daemons = 0, item.daemons or self._daemons
        try:
            self._heads.restore(item)
        except KeyError:  # Another pool's collector must not be able to crash this daemon.
            self._complaints.warning("The collector at %s has sent a malformed ad.", self.address)
            self._link.close()
            return
        match item.WhichOneof("kind"):
            case "change" if self._watches_due <= 1:  # Or it belongs to an earlier watch.
                self._owner.on_item(self, item)
            case "word":
                self._owner.on_item(self, item)
            case "synced":
                self._backoff.reset()
                self._watches_due -= 1
                if not self._watches_due:
                    self._owner.on_item(self, item)
            case "welcome":
                self._on_welcome(item.welcome)
            case "turn":
                for kind, ads in self._ads.items():
                    for key in ads:
                        self._send_whole(kind, key)
                self._owner.on_turn(self)
            case "probe":
                self.send(ToCollector(beat=Empty()))
            case "rejection":
                self._on_rejection(item.rejection)

    def _on_welcome(self, welcome: Welcome) -> None:
        self._silence_seconds = welcome.silence_seconds
        self.collector_began_at = time.monotonic() - welcome.age_seconds
        self._await_tick()

    def _await_tick(self) -> None:
        if self._ticker:
            self._ticker.cancel()
        if seconds := self._silence_seconds / TICKS_OF_SILENCE:
            self._ticker = asyncio.get_running_loop().call_later(seconds, self._tick)

    def _tick(self) -> None:
        self._ticks += 1
        self._quiet_ticks += 1
        if self._quiet_ticks > (
            _TICKS_WHEN_KEEN if self._owner.is_keen(self) else TICKS_OF_SILENCE
        ):
            _log.warning("The collector at %s has fallen silent.", self.address)
            self._link.close()
            return
        if self._ticks % TICKS_PER_BEAT == 0:
            self.send(ToCollector(beat=Empty()))
        self._await_tick()

    def _on_rejection(self, rejection: Rejection) -> None:
        self._complaints.warning(
            "The collector at %s has refused %s", self.address, rejection.reason
        )
        if rejection.key in self._ads.get(rejection.kind, ()):
            self._rejected.add((rejection.kind, rejection.key))
            if self._offer is None:
                seconds = self._offer_backoff.next()
                self._offer = asyncio.get_running_loop().call_later(seconds, self._offer_again)

    def _offer_again(self) -> None:
        """The name may be free by now, or the limit raised."""
        self._offer = None
        while self._rejected:
            self._send_whole(*self._rejected.pop())

    def _send_whole(self, kind: AdKind, key: str) -> None:
        if (ad := self._ads[kind].get(key)) is not None:
            self.send(ToCollector(change=AdChange(kind=kind, key=key, attributes=pack(ad))))
