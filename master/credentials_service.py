"""What `kuntur invite` and `kuntur token` ask of the central machine's master."""

import logging
import pwd
import re
import time
from collections.abc import Callable, Sequence

from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError, RequestError
from daemoncore.identity.authority import Authority
from daemoncore.identity.caller import USER_ROLE, Caller, Level
from daemoncore.identity.charters import USER_LEVELS, checked_roles
from daemoncore.identity.ephemeral import is_ephemeral
from daemoncore.identity.invites import Invite, fingerprint
from daemoncore.identity.token_files import token_text
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.credentials_pb2 import (
    Credential,
    CredentialList,
    InviteRequest,
    Issued,
    Revocation,
    TokenRequest,
)
from daemoncore.wire.server import rpc
from master.registry import INVITE, MACHINE, TOKEN, Record, Registry
from master.registry_service import LONGEST_SECONDS

_KEEPERS = "root and the pool's own account"
# For everybody else. Every daemon of the pool holds each revocation.
MOST_TOKENS = 100
USERS_LONGEST_DAYS = 366

_log = logging.getLogger(__name__)


class CredentialsService:
    def __init__(
        self,
        master: Daemon,
        registry: Registry,
        authority: Authority,
        registry_address: str,
        on_revoke: Callable[[], None],
    ) -> None:
        self._master, self._registry, self._authority = master, registry, authority
        self._address, self._on_revoke = registry_address, on_revoke
        self._name = master.config.text("FULL_HOSTNAME")

    @rpc(Level.READ)  # So that no refusal points to ALLOW_ADMINISTRATOR, which would not help.
    async def invite(self, caller: Caller, request: InviteRequest) -> Issued:
        self.require_local(caller)
        if not caller.is_admin:  # A submit machine can act as any user.
            raise DeniedError(f"only {_KEEPERS} can invite machines. Ask an administrator.")
        return self.issue_invite(caller, checked_roles(request.roles), request)

    def issue_invite(self, caller: Caller, roles: Sequence[str], request: InviteRequest) -> Issued:
        if not roles or request.uses < 1:
            raise RequestError("an invite needs a role, and at least one use.")
        check_name_pattern(request.name_pattern)
        seconds = _checked_seconds(request.seconds)
        record, secret = self._registry.invite(roles, seconds, request.uses, request.name_pattern)
        _log.info("%s made the invite %s, for %s.", caller.name, record.id, record.rights)
        invite = Invite(self._address, fingerprint(self._authority.pem), secret)
        return Issued(credential=_described(record), text=invite.text)

    @rpc(Level.READ)
    async def create_token(self, caller: Caller, request: TokenRequest) -> Issued:
        self.require_local(caller)
        user, levels = request.user or caller.name, _checked_levels(list(request.levels))
        seconds = _checked_seconds(request.seconds)
        if not re.fullmatch(r"\w[\w.$-]{0,63}", user):
            raise RequestError(f"{user!r} is not an account's name. Give it without a domain.")
        if not caller.is_admin:
            self._check_own_token(caller, user, levels, seconds)
        record = self._registry.token(user, sorted(level.value for level in levels), seconds)
        _log.info("%s made the token %s: %s for %s.", caller.name, record.id, record.rights, user)
        domain, is_admin = self._master.config.text("UID_DOMAIN"), Level.ADMINISTRATOR in levels
        bearer = Caller(user, USER_ROLE, levels, domain=domain, is_admin=is_admin)
        login = self._authority.portable_login(bearer, record.id, record.expires_at)
        login.collectors.extend(self._master.login.collectors)
        return Issued(credential=_described(record), text=token_text(login))

    @rpc(Level.READ)
    async def list(self, caller: Caller, _request: Empty) -> CredentialList:
        self.require_local(caller)
        everything = caller.is_admin
        records = self._registry.records() if everything else self._registry.tokens_of(caller.name)
        return CredentialList(credentials=[_described(r) for r in records if not _has_left(r)])

    @rpc(Level.READ)
    async def revoke(self, caller: Caller, request: Revocation) -> Credential:
        self.require_local(caller)
        record = self._registry.find(request.which)
        if record is None:
            raise RequestError(
                f"no invite, token or joined machine is called {request.which[:80]!r}. "
                "'kuntur token list' shows them."
            )
        if not caller.is_admin and (record.kind, record.name) != (TOKEN, caller.name):
            raise DeniedError(
                f"{caller.name} may revoke only their own tokens. Ask an administrator."
            )
        record = record._replace(revoked=True)
        self._registry.update(record)
        _log.info("%s revoked the %s %s (%s).", caller.name, record.kind, record.id, record.name)
        self._on_revoke()
        return _described(record)

    def require_local(self, caller: Caller) -> None:
        """Otherwise a token or a machine could outlive its revocation, through what it had made."""
        if caller.role != USER_ROLE or caller.machine != self._name:
            raise DeniedError(f"log in to {self._name} to manage credentials, and use no token.")

    def _check_own_token(
        self, caller: Caller, user: str, levels: frozenset[Level], seconds: float
    ) -> None:
        if user != caller.name:
            raise DeniedError(f"only {_KEEPERS} can make a token for {user}. Leave out --user.")
        try:
            pwd.getpwnam(user)
        except KeyError:  # It may be a slot's number, and so another domain's job.
            raise DeniedError(
                f"{user} is no account of {self._name}. Ask an administrator for a token."
            ) from None
        if Level.ADMINISTRATOR in levels:
            raise DeniedError(f"only {_KEEPERS} can make a token with the scope ADMINISTRATOR.")
        if beyond := sorted(level.value for level in levels - caller.levels):
            raise DeniedError(
                f"{user} does not have {beyond[0]} access, so their token can't. Narrow --scope."
            )
        if seconds > USERS_LONGEST_DAYS * 24 * 3600:
            raise DeniedError(
                f"only {_KEEPERS} can make a token for more than {USERS_LONGEST_DAYS} days."
            )
        now = time.time()
        if sum(token.expires_at > now for token in self._registry.tokens_of(user)) >= MOST_TOKENS:
            raise DeniedError(
                f"{user} has {MOST_TOKENS} tokens that have not expired. Ask an administrator."
            )


def check_name_pattern(pattern: str) -> None:
    if not re.fullmatch(r"[\w.*?-]{0,253}", pattern, re.ASCII):
        raise RequestError(f"{pattern!r} is not a host name, or one with * in it.")


def _checked_seconds(seconds: float) -> float:
    if not 0 < seconds <= LONGEST_SECONDS:
        raise RequestError("a credential must expire, and within 100 years.")
    return seconds


def _checked_levels(words: list[str]) -> frozenset[Level]:
    """Each level includes those below it, since commands read before they write."""
    known = {level.value: level for level in USER_LEVELS}
    names = {name.strip().upper() for word in words for name in word.split(",")}
    if unknown := sorted(names - known.keys()):
        raise RequestError(
            f"a token can't have the scope {unknown[0]!r}. Choose READ, WRITE or ADMINISTRATOR."
        )
    levels = frozenset({Level.READ, *(known[name] for name in names)})
    return USER_LEVELS if Level.ADMINISTRATOR in levels else levels


def _has_left(record: Record) -> bool:
    return record.kind == MACHINE and bool(record.revoked) and is_ephemeral(record.name)


def _described(record: Record) -> Credential:
    if record.revoked:
        state = "revoked"
    elif record.kind == INVITE and record.uses_left <= 0:
        state = "used"
    elif record.expires_at <= time.time():
        state = "away" if record.kind == MACHINE else "expired"
    elif record.kind == INVITE:
        state = f"{record.uses_left} use{'s' * (record.uses_left > 1)} left"
    else:
        state = "valid"
    return Credential(
        id=record.id,
        kind=record.kind,
        name=record.name,
        rights=record.rights.split(),
        expires_at=record.expires_at,
        state=state,
    )
