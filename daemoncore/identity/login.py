"""The login socket, where the kernel vouches for both ends and no secret is needed."""

import os
import pwd
import socket
import struct
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from daemoncore.errors import DeniedError
from daemoncore.wire.lifeline_pb2 import Login

PATIENCE_SECONDS = 1.2
_BUSY_SECONDS = 20  # A master that checks new settings, or whose machine is loaded, answers late.


@contextmanager
def short_name(path: Path) -> Iterator[str]:
    """A name for a socket file that fits in the kernel's 107 bytes, however long its folder's."""
    folder = os.open(path.parent, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def name_for_port(collector_port: int) -> str:
    """A pool's second login socket, for callers who know only its collector's address."""
    return f"\0kuntur-login-{collector_port}"


def peer_uid(connection: socket.socket) -> int:
    return _peer(connection)[1]


def _peer(connection: socket.socket) -> tuple[int, ...]:
    """Its process, account and group."""
    data = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
    return struct.unpack("iII", data)


def account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:  # Containers often run under a number that has no name.
        return f"uid{uid}"


def log_in(name: str, trusted_uids: Container[int] = ()) -> Login:
    """Raises OSError if nobody listens there. The caller's own account is always trusted."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(name)
        if (uid := peer_uid(connection)) != os.geteuid() and uid not in trusted_uids:
            raise DeniedError(refusal(uid))
        data = b"".join(iter(lambda: _hear(connection), b""))
    if not data:
        raise ConnectionResetError
    login = Login.FromString(data)
    if login.refusal:
        raise DeniedError(login.refusal)
    return login


def _hear(connection: socket.socket) -> bytes:
    give_up_at = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            return connection.recv(65536)
        except TimeoutError:
            if time.monotonic() > give_up_at or _is_suspended(_peer(connection)[0]):
                raise


def _is_suspended(pid: int) -> bool:
    from launcher.status import Status

    try:
        return Status.of(pid).is_suspended
    except OSError:  # It is hidden from this account.
        return False


def refusal(owner_uid: int) -> str:
    return (
        f"this is the personal pool of {account_name(owner_uid)}, and serves nobody else. "
        "Start your own with 'kuntur up'."
    )
