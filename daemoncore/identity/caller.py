"""Who is calling, and what they may do."""

from enum import Enum
from typing import NamedTuple

from daemoncore.errors import DeniedError

USER_ROLE = "user"


class Level(Enum):
    READ = "READ"
    WRITE = "WRITE"
    DAEMON = "DAEMON"
    NEGOTIATOR = "NEGOTIATOR"
    ADMINISTRATOR = "ADMINISTRATOR"


class Caller(NamedTuple):
    name: str  # An account, or ROLE@MACHINE-ID for a daemon.
    role: str
    levels: frozenset[Level]  # The most that its credential allows.
    # The machine that the credential is for, or that vouches for a user: the name under which
    # it has joined. Empty for a user's token that is good anywhere.
    machine: str = ""
    domain: str = ""  # A user's UID_DOMAIN, as the credential has it.
    # An administrator by its credential, and not only if ALLOW_ADMINISTRATOR names it.
    is_admin: bool = False
    address: str = ""  # The IP address that the call comes from. Empty on a Unix socket.
    # For a daemon of another pool: that pool's name and CA.
    pool: str = ""
    pool_pem: bytes = b""
    # The gate works these out.
    is_foreign: bool = False  # Of another UID_DOMAIN, so not this machine's account of that name.
    is_super_user: bool = False  # May change and enter everybody's jobs.

    @property
    def identity(self) -> str:
        """As ALLOW_* and DENY_* know it."""
        if self.role == USER_ROLE:
            is_bare = self.domain and "@" not in self.name
            return f"{self.name}@{self.domain}" if is_bare else self.name
        return f"{self.role}@{self.machine}" if self.machine else self.name

    def is_owner(self, account: str) -> bool:
        return self.name == account and not self.is_foreign

    def may_change_jobs_of(self, account: str) -> bool:
        return self.is_super_user or self.is_owner(account)

    def require(self, level: Level) -> None:
        if level not in self.levels:
            raise DeniedError(
                f"{self.identity} does not have {level.value} access: its credential does not "
                "reach that far. Ask the pool's administrator for one that does."
            )

    def require_role(self, role: str) -> None:
        if self.role != role:
            raise DeniedError(f"{self.identity} is not a {role}, and only a {role} may do this.")
