"""Asks a pool's registry to let this machine in, or to trust this pool."""

import ssl
from typing import Any

import grpc

from daemoncore.clients.handshake import shake_hands
from daemoncore.errors import DeniedError, PoolError, UnreachableError
from daemoncore.identity.certificates import carried_authority
from daemoncore.identity.invites import Invite, fingerprint
from daemoncore.network import split_address
from daemoncore.wire.channel import Endpoint, bearer, serialize, translate
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.registry_pb2 import (
    FollowRequest,
    Greeting,
    JoinRequest,
    LeaveRequest,
    Standing,
)

_PATIENCE_SECONDS = 15


class RegistryClient:
    """It exists only once the other side has proved to be the invite's pool."""

    def __init__(self, invite: Invite) -> None:
        authority_pem = carried_authority(_shake_hands(invite.address, None))
        if not authority_pem:
            raise PoolError(
                f"{invite.address} is not where a pool takes machines. Check the invite."
            )
        if fingerprint(authority_pem) != invite.fingerprint:
            raise DeniedError(
                f"the pool at {invite.address} is not the one that made this invite, so the "
                "secret was not sent. Check that the invite is copied right, or get a new one."
            )
        _shake_hands(
            invite.address, authority_pem
        )  # gRPC checks too, but doesn't say why it fails.
        self._endpoint = Endpoint(invite.address, "registry", authority_pem)

    def join(self, request: JoinRequest) -> Standing:
        standing: Standing = self._take_up("Join", request, Standing)
        return standing

    def befriend(self, greeting: Greeting) -> Greeting:
        answer: Greeting = self._take_up("Befriend", greeting, Greeting)
        if answer.papers.authority_pem != self._endpoint.authority_pem:
            raise DeniedError("the invite's pool has answered with another pool's keys.")
        return answer

    def knows(self, machine_secret: str) -> bool:
        """Whether this machine has joined, and has not been revoked."""
        request = FollowRequest(machine_secret=machine_secret)
        with self._endpoint.open() as channel:
            method: Any = channel.unary_stream("/kuntur.registry.Registry/Follow", serialize)
            try:
                next(method(request, _PATIENCE_SECONDS, bearer(f"machine {machine_secret}")))
            except grpc.RpcError as error:
                if isinstance(trouble := translate(error, "central machine"), DeniedError):
                    return False
                raise trouble from None
        return True

    def leave(self, machine_secret: str) -> None:
        request = LeaveRequest(machine_secret=machine_secret)
        self._call("Leave", request, Empty, f"machine {machine_secret}")

    def _take_up(self, name: str, request: JoinRequest | Greeting, reply_type: Any) -> Any:
        return self._call(name, request, reply_type, f"invite {request.invite_secret}")

    def _call(self, name: str, request: Any, reply_type: Any, token: str) -> Any:
        with self._endpoint.open() as channel:
            path = f"/kuntur.registry.Registry/{name}"
            method = channel.unary_unary(path, serialize, reply_type.FromString)
            try:
                return method(request, _PATIENCE_SECONDS, bearer(token))
            except grpc.RpcError as error:
                raise translate(error, "central machine") from None


def _shake_hands(address: str, authority_pem: bytes | None) -> bytes:
    try:
        return shake_hands(address, "registry", authority_pem, _PATIENCE_SECONDS)
    except ssl.SSLCertVerificationError as error:
        raise DeniedError(
            f"{address} can't prove that it is the invite's pool ({error.verify_message}), so "
            "the secret was not sent. Check both machines' clocks."
        ) from None
    except ssl.SSLError:
        return b""
    except OSError as error:
        port = split_address(address)[1]
        raise UnreachableError(
            f"can't reach {address}: {error.strerror or error}. Check that the "
            f"pool is running, and that its firewall lets port {port} in. The invite is unused."
        ) from None
