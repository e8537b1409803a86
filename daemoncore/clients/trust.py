"""Asks the central machine's master to trust other pools, or to stop."""

from collections.abc import Sequence

from daemoncore.clients.connection import Connection
from daemoncore.wire.channel import wire_text
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.credentials_pb2 import InviteRequest, Issued, Revocation
from daemoncore.wire.trust_pb2 import Acceptance, Alliance, Alliances

_SERVICE = "/kuntur.Trust"


class TrustClient:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def invite(self, rights: Sequence[str], seconds: float, name_pattern: str) -> Issued:
        request = InviteRequest(
            roles=map(wire_text, rights),
            seconds=seconds,
            uses=1,
            name_pattern=wire_text(name_pattern),
        )
        return self._connection.call(f"{_SERVICE}/Invite", request, Issued)

    def accept(self, invite: str, rights: Sequence[str], name_pattern: str) -> Alliance:
        request = Acceptance(
            invite=invite, rights=map(wire_text, rights), name_pattern=wire_text(name_pattern)
        )
        return self._connection.call(f"{_SERVICE}/Accept", request, Alliance)

    def alliances(self) -> Sequence[Alliance]:
        return self._connection.call(f"{_SERVICE}/List", Empty(), Alliances).alliances

    def withdraw(self, which: str) -> Alliance:
        request = Revocation(which=wire_text(which))
        return self._connection.call(f"{_SERVICE}/Withdraw", request, Alliance)
