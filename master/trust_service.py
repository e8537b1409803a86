"""What `kuntur trust` asks of the central machine's master."""

import logging

from daemoncore.errors import DeniedError, RequestError
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.invites import Invite
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.credentials_pb2 import InviteRequest, Issued, Revocation
from daemoncore.wire.registry_pb2 import StoredAlly
from daemoncore.wire.server import rpc
from daemoncore.wire.trust_pb2 import Acceptance, Alliance, Alliances
from master.allies import checked_rights, id_of
from master.credentials_service import CredentialsService, check_name_pattern
from master.diplomacy import Diplomacy

_log = logging.getLogger(__name__)


class TrustService:
    """Each call takes READ, so that no refusal points to ALLOW_ADMINISTRATOR, which won't help."""

    def __init__(self, credentials: CredentialsService, diplomacy: Diplomacy) -> None:
        self._credentials, self._diplomacy = credentials, diplomacy

    @rpc(Level.READ)
    async def invite(self, caller: Caller, request: InviteRequest) -> Issued:
        self._require_keeper(caller)
        return self._credentials.issue_invite(caller, checked_rights(request.roles), request)

    @rpc(Level.READ)
    async def accept(self, caller: Caller, request: Acceptance) -> Alliance:
        self._require_keeper(caller)
        check_name_pattern(request.name_pattern)
        invite, rights = Invite.parse(request.invite), checked_rights(request.rights)
        stored = await self._diplomacy.accept(invite, rights, request.name_pattern.lower())
        return self._described(stored)

    @rpc(Level.READ)
    async def list(self, caller: Caller, _request: Empty) -> Alliances:
        self._credentials.require_local(caller)
        return Alliances(alliances=map(self._described, self._diplomacy.allies))

    @rpc(Level.READ)
    async def withdraw(self, caller: Caller, request: Revocation) -> Alliance:
        self._require_keeper(caller)
        if (stored := self._diplomacy.allies.named(request.which)) is None:
            raise RequestError(
                f"no trusted pool is called {request.which[:80]!r}. 'kuntur trust list' shows them."
            )
        self._diplomacy.withdraw(stored)
        _log.info("%s withdrew the trust in the pool %s.", caller.name, stored.ally.name)
        return self._described(stored)

    def _require_keeper(self, caller: Caller) -> None:
        self._credentials.require_local(caller)
        if not caller.is_admin:
            raise DeniedError(
                "only root and the pool's own account decide which pools it trusts. Ask an "
                "administrator."
            )

    def _described(self, stored: StoredAlly) -> Alliance:
        return Alliance(
            name=stored.ally.name,
            id=id_of(stored),
            rights=stored.ally.rights,
            rights_there=stored.rights_there,
            name_pattern=stored.ally.name_pattern,
            collectors=stored.collectors,
            trouble=self._diplomacy.trouble(stored),
        )
