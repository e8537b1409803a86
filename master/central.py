"""The central machine of a shared pool: it alone has the pool's keys, and the registry."""

import asyncio
import logging
import time
from typing import TYPE_CHECKING

from condorfiles.config import Config
from daemoncore.collector_list import is_learned
from daemoncore.database import StoreError
from daemoncore.folder import PoolFolder
from daemoncore.identity.authority import Authority
from daemoncore.identity.charters import CENTRAL
from daemoncore.identity.membership import membership_file
from daemoncore.identity.passes import machine_id
from daemoncore.network import listed_collectors, port_of, split_address
from daemoncore.wire import credentials_pb2, pilot_invites_pb2, registry_pb2, trust_pb2
from daemoncore.wire.lifeline_pb2 import Login
from daemoncore.wire.registry_pb2 import Standing
from daemoncore.wire.server import Server
from master.allies import Allies
from master.credentials_service import CredentialsService
from master.diplomacy import Diplomacy
from master.pilot_invites import PilotInvites
from master.registry import MACHINE, Record, Registry
from master.registry_service import RegistryService
from master.sharing import SharedIssuer
from master.trust_service import TrustService

if TYPE_CHECKING:
    from daemoncore.daemon import Daemon
    from daemoncore.identity.gate import Gate

_log = logging.getLogger(__name__)


class CentralIssuer(SharedIssuer):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        folder = PoolFolder.of(config)
        if not membership_file(folder).exists():
            self.membership.save()
        self._name = config.text("FULL_HOSTNAME")
        self._collector_address = ""
        self._authority = Authority(folder.credentials)
        self._registry = Registry(folder.private / "registry.sqlite")
        allies = Allies(folder.private / "allies.json", self._name, self._authority.pem)
        self._diplomacy = Diplomacy(allies, self._name, self._authority.papers, self._announce)
        self._service = RegistryService(
            self._registry, self._authority, self._name, self._announce, self._diplomacy
        )
        self._server = Server()
        self._announce()

    def daemon_login(self, role: str) -> Login:
        login = super().daemon_login(role)
        if role == "negotiator":
            login.ticket_private_key = self._authority.ticket_private_key
        return login

    def attach(self, master: "Daemon", own_server: Server, gate: "Gate") -> None:
        super().attach(master, own_server, gate)
        address = self._server.listen(master.login, port_of(self.config, "REGISTRY_PORT"))
        self._server.add(registry_pb2, self._service, self._service.authenticate)
        self._server.follow(master)
        credentials = CredentialsService(
            master, self._registry, self._authority, address, self._announce
        )
        own_server.add_public(credentials_pb2, credentials, gate)
        pilots = PilotInvites(self._registry, address, self._authority.pem, self._announce)
        own_server.add_public(pilot_invites_pb2, pilots, gate)
        own_server.add_public(trust_pb2, TrustService(credentials, self._diplomacy), gate)
        self._diplomacy.start(master.spawn)
        master.spawn(self._serve())

    def reconfigure(self, config: Config) -> None:
        self.config = config
        self._announce()
        self.changed()

    def follow_collector(self, address: str) -> None:
        if address != self._collector_address:
            self._collector_address = address
            self._announce()

    async def _serve(self) -> None:
        await self._server.start()
        while True:
            # Often, since the clock may jump.
            await asyncio.sleep(min(60, self._service.renewal_seconds))
            try:
                self._registry.forget_old()
            except StoreError as error:
                _log.warning("%s", error)
            self._announce()

    def _announce(self) -> None:
        """Tells all machines, and this one's daemons, of whatever has changed."""
        banished = [machine_id(self._authority.pem, name) for name in self._registry.banished()]
        news = Standing(
            revoked=[*self._registry.revoked(), *banished],
            collectors=self._collectors(),
            uid_domain=self.config.text("UID_DOMAIN"),
            allies=[stored.ally for stored in self._diplomacy.allies],
        )
        self._diplomacy.announce(news)
        self._service.announce(news, self.config.number("CREDENTIAL_LIFETIME"))
        own = Standing()
        own.CopyFrom(news)
        if self._service.is_due(self.membership.granted_at):
            own.grant.CopyFrom(self._service.grant(self._own_record()))
        if self.membership.take(own):
            self.changed()

    def _own_record(self) -> Record:
        keys = self.membership.application(self._name, [])
        record = Record(CENTRAL, MACHINE, self._name, CENTRAL, time.time())
        return record._replace(
            token_key=keys.token_public_key, certificate_key=keys.certificate_public_key
        )

    def _collectors(self) -> list[str]:
        fixed = [each for each in listed_collectors(self.config) if split_address(each)[1] != "0"]
        own = fixed or list(filter(None, [self._collector_address]))
        joined = self._registry.collectors() if is_learned(self.config, "COLLECTOR_HOST") else []
        return list(dict.fromkeys([*own, *joined]))
