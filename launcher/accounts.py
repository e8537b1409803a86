"""The accounts that the root launcher may become."""

import grp
import os
import pwd
import re
from contextlib import suppress
from typing import NamedTuple

LEAST_NAMELESS_ID = 1000  # Lower numbers are the system's, even while no account has them.
_NO_GROUP = 65534
_NO_ID = 2**32 - 1  # To the kernel, this means "leave it as it is".
_NAME = re.compile(r"\w[\w.@$-]{0,63}", re.ASCII)  # It becomes a folder's name.
_NAMELESS = re.compile(r"uid([1-9][0-9]{0,9})")

# Before an account's name: the starter is the schedd's, for local jobs. No name has a colon.
LOCAL_STARTER_PREFIX = "local:"


class RefusedError(Exception):
    """Its text is a clause, for a person to read."""


class Account(NamedTuple):
    name: str
    uid: int
    gid: int
    home: str = ""  # Empty for a number that the machine has no account for.

    def groups(self) -> list[int]:
        return os.getgrouplist(self.name, self.gid) if self.home else [self.gid]

    def become(self) -> None:
        """For good."""
        os.setgroups(self.groups())
        os.setresgid(self.gid, self.gid, self.gid)
        os.setresuid(self.uid, self.uid, self.uid)


def nameless(uid: int) -> str:
    return f"uid{uid}"


def find_account(name: str, service_uid: int) -> Account:
    """One that may have jobs: never root, and never the account that holds the pool's keys."""
    if not _NAME.fullmatch(name):
        raise RefusedError(f"{name!r} is not the name of an account")
    try:
        entry = pwd.getpwnam(name)
        account = Account(name, entry.pw_uid, entry.pw_gid, entry.pw_dir or "/")
    except KeyError:
        account = _find_nameless(name)
    if account.uid == 0:
        raise RefusedError("a shared pool runs nothing as root")
    if account.uid == service_uid:
        raise RefusedError(f"{name} is the pool's service account, which holds its keys")
    return account


def _find_nameless(name: str) -> Account:
    if not (found := _NAMELESS.fullmatch(name)) or not LEAST_NAMELESS_ID <= int(found[1]) < _NO_ID:
        raise RefusedError(f"this machine has no account {name}")
    uid = int(found[1])
    with suppress(KeyError):
        raise RefusedError(f"the number {uid} belongs to the account {pwd.getpwuid(uid).pw_name}")
    try:
        grp.getgrgid(uid)
    except KeyError:
        return Account(name, uid, uid)
    return Account(name, uid, _NO_GROUP)
