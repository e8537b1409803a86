"""Asks the central machine's master for invites and tokens."""

from collections.abc import Sequence

from daemoncore.clients.connection import Connection
from daemoncore.wire.channel import wire_text
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.credentials_pb2 import (
    Credential,
    CredentialList,
    InviteRequest,
    Issued,
    Revocation,
    TokenRequest,
)

_SERVICE = "/kuntur.Credentials"


class CredentialsClient:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def invite(self, roles: Sequence[str], seconds: float, uses: int, name_pattern: str) -> Issued:
        request = InviteRequest(
            roles=map(wire_text, roles),
            seconds=seconds,
            uses=uses,
            name_pattern=wire_text(name_pattern),
        )
        return self.connection.call(f"{_SERVICE}/Invite", request, Issued)

    def create_token(self, user: str, levels: Sequence[str], seconds: float) -> Issued:
        request = TokenRequest(user=wire_text(user), levels=map(wire_text, levels), seconds=seconds)
        return self.connection.call(f"{_SERVICE}/CreateToken", request, Issued)

    def credentials(self) -> Sequence[Credential]:
        return self.connection.call(f"{_SERVICE}/List", Empty(), CredentialList).credentials

    def revoke(self, which: str) -> Credential:
        request = Revocation(which=wire_text(which))
        return self.connection.call(f"{_SERVICE}/Revoke", request, Credential)
