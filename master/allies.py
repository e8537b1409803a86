"""The other pools that this one trusts, as its central machine keeps them."""

import hmac
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path

from google.protobuf.message import DecodeError

from daemoncore.errors import DeniedError, PoolError, RequestError
from daemoncore.identity.invites import ADDRESS
from daemoncore.identity.key_files import reading_keys, save_keys
from daemoncore.identity.papers import RIGHTS, check_papers
from daemoncore.identity.passes import pool_id
from daemoncore.wire.registry_pb2 import Greeting, StoredAlly
from master.registry import HOST_NAME

# Every daemon of the pool holds each ally's revocations.
_MOST_REVOKED = 20_000
_MOST_COLLECTORS = 16
_IF_DAMAGED = "Restore it, or delete it and exchange invites with the other pools again."


def checked_rights(words: Iterable[str]) -> list[str]:
    """Each word may be a list with commas."""
    rights = {right.strip().lower() for word in words for right in word.split(",")}
    if unknown := sorted(rights - RIGHTS.keys()):
        raise RequestError(f"there is no right {unknown[0]!r}. Choose from {', '.join(RIGHTS)}.")
    return sorted(rights)


def id_of(stored: StoredAlly) -> str:
    return pool_id(stored.ally.papers.authority_pem)


class Allies:
    def __init__(self, path: Path, own_name: str, own_pem: bytes) -> None:
        self._path, self._own_name, self._own_pem = path, own_name.lower(), own_pem
        self._by_id: dict[str, StoredAlly] = {}
        if path.exists():
            with reading_keys(path, _IF_DAMAGED) as file:
                try:
                    kept = [StoredAlly.FromString(b64decode(each)) for each in file["allies"]]
                except DecodeError as error:
                    raise ValueError(error) from None
            self._by_id = {id_of(each): each for each in kept}

    def __iter__(self) -> Iterator[StoredAlly]:
        return iter(sorted(self._by_id.values(), key=lambda each: each.ally.name))

    def get(self, pool: str) -> StoredAlly | None:
        return self._by_id.get(pool)

    def named(self, which: str) -> StoredAlly | None:
        return next((each for each in self if which.lower() in (each.ally.name, id_of(each))), None)

    def calling(self, secret: str) -> StoredAlly:
        for each in self:
            if hmac.compare_digest(each.secret_hash, secret_hash(secret)):
                return each
        raise DeniedError("it has withdrawn its trust in this pool.")

    def draft(self, greeting: Greeting) -> StoredAlly:
        """What would be kept of the pool that says this, with all that is kept already."""
        check_papers(greeting.papers)
        name, pem = greeting.name.lower(), greeting.papers.authority_pem
        if pem == self._own_pem:
            raise RequestError("the invite is this pool's own. Run the line in the other pool.")
        if not re.fullmatch(HOST_NAME, name) or name.partition(".")[0] == "localhost":
            raise RequestError(f"{name[:80]!r} won't do as the name of a pool's central machine.")
        if name == self._own_name:
            raise RequestError(
                f"both central machines are called {name}. Give one another NETWORK_HOSTNAME."
            )
        if (namesake := self.named(name)) and id_of(namesake) != pool_id(pem):
            raise RequestError(
                f"{self._own_name} trusts another pool called {name}. If this one replaces it, "
                f"run 'kuntur trust withdraw {name}' there."
            )
        stored = with_news(self.get(pool_id(pem)) or StoredAlly(), greeting)
        stored.ally.name = name
        stored.ally.papers.CopyFrom(greeting.papers)
        return stored

    def put(self, stored: StoredAlly) -> bool:
        """Says whether anything has changed."""
        is_new = stored != self.get(id_of(stored))
        if is_new:
            self._save(self._by_id | {id_of(stored): stored})
        return is_new

    def remove(self, stored: StoredAlly) -> None:
        self._save({pool: each for pool, each in self._by_id.items() if pool != id_of(stored)})

    def _save(self, by_id: dict[str, StoredAlly]) -> None:
        packed = [b64encode(each.SerializeToString()).decode() for each in by_id.values()]
        try:
            save_keys(self._path, {"allies": packed})
        except OSError as error:
            raise PoolError(f"can't write {self._path}: {error.strerror}.") from None
        self._by_id = by_id


def with_news(old: StoredAlly, greeting: Greeting) -> StoredAlly:
    """A copy. Its keys, its name and its rights here are not for the other pool to change."""
    stored = StoredAlly()
    stored.CopyFrom(old)
    revoked = [each for each in greeting.revoked if re.fullmatch(r"[0-9a-f]{1,32}", each)]
    stored.ally.revoked[:] = revoked[:_MOST_REVOKED]
    stored.rights_there[:] = sorted(RIGHTS.keys() & greeting.rights)
    listed = greeting.collectors[:_MOST_COLLECTORS]
    stored.collectors[:] = [each for each in listed if re.fullmatch(ADDRESS, each[:300])]
    return stored


def secret_hash(secret: str) -> bytes:
    return sha256(secret.encode()).digest()
