"""Under which account a job runs, on a machine whose daemons root has started."""

import hashlib
import logging
import os
import pwd
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from classad import ClassAd, typed
from condorfiles.config import Config
from condorfiles.errors import FileError
from daemoncore.wire.starters_pb2 import Begin
from launcher.accounts import LEAST_NAMELESS_ID, RefusedError, find_account, nameless
from startd.claims import ON_DEMAND_PREFIX, Claim

_LOOKUP_SECONDS = 10
_NOBODY = ""  # The launcher refuses it, so the job goes back to its queue.

_log = logging.getLogger(__name__)


def slot_account_ids(config: Config) -> range:
    first, _, last = (part.strip() for part in config.text("SLOT_ACCOUNT_IDS").partition("-"))
    are_numbers = first.isdecimal() and last.isdecimal()
    if are_numbers and LEAST_NAMELESS_ID <= int(first) <= int(last) < 2**32 - 1:
        return range(int(first), int(last) + 1)
    raise FileError(
        f"write SLOT_ACCOUNT_IDS as FIRST-LAST, with user ids from {LEAST_NAMELESS_ID} up.",
        config.place("SLOT_ACCOUNT_IDS"),
    )


class SlotAccounts:
    """A number for each user, and for good. What one leaves behind, no other can then read."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._by_user: dict[str, int] = {}
        with suppress(FileNotFoundError):
            for line in file.read_text(errors="replace").splitlines():
                uid, _, user = line.partition(" ")
                if uid.isdecimal():
                    self._by_user[user] = int(uid)

    def of(self, user: str, ids: range) -> str:
        user = ascii(user)[1:-1]
        if (uid := self._by_user.get(user)) and uid in ids:
            return nameless(uid)
        # At random, in effect, so that two pools on one machine don't choose the same.
        digest = hashlib.sha256(bytes(self._file) + user.encode()).digest()
        start, taken = int.from_bytes(digest) % len(ids), set(self._by_user.values())
        for uid in chain(ids[start:], ids[:start]):
            if uid not in taken and not _has_name(uid):
                self._by_user[user] = uid
                self._note(f"\n{uid} {user}")
                return nameless(uid)
        _log.error("No number is left for %s. Widen SLOT_ACCOUNT_IDS.", user)
        return _NOBODY

    def _note(self, line: str) -> None:
        try:
            with self._file.open("a") as file:
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            _log.warning("Can't write %s: %s", self._file, error.strerror)


class Accounts:
    def __init__(
        self, config: Callable[[], Config], slots: SlotAccounts, is_at: Callable[[str, str], bool]
    ) -> None:
        """`is_at` says whether a schedd has proved to be on the machine of that name."""
        self._config, self._slots, self._is_at = config, slots, is_at

    def choose(self, begin: Begin, job: ClassAd, claim: Claim | None = None) -> str:
        config, owner = self._config(), typed.text(job, "Owner")
        domain = typed.text(job, "User").rpartition("@")[2].lower()
        may = config.flag("STARTER_ALLOW_RUNAS_OWNER") and typed.flag(job, "RunAsOwner", True)
        # Another pool's word on who its users are counts for nothing here.
        pool = claim.origin.schedd if claim else ""
        if may and not pool and self._shares_domain(config, begin.schedd, job, domain):
            # Only a real account: a name that stands for a number could be another's slot account.
            if _look_up(owner).home:
                return owner
            uid = begin.run.owner_uid
            may_be_soft = config.flag("SOFT_UID_DOMAIN") and uid not in slot_account_ids(config)
            if may_be_soft and not _look_up(nameless(uid)).refusal:
                return nameless(uid)
        slot = begin.slot_name.partition("@")[0].upper()
        for knob in (f"{slot}_USER", f"{slot.partition('_')[0]}_USER"):
            if name := config.text(knob):
                if not (refusal := _look_up(name).refusal):
                    return name
                _log.warning("Not using %s, since %s.", knob, refusal)
        user = f"{pool} {owner}@{domain}" if pool else f"{owner}@{domain}"
        return self._slots.of(user, slot_account_ids(config))

    def _shares_domain(self, config: Config, schedd: str, job: ClassAd, domain: str) -> bool:
        if domain != config.text("UID_DOMAIN").lower():
            return False
        host = typed.text(job, "GlobalJobId").partition("#")[0].rpartition("@")[2].lower()
        if schedd.startswith(ON_DEMAND_PREFIX):
            # The host is that of the caller's credential. The central machine's tokens have none.
            is_near = host in ("", config.text("FULL_HOSTNAME").lower())
            return config.flag("TRUST_UID_DOMAIN") or is_near or f".{host}".endswith(f".{domain}")
        return (
            config.flag("TRUST_UID_DOMAIN")
            or self._is_at(schedd, config.text("FULL_HOSTNAME"))
            or (f".{host}".endswith(f".{domain}") and self._is_at(schedd, host))
        )


class _Found(NamedTuple):
    home: str = ""
    refusal: str = ""


def _look_up(name: str) -> _Found:
    return _look_up_anew(name, time.monotonic() // _LOOKUP_SECONDS)


@lru_cache(maxsize=256)
def _look_up_anew(name: str, _period: float) -> _Found:
    try:
        return _Found(home=find_account(name, os.geteuid()).home)
    except RefusedError as refusal:
        return _Found(refusal=str(refusal))


def _has_name(uid: int) -> bool:
    try:
        return bool(pwd.getpwuid(uid))
    except KeyError:
        return uid == os.geteuid()
