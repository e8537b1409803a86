"""The schedd's links to the pools in FLOCK_TO: requests go out, and tickets come back."""

import time

from google.protobuf.message import DecodeError

from classad import ClassAd, ClassAdException, typed
from daemoncore import requests
from daemoncore.clients.collector_link import CollectorLink, Listener
from daemoncore.clients.foreign_pool import ForeignPool
from daemoncore.clients.foreign_pools import ForeignPools
from daemoncore.daemon import Daemon
from daemoncore.network import listed_collectors
from daemoncore.wire.collector_pb2 import (
    NEGOTIATOR_AD,
    REQUEST_AD,
    SUBMITTER_AD,
    AdChange,
    AdKind,
    IdleReason,
    Match,
    Word,
)
from daemoncore.wire.dedicated_pb2 import Lead
from schedd.core import Core
from schedd.flocking.ladder import HOME, Ladder
from schedd.pool_news import PoolNews

# A pool that starts, or is restarted, keeps its turn for so long.
_GRACE_SECONDS = 5
_LONGEST_REASON = 500


class _Ear(Listener):
    def __init__(self, flock: "Flock", news: PoolNews, address: str) -> None:
        self._flock, self._news, self._address = flock, news, address

    def on_connect(self) -> None:
        self._news.forget(self._address)

    def on_synced(self) -> None:
        self._news.on_synced()

    def on_change(self, change: AdChange) -> None:
        try:
            if change.kind == NEGOTIATOR_AD:
                self._news.on_change(change, self._address)
        except ClassAdException:
            self._news.forget(self._address)

    def on_word(self, word: Word) -> None:
        self._flock.on_word(self._address, word)


class Flock(ForeignPools):
    def __init__(self, daemon: Daemon, core: Core, home: CollectorLink, news: PoolNews) -> None:
        super().__init__(self._open)
        self._daemon, self._core, self._home, self._news = daemon, core, home, news
        self._ladder = Ladder(self, core.idle_reasons.on_reason)
        self._heard_at = {HOME: time.monotonic()}  # When each pool last had a negotiator.
        home.abroad, news.on_reason, news.on_ticket = self, self._on_reason, self._on_home_ticket
        core.dispatcher.is_offered = self._is_offered
        for key in home.published(REQUEST_AD):
            self._ladder.add(key, time.monotonic())
            if (group := core.autoclusters.by_key.get(key)) and group.reason:
                self._on_reason(IdleReason(request=key, text=group.reason, hopeless=group.hopeless))

    def follow_list(self) -> None:
        before = set(self.by_address)
        self.follow(listed_collectors(self._daemon.config, "FLOCK_TO"))
        for address in before - self.by_address.keys():
            self._news.forget(address)
        self._reorder()

    def on_tick(self) -> None:
        now = time.monotonic()
        if self._home.synced.is_set() and self._news.has_negotiator(HOME):
            self._heard_at[HOME] = now
        for pool in self:
            if pool.is_up and self._news.has_negotiator(pool.address):
                self._heard_at[pool.address] = now
        self._ladder.on_tick(now)

    def leads(self) -> list[Lead]:
        ways = filter(None, (pool.way() for pool in self if pool.is_up))
        return [
            Lead(
                address=to.address,
                authority_pem=to.authority_pem,
                machine_id=to.machine_id,
                token=token,
            )
            for to, token in ways
        ]

    def why_out(self, pool: str) -> str:
        link = self.by_address.get(pool)
        if link and link.trouble:
            return " ".join(link.trouble.split())[:_LONGEST_REASON].rstrip(".")
        if time.monotonic() - self._heard_at[pool] < _GRACE_SECONDS:
            return ""
        return "no negotiator is running" if not link or link.is_up else "it does not answer"

    def offer(self, pool: str, request: str) -> None:
        link, ad = self.by_address[pool].link, self._home.published(REQUEST_AD)[request]
        link.publish(REQUEST_AD, request, ad)
        name = typed.text(ad, requests.SUBMITTER)
        if submitter := self._home.published(SUBMITTER_AD).get(name):
            link.publish(SUBMITTER_AD, name, submitter)

    def has(self, address: str) -> bool:
        return False  # COLLECTOR_HOST is for the schedd's own pool.

    def on_ad(self, kind: AdKind, key: str, ad: ClassAd | None) -> None:
        if ad is None:
            if kind == REQUEST_AD:
                self._ladder.remove(key)
            for pool in self:
                pool.link.withdraw(kind, key)
        elif kind == REQUEST_AD:
            self._ladder.add(key, time.monotonic())
            for address in self._ladder.offered_to(key):
                self.offer(address, key)
        elif kind == SUBMITTER_AD:
            for link in (pool.link for pool in self):
                asking = (each[requests.SUBMITTER] for each in link.published(REQUEST_AD).values())
                if key in link.published(kind) or key in asking:
                    link.publish(kind, key, ad)

    def on_word(self, address: str, word: Word) -> None:
        pool = self.by_address.get(address)
        if not (pool and pool.settle_sender(word) and self._news.heeds(word)):
            return
        role, now = word.sender.partition("@")[0], time.monotonic()
        match word.WhichOneof("kind"), role:
            case "call_back", "startd":
                self._news.call(word.sender)
            case "idle_reason", "negotiator":
                word.idle_reason.text = " ".join(word.idle_reason.text[:_LONGEST_REASON].split())
                self._ladder.on_reason(address, word.idle_reason, now)
            case "ticket", "negotiator":
                try:
                    match = Match.FromString(word.ticket.match)
                except DecodeError:
                    return
                is_sound = match.negotiator == word.sender and match.startd.startswith("startd@")
                if is_sound and self._entry_for(match.request, pool) is pool:
                    self._ladder.on_ticket(address, match.request, now)
                    self._news.take_ticket(word.ticket, address)

    def _entry_for(self, request: str, pool: ForeignPool) -> ForeignPool:
        """A ticket comes through each of a pool's collectors, and must get only one answer."""
        for each in self:
            is_served = each.id == pool.id and self._news.has_negotiator(each.address)
            if is_served and self._is_offered(request, each.address):
                return each
        return pool

    def _is_offered(self, request: str, pool: str) -> bool:
        return pool in self._ladder.offered_to(request) and self.by_address[pool].is_up

    def _on_reason(self, reason: IdleReason) -> None:
        self._ladder.on_reason(HOME, reason, time.monotonic())

    def _on_home_ticket(self, data: bytes) -> None:
        self._ladder.on_ticket(HOME, Match.FromString(data).request, time.monotonic())

    def _reorder(self) -> None:
        order, patience = [p.address for p in self], self._daemon.config.number("FLOCK_PATIENCE")
        self._ladder.configure(order, patience, time.monotonic())

    def _open(self, address: str) -> ForeignPool:
        self._heard_at[address] = time.monotonic()
        ear = _Ear(self, self._news, address)
        return ForeignPool(self._daemon, address, ear, [NEGOTIATOR_AD], self._reorder)
