"""The matchmaker's link to the collector, its timer and its tickets."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from functools import partial

from condorfiles.config import Config
from daemoncore import garbage, requests
from daemoncore.clients.collector_link import ADVERTISED, CollectorLink, Listener
from daemoncore.daemon import Daemon
from daemoncore.identity.gate import Gate
from daemoncore.identity.passes import pool_id
from daemoncore.identity.tickets import signer_for
from daemoncore.metrics.table import CYCLES, MATCHES
from daemoncore.network import contact_for, port_of
from daemoncore.wire import accounts_pb2
from daemoncore.wire.collector_pb2 import NEGOTIATOR_AD, AdChange, Word
from daemoncore.wire.server import Server
from negotiator.account_service import AccountService
from negotiator.bookkeeper import Bookkeeper
from negotiator.diary import Diary
from negotiator.gauges import ShareGauges
from negotiator.leaving import hand_back_words
from negotiator.matchmaker import Matchmaker
from negotiator.pool import WATCHED
from negotiator.refill import QUIET_SECONDS, Refill
from negotiator.settings import Settings
from negotiator.statistics import Statistics
from negotiator.store import Store
from negotiator.tickets import ticket_words

_SLICE_SECONDS = 0.05
# A write to the collector takes a few turns of the event loop.
_BREATH_SECONDS = 0.001
# A long cycle's first tickets leave at once, and the others this often. Their schedd answers each
# batch with receipts and new counts, and on a small machine that work slows the cycle down.
_TICKETS_SECONDS = 2
_TICKETS_PER_MESSAGE = 1000
_MANY_EVENTS = 100
_MANY_SLOTS = 1000


class Service(Listener):
    def __init__(self, daemon: Daemon, store: Store, address: str) -> None:
        self.link = CollectorLink(daemon, self, WATCHED)
        self._daemon, self._address = daemon, address
        self._name, self._contact = daemon.public_name(), contact_for(daemon.config, address)
        self._pool_id = pool_id(daemon.login.authority_pem)
        self._matchmaker = Matchmaker(
            Settings.of(daemon.config, self._pool_id), time.monotonic, wall_clock=time.time
        )
        self.bookkeeper = Bookkeeper(store, self._matchmaker, time.monotonic)
        on_change = partial(self._post, self._matchmaker.want_cycle)
        self.accounts = AccountService(self._matchmaker, self.bookkeeper, on_change)
        self._statistics, self._refill = Statistics(), Refill(time.monotonic)
        self.diary = Diary()
        self._events: deque[Callable[[], None]] = deque()  # They wait for the end of a cycle.
        self._wake = asyncio.Event()
        self._connections = 0
        self._announced = False
        self._published: frozenset[str] = frozenset()
        self._publish_at = 0.0
        daemon.on_reconfig.append(self._on_reconfig)
        daemon.meters.sources.append(ShareGauges(self._matchmaker))

    def on_connect(self) -> None:
        self._connections += 1
        self._post(self._start_afresh)

    def on_synced(self) -> None:
        self._wake.set()

    def on_change(self, change: AdChange) -> None:
        self._post(partial(self._take_change, change))

    def on_word(self, word: Word) -> None:
        self._post(partial(self._matchmaker.on_word, word))

    async def run(self) -> None:
        matchmaker = self._matchmaker
        while True:
            self._wake.clear()
            await self._take_events()
            if not self.link.synced.is_set():
                if significant := matchmaker.significant_so_far():
                    self._publish(significant)
                await self._wake.wait()
                continue
            if refilling_seconds := self._refill.seconds_left():
                self._announce()
                await self._rest(refilling_seconds)
                continue
            wake_at = matchmaker.advance()
            self.bookkeeper.after_receipts()
            if await self._send_tickets():
                continue
            if matchmaker.significant != self._published or time.monotonic() >= self._publish_at:
                self._publish()
            self._announce()
            if self.bookkeeper.due_at() <= time.monotonic():
                self.bookkeeper.try_save()
            if self.diary.due_at() <= time.monotonic():
                self.diary.write(time.monotonic())
            if matchmaker.cycle_due_at() <= time.monotonic():
                with garbage.seldom():
                    await self._cycle()
                    await asyncio.sleep(_BREATH_SECONDS)  # Its last words leave first.
                self._explain()
                continue
            if matchmaker.can_warm_up:
                await asyncio.sleep(_BREATH_SECONDS)  # What has the schedds regroup leaves first.
                pause_at = time.monotonic() + _SLICE_SECONDS
                with garbage.in_bulk(one_of_many=len(matchmaker.pool.slots.by_key) > _MANY_SLOTS):
                    while matchmaker.can_warm_up and time.monotonic() < pause_at:
                        matchmaker.warm_up()
                continue
            self._explain()
            wake_at = min(wake_at, matchmaker.explainer.due_at())
            wake_at = min(wake_at, self._publish_at, self.bookkeeper.due_at(), self.diary.due_at())
            await self._rest(wake_at - time.monotonic())

    async def _take_events(self) -> None:
        """In slices: a long cycle leaves many."""
        is_snapshot = False
        while self._events:
            pause_at = time.monotonic() + _SLICE_SECONDS
            is_snapshot |= not self.link.synced.is_set()
            is_snapshot &= len(self._events) > _MANY_EVENTS
            with garbage.in_bulk(one_of_many=is_snapshot):
                while self._events and time.monotonic() < pause_at:
                    self._events.popleft()()
            if self._events:
                await asyncio.sleep(0)

    async def _rest(self, seconds: float) -> None:
        timer = asyncio.get_running_loop().call_later(max(0, seconds), self._wake.set)
        await self._wake.wait()
        timer.cancel()

    def _announce(self) -> None:
        if not self._announced:
            self._announced = True
            self._daemon.ready(self._address, self._name)

    def _start_afresh(self) -> None:
        pool = self._matchmaker.pool
        is_young = time.monotonic() - self.link.collector_began_at < QUIET_SECONDS
        was_at_work = not self._announced and self._matchmaker.accountant.accounts
        if is_young and was_at_work and self._daemon.config.flag("SHARED_POOL"):
            self._refill.expect_anybody()
        startds = pool.slots.per_startd.keys() - {ADVERTISED}  # No program sends its ads again.
        self._refill.expect(startds | {key.schedd for key in pool.demand.by_key})
        self._matchmaker.on_connect()

    def _take_change(self, change: AdChange) -> None:
        self._refill.on_change(change)
        self._matchmaker.on_change(change)

    async def _cycle(self) -> None:
        outbox = self._matchmaker.outbox
        connection, began_at = self._connections, time.monotonic()
        pause_at, send_at = began_at + _SLICE_SECONDS, began_at
        seconds, ended_at = 0.0, 0.0
        with closing(self._matchmaker.cycle()) as steps:
            for hold in steps:
                if hold:
                    outbox.add(hold)
                elif self._matchmaker.tally.is_matched and not ended_at:
                    await self._send_tickets()
                    seconds, ended_at = time.monotonic() - began_at, time.time()
                if time.monotonic() >= pause_at:
                    if time.monotonic() >= send_at and await self._send_tickets():
                        send_at = time.monotonic() + _TICKETS_SECONDS
                    await asyncio.sleep(_BREATH_SECONDS)
                    if connection != self._connections or not self.link.synced.is_set():
                        return
                    pause_at = time.monotonic() + _SLICE_SECONDS
        tally = self._matchmaker.tally
        for word in hand_back_words(tally.hand_backs):
            self.link.tell(word)
        self._statistics.add(tally, ended_at, seconds, time.monotonic() - began_at - seconds)
        CYCLES.observe(seconds)
        MATCHES.add(tally.matches)
        self.diary.note(tally, seconds)
        if self._matchmaker.settings.update_after_cycle:
            self._publish()

    async def _send_tickets(self) -> bool:
        """Says whether any were due."""
        if not (holds := self._matchmaker.due_tickets()):
            return False
        self.bookkeeper.before_tickets(holds)
        name, sign = self._daemon.login.name, signer_for(self._daemon)
        for begin in range(0, len(holds), _TICKETS_PER_MESSAGE):
            if begin:
                await asyncio.sleep(_BREATH_SECONDS)
            some = holds[begin : begin + _TICKETS_PER_MESSAGE]
            for word in ticket_words(some, self._matchmaker, name, sign):
                self.link.tell(word)
        return True

    def _explain(self) -> None:
        for word in self._matchmaker.explainer.work():
            self.link.tell(word)

    def _publish(self, significant: frozenset[str] | None = None) -> None:
        self._published = significant or self._matchmaker.significant
        self._publish_at = time.monotonic() + self._matchmaker.settings.update_interval_seconds
        ad = self._daemon.ad("Negotiator", self._name, self._contact)
        ad[requests.SIGNIFICANT] = ",".join(sorted(self._published | self._read_by_pilots()))
        ad[requests.HAS_CAPS] = self._matchmaker.has_caps
        ad.update(self._statistics.attributes())
        self.link.publish(NEGOTIATOR_AD, "negotiator", ad)

    def _read_by_pilots(self) -> frozenset[str]:
        if not self._daemon.config.text("PILOT_SITES"):
            return frozenset()
        from daemoncore.pilots.briefing import significant_to_pilots

        return significant_to_pilots(self._daemon.config)

    def _on_reconfig(self, config: Config) -> None:
        self._post(partial(self._matchmaker.on_settings, Settings.of(config, self._pool_id)))
        self._name, self._publish_at = self._daemon.public_name(), 0.0

    def _post(self, event: Callable[[], None]) -> None:
        self._events.append(event)
        self._wake.set()


async def serve(daemon: Daemon) -> None:
    config, server = daemon.config, Server()
    server.follow(daemon)
    path = config.path("SPOOL") / "accounts.sqlite"
    store = Store(path, daemon.folder.private, sync=config.flag("CONDOR_FSYNC"))
    service = Service(
        daemon, store, server.listen(daemon.login, port_of(config, "NEGOTIATOR_PORT"))
    )
    server.add_public(accounts_pb2, service.accounts, Gate(daemon))
    await server.start()
    daemon.spawn(service.link.run())
    daemon.spawn(service.run())
    await daemon.stopping.wait()
    service.diary.write(time.monotonic())
    service.bookkeeper.try_save()
    store.close()
