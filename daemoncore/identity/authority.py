"""The pool's root of trust: its CA and signing keys, made at the first start."""

import secrets
import time
from pathlib import Path
from typing import TYPE_CHECKING

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from daemoncore.identity import tokens
from daemoncore.identity.caller import USER_ROLE, Caller
from daemoncore.identity.certificates import LONG_SECONDS, Signer, key_at_point, key_pem, new_key
from daemoncore.identity.charters import CENTRAL, USER_LEVELS, Charter, daemon_levels, daemons_of
from daemoncore.identity.key_files import reading_keys, save_keys
from daemoncore.identity.papers import sign_papers
from daemoncore.identity.passes import pool_id
from daemoncore.wire.channel import role_host
from daemoncore.wire.lifeline_pb2 import Login

if TYPE_CHECKING:
    from daemoncore.wire.registry_pb2 import Grant

USER_TOKEN_SECONDS = 3600
DAEMON_TOKEN_SECONDS = 30 * 24 * 3600

_IF_DAMAGED = (
    "Restore it, or delete it to make new keys; the queue is kept, but other machines must then "
    "join again."
)


class Authority:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            _create(path)
        with reading_keys(path, _IF_DAMAGED) as stored:
            self._signer = Signer.load(stored["certificate"], stored["certificate_key"])
            self._token_key = _signing_key(stored["token_key"])
            self._ticket_key = _signing_key(stored["ticket_key"])
        self.pem = self._signer.pem
        # Older keys come with a random id, under which their pool's jobs may be running.
        self._machine_id: str = stored.get("machine_id") or pool_id(self.pem)
        public = (
            key.public_key().public_bytes_raw() for key in (self._token_key, self._ticket_key)
        )
        self.papers = sign_papers(self._signer, *public)

    @property
    def ticket_private_key(self) -> bytes:
        return self._ticket_key.private_bytes_raw()

    def owner_login(self, account: str) -> Login:
        """For a personal pool."""
        return self._login(
            Caller(account, USER_ROLE, USER_LEVELS, is_admin=True), USER_TOKEN_SECONDS
        )

    def daemon_login(self, role: str) -> Login:
        """For a personal pool."""
        caller = Caller(f"{role}@{self._machine_id}", role, daemon_levels(role))
        login = self._login(caller, DAEMON_TOKEN_SECONDS)
        login.certificate_pem, login.certificate_key_pem = self._certify(role)
        login.token_public_key = self._token_key.public_key().public_bytes_raw()
        login.ticket_public_key = self._ticket_key.public_key().public_bytes_raw()
        if role == "negotiator":
            login.ticket_private_key = self.ticket_private_key
        if role == "schedd":
            login.shadow_certificate_pem, login.shadow_certificate_key_pem = self._certify("shadow")
        return login

    def grant(self, charter: Charter, certificate_key: bytes, now: float, until: float) -> "Grant":
        """For a machine of a shared pool, whose private keys stay with it."""
        from daemoncore.wire.registry_pb2 import Grant

        grant = Grant(
            name=charter.machine,
            roles=charter.roles,
            charter=tokens.sign_charter(self._token_key, charter, until),
            authority_pem=self.pem,
            token_public_key=self._token_key.public_key().public_bytes_raw(),
            ticket_public_key=self._ticket_key.public_key().public_bytes_raw(),
            granted_at=now,
            expires_at=until,
            papers=self.papers,
        )
        key = key_at_point(certificate_key)
        for role in daemons_of(charter.roles) - {"startd"}:  # It never listens.
            hosts = [role_host(role), f"{charter.machine_id}.{role_host(role)}"]
            if is_registry := role == "master" and CENTRAL in charter.roles:
                hosts.append(role_host("registry"))
            grant.certificates[role] = self._signer.certify(
                hosts, key, now, until, carries_authority=is_registry
            )
        return grant

    def portable_login(self, caller: Caller, serial: str, until: float) -> Login:
        """One that is good from any machine, until its serial is revoked."""
        login = tokens.mint_login(self._token_key, caller, until, serial=serial)
        login.authority_pem = self.pem
        return login

    def _login(self, caller: Caller, seconds: float) -> Login:
        return Login(
            name=caller.name,
            token=tokens.mint(self._token_key, caller, time.time() + seconds),
            token_lifetime_seconds=seconds,
            authority_pem=self.pem,
            papers=self.papers if self._machine_id == pool_id(self.pem) else None,
        )

    def _certify(self, role: str) -> tuple[bytes, bytes]:
        key, now = new_key(), time.time()
        pem = self._signer.certify([role_host(role)], key.public_key(), now, now + LONG_SECONDS)
        return pem, key_pem(key)


def _create(path: Path) -> None:
    signer = Signer.create(f"Kuntur pool {secrets.token_hex(6)}", time.time())
    stored = {
        "certificate": signer.pem.decode(),
        "certificate_key": key_pem(signer.key).decode(),
        "token_key": Ed25519PrivateKey.generate().private_bytes_raw().hex(),
        "ticket_key": Ed25519PrivateKey.generate().private_bytes_raw().hex(),
    }
    save_keys(path, stored)


def _signing_key(text: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(text))
