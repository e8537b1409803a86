"""What a machine of a shared pool may say about who is calling.

Each machine signs its daemons' and users' tokens with a key of its own, so it needs nobody else
to do so. Its charter, which the pool has signed, names that key and limits what it counts for.
"""

from collections.abc import Iterable
from typing import NamedTuple

from daemoncore.errors import DeniedError, RequestError
from daemoncore.identity.caller import USER_ROLE, Caller, Level

CENTRAL = "central"
# The roles with which a machine can join, and the daemon that each lets it run.
JOINING_ROLES = {"execute": "startd", "submit": "schedd", "collector": "collector"}

USER_LEVELS = frozenset({Level.READ, Level.WRITE, Level.ADMINISTRATOR})


class Charter(NamedTuple):
    serial: str  # By which it is revoked. A machine that joins again gets another.
    machine: str
    machine_id: str
    roles: tuple[str, ...]
    public_key: bytes

    def limit(self, claimed: Caller, pool_domain: str, *, at_home: bool) -> Caller:
        """The caller as far as this machine's word goes. At home, the machine itself is asking."""
        claimed = claimed._replace(machine=self.machine)
        if claimed.role != USER_ROLE:
            if claimed.role not in daemons_of(self.roles):
                raise DeniedError(
                    f"{self.machine} has joined as {', '.join(self.roles)}, so it may not run a "
                    f"{claimed.role}. Join it again with an invite for that role."
                )
            name = f"{claimed.role}@{self.machine_id}"
            return Caller(name, claimed.role, daemon_levels(claimed.role), self.machine)
        if "@" in claimed.name:  # It could pass for a daemon, or for a user of another domain.
            raise DeniedError(f"an account's name can't have an @, as '{claimed.name}' does.")
        claimed = claimed._replace(levels=claimed.levels & USER_LEVELS)
        if at_home or CENTRAL in self.roles:
            return claimed
        if "submit" in self.roles:
            in_pool = pool_domain and claimed.domain.lower() == pool_domain.lower()
            return claimed._replace(
                is_admin=False, domain=claimed.domain if in_pool else self.machine
            )
        name = f"anonymous@{self.machine}"
        return Caller(name, USER_ROLE, frozenset({Level.READ}), self.machine, self.machine)


def daemons_of(roles: Iterable[str]) -> set[str]:
    if CENTRAL in (roles := list(roles)):
        return {"master", "negotiator", "gridmanager", *JOINING_ROLES.values()}
    return {"master", *(JOINING_ROLES[role] for role in roles if role in JOINING_ROLES)}


def daemon_levels(role: str) -> frozenset[Level]:
    extra = [Level.NEGOTIATOR] if role == "negotiator" else []
    extra += [Level.ADMINISTRATOR] if role == "gridmanager" else []  # It drains its workers.
    return frozenset({Level.READ, Level.DAEMON, *extra})


def checked_roles(words: Iterable[str]) -> list[str]:
    """Each word may be a list with commas."""
    roles = {role.strip().lower() for word in words for role in word.split(",")}
    if unknown := sorted(roles - JOINING_ROLES.keys()):
        choice = ", ".join(JOINING_ROLES)
        raise RequestError(f"there is no role '{unknown[0]}'. Choose from {choice}.")
    return sorted(roles)
