"""What root does before a shared pool's master starts as the service account."""

import os
import pwd
import socket
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import launcher
from condorfiles.config import Config
from condorfiles.errors import FileError
from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from launcher.accounts import Account, RefusedError, nameless
from launcher.enclosures import note_sites
from launcher.premises import ACCOUNTS, Premises, open_trusted

_NAMES = ("kuntur", "condor")
_ID_MAP = Path("/proc/self/uid_map")
_NOBODY = 65534
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
_SHARED_WITH_SERVICE = 0o1775  # Sticky: the service account can add files, but not replace root's.
_ONLY_TO_PASS = 0o1771
# Root's other variables may hold secrets, and users can read those of their shadows and starters.
_PASSED_ON = frozenset({
    "PATH", "LANG", "TZ", "CONDOR_CONFIG", "GRPC_ENABLE_FORK_SUPPORT", "PYTHONPATH",
    "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "http_proxy", "https_proxy", "no_proxy",
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
})  # fmt: skip
_TRIAL = """\
import importlib.util, sys
for name in sys.argv[1:]:
    if not (spec := importlib.util.find_spec(name)) or not spec.origin:
        sys.exit(f"it can't import {name}")
    open(spec.origin).close()
"""


def service_account(config: Config) -> Account:
    given, place = config.text("CONDOR_IDS"), config.place("CONDOR_IDS")
    uid, _, gid = given.partition(".")
    if uid.isdecimal() and gid.isdecimal() and max(int(uid), int(gid)) < 2**32 - 1:
        account = Account(nameless(int(uid)), int(uid), int(gid))
        with suppress(KeyError):
            entry = pwd.getpwuid(account.uid)
            account = account._replace(name=entry.pw_name, home=entry.pw_dir or "/")
    elif named := next(filter(None, map(_named, [given] if given else _NAMES)), None):
        account = named
    elif given:
        raise FileError(f"CONDOR_IDS = {given} is neither UID.GID nor an account's name.", place)
    else:
        raise PoolError(
            "a shared pool's daemons need an account of their own. Make one with "
            "'useradd --system --user-group kuntur', or name another in CONDOR_IDS."
        )
    if not (account.uid and account.gid):
        raise FileError("CONDOR_IDS may name neither root nor its group.", place)
    return account


def prepare(config: Config, root: Path, service: Account) -> Premises:
    """Gives the folders their owners and modes, or says why other accounts can't use them."""
    _try_python(service)
    folder = PoolFolder.of(config)
    pool = folder.path.resolve()
    log, spool, execute = (pool / config.path(knob) for knob in ("LOG", "SPOOL", "EXECUTE"))
    try:
        _share(pool, pool, service, _SHARED_WITH_SERVICE)
        _share(spool, pool, service, _ONLY_TO_PASS)
        _share(execute, pool, service, 0o755)
        for path in (pool / folder.private.name, log):
            _give(path, pool, service)
    except RefusedError as refusal:
        raise PoolError(
            f"{refusal}, so a shared pool can't trust it. Use a folder such as /var/lib/kuntur."
        ) from None
    for source in (root, *map(Path, config.sources)):
        if source.is_file():
            _publish(source.resolve(), pool)
    _check_slot_ids(config)
    note_sites(str(pool), config.text("BASE_CGROUP"))
    return Premises(service.uid, str(pool), str(_located(spool)), str(_located(execute)))


def open_log(path: Path, service: Account) -> BinaryIO:
    """As the service account, which may have put a link there."""
    gid = os.getegid()
    os.setegid(service.gid)
    os.seteuid(service.uid)
    try:
        return open(os.open(path, _APPEND, 0o600), "ab")
    finally:
        os.seteuid(0)
        os.setegid(gid)


def start_launcher(premises: Premises, environment: dict[str, str], log: int) -> socket.socket:
    """It lasts as long as any process holds the socket that is returned."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    program = os.path.join(launcher.__path__[0], "root.py")
    with theirs:
        subprocess.run(
            [sys.executable, "-I", "-S", program, *map(str, premises)],
            stdin=theirs.fileno(),
            stdout=log,
            stderr=log,
            env={
                name: value
                for name, value in environment.items()
                if name in _PASSED_ON or name.upper().startswith(("_CONDOR_", "LC_"))
            },
            start_new_session=True,
            check=False,
        )
    return ours


def _named(name: str) -> Account | None:
    try:
        entry = pwd.getpwnam(name)
    except KeyError:
        return None
    return Account(name, entry.pw_uid, entry.pw_gid, entry.pw_dir or "/")


def _try_python(service: Account) -> None:
    stranger = _NOBODY - (service.uid == _NOBODY)
    command = [sys.executable, "-P", "-s", "-c", _TRIAL, "master", "starter", "grpc", "msgpack"]
    try:
        done = subprocess.run(
            command, user=stranger, group=stranger, extra_groups=[], cwd="/", capture_output=True
        )
    except OSError as error:
        why = f"{os.path.realpath(sys.executable)}: {error.strerror}"
    else:
        if not done.returncode:
            return
        why = os.fsdecode(done.stderr).strip().rpartition("\n")[2]
    raise PoolError(
        f"other accounts can't run this Python ({why}), and a shared pool runs as them. Install "
        "Kuntur where all can read it, with the system's Python: python3 -m venv /opt/kuntur."
    )


def _check_slot_ids(config: Config) -> None:
    """A container may have only 65,536 user ids."""
    last = config.text("SLOT_ACCOUNT_IDS").rpartition("-")[2].strip()
    with suppress(OSError, ValueError):
        rows = [list(map(int, row.split())) for row in _ID_MAP.read_text().splitlines()]
        if not any(first <= int(last) < first + count for first, _, count in rows):
            print(
                f"WARNING: the user id {last} does not exist here, so jobs from other UID_DOMAINs "
                "can't run. Set SLOT_ACCOUNT_IDS to free ids, such as 60600-61100.",
                file=sys.stderr,
            )


def _located(path: Path) -> Path:
    """With links followed, unless the last one is not root's."""
    path = path.parent.resolve() / path.name
    return path.resolve() if path.is_symlink() and not path.lstat().st_uid else path


@contextmanager
def _take(path: Path, pool: Path, service: Account) -> Iterator[int]:
    """Opens a folder that is the pool's to arrange, and makes it if need be."""
    path = _located(path)
    for missing in reversed([each for each in path.parents if not each.exists()]):
        missing.mkdir()
        missing.chmod(0o755)
    parent = open_trusted(str(path.parent))
    try:
        with suppress(FileExistsError):
            os.mkdir(path.name, 0o700, dir_fd=parent)
        folder = os.open(path.name, _FOLDER, dir_fd=parent)
    except NotADirectoryError:
        raise RefusedError(f"{path} is no folder, or a link that is not root's") from None
    finally:
        os.close(parent)
    try:
        status = os.fstat(folder)
        if status.st_uid not in (0, service.uid):
            raise PoolError(
                f"{path} belongs to uid {status.st_uid}, so a shared pool can't trust it. Use a "
                "new folder. If that was the pool's account before, name it in CONDOR_IDS."
            )
        was_taken = service.uid == status.st_uid or service.gid == status.st_gid
        if not (path.is_relative_to(pool) or was_taken) and os.listdir(folder):
            raise PoolError(
                f"{path} has other files, and a shared pool would change their owner. "
                "Give LOG, SPOOL and EXECUTE folders of their own."
            )
        yield folder
    finally:
        os.close(folder)


def _share(path: Path, pool: Path, service: Account, mode: int) -> None:
    """A folder of root's, in which each account gets one of its own."""
    with _take(path, pool, service) as folder:
        for above in _located(path).parents:
            if not above.stat().st_mode & stat.S_IXOTH:
                raise PoolError(
                    f"other accounts can't reach {path}, since they can't enter {above}. "
                    "Give --dir a folder such as /var/lib/kuntur."
                )
        os.fchown(folder, 0, service.gid)
        if mode == _ONLY_TO_PASS:
            _hand_over(folder, service)
        os.fchmod(folder, mode)
        with suppress(FileExistsError):
            os.mkdir(ACCOUNTS, dir_fd=folder)
    accounts = open_trusted(f"{_located(path)}/{ACCOUNTS}")
    os.fchmod(accounts, 0o755)
    os.close(accounts)


def _give(path: Path, pool: Path, service: Account) -> None:
    with _take(path, pool, service) as folder:
        os.fchown(folder, service.uid, service.gid)
        os.fchmod(folder, 0o700)
        _hand_over(folder, service, skipped="")


def _hand_over(folder: int, service: Account, skipped: str = ACCOUNTS) -> None:
    """What root has written there, such as the first keys, or a backup that it has restored."""
    for name in set(os.listdir(folder)) - {skipped}:
        with suppress(FileNotFoundError):
            entry = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
            try:
                status, itself = os.fstat(entry), f"/proc/self/fd/{entry}"
                is_folder = stat.S_ISDIR(status.st_mode)
                is_plain = is_folder or (stat.S_ISREG(status.st_mode) and status.st_nlink == 1)
                if is_plain and status.st_uid in (0, service.uid):
                    os.chmod(itself, status.st_mode & 0o700)
                    os.chown(itself, service.uid, service.gid)
                    if is_folder:
                        below = os.open(itself, os.O_RDONLY)
                        _hand_over(below, service, skipped="")
                        os.close(below)
            finally:
                os.close(entry)


def _publish(file: Path, pool: Path) -> None:
    """Every user's commands read the config. So do root's, and a config can run programs."""
    status = file.stat()
    if file.parent == pool and not status.st_uid:
        file.chmod(0o644)
    elif not (status.st_mode & 0o004 and all(p.stat().st_mode & 0o001 for p in file.parents)):
        raise PoolError(f"other accounts can't read {file}, and their commands need it. Let them.")
    elif status.st_uid or status.st_mode & (0o022 if status.st_gid else 0o002):
        print(
            f"WARNING: an account other than root can change {file}, and so run programs as "
            "root. Give it to root, with the mode 644.",
            file=sys.stderr,
        )
