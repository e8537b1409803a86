"""Begins to flock when FLOCK_TO is set, and lets in the startds that other pools have matched."""

import time
from typing import TYPE_CHECKING

from daemoncore.clients.collector_link import CollectorLink
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError
from daemoncore.identity.caller import Caller, Level
from daemoncore.wire.collector_pb2 import Word
from daemoncore.wire.dedicated_pb2 import Lead
from schedd.core import Core
from schedd.pool_news import PoolNews

if TYPE_CHECKING:
    from schedd.flocking.flock import Flock

_CALL_SECONDS = 120  # For which a startd that was called may dial.


class Travels:
    def __init__(self, daemon: Daemon, core: Core, home: CollectorLink, news: PoolNews) -> None:
        self._daemon, self._core, self._home, self._news = daemon, core, home, news
        self._flock: Flock | None = None
        self._called_at: dict[str, float] = {}  # The oldest first.
        daemon.on_login.append(self._follow)
        daemon.on_reconfig.append(lambda _config: self._follow())
        self._follow()

    def on_word_sent(self, word: Word) -> None:
        if word.HasField("call_back"):
            self._called_at.pop(word.recipient, None)
            self._called_at[word.recipient] = time.monotonic()

    def on_tick(self) -> None:
        since = time.monotonic() - _CALL_SECONDS
        while self._called_at and self._called_at[oldest := next(iter(self._called_at))] < since:
            del self._called_at[oldest]
        if self._flock:
            self._flock.on_tick()

    def leads(self) -> list[Lead]:
        return self._flock.leads() if self._flock else []

    def identify(self, token: str, *, is_under_way: bool) -> Caller:
        """Its pool need not be one that we trust: a pool that we do trust has brought us together.

        It can then serve its own claims, and do nothing else.
        """
        from daemoncore.identity.papers import ally_with, identify_guest, read_guest

        shown, login = read_guest(token), self._daemon.login
        ally = ally_with(login, shown.papers.authority_pem)
        caller = identify_guest(
            shown, login, ally.revoked if ally else (), is_under_way=is_under_way
        )
        is_expected = caller.name in self._called_at or caller.name in self._core.runs.by_startd
        if caller.role != "startd" or not (is_expected or is_under_way):
            raise DeniedError(f"this schedd has not called {caller.identity} of another pool.")
        return caller._replace(levels=frozenset({Level.DAEMON}))

    def admit(self, caller: Caller) -> None:
        """Only ALLOW_DAEMON and DENY_DAEMON have a say, and the gate applies those."""

    def _follow(self) -> None:
        if self._flock is None and self._daemon.config.words("FLOCK_TO"):
            from schedd.flocking.flock import Flock

            self._flock = Flock(self._daemon, self._core, self._home, self._news)
        if self._flock:
            self._flock.follow_list()
