"""Makes and ends trust between pools, and keeps allies told of each other's revocations.

The pool that took up the invite is the one that dials, so it needs no open port for this.
"""

import asyncio
import logging
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from typing import Any

import grpc

from daemoncore.backoff import Backoff
from daemoncore.errors import DeniedError, PoolError
from daemoncore.identity.invites import Invite
from daemoncore.wire.channel import Endpoint, bearer, serialize, translate
from daemoncore.wire.lifeline_pb2 import Papers
from daemoncore.wire.registry_pb2 import Greeting, Standing, StoredAlly
from master.allies import Allies, id_of, secret_hash, with_news
from master.registry import Record

_REFUSED_SECONDS = 60
_LEAST_SECRET_CHARACTERS = 32

_Spawn = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]
_log = logging.getLogger(__name__)


class Diplomacy:
    def __init__(
        self, allies: Allies, name: str, papers: Papers, on_change: Callable[[], None]
    ) -> None:
        self.allies, self._on_change = allies, on_change
        self._own = Greeting(name=name, papers=papers)
        self._stale = asyncio.Event()  # Set, and replaced, when there is something new to tell.
        self._calls: dict[str, asyncio.Task[None]] = {}
        self._in_touch = Counter[str]()
        self._troubles: dict[str, str] = {}
        self._spawn: _Spawn | None = None

    def start(self, spawn: _Spawn) -> None:
        self._spawn = spawn
        self._call_anew()

    def trouble(self, stored: StoredAlly) -> str:
        pool = id_of(stored)
        return (
            "" if self._in_touch[pool] else self._troubles.get(pool, "it has not been heard from.")
        )

    def announce(self, news: Standing) -> None:
        own = self._own
        if (own.revoked, own.collectors) != (news.revoked, news.collectors):
            own.revoked[:], own.collectors[:] = news.revoked, news.collectors
            self._tell()

    async def accept(self, invite: Invite, rights: Sequence[str], name_pattern: str) -> StoredAlly:
        from daemoncore.clients.registry import RegistryClient

        registry = await asyncio.to_thread(RegistryClient, invite)
        greeting = self._greeting(rights)
        greeting.invite_secret, greeting.pool_secret = invite.secret, secrets.token_urlsafe(32)
        stored = self.allies.draft(await asyncio.to_thread(registry.befriend, greeting))
        stored.registry_address, stored.secret = invite.address, greeting.pool_secret
        if rights:
            stored.ally.rights[:], stored.ally.name_pattern = rights, name_pattern
        self._keep(stored)
        return stored

    def welcome(self, greeting: Greeting, invite: Record, spend: Callable[[], None]) -> Greeting:
        """A pool that is refused does not use the invite up."""
        if len(greeting.pool_secret) < _LEAST_SECRET_CHARACTERS:
            raise DeniedError("the pool's secret is not valid.")
        stored = self.allies.draft(greeting)
        stored.secret_hash = secret_hash(greeting.pool_secret)
        stored.ally.rights[:], stored.ally.name_pattern = invite.rights.split(), invite.name
        spend()
        self._keep(stored)
        return self._greeting(stored.ally.rights)

    def withdraw(self, stored: StoredAlly) -> None:
        self.allies.remove(stored)
        self._on_change()
        self._tell()

    async def exchange(self, greeting: Greeting) -> AsyncIterator[Greeting]:
        pool = id_of(self.allies.calling(greeting.pool_secret))
        self._hear(pool, greeting)
        self._in_touch[pool] += 1
        try:
            while True:
                stale = self._stale
                yield self._greeting(self.allies.calling(greeting.pool_secret).ally.rights)
                await stale.wait()
        finally:
            self._in_touch[pool] -= 1

    def _greeting(self, rights: Sequence[str]) -> Greeting:
        greeting = Greeting(rights=rights)
        greeting.MergeFrom(self._own)
        return greeting

    def _keep(self, stored: StoredAlly) -> None:
        self.allies.put(stored)
        _log.info("Trusting the pool %s, which may: %s", stored.ally.name, stored.ally.rights)
        self._on_change()
        self._tell()

    def _hear(self, pool: str, greeting: Greeting) -> None:
        if (stored := self.allies.get(pool)) and self.allies.put(with_news(stored, greeting)):
            self._on_change()

    def _tell(self) -> None:
        self._stale.set()
        self._stale = asyncio.Event()
        self._call_anew()

    def _call_anew(self) -> None:
        for call in self._calls.values():
            call.cancel()
        dialled = (stored for stored in self.allies if stored.registry_address)
        if spawn := self._spawn:
            self._calls = {id_of(each): spawn(self._keep_calling(each)) for each in dialled}

    async def _keep_calling(self, stored: StoredAlly) -> None:
        pool, backoff = id_of(stored), Backoff(0.2, 10)
        while True:
            try:
                await self._call(stored, backoff)
            except (grpc.aio.AioRpcError, PoolError) as error:
                trouble = error if isinstance(error, PoolError) else translate(error, "pool")
                if self._troubles.get(pool) != (text := " ".join(str(trouble).split())):
                    _log.warning("No news from the pool %s: %s", stored.ally.name, text)
                self._troubles[pool] = text
                if isinstance(trouble, DeniedError):
                    await asyncio.sleep(_REFUSED_SECONDS)
            await asyncio.sleep(backoff.next())

    async def _call(self, stored: StoredAlly, backoff: Backoff) -> None:
        pool, greeting, is_heard = id_of(stored), self._greeting(stored.ally.rights), False
        greeting.pool_secret = stored.secret
        endpoint = Endpoint(stored.registry_address, "registry", stored.ally.papers.authority_pem)
        try:
            async with endpoint.open_async() as channel:
                path = "/kuntur.registry.Registry/Exchange"
                method = channel.unary_stream(path, serialize, Greeting.FromString)
                async for news in method(greeting, metadata=bearer(f"pool {stored.secret}")):
                    self._in_touch[pool] += not is_heard
                    is_heard = True
                    self._troubles.pop(pool, None)
                    backoff.reset()
                    self._hear(pool, news)
        finally:
            self._in_touch[pool] -= is_heard
