"""All the daemons of one machine: their credentials, their addresses, and their stopping."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

from daemoncore.daemon import Daemon
from daemoncore.identity.authority import DAEMON_TOKEN_SECONDS
from daemoncore.wire.lifeline_pb2 import Login, Order
from master.forks import Fork
from master.issuer import Issuer
from master.roles import ALL_ROLES, GRIDMANAGER, STOP_STAGES, wanted_roles
from master.ward import Ward

_LISTENING = ("collector", "negotiator", "schedd", GRIDMANAGER)

_log = logging.getLogger(__name__)


class Household:
    def __init__(self, master: Daemon, issuer: Issuer, master_address: str) -> None:
        self._master, self._issuer, self._master_address = master, issuer, master_address
        self._listed: list[str] = []
        self._stopping: list[Ward] = []
        self.on_change: list[Callable[[], None]] = []
        self.wards = {
            role: Ward(role, master, partial(self._daemon_login, role), self._changed)
            for role in ALL_ROLES
        }
        self._collector_address = ""

    def start(self, forks: dict[str, Fork]) -> None:
        """Takes the forks over."""
        for ward in self.wards.values():
            self._master.spawn(ward.run())
        self._master.spawn(self._renew_logins())
        self._issuer.on_change.append(self._send_logins)
        self._follow_daemon_list()
        while forks:
            role, fork = forks.popitem()
            self.wards[role].adopt(fork)

    def address(self, role: str) -> str:
        ready = self.wards[role].ready
        return ready.address if ready else ""

    def user_login(self, uid: int) -> Login:
        login = self._issuer.user_login(uid)
        if login.refusal:
            return login
        self._with_addresses(login)
        if schedd := self.wards["schedd"].ready:
            login.schedd_name = schedd.name
        return login

    def reconfigure(self) -> None:
        self._follow_daemon_list()
        for ward in self.wards.values():
            if ward.child:
                ward.child.order(Order.RECONFIGURE)

    async def stop(self) -> None:
        if self._master.stop_order >= Order.STOP_FAST:  # A patient stop still needs restarts.
            for ward in self.wards.values():
                ward.wanted = False
        for stage in STOP_STAGES:
            self._stopping = [self.wards[role] for role in stage]
            self.hurry(self._master.stop_order)
            for ward in self._stopping:
                await ward.gone.wait()

    def hurry(self, order: Order) -> None:
        for ward in self._stopping:
            ward.turn_off(order)

    def _follow_daemon_list(self) -> None:
        """Only a change of the list counts, so that a reconfig does not undo a condor_off."""
        before, self._listed = self._listed, wanted_roles(self._master.config)
        for role, ward in self.wards.items():
            if role in self._listed and not self._issuer.may_run(role):
                _log.error("Not starting the %s: this machine has not joined in that role.", role)
            elif role in self._listed and role not in before and not self._master.stopping.is_set():
                ward.turn_on()
            elif role in before and role not in self._listed:
                ward.turn_off(Order.STOP_GRACEFULLY)

    def _changed(self) -> None:
        address = self.address("collector")
        if address and address != self._collector_address:
            self._issuer.follow_collector(address)
            self._send_logins()
        elif gridmanager := self.wards[GRIDMANAGER].child:  # It also asks the schedd.
            gridmanager.send_login(self._daemon_login(GRIDMANAGER))
        self._collector_address = address
        for listener in self.on_change:
            listener()

    async def _renew_logins(self) -> None:
        while True:
            await asyncio.sleep(DAEMON_TOKEN_SECONDS / 100)  # Often: a laptop's clock jumps.
            self._send_logins()

    def _send_logins(self) -> None:
        self._master.take_login(self._daemon_login("master"))
        for role, ward in self.wards.items():
            if ward.child:
                ward.child.send_login(self._daemon_login(role))

    def _daemon_login(self, role: str) -> Login:
        return self._with_addresses(self._issuer.daemon_login(role))

    def _with_addresses(self, login: Login) -> Login:
        login.addresses["master"] = self._master_address
        for role in _LISTENING:
            if self.address(role) or self.wards[role].is_expected_soon:
                login.addresses[role] = self.address(role)
        return login
