"""The startd's streams to the schedds that have called it. The execute side always dials."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from daemoncore.backoff import Backoff
from daemoncore.clients.collector_link import Listener
from daemoncore.daemon import Daemon
from daemoncore.identity.papers import ally_with, guest_token
from daemoncore.identity.passes import peer_id, pool_id, token_for
from daemoncore.network import nearest_address
from daemoncore.wire import claims_pb2
from daemoncore.wire.channel import LOCAL_SCHEME, Endpoint
from daemoncore.wire.claims_pb2 import FromStartd, FromStartdBatch, ToStartd
from daemoncore.wire.collector_pb2 import Word
from daemoncore.wire.link import Link, dial
from startd.core import Core
from startd.guests import Guests

_FOR_THE_CORE = (("hand_back", "negotiator"), ("order", "collector"), ("cod_order", "collector"))


@dataclass
class _Line:
    contact: str
    authority_pem: bytes  # If the schedd is another pool's.
    through: str  # The other pool that its call came through, if any.
    is_answered: bool = False
    link: Link[FromStartd] | None = None
    called: asyncio.Event = field(default_factory=asyncio.Event)


class Schedds(Listener):
    def __init__(
        self,
        daemon: Daemon,
        core: Core,
        flush: Callable[[], None],
        heeds: Callable[[Word], bool],
        guests: Guests,
    ) -> None:
        self._heeds, self._guests = heeds, guests
        guests.pool_of = self._pool_of
        self._daemon, self._core, self._flush = daemon, core, flush
        self._lines: dict[str, _Line] = {}
        daemon.on_login += [self._drop_revoked, self.evict_unwelcome]

    def send(self, schedd: str, item: FromStartd) -> None:
        """What a schedd misses is reported again on the next stream."""
        if (line := self._lines.get(schedd)) and line.link:
            line.link.send(item)

    def redial(self, schedd: str) -> None:
        """For a stream that is silent. TCP could take longer than a short lease to notice."""
        if line := self._lines.get(schedd):
            line.called.set()
            if line.link:
                line.link.close()

    def on_word(self, word: Word, through: str = "") -> None:
        if not self._heeds(word):
            return
        kind, role = word.WhichOneof("kind"), word.sender.partition("@")[0]
        if (kind, role) == ("call_back", "schedd"):
            self._on_call(word, through)
        elif (kind, role) in _FOR_THE_CORE:
            self._core.on_word(word, time.time(), through)
            self._flush()

    def evict_unwelcome(self) -> None:
        self._core.evict_unwelcome(self._guests.is_welcome, time.time())
        self._flush()

    def _is_revoked(self, schedd: str) -> bool:
        login, line = self._daemon.login, self._lines.get(schedd)
        if line and line.authority_pem:
            ally = ally_with(login, line.authority_pem)
            return ally is not None and peer_id(login, schedd) in ally.revoked
        return peer_id(login, schedd) in login.revoked

    def _pool_of(self, schedd: str) -> str:
        pem = self._lines[schedd].authority_pem if schedd in self._lines else b""
        return pool_id(pem) if pem else ""

    def _drop_revoked(self) -> None:
        """We dial, so no gate of ours would stop a schedd whose machine has been revoked."""
        for claim in list(self._core.claims.by_id.values()):
            if self._is_revoked(claim.schedd):
                self._core.runs.release(claim, time.time())
                self._core.review(time.time())
                self._flush()
        for schedd in filter(self._is_revoked, self._lines):
            self.redial(schedd)

    def _on_call(self, word: Word, through: str) -> None:
        address = nearest_address(self._daemon.config, word.call_back)
        if (through or word.sender_authority_pem) and address.startswith(LOCAL_SCHEME):
            return  # A local socket is dialled without TLS, so nothing would prove who is there.
        line = self._lines.get(word.sender)
        if line is None:
            self._lines[word.sender] = line = _Line(
                word.call_back, word.sender_authority_pem, through
            )
            self._daemon.spawn(self._keep(word.sender, line))
        elif through and through != line.through and line.is_answered:
            return  # One pool must not break off what another has brought about.
        elif line.contact != word.call_back:
            line.contact = word.call_back
            if line.link:
                line.link.close()
        line.through = through
        line.called.set()

    async def _keep(self, schedd: str, line: _Line) -> None:
        backoff = Backoff(0.1, 3)
        while line.called.is_set() or self._core.claims.of(schedd):
            line.called.clear()
            await self._serve(schedd, line, backoff)
            with suppress(TimeoutError):
                await asyncio.wait_for(line.called.wait(), backoff.next())
        del self._lines[schedd]

    async def _serve(self, schedd: str, line: _Line, backoff: Backoff) -> None:
        def receive(item: ToStartd) -> None:
            backoff.reset()
            line.is_answered = True
            if item.HasField("route"):
                item.route.address = nearest_address(self._daemon.config, item.route.address)
            self._core.on_schedd_message(schedd, item, time.time())
            self._flush()

        if self._is_revoked(schedd):
            return
        login = self._daemon.login
        line.link = link = Link[FromStartd](FromStartdBatch)
        self._core.runs.report(schedd)
        self._flush()
        address, peer = nearest_address(self._daemon.config, line.contact), peer_id(login, schedd)
        pem = line.authority_pem or login.authority_pem
        token = guest_token(login, peer) if line.authority_pem else token_for(login, peer)
        endpoint = Endpoint(address, "schedd", pem, machine_id=peer)
        async with dial(endpoint, claims_pb2, "Serve", token) as stream:
            await link.run(stream, receive)
        line.link, line.is_answered = None, False
        self._core.on_schedd_gone(schedd)
        self._flush()
