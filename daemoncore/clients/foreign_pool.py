"""A daemon's link to one collector of another pool."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from daemoncore.clients.collector_line import Way
from daemoncore.clients.collector_link import CollectorLink, Listener
from daemoncore.clients.handshake import shake_hands
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError, PoolError, UnreachableError
from daemoncore.identity.certificates import hosts_if_issued
from daemoncore.identity.login import log_in, name_for_port
from daemoncore.identity.papers import ally_with, guest_token, is_name_of
from daemoncore.identity.passes import pool_id
from daemoncore.network import is_loopback, split_address
from daemoncore.wire.channel import Endpoint, role_host
from daemoncore.wire.collector_pb2 import AdKind, Word
from daemoncore.wire.lifeline_pb2 import Login, Papers

_PATIENCE_SECONDS = 5

_log = logging.getLogger(__name__)


class _Found(NamedTuple):
    papers: Papers
    machine_id: str = ""  # Of the collector, in a shared pool.
    sponsor: str = ""  # Its owner's token, in a personal one.


class ForeignPool:
    """Which pool is at the address shows only when it is dialled. It may be the daemon's own."""

    def __init__(
        self,
        daemon: Daemon,
        address: str,
        listener: Listener,
        watch: Sequence[AdKind],
        on_known: Callable[[], None],
    ) -> None:
        self.address, self.link = address, CollectorLink(daemon, listener, watch)
        self.papers: Papers | None = None  # While it is trusted.
        self.id = ""
        self.is_home = False
        self.negotiators: set[str] = set()
        self.collector: tuple[bytes, str] | None = None  # Its CA and machine, while it answers.
        self.twins: Callable[[ForeignPool], list[ForeignPool]] = lambda pool: [pool]
        self._daemon, self._on_known = daemon, on_known
        self._found: _Found | None = None
        self._trouble = ""
        self.link.report_to([address], self._find_way)

    @property
    def is_up(self) -> bool:
        return self.link.synced.is_set()

    @property
    def trouble(self) -> str:
        return "" if self.is_up else self._trouble or self.link.refusal

    def way(self) -> Way | None:
        if (found := self._found) is None:
            return None
        pem, machine = found.papers.authority_pem, found.machine_id
        token = guest_token(self._daemon.login, machine, found.sponsor)
        return Way(Endpoint(self.address, "collector", pem, machine_id=machine), token)

    def close(self) -> None:
        self.papers = self._found = self.collector = None
        self.link.report_to([])

    def review_trust(self) -> None:
        login = self._daemon.login
        if login.proof_key and self.papers and not ally_with(login, self.papers.authority_pem):
            self.close()
        if not self.is_home:
            self.link.report_to([self.address], self._find_way)

    def settle_sender(self, word: Word) -> bool:
        """Makes the word say which other pool its sender is of. False if that can't be so."""
        if self.papers is None:
            return False
        pem = word.sender_authority_pem or self.papers.authority_pem
        if not is_name_of(word.sender, pem, word.sender_machine):
            return False
        word.sender_authority_pem = b"" if pem == self._daemon.login.authority_pem else pem
        if word.sender.startswith("negotiator@"):
            if pem != self.papers.authority_pem:
                return False
            word.sender_machine, word.sender_address = self.known_as()
            self.negotiators.add(word.sender)
        return True

    def known_as(self) -> tuple[str, str]:
        """Its negotiator's host and address, for ALLOW_NEGOTIATOR. Its own word would not do."""
        host = split_address(self.address)[0]
        return host, host

    async def _find_way(self) -> Way | None:
        login = self._daemon.login
        try:
            if login.proof_key:
                found = await asyncio.to_thread(_by_certificate, login, self.address)
            else:
                found = await asyncio.to_thread(_by_login, login, self.address, self._is_here())
        except PoolError as error:
            self.collector = None
            self._note_trouble(str(error))
            return None
        pem = found.papers.authority_pem
        if pem == login.authority_pem:
            self.is_home = True
            self.close()
        elif not login.proof_key or ally_with(self._daemon.login, pem):  # Even after the wait.
            self._found, self.papers, self.id = found, found.papers, pool_id(pem)
            self.collector = pem, found.machine_id
        self._on_known()
        # A collector takes one stream from each daemon, so two would drive each other off.
        first, *later = self.twins(self)
        if first is not self:
            self._note_trouble(f"it is the same collector as {first.address}.")
            return None
        for twin in later:
            twin.link.report_to([])
            twin.review_trust()
        self._trouble = ""
        return self.way()

    def _note_trouble(self, trouble: str) -> None:
        if trouble != self._trouble:
            _log.warning("Not reporting to %s: %s", self.address, trouble)
        self._trouble = trouble

    def _is_here(self) -> bool:
        host, config = split_address(self.address)[0].lower(), self._daemon.config
        own = (config.text(knob).lower() for knob in ("FULL_HOSTNAME", "HOSTNAME"))
        return is_loopback(host) or host in own


def _by_login(own: Login, address: str, is_here: bool) -> _Found:
    """The kernel vouches that the other personal pool is the same account's."""
    remedy = "Only shared pools reach further: see 'kuntur up --shared' and 'kuntur trust'."
    if not is_here:
        raise DeniedError(f"a personal pool works only with others on its machine. {remedy}")
    try:
        login = log_in(name_for_port(int(split_address(address)[1])))
    except OSError:
        raise UnreachableError("no personal pool is running there.") from None
    except DeniedError:
        raise DeniedError(f"it is another account's personal pool. {remedy}") from None
    if login.authority_pem == own.authority_pem:
        return _Found(Papers(authority_pem=own.authority_pem))
    if not (own.HasField("papers") and login.HasField("papers")):
        raise DeniedError(
            f"the keys of {'that' if own.HasField('papers') else 'this'} pool can't prove its "
            "name to another. Stop it, delete its private/credentials.json, and start it again."
        )
    return _Found(login.papers, sponsor=login.token)


def _by_certificate(login: Login, address: str) -> _Found:
    """Only a guess, which the call's own handshake then has to bear out."""
    try:
        certificate = shake_hands(address, "collector", None, _PATIENCE_SECONDS)
    except OSError as error:
        raise UnreachableError(f"can't reach it ({error.strerror or error}).") from None
    suffix = f".{role_host('collector')}"
    for papers in (Papers(authority_pem=login.authority_pem), *(a.papers for a in login.allies)):
        for host in hosts_if_issued(certificate, papers.authority_pem):
            if host.endswith(suffix):
                return _Found(papers, host.removesuffix(suffix))
    raise DeniedError(
        "it is no collector of a pool that this one trusts. Run 'kuntur trust invite' on its "
        "central machine, and the line that it prints on this pool's."
    )
