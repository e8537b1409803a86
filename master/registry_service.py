"""Lets machines join, renews their grants, and tells them what has been revoked."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial

from daemoncore.database import StoreError
from daemoncore.errors import DeniedError, PoolError
from daemoncore.identity.authority import DAEMON_TOKEN_SECONDS, Authority
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.charters import Charter
from daemoncore.identity.invites import ADDRESS
from daemoncore.identity.passes import machine_id
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.registry_pb2 import (
    FollowRequest,
    Grant,
    Greeting,
    JoinRequest,
    LeaveRequest,
    Standing,
)
from daemoncore.wire.server import rpc
from master.diplomacy import Diplomacy
from master.pilot_invites import grant_seconds
from master.registry import INVITE, MACHINE, Record, Registry

LONGEST_SECONDS = 100 * 365 * 24 * 3600
# Renewing early leaves nearly the whole lifetime for a central machine that is down.
_RENEWALS_IN_A_LIFETIME = 30

_log = logging.getLogger(__name__)


class RegistryService:
    def __init__(
        self,
        registry: Registry,
        authority: Authority,
        central_name: str,
        on_change: Callable[[], None],
        diplomacy: Diplomacy,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._registry, self._authority, self._central_name = registry, authority, central_name
        self._on_change, self._diplomacy, self._clock = on_change, diplomacy, clock
        self._news = Standing()
        self._lifetime_seconds: float = DAEMON_TOKEN_SECONDS
        self._stale = asyncio.Event()  # Set, and replaced, when the news change.

    @property
    def renewal_seconds(self) -> float:
        return max(1, self._lifetime_seconds / _RENEWALS_IN_A_LIFETIME)

    def announce(self, news: Standing, lifetime_seconds: float) -> None:
        lifetime_seconds = min(lifetime_seconds, LONGEST_SECONDS)
        if (news, lifetime_seconds) != (self._news, self._lifetime_seconds):
            self._news, self._lifetime_seconds = news, lifetime_seconds
            self._stale.set()
            self._stale = asyncio.Event()

    def is_due(self, granted_at: float) -> bool:
        """Also after this machine's clock was set back."""
        return not 0 <= self._clock() - granted_at < self.renewal_seconds

    def grant(self, machine: Record) -> Grant:
        identity, roles = machine_id(self._authority.pem, machine.name), machine.rights.split()
        charter = Charter(machine.id, machine.name, identity, tuple(roles), machine.token_key)
        now = self._clock()
        until = now + grant_seconds(machine.name, self._lifetime_seconds, self.renewal_seconds)
        return self._authority.grant(charter, machine.certificate_key, now, until)

    def authenticate(self, token: str) -> Caller:
        kind, _, secret = token.partition(" ")
        if kind == "pool":
            ally = self._diplomacy.allies.calling(secret).ally
            return Caller(f"pool {ally.name}", kind, frozenset({Level.DAEMON}))
        if kind not in (INVITE, MACHINE):
            raise DeniedError("this port is for 'kuntur join', and machines that have joined.")
        check = self._registry.check_invite if kind == INVITE else self._registry.machine
        return Caller(f"{kind} {check(secret).id}", kind, frozenset({Level.DAEMON}))

    @rpc(Level.DAEMON)
    async def join(self, caller: Caller, request: JoinRequest) -> Standing:
        machine = self._registry.admit(request, self._central_name)
        _log.info(
            "%s has joined as %s, from %s, by %s.",
            *(machine.name, machine.rights, caller.address, caller.name),
        )
        standing = self._standing(machine, renew=True)
        if not standing.HasField("grant"):
            raise PoolError("the central machine can't write its registry. Try again later.")
        return standing

    @rpc(Level.DAEMON)
    async def follow(self, _caller: Caller, request: FollowRequest) -> AsyncIterator[Standing]:
        self._note_collector(self._registry.machine(request.machine_secret), request)
        granted_at, told = request.granted_at, None
        while True:
            stale = self._stale
            machine = self._registry.machine(request.machine_secret)
            if (renew := self.is_due(granted_at)) or told is not self._news:
                told, standing = self._news, self._standing(machine, renew=renew)
                granted_at = standing.grant.granted_at or granted_at
                yield standing
            with suppress(TimeoutError):
                await asyncio.wait_for(stale.wait(), min(3600, self.renewal_seconds))

    @rpc(Level.DAEMON)
    async def leave(self, _caller: Caller, request: LeaveRequest) -> Empty:
        _log.info("%s has left.", self._registry.dismiss(request.machine_secret).name)
        self._on_change()
        return Empty()

    @rpc(Level.DAEMON)
    async def befriend(self, _caller: Caller, greeting: Greeting) -> Greeting:
        invite = self._registry.pool_invite(greeting.invite_secret)
        spend = partial(self._registry.update, invite._replace(uses_left=invite.uses_left - 1))
        return self._diplomacy.welcome(greeting, invite, spend)

    @rpc(Level.DAEMON)
    async def exchange(self, _caller: Caller, greeting: Greeting) -> AsyncIterator[Greeting]:
        async for news in self._diplomacy.exchange(greeting):
            yield news

    def _standing(self, machine: Record, *, renew: bool) -> Standing:
        standing = Standing(grant=self.grant(machine) if renew else None)
        if standing.grant.expires_at > machine.expires_at:
            try:  # First, since a revocation is kept for as long as this says.
                self._registry.update(machine._replace(expires_at=standing.grant.expires_at))
            except StoreError as error:  # The machine must still hear of revocations.
                _log.error("Can't renew the credentials of %s: %s", machine.name, error)
                standing.ClearField("grant")
        standing.MergeFrom(self._news)
        return standing

    def _note_collector(self, machine: Record, request: FollowRequest) -> None:
        address = request.collector_address
        is_new = address != machine.collector_address and re.fullmatch(ADDRESS, address)
        if is_new and "collector" in machine.rights.split():
            self._registry.update(machine._replace(collector_address=address))
            self._on_change()
