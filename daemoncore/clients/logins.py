"""Where a program gets its login: from a token file, or from the master of this machine."""

import os
import time
from contextlib import suppress

from condorfiles.config import Config
from daemoncore import locks
from daemoncore.errors import DeniedError, NoPoolError, UnreachableError
from daemoncore.folder import PoolFolder
from daemoncore.identity.login import log_in, name_for_port, refusal, short_name
from daemoncore.wire.lifeline_pb2 import Login

_MASTER_RESTART_SECONDS = 20


def find_login(config: Config, pool: str | None, token_file: str = "") -> Login:
    """With `pool`, the login's collector is the one at that address."""
    if path := token_file or config.text("TOKEN_FILE"):
        from daemoncore.identity.token_files import read_token

        login = read_token(path)
    elif pool and not config.flag("SHARED_POOL"):
        return _by_port(config, pool)
    else:
        login = _by_folder(config)
    if pool:
        from daemoncore.network import join_address

        login.collectors[:] = [join_address(*_host_and_port(config, pool))]
        login.addresses.pop("collector", None)
    return login


def _by_folder(config: Config) -> Login:
    folder = PoolFolder.of(config)
    try:
        return _log_in_patiently(folder, is_shared=config.flag("SHARED_POOL"))
    except TimeoutError:
        raise UnreachableError(
            f"the pool in {folder.path} does not answer. Its master may be suspended; "
            "'kuntur down' and 'kuntur up' restart it."
        ) from None
    except PermissionError:
        raise DeniedError(refusal(os.stat(folder.path).st_uid)) from None
    except OSError:
        pass
    from shlex import quote

    start = f"kuntur up --dir {quote(str(folder.path))}"
    if config.flag("SHARED_POOL"):
        who = "Start it" if config.flag("OWNER_ONLY_POOL") else "Its administrator starts it"
        raise NoPoolError(f"the pool is not running on this machine. {who} with: {start}")
    if not os.environ.get("CONDOR_CONFIG"):
        raise NoPoolError("no pool is running. Start one with 'kuntur up'.")
    if folder.credentials.exists():
        raise NoPoolError(f"the pool is not running. Start it with: {start}")
    raise NoPoolError(
        f"no Kuntur pool is running for CONDOR_CONFIG={os.environ['CONDOR_CONFIG']}. "
        "Unset that variable, and start a pool with 'kuntur up'."
    )


def _by_port(config: Config, pool: str) -> Login:
    host, port = _host_and_port(config, pool)
    with_token = (
        "For a shared pool, get a token with 'kuntur token create' on its central machine, and "
        "set _CONDOR_TOKEN_FILE to the file that holds it."
    )
    here = ("localhost", config.text("FULL_HOSTNAME"), config.text("HOSTNAME"))
    if not (host.startswith("127.") or host.lower() in map(str.lower, here)):
        raise UnreachableError(
            f"can't use the pool at {pool}: it is not on this machine. {with_token}"
        )
    try:
        return log_in(name_for_port(port))
    except OSError:
        raise NoPoolError(
            f"no pool is running at {pool}. Start one with 'kuntur up', which prints "
            f"its address. {with_token}"
        ) from None


def _host_and_port(config: Config, pool: str) -> tuple[str, int]:
    from daemoncore.network import split_address

    host, port = split_address(pool)
    port = port or str(config.integer("COLLECTOR_PORT"))
    if not (host and port.isascii() and port.isdigit() and len(port) < 6 and int(port) < 2**16):
        raise NoPoolError(f"no pool is running at {pool}. Write its address as HOST or HOST:PORT.")
    return host, int(port)


def _log_in_patiently(folder: PoolFolder, *, is_shared: bool) -> Login:
    give_up_at = time.monotonic() + _MASTER_RESTART_SECONDS
    while True:
        try:
            keepers = (0, os.stat(folder.private).st_uid) if is_shared else ()
            with short_name(folder.login_socket) as name:
                return log_in(name, keepers)
        except (ConnectionError, FileNotFoundError):
            if time.monotonic() > give_up_at or not _has_master(folder):
                raise
        time.sleep(0.02)


def _has_master(folder: PoolFolder) -> bool:
    """One that holds its lock and does not listen is starting or stopping."""
    with suppress(PermissionError):
        return locks.holder(folder.lock("master")) is not None
    try:
        return os.path.exists(f"/proc/{int(folder.master_pid.read_text())}")
    except (OSError, ValueError):
        return False
