"""What ALLOW_* and DENY_* make of a caller at one daemon of a shared pool.

A list can only narrow what a credential allows, and nothing here asks DNS: a host's name is the
one under which it has joined.
"""

from collections.abc import Iterator
from typing import NamedTuple

from condorfiles.config import Config
from condorfiles.config.access_lists import AccessList, Party, read_list
from condorfiles.knobs.security import LEVELS
from daemoncore.errors import DeniedError
from daemoncore.identity.caller import USER_ROLE, Caller, Level
from daemoncore.identity.tokens import TokenChecker
from daemoncore.network import LOOPBACK, listening_host, split_address
from daemoncore.wire.lifeline_pb2 import Login

# A level brings the one beside it. To be denied that one is to be denied this one too.
_BRINGS = {
    Level.WRITE: Level.READ,
    Level.NEGOTIATOR: Level.READ,
    Level.ADMINISTRATOR: Level.WRITE,
    Level.DAEMON: Level.WRITE,
}


class Verdict(NamedTuple):
    allowed: bool
    reason: str
    remedy: str = ""


class Home(NamedTuple):
    """The machine of the daemon that decides."""

    id: str
    name: str
    address: str

    @classmethod
    def of(cls, config: Config, login: Login) -> "Home":
        own = TokenChecker.of(login, clock=lambda: 0)(login.token)  # Even if it has expired.
        return cls(own.name.partition("@")[2], own.machine, listening_host(config))


class Policy:
    def __init__(self, config: Config, role: str, home: Home) -> None:
        """Raises FileError."""
        self._role, self._home = role, home
        self._lists = {
            knob: read_list(config, own if config.defined(own := f"{knob}_{role}") else knob)
            for knob in (f"{verb}_{level}" for verb in ("ALLOW", "DENY") for level in LEVELS)
        }
        self._super_users = read_list(config, "QUEUE_SUPER_USERS")
        self._domain = config.text("UID_DOMAIN").lower()
        domains = {self._domain, config.text("TRUST_DOMAIN").lower(), "password"}
        self._daemon_names = [
            f"{name}@{at}" for name in ("condor", "condor_pool") for at in domains
        ]
        central = [*config.words("CONDOR_HOST"), *config.words("COLLECTOR_HOST")[:1]]
        self._central = [split_address(host)[0].lower() for host in central]

    def standing(self, caller: Caller) -> Caller:
        """The caller, with what it has here."""
        levels = frozenset(level for level in caller.levels if self.judge(caller, level).allowed)
        is_listed = self._super_users.entry_for(self._party(caller))
        return caller._replace(
            levels=levels,
            address=self._address(caller),
            is_foreign=caller.domain.lower() not in ("", self._domain),
            is_super_user=Level.WRITE in levels and (caller.is_admin or bool(is_listed)),
        )

    def judge(self, caller: Caller, level: Level) -> Verdict:
        """`level` is one that the credential allows."""
        if caller.is_admin:
            return Verdict(True, "its credential is an administrator's")
        if caller.role != USER_ROLE and caller.name.partition("@")[2] == self._home.id:
            return Verdict(True, "it is a daemon of the same machine")
        party = self._party(caller)
        for denied in self._deny_lists(caller, level):
            if entry := denied.entry_for(party):
                return Verdict(False, f"{denied.knob} has '{entry}'", "take that entry out")
        own = self._by_allow_lists(caller, party, level)
        if own.allowed:
            return own
        for higher in Level:
            if higher in caller.levels and level in _brought_by(higher):
                verdict = self.judge(caller, higher)
                if verdict.allowed:
                    return Verdict(True, f"it has {higher.value} access")
        return own

    def refusal(self, caller: Caller, level: Level) -> DeniedError:
        verdict = self.judge(caller, level)
        origin = ", ".join(filter(None, (caller.machine, self._address(caller))))
        return DeniedError(
            f"{caller.identity} (from {origin}) does not have {level.value} access to the "
            f"{self._role} on {self._home.name}: {verdict.reason}. An administrator there can "
            f"{verdict.remedy}, and run condor_reconfig."
        )

    def _deny_lists(self, caller: Caller, level: Level) -> Iterator[AccessList]:
        for each in (level, *_brought_by(level)):
            yield self._lists[f"DENY_{each.value}"]
        advertising = self._lists.get(f"DENY_ADVERTISE_{caller.role.upper()}")
        if advertising and level is Level.DAEMON:
            yield advertising

    def _by_allow_lists(self, caller: Caller, party: Party, level: Level) -> Verdict:
        lists = self._allow_lists(caller, level)
        for allowed in lists:
            if entry := allowed.entry_for(party):
                return Verdict(True, f"{allowed.knob} has '{entry}'")
        knob, remedy = f"ALLOW_{level.value}", f"add {caller.identity} to"
        if lists:
            return Verdict(False, f"{lists[0].knob} does not list it", f"{remedy} {lists[0].knob}")
        if level is Level.ADMINISTRATOR:
            reason = f"without {knob}, only root and the pool's account administer it"
            return Verdict(False, reason, f"{remedy} {knob}")
        return Verdict(True, f"{knob} is not set, so its credential is enough")

    def _allow_lists(self, caller: Caller, level: Level) -> list[AccessList]:
        """Those that are set, and of which one must have the caller."""
        own = self._lists[f"ALLOW_{level.value}"]
        if level is Level.WRITE and not own.entries:
            own = self._lists["ALLOW_READ"]
        advertising = self._lists.get(f"ALLOW_ADVERTISE_{caller.role.upper()}")
        if level is Level.DAEMON and advertising and advertising.entries:
            if self._role == "collector":
                return [advertising]
            if own.entries:  # A machine that may offer its slots must reach the schedds too.
                return [own, advertising]
        return [own] if own.entries else []

    def _party(self, caller: Caller) -> Party:
        machine = caller.machine.lower()
        hosts, addresses = [machine, machine.partition(".")[0]], [self._address(caller)]
        if caller.pool:  # It is none of the pool's own daemons, whatever it calls its machine.
            return Party([f"{caller.role}@{machine}"], [machine, caller.pool.lower()], addresses)
        if self._is_here(caller):
            hosts.append("localhost")
            addresses.append(LOOPBACK)
        if caller.role == USER_ROLE:
            names = [f"{caller.name.partition('@')[0]}@{caller.domain.lower() or self._domain}"]
        else:
            names = [f"{caller.role}@{machine}", *self._daemon_names]
        if caller.role == "negotiator":  # Sites write $(CONDOR_HOST), which may be an alias.
            hosts += self._central
            addresses += self._central
        return Party(names, list(filter(None, hosts)), addresses)

    def _address(self, caller: Caller) -> str:
        return self._home.address if self._is_here(caller) else caller.address

    def _is_here(self, caller: Caller) -> bool:
        """It calls on a Unix socket or by loopback, and is not known to be of another machine."""
        by_shortcut = caller.address in ("", LOOPBACK, "::1", self._home.address)
        return by_shortcut and caller.machine in ("", self._home.name) and not caller.pool


def _brought_by(level: Level) -> Iterator[Level]:
    while level in _BRINGS:
        yield (level := _BRINGS[level])
