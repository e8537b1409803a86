"""How a daemon proves its name to another pool.

A name ends in a hash of its pool's CA and its machine, and the CA has signed the pool's papers.
So anybody can check a name, with no trust and no secret, and no pool can pose as another. What
the bearer may do is for the daemon that it calls to say.

A guest's token is `guest PAPERS TOKEN`. Between personal pools, the token of the called pool's
owner follows.
"""

import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from google.protobuf.message import DecodeError

from daemoncore.errors import DeniedError
from daemoncore.identity.caller import USER_ROLE, Caller
from daemoncore.identity.passes import GUEST, SEPARATOR, addressed, machine_id, pool_id
from daemoncore.identity.tokens import TokenChecker
from daemoncore.wire.lifeline_pb2 import Ally, Login, Papers

if TYPE_CHECKING:
    from daemoncore.identity.certificates import Signer

# What an ally can be given, and which of its daemons may then report to our collectors.
RIGHTS = {"flock": "schedd", "lend": "startd"}

_PREFIX = b"Kuntur papers\0"
_KEY_BYTES = 32


class Shown(NamedTuple):
    papers: Papers
    token: str
    sponsor: str


def sign_papers(signer: "Signer", token_key: bytes, ticket_key: bytes) -> Papers:
    return Papers(
        authority_pem=signer.pem,
        token_public_key=token_key,
        ticket_public_key=ticket_key,
        signature=signer.sign(_PREFIX + token_key + ticket_key),
    )


def check_papers(papers: Papers) -> None:
    keys = papers.token_public_key, papers.ticket_public_key
    if set(map(len, keys)) != {_KEY_BYTES} or not _is_signed(
        papers.authority_pem, _PREFIX + b"".join(keys), papers.signature
    ):
        raise DeniedError("the other pool's keys are not signed by its CA.")


def ally_with(login: Login, authority_pem: bytes) -> Ally | None:
    return next((a for a in login.allies if a.papers.authority_pem == authority_pem), None)


def is_name_of(name: str, authority_pem: bytes, machine: str) -> bool:
    """`machine` is empty in a personal pool."""
    return name.partition("@")[2] == machine_id(authority_pem, machine)


def guest_token(login: Login, machine: str, sponsor: str = "") -> str:
    """A shared pool's is good only on the machine with this id."""
    token = login.token
    if login.proof_key:
        token = addressed(token.rsplit(SEPARATOR, 2)[0], machine or "nowhere", login.proof_key)
    papers = urlsafe_b64encode(login.papers.SerializeToString()).decode()
    return f"{GUEST}{papers} {token} {sponsor}".rstrip()


def read_guest(token: str) -> Shown:
    """Nothing in it is checked yet."""
    try:
        papers, own, *rest = token.removeprefix(GUEST).split(" ", 2)
        return Shown(Papers.FromString(urlsafe_b64decode(papers)), own, "".join(rest))
    except (ValueError, DecodeError):
        raise DeniedError("the call has a malformed token.") from None


def identify_guest(
    shown: Shown, host: Login, revoked: Iterable[str] = (), *, is_under_way: bool
) -> Caller:
    """The daemon of another pool that calls `host`. It has no levels yet."""
    papers, pem = shown.papers, shown.papers.authority_pem
    check_papers(papers)
    clock = (lambda: 0.0) if is_under_way else time.time
    caller = TokenChecker(papers.token_public_key, clock, host.machine_id, revoked)(shown.token)
    is_daemon = caller.role != USER_ROLE and caller.name.startswith(f"{caller.role}@")
    if pem == host.authority_pem or not (
        is_daemon and is_name_of(caller.name, pem, caller.machine)
    ):
        raise DeniedError("only a daemon of another pool, under its own name, can be a guest.")
    ally = ally_with(host, pem)
    name = ally.name if ally else pool_id(pem)
    return Caller(caller.name, caller.role, frozenset(), caller.machine, pool=name, pool_pem=pem)


@lru_cache(maxsize=256)
def _is_signed(authority_pem: bytes, data: bytes, signature: bytes) -> bool:
    from daemoncore.identity.certificates import verify_signature

    try:
        verify_signature(authority_pem, data, signature)
    except (InvalidSignature, UnsupportedAlgorithm, ValueError):
        return False
    return True
