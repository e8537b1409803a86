"""The central machine's record of invites, machines and tokens. Secrets are kept only as hashes."""

import re
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from daemoncore.database import Database, Schema
from daemoncore.errors import DeniedError, RequestError
from daemoncore.identity.certificates import key_at_point
from daemoncore.identity.ephemeral import is_ephemeral
from daemoncore.identity.invites import new_secret
from daemoncore.identity.membership import CLOCK_SLACK_SECONDS
from daemoncore.identity.papers import RIGHTS
from daemoncore.wire.registry_pb2 import JoinRequest

INVITE, MACHINE, TOKEN = "invite", "machine", "token"
# What has ended stays this long: for `kuntur token list`, and for daemons whose clocks are behind.
KEPT_SECONDS = 7 * 24 * 3600

HOST_NAME = r"(?![0-9.]+$)[a-z0-9_][a-z0-9_.-]{0,252}"  # Nothing that could pass for an address.
_NEW_INVITE = "Get a new one with 'kuntur invite' on the central machine."
_SCHEMA = Schema(
    "a pool's registry",
    0x4B4E5247,
    [
        """
        CREATE TABLE credentials (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, rights TEXT NOT NULL,
            expires_at REAL NOT NULL, secret_hash BLOB UNIQUE, uses_left INTEGER NOT NULL,
            revoked INTEGER NOT NULL, token_key BLOB NOT NULL, certificate_key BLOB NOT NULL,
            collector_address TEXT NOT NULL
        );
        CREATE INDEX credentials_by_name ON credentials (lower(name));
        """
    ],
    "forget all tokens and revocations, and have every machine join again",
)


class Record(NamedTuple):
    id: str
    kind: str
    name: str  # A machine's, a token's user, or the pattern of names that an invite allows.
    rights: str  # Roles or levels, with spaces between them.
    expires_at: float  # For a machine: when the last of its grants does. It can still renew.
    secret_hash: bytes | None = None
    uses_left: int = 0
    revoked: bool = False
    token_key: bytes = b""
    certificate_key: bytes = b""
    collector_address: str = ""


class Registry:
    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._database = Database(path, _SCHEMA, None, sync=True)

    def invite(
        self, roles: Sequence[str], seconds: float, uses: int, name_pattern: str = ""
    ) -> tuple[Record, str]:
        secret, until, pattern = new_secret(), self._clock() + seconds, name_pattern.lower() or "*"
        record = Record(_new_id(), INVITE, pattern, " ".join(roles), until, _hash(secret), uses)
        self._store(record)
        return record, secret

    def token(self, user: str, levels: Sequence[str], seconds: float) -> Record:
        record = Record(_new_id(), TOKEN, user, " ".join(levels), self._clock() + seconds)
        self._store(record)
        return record

    def admit(self, request: JoinRequest, central_name: str) -> Record:
        """Uses the invite up only if the machine gets in."""
        if self._by_secret(MACHINE, request.machine_secret):  # Our answer was lost.
            return self.machine(request.machine_secret)
        invite, name = self._open_invite(request.invite_secret), request.name.lower()
        allowed = invite.rights.split()
        if RIGHTS.keys() & allowed:
            raise DeniedError(
                "the invite is for a whole pool. Take it up with 'kuntur trust accept'."
            )
        if others := sorted(set(request.roles) - set(allowed)):
            raise DeniedError(
                f"the invite is for the role {' and '.join(allowed)}, not {others[0]!r}. Leave "
                "out --role, or get another with 'kuntur invite --role'."
            )
        self._check_name(name, invite.name, central_name.lower())
        try:
            key_at_point(request.certificate_public_key)
            if len(request.token_public_key) != 32 or len(request.machine_secret) < 32:
                raise ValueError
            if self._by_secret(INVITE, request.machine_secret):  # It would replace that record.
                raise ValueError
        except ValueError:
            raise RequestError("the machine's keys are not valid.") from None
        machine = Record(
            _new_id(),
            MACHINE,
            request.name,
            " ".join(sorted(set(request.roles)) or allowed),
            self._clock(),
            _hash(request.machine_secret),
            token_key=request.token_public_key,
            certificate_key=request.certificate_public_key,
        )
        self._store(machine, invite._replace(uses_left=invite.uses_left - 1))
        return machine

    def pool_invite(self, secret: str) -> Record:
        invite = self._open_invite(secret)
        if not RIGHTS.keys() & invite.rights.split():
            raise DeniedError(
                "the invite is for a machine. Take it up with 'kuntur join', or get one for a pool "
                "with 'kuntur trust invite'."
            )
        return invite

    def check_invite(self, secret: str) -> Record:
        """Whether it is still good is for `admit` to say."""
        if invite := self._by_secret(INVITE, secret):
            return invite
        raise DeniedError(f"the pool does not know this invite. Is it mistyped? {_NEW_INVITE}")

    def machine(self, secret: str) -> Record:
        record = self._by_secret(MACHINE, secret)
        if record is None or record.revoked:
            raise DeniedError(
                f"{f'{record.name} has been revoked' if record else 'the machine is not known'}. "
                "To bring it back, stop it and run 'kuntur join' there with a new invite."
            )
        return record

    def dismiss(self, secret: str) -> Record:
        """Revoked and not forgotten, since its grant is still good."""
        machine = self.machine(secret)
        if not is_ephemeral(machine.name):
            raise RequestError(f"{machine.name} is not ephemeral. Use 'kuntur token revoke'.")
        self._store(machine._replace(revoked=True))
        return machine

    def update(self, *records: Record) -> None:
        self._store(*records)

    def forget(self, ids: Iterable[str]) -> None:
        self._write("DELETE FROM credentials WHERE id = ?", [(each,) for each in ids])

    def records(self) -> list[Record]:
        return self._select("1 ORDER BY kind, name, expires_at")

    def tokens_of(self, user: str) -> list[Record]:
        return self._select("name = ? AND kind = ? ORDER BY expires_at", user, TOKEN)

    def find(self, which: str) -> Record | None:
        """By its id, or a machine by its name."""
        found = self._select("id = ?", which) or self._machines_named(which)
        return found[0] if found else None

    def revoked(self) -> list[str]:
        """The serials of all that is revoked and may still be in use."""
        return [record.id for record in self._select("revoked AND kind != ? ORDER BY id", INVITE)]

    def banished(self) -> list[str]:
        """The names of machines that are revoked, and have not joined again."""
        gone = self._select("revoked AND kind = ?", MACHINE)
        return sorted({each.name for each in gone if not self._machines_named(each.name)})

    def collectors(self) -> list[str]:
        found = self._select("collector_address != '' AND NOT revoked ORDER BY name")
        return [record.collector_address for record in found]

    def forget_old(self) -> None:
        old = "expires_at < ? AND (revoked OR kind != ?)"
        values = (self._clock() - KEPT_SECONDS, MACHINE)
        if self._select(old, *values):
            self._write(f"DELETE FROM credentials WHERE {old}", [values])
        long_ago = self._clock() - CLOCK_SLACK_SECONDS
        away = self._select("kind = ? AND expires_at < ?", MACHINE, long_ago)
        if gone := [each.id for each in away if is_ephemeral(each.name)]:
            self.forget(gone)

    def _open_invite(self, secret: str) -> Record:
        invite = self.check_invite(secret)
        if invite.revoked:
            raise DeniedError(f"the invite has been revoked. {_NEW_INVITE}")
        if invite.uses_left <= 0:
            raise DeniedError(f"the invite has been used up. {_NEW_INVITE}")
        if self._clock() >= invite.expires_at:
            raise DeniedError(f"the invite has expired. {_NEW_INVITE}")
        return invite

    def _check_name(self, name: str, pattern: str, central_name: str) -> None:
        rename = "give this machine another name with NETWORK_HOSTNAME in a --config file"
        if not re.fullmatch(HOST_NAME, name):
            raise RequestError(f"{name[:80]!r} is not a host name. To join, {rename}.")
        if name.partition(".")[0] == "localhost":  # In ALLOW_*, that means each daemon's own.
            raise RequestError(f"every machine is called localhost. To join, {rename}.")
        if not fnmatchcase(name, pattern):
            raise DeniedError(f"the invite is for {pattern}, and this machine is {name}.")
        if name == central_name:
            raise RequestError(
                f"the name {name} is taken by the central machine. To join, {rename}."
            )
        if self._machines_named(name):
            raise RequestError(
                f"the name {name} is taken by a machine that has joined. If this one replaces it, "
                f"run 'kuntur token revoke {name}' on the central machine. Otherwise {rename}."
            )

    def _machines_named(self, name: str) -> list[Record]:
        return self._select("lower(name) = ? AND kind = ? AND NOT revoked", name.lower(), MACHINE)

    def _by_secret(self, kind: str, secret: str) -> Record | None:
        found = self._select("secret_hash = ? AND kind = ?", _hash(secret), kind)
        return found[0] if found else None

    def _select(self, condition: str, *values: Any) -> list[Record]:
        query = f"SELECT * FROM credentials WHERE {condition}"
        with self._database.reporting("read"):
            return [Record(*row) for row in self._database.connection.execute(query, values)]

    def _store(self, *records: Record) -> None:
        blanks = ", ".join("?" * len(Record._fields))
        self._write(f"INSERT OR REPLACE INTO credentials VALUES ({blanks})", records)

    def _write(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        self._database.write(lambda db: db.executemany(statement, rows), urgent=False)


def _new_id() -> str:
    return secrets.token_hex(6)


def _hash(secret: str) -> bytes:
    """Secrets are long and random, so a plain hash will do."""
    return sha256(secret.encode()).digest()
