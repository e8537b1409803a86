"""Tokens that their receiver can't use again elsewhere.

In a shared pool a token is CHARTER~CLAIMS~AUDIENCE~PROOF. The claims name a key of the bearer's,
with which it signs the audience. A login's own token has an empty audience, is good everywhere,
and goes only to the bearer's machine, the collectors and the negotiator. Any other machine gets
a pass that is good there alone.
"""

from base64 import urlsafe_b64encode

from daemoncore.wire.lifeline_pb2 import Login

SEPARATOR = "~"
GUEST = "guest "  # Begins a token that is shown to another pool. See papers.py.


def machine_id(authority_pem: bytes, host_name: str) -> str:
    """What follows the @ in the names of a shared pool's daemons, and is in their certificates."""
    from hashlib import sha256

    return sha256(authority_pem + host_name.lower().encode(errors="replace")).hexdigest()[:20]


def pool_id(authority_pem: bytes) -> str:
    """A personal pool's daemons have it after the @."""
    return machine_id(authority_pem, "")


def peer_id(login: Login, daemon_name: str) -> str:
    """The machine of the daemon ROLE@ID, or nothing in a personal pool."""
    return daemon_name.partition("@")[2] if login.proof_key else ""


def token_for(login: Login, machine: str) -> str:
    """The token to show to the machine with this id."""
    if not login.proof_key or machine in ("", login.machine_id):
        return login.token
    return addressed(login.token.rsplit(SEPARATOR, 2)[0], machine, login.proof_key)


def addressed(signed: str, audience: str, proof_key: bytes) -> str:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    text = f"{signed}{SEPARATOR}{audience}"
    proof = Ed25519PrivateKey.from_private_bytes(proof_key).sign(text.encode())
    return f"{text}{SEPARATOR}{urlsafe_b64encode(proof).decode()}"
