"""A machine's place in a shared pool: its own keys, and what the pool has signed for them."""

import secrets
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from google.protobuf.message import DecodeError

from daemoncore.folder import PoolFolder
from daemoncore.identity.authority import USER_TOKEN_SECONDS
from daemoncore.identity.caller import USER_ROLE, Caller
from daemoncore.identity.certificates import key_pem, load_key, new_key, public_point
from daemoncore.identity.charters import USER_LEVELS, daemon_levels
from daemoncore.identity.key_files import reading_keys, save_keys
from daemoncore.identity.passes import machine_id
from daemoncore.identity.tokens import mint_login
from daemoncore.wire.lifeline_pb2 import Login
from daemoncore.wire.registry_pb2 import JoinRequest, Standing

# A user's token lasts this much longer than it is used, for a daemon whose clock is ahead.
CLOCK_SLACK_SECONDS = 24 * 3600

_IF_DAMAGED = "Restore it, or delete it. A machine that has joined must then join again."


def membership_file(folder: PoolFolder) -> Path:
    return folder.private / "machine.json"


class Membership:
    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        """Makes new keys if there is no file. Nothing is written before `save`."""
        self._path, self._clock = path, clock
        self.standing = Standing()
        if not path.exists():
            self.replace_keys()
            return
        with reading_keys(path, _IF_DAMAGED) as stored:
            self.secret: str = stored["secret"]
            self._token_key = Ed25519PrivateKey.from_private_bytes(
                bytes.fromhex(stored["token_key"])
            )
            self._certificate_key = load_key(stored["certificate_key"])
            try:
                self.standing.ParseFromString(b64decode(stored["standing"], validate=True))
            except DecodeError as error:
                raise ValueError(error) from None

    @property
    def has_joined(self) -> bool:
        return self.standing.HasField("grant")

    @property
    def granted_at(self) -> float:
        """A grant that lacks the pool's papers is due for renewal."""
        grant = self.standing.grant
        return grant.granted_at if grant.HasField("papers") else 0

    def replace_keys(self) -> None:
        self.secret = secrets.token_urlsafe(32)
        self._token_key, self._certificate_key = Ed25519PrivateKey.generate(), new_key()

    def application(self, name: str, roles: Sequence[str], invite_secret: str = "") -> JoinRequest:
        return JoinRequest(
            invite_secret=invite_secret,
            name=name,
            roles=roles,
            machine_secret=self.secret,
            token_public_key=self._token_key.public_key().public_bytes_raw(),
            certificate_public_key=public_point(self._certificate_key),
        )

    def take(self, news: Standing) -> bool:
        """Says whether anything has changed."""
        standing = Standing(grant=None if news.HasField("grant") else self.standing.grant)
        standing.MergeFrom(news)
        before, self.standing = self.standing, standing
        return before != standing

    def save(self) -> None:
        stored = {
            "secret": self.secret,
            "token_key": self._token_key.private_bytes_raw().hex(),
            "certificate_key": key_pem(self._certificate_key).decode(),
            "standing": b64encode(self.standing.SerializeToString()).decode(),
        }
        save_keys(self._path, stored)

    def user_login(self, account: str, domain: str, *, is_admin: bool) -> Login:
        if self._clock() >= (ended_at := self.standing.grant.expires_at):
            return Login(
                refusal=f"this machine's credentials ran out on {time.ctime(ended_at)}. They renew "
                "once its master reaches the central machine: see MasterLog, and check the clock."
            )
        caller = Caller(account, USER_ROLE, USER_LEVELS, domain=domain, is_admin=is_admin)
        login = self._login(caller, self._clock() + USER_TOKEN_SECONDS + CLOCK_SLACK_SECONDS)
        login.token_lifetime_seconds = USER_TOKEN_SECONDS
        return login

    def daemon_login(self, role: str) -> Login:
        grant = self.standing.grant
        name = f"{role}@{machine_id(grant.authority_pem, grant.name)}"
        login = self._login(Caller(name, role, daemon_levels(role)), grant.expires_at)
        login.token_lifetime_seconds = grant.expires_at - grant.granted_at
        login.token_public_key = grant.token_public_key
        login.ticket_public_key = grant.ticket_public_key
        login.pool_domain = self.standing.uid_domain
        login.revoked.extend(self.standing.revoked)
        login.papers.CopyFrom(grant.papers)
        login.allies.extend(self.standing.allies)
        if role in grant.certificates:
            login.certificate_pem = grant.certificates[role]
            login.certificate_key_pem = key_pem(self._certificate_key)
        return login

    def _login(self, caller: Caller, expires_at: float) -> Login:
        grant = self.standing.grant
        login = mint_login(self._token_key, caller, expires_at, charter=grant.charter)
        login.authority_pem = grant.authority_pem
        login.machine_id = machine_id(grant.authority_pem, grant.name)
        return login
