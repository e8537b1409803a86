"""Invites for the gridmanager's blocks. It can touch no other credential."""

import re
import time
from collections.abc import Callable

from daemoncore.errors import RequestError
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.ephemeral import is_ephemeral
from daemoncore.identity.invites import Invite, fingerprint
from daemoncore.identity.membership import CLOCK_SLACK_SECONDS
from daemoncore.pilots.names import TAG, name_pattern, tag_in
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.pilot_invites_pb2 import BlockInvite, Tags
from daemoncore.wire.server import rpc
from master.registry import INVITE, Record, Registry

_GRANT_SECONDS = 2 * CLOCK_SLACK_SECONDS


def grant_seconds(machine: str, usual_seconds: float, renewal_seconds: float) -> float:
    """Workers come and go by thousands, and each revocation is kept for as long as the grant."""
    if not (tag_in(machine) or is_ephemeral(machine)):
        return usual_seconds
    return min(usual_seconds, max(_GRANT_SECONDS, 2 * renewal_seconds))


class PilotInvites:
    def __init__(
        self,
        registry: Registry,
        registry_address: str,
        authority_pem: bytes,
        on_revoke: Callable[[], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._registry, self._on_revoke, self._clock = registry, on_revoke, clock
        self._address, self._fingerprint = registry_address, fingerprint(authority_pem)

    @rpc(Level.DAEMON)
    async def issue(self, caller: Caller, request: Tags) -> BlockInvite:
        caller.require_role("gridmanager")
        if not (len(request.tags) == 1 and re.fullmatch(TAG, request.tags[0])):
            raise RequestError("an invite is for one block.")
        # Twice its nodes, since a site may start a node again.
        uses, pattern = 2 * request.nodes, name_pattern(request.tags[0])
        _, secret = self._registry.invite(["execute"], request.seconds, uses, pattern)
        return BlockInvite(text=Invite(self._address, self._fingerprint, secret).text)

    @rpc(Level.DAEMON)
    async def extend(self, caller: Caller, request: Tags) -> Empty:
        caller.require_role("gridmanager")
        until = self._clock() + request.seconds
        invites = [each for each in self._records_of(request) if each.kind == INVITE]
        self._registry.update(*(invite._replace(expires_at=until) for invite in invites))
        return Empty()

    @rpc(Level.DAEMON)
    async def dismiss(self, caller: Caller, request: Tags) -> Empty:
        caller.require_role("gridmanager")
        records, long_ago = self._records_of(request), self._clock() - CLOCK_SLACK_SECONDS
        self._registry.update(*(each._replace(revoked=True) for each in records))
        revoked = (each for each in self._registry.records() if each.revoked and tag_in(each.name))
        self._registry.forget(r.id for r in revoked if r.kind == INVITE or r.expires_at < long_ago)
        self._on_revoke()
        return Empty()

    def _records_of(self, request: Tags) -> list[Record]:
        tags = set(filter(None, request.tags))
        return [each for each in self._registry.records() if tag_in(each.name) in tags]
