"""Scoped, expiring tokens. Checking one takes only the pool's public key.

A personal pool's token is one JWT. For a shared pool's, see passes.py and charters.py.
"""

import time
from base64 import urlsafe_b64decode
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from daemoncore.errors import DeniedError
from daemoncore.identity import jws
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.charters import Charter
from daemoncore.identity.passes import SEPARATOR, addressed
from daemoncore.wire.lifeline_pb2 import Login


def mint(key: Ed25519PrivateKey, caller: Caller, expires_at: float, **more: str) -> str:
    scope = " ".join(sorted(level.value for level in caller.levels))
    claims = {"sub": caller.name, "role": caller.role, "scope": scope, "exp": int(expires_at)}
    claims |= {"domain": caller.domain, "admin": caller.is_admin}
    return jws.sign(key, claims | more)


def mint_login(
    key: Ed25519PrivateKey,
    caller: Caller,
    expires_at: float,
    *,
    charter: str = "",
    serial: str = "",
) -> Login:
    """For a shared pool. `key` is the one that the charter names, or else the pool's."""
    proof = Ed25519PrivateKey.generate()
    bearer = proof.public_key().public_bytes_raw().hex()
    signed = charter + SEPARATOR + mint(key, caller, expires_at, bearer=bearer, serial=serial)
    proof_key = proof.private_bytes_raw()
    return Login(name=caller.name, token=addressed(signed, "", proof_key), proof_key=proof_key)


def sign_charter(key: Ed25519PrivateKey, charter: Charter, expires_at: float) -> str:
    claims = charter._asdict() | {"public_key": charter.public_key.hex(), "exp": int(expires_at)}
    return jws.sign(key, claims)


def stated_expiry(token: str) -> float:
    """For the bearer of a shared pool's token, who has no key to check it with."""
    try:
        return float(jws.unverified(token.split(SEPARATOR)[1])["exp"])
    except (LookupError, TypeError, ValueError):
        raise DeniedError("this is no token that 'kuntur token create' has made.") from None


class TokenChecker:
    def __init__(
        self,
        public_key: bytes,
        clock: Callable[[], float] = time.time,
        machine_id: str = "",
        revoked: Iterable[str] = (),
        pool_domain: str = "",
    ) -> None:
        """`machine_id` is that of the machine which checks, in a shared pool."""
        self._key = Ed25519PublicKey.from_public_bytes(public_key)
        self._clock, self._machine_id, self._revoked = clock, machine_id, frozenset(revoked)
        self._pool_domain = pool_domain
        self._verified = lru_cache(maxsize=1024)(self._verify)

    @classmethod
    def of(cls, login: Login, clock: Callable[[], float] = time.time) -> "TokenChecker":
        return cls(
            login.token_public_key, clock, login.machine_id, login.revoked, login.pool_domain
        )

    def __call__(self, token: str) -> Caller:
        caller, expires_at = self._verified(token)
        if self._clock() >= expires_at:
            raise DeniedError(f"the token of {caller.name} has expired. {self._remedy(caller)}")
        return caller

    def verify(self, token: str) -> Caller:
        """For a call that is under way, and may outlast its token but not a revocation."""
        return self._verified(token)[0]

    def _remedy(self, caller: Caller) -> str:
        if caller.machine:
            return (
                f"Check the clock of {caller.machine}, and whether its master reaches the central "
                "machine to renew it."
            )
        return "Make another with 'kuntur token create'." if self._machine_id else "Log in again."

    def _verify(self, token: str) -> tuple[Caller, float]:
        try:
            if self._machine_id:
                return self._verify_shared(token)
            claims = jws.verify(self._key, token)
            if "bearer" in claims:
                raise ValueError("a part of a shared pool's token")
            return _caller(claims), float(claims["exp"])
        except (InvalidSignature, AttributeError, KeyError, TypeError, ValueError):
            raise DeniedError("the call has no token that this pool has signed.") from None

    def _verify_shared(self, token: str) -> tuple[Caller, float]:
        signed_charter, signed_claims, audience, proof = token.split(SEPARATOR)
        if signed_charter:
            charter, expires_at = self._read_charter(signed_charter)
            machine_key = Ed25519PublicKey.from_public_bytes(charter.public_key)
            claims = jws.verify(machine_key, signed_claims)
            at_home = charter.machine_id == self._machine_id
            caller = charter.limit(_caller(claims), self._pool_domain, at_home=at_home)
            expires_at = min(expires_at, float(claims["exp"]))
        else:
            claims = jws.verify(self._key, signed_claims)
            caller, expires_at = _caller(claims), float(claims["exp"])
            if claims["serial"] in self._revoked:
                raise DeniedError(
                    f"the token {claims['serial']} of {caller.name} has been revoked. Make "
                    "another with 'kuntur token create'."
                )
        bearer = Ed25519PublicKey.from_public_bytes(bytes.fromhex(claims["bearer"]))
        bearer.verify(urlsafe_b64decode(proof), token.rpartition(SEPARATOR)[0].encode())
        if audience not in ("", self._machine_id):
            raise DeniedError(f"the token of {caller.name} was made out to another machine.")
        return caller, expires_at

    def _read_charter(self, signed: str) -> tuple[Charter, float]:
        claims = jws.verify(self._key, signed)
        key, roles = bytes.fromhex(claims["public_key"]), tuple(claims["roles"])
        charter = Charter(claims["serial"], claims["machine"], claims["machine_id"], roles, key)
        if charter.serial in self._revoked:
            raise DeniedError(
                f"the machine {charter.machine} has been revoked. To bring it back, stop it and "
                "run 'kuntur join' there with a new invite."
            )
        return charter, float(claims["exp"])


def _caller(claims: dict[str, Any]) -> Caller:
    name, role, domain = str(claims["sub"]), str(claims["role"]), str(claims["domain"])
    levels = frozenset(map(Level, claims["scope"].split()))
    return Caller(name, role, levels, domain=domain, is_admin=claims["admin"] is True)
