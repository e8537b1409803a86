"""Starts and stops a master, from outside."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, NoReturn

from condorfiles.config import Config
from condorfiles.config.accepted import ACCEPTED_VARIABLE
from daemoncore import locks
from daemoncore.accounts import LAUNCHER_VARIABLE
from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from launcher.status import Status
from master.head_start import HeadStart

if TYPE_CHECKING:
    from launcher.accounts import Account

COMMAND = (sys.executable, "-P", "-m", "master")

_START_SECONDS = 600  # A schedd with a very large queue is the slowest to start.
_FAST_STOP_SECONDS = 60
_STRAGGLER_SECONDS = 3
_WITHOUT_ROOT = (
    "without root, this machine can't act as other users, so it takes and runs only your own "
    "jobs. To serve others, start it as root."
)


class Started(NamedTuple):
    collector_address: str
    process: "subprocess.Popen[bytes]"
    tie: socket.socket  # A temporary pool removes itself when this is closed.

    def let_go(self) -> None:
        """For a master that outlives its command, which `subprocess` would warn of, or reap."""
        self.tie.close()
        self.process.returncode = 0


def make_folders(config: Config) -> None:
    folder = PoolFolder.of(config)
    folder.path.mkdir(parents=True, exist_ok=True)
    for path in (folder.private, *map(config.path, ("LOG", "SPOOL", "EXECUTE"))):
        (folder.path / path).mkdir(0o700, parents=True, exist_ok=True)


def master_environment(root: Path, folder: PoolFolder) -> dict[str, str]:
    environment = os.environ | {
        "CONDOR_CONFIG": str(root.absolute()),
        ACCEPTED_VARIABLE: str(folder.accepted_settings),
        # gRPC's fork handlers only get in the way: no process forks once gRPC is at work.
        "GRPC_ENABLE_FORK_SUPPORT": "0",
        "GRPC_VERBOSITY": os.environ.get("GRPC_VERBOSITY", "NONE"),
    }
    environment.pop(LAUNCHER_VARIABLE, None)
    return environment


def running_master(folder: PoolFolder) -> int | None:
    try:
        return locks.holder(folder.lock("master"))
    except PermissionError:
        raise PoolError(
            f"the pool in {folder.path} is another account's. Only the one that has started it "
            "can start or stop it."
        ) from None


def stopping_mark(folder: PoolFolder) -> Path:
    """A master makes this file when it begins to stop, and the next one removes it."""
    return folder.private / "master.stopping"


def outwait_stopping(folder: PoolFolder, on_delay: Callable[[], None]) -> None:
    """Returns once the folder has no master, or one that means to stay."""

    def settled() -> bool:
        pid = running_master(folder)
        return not (pid and (stopping_mark(folder).exists() or _is_dying(pid)))

    if not _wait(settled, 3):
        on_delay()
        _wait(settled, float("inf"))


def head_start(folder: PoolFolder, *, temporary: bool) -> HeadStart:
    """For `start`, if the folder's config turns out to be that of a personal pool."""
    return HeadStart(_detached(temporary), folder.path, master_environment(folder.config, folder))


def start(
    config: Config, root: Path, *, temporary: bool = False, early: HeadStart | None = None
) -> Started:
    """Starts a master that is detached from this process, and waits until its pool takes jobs."""
    folder = PoolFolder.of(config)
    log = folder.path / config.path("LOG") / "MasterLog"
    with _setting(config, root) as (output, environment, account, line):
        is_personal = not config.flag("SHARED_POOL")
        if early and is_personal and early.release(output.fileno(), _START_SECONDS):
            process, ours = early.process, early.line
        else:
            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    _detached(temporary),
                    stdin=theirs.fileno(),
                    stdout=output,
                    stderr=output,
                    cwd=folder.path,
                    env=environment,
                    start_new_session=True,
                    pass_fds=line,
                    user=account and account.uid,
                    group=account and account.gid,
                    extra_groups=account and account.groups(),
                )
    ours.settimeout(_START_SECONDS)
    report = {"failure": f"its master ended without a word. See {log}."}
    heard = None
    try:
        with ours.makefile("rb") as reader:
            heard = json.loads(reader.readline() or "null")
            report = heard or report
    except TimeoutError:
        report = {"failure": f"it was not ready after {_START_SECONDS} s. See {log}."}
    except ConnectionError:
        pass
    finally:
        if "failure" in report:  # Also after Ctrl-C.
            if not heard:  # Or it is leaving already, and spares the jobs that it has found.
                process.send_signal(signal.SIGTERM)
            process.wait()
            ours.close()
    if "failure" in report:
        raise PoolError(f"the pool did not start: {report['failure']}")
    return Started(report["collector"], process, ours)


def _detached(temporary: bool) -> list[str]:
    return [*COMMAND, "--temporary" if temporary else "--detached"]


def become_master(config: Config, root: Path) -> NoReturn:
    with _setting(config, root) as (_, environment, account, line):
        if account:
            os.set_inheritable(line[0], True)
            account.become()
        os.execve(COMMAND[0], COMMAND, environment)


@contextmanager
def _setting(
    config: Config, root: Path
) -> Iterator[tuple[BinaryIO, dict[str, str], "Account | None", list[int]]]:
    """A master's log and environment. If root starts a shared pool, also its account and line."""
    folder = PoolFolder.of(config)
    environment = master_environment(root, folder)
    log = folder.path / config.path("LOG") / "MasterLog"
    serves_others = config.flag("SHARED_POOL") and not config.flag("OWNER_ONLY_POOL")
    if not serves_others or os.geteuid():
        from daemoncore.logs import open_log

        make_folders(config)
        if serves_others:
            print(f"WARNING: {_WITHOUT_ROOT}", file=sys.stderr)
        with open_log(log) as output:
            yield output, environment, None, []
        return
    from master import service_account

    service = service_account.service_account(config)
    premises = service_account.prepare(config, root, service)
    with (
        service_account.open_log(log, service) as output,
        service_account.start_launcher(premises, environment, output.fileno()) as line,
    ):
        for name in [name for name in environment if name.startswith("XDG_")]:  # They are root's.
            del environment[name]
        environment |= dict.fromkeys(("USER", "LOGNAME"), service.name)
        environment |= {
            "HOME": str(folder.private),  # Its own may not exist, and Podman's probe needs one.
            LAUNCHER_VARIABLE: str(line.fileno()),
        }
        yield output, environment, service, [line.fileno()]


def stop(folder: PoolFolder, *, fast: bool, on_delay: Callable[[], None] = lambda: None) -> bool:
    """Returns once nothing of the pool is left, and says whether its master was running."""
    if pid := running_master(folder):
        _signal(pid, signal.SIGQUIT if fast else signal.SIGTERM)
        _signal(pid, signal.SIGCONT)
        if not _wait(lambda: running_master(folder) != pid, 3):
            on_delay()
            patience = _FAST_STOP_SECONDS if fast else float("inf")
            if not _wait(lambda: running_master(folder) != pid, patience):
                _signal(pid, signal.SIGKILL)
        _wait(lambda: _is_gone(pid), _STRAGGLER_SECONDS)
    if running_master(folder) is None:
        sweep(folder)
        folder.master_pid.unlink(missing_ok=True)
    return bool(pid)


def sweep(folder: PoolFolder) -> None:
    """Ends what a daemon that was killed has left behind."""
    from launcher.leftovers import end_leftovers

    for lock in set(folder.private.glob("*.lock")) - {folder.lock("master"), folder.lock("up")}:
        if pid := locks.holder(lock):
            _signal(pid, signal.SIGKILL)
            _wait(partial(_is_gone, pid), _STRAGGLER_SECONDS)
    if folder.accounts.is_dir():
        from master.sweeping import sweep_accounts

        sweep_accounts(folder)
    else:
        end_leftovers(folder.starters)


def _signal(pid: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)


def _is_dying(pid: int) -> bool:
    """A killed process keeps its locks until its last thread has gone."""
    try:
        return Status.of(pid).is_dying
    except OSError:
        return False


def _is_gone(pid: int) -> bool:
    try:
        return Status.of(pid).has_ended
    except (FileNotFoundError, ProcessLookupError):
        return True


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    give_up_at = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > give_up_at:
            return False
        time.sleep(0.005)
    return True
