"""The daemons that report here: their streams, their ads, and the word between them."""

import asyncio
import logging
import time
from collections.abc import Callable
from itertools import count

from classad import ClassAdException
from collector.admission import Admission
from collector.advertised import Advertised
from collector.departures import Departures
from collector.feed import Feed
from collector.form import MAX_NAME_CHARACTERS, shown
from collector.intake import Intake
from collector.pauses import paced
from collector.registry import Registry
from collector.settings import Settings
from collector.warrant import Warrant
from daemoncore.clients.collector_line import TICKS_OF_SILENCE, TICKS_PER_BEAT
from daemoncore.errors import DeniedError, PoolError
from daemoncore.identity.caller import Caller
from daemoncore.throttle import throttled_log
from daemoncore.wire.collector_pb2 import (
    AdChange,
    AdKind,
    FromCollector,
    FromCollectorBatch,
    OrderAnswer,
    Rejection,
    ToCollector,
    Welcome,
    Word,
)
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.link import Link, Stream

_PROBE_SECONDS = 1
# Their beats are written in later turns of the loop, where no clock sees it.
_DAEMONS_PER_TURN = 200
_log = logging.getLogger(__name__)
_comings = throttled_log(__name__)


class Attendee:
    def __init__(self, warrant: Warrant, feed: Feed, registry: Registry) -> None:
        self.name, self.caller = warrant.caller.name, warrant.caller
        self.warrant, self.feed, self.intake = warrant, feed, Intake(warrant, registry)
        self.has_reported = asyncio.Event()
        self.quiet_ticks, self.has_beaten = 0, False
        self._complaints = throttled_log(__name__)

    async def answers(self) -> bool:
        self.has_beaten = False
        self.feed.send(FromCollector(probe=Empty()))
        await asyncio.sleep(_PROBE_SECONDS)
        return self.has_beaten and not self.feed.is_closed

    def reject(self, rejection: Rejection) -> None:
        origin = f"{self.name} on {self.caller.machine}" if self.caller.machine else self.name
        self._complaints.warning("From %s, refused %s", origin, rejection.reason)
        self.feed.send(FromCollector(rejection=rejection))


class Attendance:
    def __init__(self, settings: Settings, registry: Registry) -> None:
        self.present: dict[str, Attendee] = {}
        self.advertised = Advertised(settings, registry, self._pass_on)
        self.on_answer: Callable[[str, OrderAnswer], None] = lambda _sender, _answer: None
        self._settings, self._registry = settings, registry
        self._watchers: dict[str, Feed] = {}
        self._admission, self._departures = Admission(), Departures(registry, self._pass_on)
        self.began_at = time.monotonic()
        self._configured = asyncio.Event()
        self._streams = count(1)  # Or the throttle would take a return for a repeated entry.

    def configure(self, settings: Settings) -> None:
        self._settings = self.advertised.settings = settings
        self._configured.set()
        for attendee in list(self.present.values()):
            attendee.warrant.extra_hosts = settings.extra_hosts(attendee.caller.machine)
            attendee.feed.send(self._welcome())

    async def attend(self, caller: Caller, stream: Stream) -> None:
        while caller.name in self.present or caller.name in self._departures:
            if predecessor := self.present.get(caller.name):  # Its stream may not have ended yet.
                await self._replace(predecessor, caller)
            await self._departures.wait_for(caller.name)
        link: Link[FromCollector] = Link(FromCollectorBatch)
        feed = Feed(caller, link, self._registry)
        warrant = Warrant(caller, self._settings.extra_hosts(caller.machine))
        self.present[caller.name] = attendee = Attendee(warrant, feed, self._registry)
        feed.send(self._welcome())
        who = f"{caller.role} of {caller.machine or 'this machine'}"
        _comings.info("The %s has connected (stream %d).", who, number := next(self._streams))

        def begin() -> None:
            feed.send(FromCollector(turn=Empty(), daemons=len(self.present)))

        turn = asyncio.create_task(self._admission.take_turn(begin, attendee.has_reported))
        try:
            slices = self._admission.paced(stream, attendee.has_reported)
            await link.run(slices, lambda item: self._receive(attendee, item))
        finally:
            turn.cancel()
            _comings.info("The %s has left (stream %d).", who, number)
            self._dismiss(attendee)

    async def keep_time(self) -> None:
        """Each tick has beats for the watchers and for a part of the others."""
        ticks = 0
        while True:
            self._configured.clear()
            try:
                seconds = self._settings.silence_seconds / TICKS_OF_SILENCE
                await asyncio.wait_for(self._configured.wait(), seconds or None)
            except TimeoutError:
                ticks += 1
            else:
                continue
            beat = FromCollector(beat=Empty(), daemons=len(self.present))
            async for some in paced(list(self.present.values()), most=_DAEMONS_PER_TURN):
                for attendee in some:
                    self._tick(attendee, ticks, beat)

    def _tick(self, attendee: Attendee, ticks: int, beat: FromCollector) -> None:
        name = attendee.name
        attendee.quiet_ticks += 1
        if attendee.quiet_ticks >= TICKS_OF_SILENCE:
            machine = attendee.caller.machine
            _log.warning("%s on %s has fallen silent, so its ads go.", name, machine)
            self._dismiss(attendee)
        elif name in self._watchers or (hash(name) + ticks) % TICKS_PER_BEAT == 0:
            attendee.feed.send(beat)

    async def _replace(self, predecessor: Attendee, caller: Caller) -> None:
        if self._settings.is_shared and await predecessor.answers():
            raise DeniedError(
                f"a {caller.role} of {caller.machine} reports to this collector already, from "
                f"{predecessor.caller.address}. A copy of a pool's folder must join under a "
                "name of its own, and COLLECTOR_HOST must list each collector once."
            )
        self._dismiss(predecessor)

    def _welcome(self) -> FromCollector:
        age, silence = time.monotonic() - self.began_at, self._settings.silence_seconds
        welcome = Welcome(age_seconds=age, silence_seconds=silence)
        return FromCollector(welcome=welcome)

    def _receive(self, attendee: Attendee, item: ToCollector) -> None:
        if self.present.get(attendee.name) is not attendee:
            return
        attendee.quiet_ticks = 0
        match item.WhichOneof("kind"):
            case "change":
                self._on_change(attendee, item.change)
            case "word":
                self._on_word(attendee, item.word)
            case "beat":
                attendee.has_beaten = True
            case "watch":
                self._on_watch(attendee, list(item.watch.kinds), item.watch.keeps_heads)

    def _on_watch(self, attendee: Attendee, kinds: list[AdKind], keeps_heads: bool) -> None:
        attendee.has_reported.set()
        self._watchers.pop(attendee.name, None)
        try:
            if kinds:
                attendee.warrant.check_watch(set(kinds))
                self._watchers[attendee.name] = attendee.feed
        except DeniedError as error:
            attendee.reject(Rejection(reason=f"a watch: {error}"))
            kinds.clear()
        attendee.feed.watch(kinds, keeps_heads=keeps_heads)

    def _on_change(self, attendee: Attendee, change: AdChange) -> None:
        change.source = attendee.name
        if change.form == AdChange.REMOVAL:
            self._remove(attendee, change)
        elif change.form != AdChange.DIFFERENCE or attendee.intake.has(change):
            try:
                ad = attendee.intake.take(change, self._settings)
            except (PoolError, ClassAdException) as error:
                self._remove(attendee, change)  # What it was before is no longer true.
                key = change.key[:MAX_NAME_CHARACTERS]
                reason = f"{_description(change)}: {str(error)[:1000].rstrip('.')}."
                attendee.reject(Rejection(kind=change.kind, key=key, reason=reason))
            else:
                self.advertised.give_way(change.kind, ad)
                self._registry.put(change, ad)
                self._pass_on(change)

    def _remove(self, attendee: Attendee, change: AdChange) -> None:
        if attendee.intake.has(change):
            attendee.intake.forget(change)
            form = AdChange.REMOVAL
            removal = AdChange(kind=change.kind, key=change.key, form=form, source=attendee.name)
            self._registry.apply(removal)
            self._pass_on(removal)

    def _on_word(self, attendee: Attendee, word: Word) -> None:
        try:
            attendee.warrant.check_word(word)
        except PoolError as error:
            kind = word.WhichOneof("kind") or "unknown"
            attendee.reject(Rejection(reason=f"word of the kind '{kind}': {error}"))
            return
        word.sender = attendee.name
        word.sender_machine, word.sender_address = attendee.caller.machine, attendee.caller.address
        word.sender_authority_pem = attendee.caller.pool_pem
        if word.HasField("answer"):
            self.on_answer(attendee.name, word.answer)
        elif recipient := self.present.get(word.recipient):
            recipient.feed.send(FromCollector(word=word))

    def _pass_on(self, change: AdChange) -> None:
        item = None
        for feed in self._watchers.values():
            if change.kind in feed.kinds:
                feed.send(item := item or FromCollector(change=change))

    def _dismiss(self, attendee: Attendee) -> None:
        attendee.feed.close()
        if self.present.get(attendee.name) is attendee:
            del self.present[attendee.name]
            self._watchers.pop(attendee.name, None)
            self._departures.add(attendee.name)


def _description(change: AdChange) -> str:
    kind = AdKind.Name(change.kind) if change.kind in AdKind.values() else "UNKNOWN_AD"
    return f"the {kind.lower().replace('_', ' ')} {shown(change.key) * bool(change.key)}".strip()
