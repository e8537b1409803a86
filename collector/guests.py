"""Which daemons of other pools may report here."""

from fnmatch import fnmatchcase

from condorfiles.config import Config
from condorfiles.config.access_lists import Party, read_list
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.papers import RIGHTS, Shown, ally_with, identify_guest, read_guest
from daemoncore.identity.tokens import TokenChecker

# A schedd reads the slots to plan its parallel jobs.
_LEVELS = {"schedd": frozenset({Level.DAEMON, Level.READ}), "startd": frozenset({Level.DAEMON})}


class Guests:
    def __init__(self, daemon: Daemon) -> None:
        """Raises FileError."""
        self._daemon = daemon
        self._configure(daemon.config)
        daemon.on_reconfig.append(self._configure)

    def identify(self, token: str, *, is_under_way: bool) -> Caller:
        check = self._of_ally if self._daemon.login.proof_key else self._of_owner
        caller = check(read_guest(token), is_under_way)
        if caller.role not in _LEVELS:
            raise DeniedError(f"a {caller.role} reports only to its own pool.")
        return caller._replace(levels=_LEVELS[caller.role])

    def admit(self, caller: Caller) -> None:
        is_shared = bool(self._daemon.login.proof_key)
        if is_shared and not self._listed.entries:
            return
        hosts = [caller.machine.lower(), caller.pool.lower()] if is_shared else self._own_names
        party = Party([f"{caller.role}@{hosts[0]}"], hosts, [caller.address])
        if not self._listed.entry_for(party):
            entry = caller.pool if is_shared else caller.address
            raise DeniedError(
                f"its FLOCK_FROM does not list {entry}. An administrator there can add it, and "
                "run condor_reconfig."
            )

    def _of_owner(self, shown: Shown, is_under_way: bool) -> Caller:
        """Only this pool's owner can log in to it, so the other pool is that account's too."""
        login = self._daemon.login
        tokens = TokenChecker.of(login)
        if not (tokens.verify if is_under_way else tokens)(shown.sponsor).is_admin:
            raise DeniedError("this personal pool works only with its owner's other pools.")
        return identify_guest(shown, login, is_under_way=is_under_way)

    def _of_ally(self, shown: Shown, is_under_way: bool) -> Caller:
        login = self._daemon.login
        if (ally := ally_with(login, shown.papers.authority_pem)) is None:
            raise DeniedError(
                "it does not trust the caller's pool. Run 'kuntur trust invite' on its central "
                "machine, and the line that it prints on the caller's."
            )
        shown = shown._replace(papers=ally.papers)
        caller = identify_guest(shown, login, ally.revoked, is_under_way=is_under_way)
        needed = next((right for right, role in RIGHTS.items() if role == caller.role), None)
        if needed and needed not in ally.rights:
            raise DeniedError(
                f"it has not given {ally.name} the right to {needed}. Its administrator can send "
                f"another invite, from 'kuntur trust invite --may {needed}'."
            )
        machine = caller.machine.lower()
        if machine == self._own_names[0]:
            raise DeniedError(f"{machine} is its own name. Choose another with NETWORK_HOSTNAME.")
        if not fnmatchcase(machine, ally.name_pattern or "*"):
            raise DeniedError(f"it takes from {ally.name} only machines named {ally.name_pattern}.")
        return caller

    def _configure(self, config: Config) -> None:
        self._listed = read_list(config, "FLOCK_FROM")
        names = config.text("FULL_HOSTNAME"), config.text("HOSTNAME"), "localhost"
        self._own_names = [name.lower() for name in names]
