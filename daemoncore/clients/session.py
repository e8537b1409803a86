"""A program's way into a pool. Everything here blocks."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from condorfiles.config import Config
from daemoncore.clients.logins import find_login
from daemoncore.errors import RequestError, UnreachableError

if TYPE_CHECKING:
    from daemoncore.clients.accounts import AccountsClient
    from daemoncore.clients.collector import CollectorClient
    from daemoncore.clients.connection import Connection
    from daemoncore.clients.credentials import CredentialsClient
    from daemoncore.clients.master import MasterClient
    from daemoncore.clients.schedd import ScheddClient


class Session:
    """Logs in to the pool that `config` describes, or to the one whose collector is at `pool`."""

    def __init__(self, config: Config, pool: str | None = None, token_file: str = "") -> None:
        self._config, self._pool, self._token_file = config, pool, token_file
        self._renew()

    @property
    def user(self) -> str:
        return self._login.name

    def token(self, machine: str = "") -> str:
        """Given a machine's id, one that is good only there."""
        if time.time() > self._renew_at:
            self._renew()
        if not machine:
            return self._login.token
        from daemoncore.identity.passes import token_for

        return token_for(self._login, machine)

    def is_up(self, role: str) -> bool:
        """As of the login. Another machine's collector is taken to be."""
        elsewhere = role == "collector" and self._login.collectors
        return bool(self._login.addresses.get(role) or elsewhere)

    def knows_of(self, role: str) -> bool:
        """Whether this machine has that daemon, or is about to."""
        return role in self._login.addresses

    def collector(self) -> "CollectorClient":
        from daemoncore.clients.collector import CollectorClient

        return CollectorClient(*self.collectors())

    def schedd(self, name: str | None = None) -> "ScheddClient":
        from daemoncore.clients.schedd import ScheddClient

        return ScheddClient(*self.reach("schedd", name))

    def master(self, name: str | None = None) -> "MasterClient":
        from daemoncore.clients.master import MasterClient

        return MasterClient(self.reach("master", name)[0])

    def accounts(self, negotiator: str | None = None) -> "AccountsClient":
        from daemoncore.clients.accounts import AccountsClient

        return AccountsClient(self.reach("negotiator", negotiator)[0])

    def credentials(self) -> "CredentialsClient":
        from daemoncore.clients.credentials import CredentialsClient

        if self._config.text("TOKEN_FILE"):
            raise RequestError("a token can't manage credentials. Unset TOKEN_FILE.")
        if not self._login.proof_key:
            raise RequestError(
                "this is a personal pool, which has no invites or tokens. To share it, stop it "
                "and start it with 'kuntur up --shared'."
            )
        if central := self._config.text("REGISTRY_HOST"):
            raise RequestError(f"run this on the pool's central machine, at {central}.")
        return CredentialsClient(self.reach("master")[0])

    def reach(self, role: str, name: str | None = None) -> tuple["Connection", str]:
        """A daemon and its name: by default this machine's, or else the pool's only one."""
        if role == "collector" and name is None:
            return self.collectors()[0], ""
        if name is None and not self._is_elsewhere(role):
            connection = self._local(role)  # First: a starting schedd has no name yet.
            return connection, self._login.schedd_name if role == "schedd" else ""
        name, machine, address = self._locate(role, name)
        if not self._login.proof_key:
            return self._connect(role, address, "", lambda: self._locate(role, name)[2]), name
        from daemoncore.identity.passes import machine_id

        identity = machine_id(self._login.authority_pem, machine)
        if role == "master" and identity != self._login.machine_id:
            raise UnreachableError(f"the master of {machine} listens only on its own machine.")
        return self._connect(role, address, identity, lambda: self._locate(role, name)[2]), name

    def _is_elsewhere(self, role: str) -> bool:
        if not self._login.proof_key or role in self._login.addresses:
            return False
        has_joined = bool(self._login.machine_id)
        return not has_joined or role.upper() not in map(
            str.upper, self._config.words("DAEMON_LIST")
        )

    def _locate(self, role: str, name: str | None) -> tuple[str, str, str]:
        """Its full name, its machine, and its address."""
        from daemoncore.clients.whereabouts import listed, named
        from daemoncore.network import nearest_address

        known = listed(self.collector(), role)
        # Jobs name this machine's files, so another's schedd is no stand-in for its own.
        must_choose = len(known) != 1 or (role == "schedd" and self._login.machine_id)
        if name is None and must_choose:
            names = ", ".join(daemon.name for daemon in known[:5])
            choice = (
                f"Choose one of the pool's with -name: {names}." if known else "Nor has the pool."
            )
            raise UnreachableError(f"this machine has no {role}. {choice}")
        found = known[0] if name is None else named(known, role, name)
        return found.name, found.machine, nearest_address(self._config, found.contact)

    def collectors(self) -> list["Connection"]:
        addresses = list(self._login.collectors)
        if self._login.machine_id and not self._pool:
            from daemoncore.collector_list import reporting_addresses

            addresses = reporting_addresses(self._config, self._login)
        if addresses in ([], [self._login.addresses.get("collector")]):
            return [self._local("collector")]
        return [self._connect("collector", address, "", None) for address in addresses]

    def _local(self, role: str) -> "Connection":
        def relocate() -> str:
            self._renew()
            return self._local_address(role)

        return self._connect(role, self._local_address(role), self._login.machine_id, relocate)

    def _connect(
        self, role: str, address: str, machine: str, relocate: Callable[[], str] | None
    ) -> "Connection":
        from daemoncore.clients.connection import Connection
        from daemoncore.wire.channel import Endpoint

        endpoint = Endpoint(address, role, self._login.authority_pem, machine_id=machine)
        return Connection(endpoint, lambda: self.token(machine), relocate)

    def _local_address(self, role: str) -> str:
        """The master lists a daemon that is on its way up with an empty address."""
        give_up_at = time.monotonic() + 15
        while self._login.addresses.get(role) == "" and time.monotonic() < give_up_at:
            time.sleep(0.05)
            self._renew()
        if address := self._login.addresses.get(role):
            return address
        raise UnreachableError(
            f"the pool's {role} is not running. Start it with 'condor_on -{role}'; "
            f"if it keeps failing, the reason is in {self._config.path('LOG') / 'MasterLog'}."
        )

    def _renew(self) -> None:
        self._login = find_login(self._config, self._pool, self._token_file)
        # A token file is read again too, since a program's may be replaced while it runs.
        self._renew_at = time.time() + (self._login.token_lifetime_seconds / 2 or 60)
