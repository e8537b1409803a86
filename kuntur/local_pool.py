"""A pool on this machine: a folder, and a master that runs in it."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from weakref import WeakSet

from condorfiles.config import Config, load_config
from daemoncore import locks
from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from daemoncore.reserve import make_room_to_start
from master import launch
from master.settings import Settings

Warn = Callable[[str], None]

_ties: WeakSet[socket.socket] = WeakSet()


def bring_up(
    folder: PoolFolder,
    settings_file: Path | None,
    warn: Warn,
    *,
    shared: bool = False,
    listen: str | None = None,
) -> str | None:
    """Returns this machine's collector's address, or None if the pool was running already."""
    check_arguments(folder, settings_file)
    make_room_to_start(folder.path)
    if listen is not None and not (shared or Settings(folder).is_shared):
        raise PoolError("--listen is for a shared pool. Add --shared.")
    folder.path.mkdir(parents=True, exist_ok=True)
    settings = Settings(folder)
    settings.write_root()
    with turn(folder):
        launch.outwait_stopping(
            folder, lambda: warn("the pool is still stopping. It starts once its jobs have left.")
        )
        if launch.running_master(folder):
            if settings_file and settings.differ_from(settings_file):
                raise PoolError(
                    f"a pool with other settings is already running in {folder.path}. Stop it "
                    "with 'kuntur down' first, or edit its file and run condor_reconfig."
                )
            if (shared and not settings.is_shared) or not _listens_at(folder, listen):
                raise PoolError(
                    f"a pool is already running in {folder.path}, "
                    f"{'at another address' if settings.is_shared else 'and is not shared'}. "
                    "Stop it with 'kuntur down' first."
                )
            return None
        with settings.undoing() if shared or listen is not None else nullcontext():
            if shared or listen is not None:
                settings.share(listen)
            started = start_in(folder, settings_file, warn, temporary=False)
    started.let_go()
    return started.collector_address


@contextmanager
def temporary_pool(
    settings_file: Path | str | None, warn: Warn, listen: str | None = None
) -> Iterator[Config]:
    """The pool removes itself even if this process is killed. With `listen`, it is shared.

    A string is the text of the settings file.
    """
    if not isinstance(settings_file, str):
        _check_exists(settings_file)
    owner = os.getpid()  # A forked child runs the `finally` clauses too.
    folder = PoolFolder(Path(tempfile.mkdtemp(prefix="kuntur-")).resolve())
    try:
        with _removed_if_killed(folder):
            folder.private.mkdir(0o700)
            Settings(folder).write_root()
            if isinstance(settings_file, str):
                text, settings_file = settings_file, folder.path / "settings"
                settings_file.write_text(f"{text}\n", "utf-8", "surrogateescape")
            if listen is not None:
                Settings(folder).share(listen)
            started = start_in(folder, settings_file, warn, temporary=True)
        try:
            _ties.add(started.tie)
            yield load_config(root=folder.config)
        finally:
            if os.getpid() == owner:
                with suppress(OSError):
                    started.tie.shutdown(socket.SHUT_RDWR)  # Whoever else may have it open.
                started.tie.close()
                started.process.wait()
                launch.stop(folder, fast=True)
    finally:
        if os.getpid() == owner:
            shutil.rmtree(folder.path, ignore_errors=True)


@contextmanager
def _removed_if_killed(folder: PoolFolder) -> Iterator[None]:
    """Until a temporary pool has a master to see to that."""
    guard = subprocess.Popen(
        ["/bin/sh", "-c", 'read -r line || command -p rm -rf -- "$0"', folder.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        guard.communicate(b"\n")


def _drop_ties() -> None:
    """A forked child must not keep a temporary pool from noticing that its owner has died."""
    for tie in list(_ties):
        tie.close()


os.register_at_fork(after_in_child=_drop_ties)


def check_arguments(folder: PoolFolder, settings_file: Path | None) -> None:
    _check_exists(settings_file)
    if folder.path.exists() and not folder.path.is_dir():
        raise PoolError(f"{folder.path} is a file. Give --dir a folder.")


def _listens_at(folder: PoolFolder, listen: str | None) -> bool:
    return listen is None or load_config(root=folder.config).text("NETWORK_INTERFACE") == listen


def _check_exists(settings_file: Path | None) -> None:
    if settings_file and (not settings_file.exists() or settings_file.is_dir()):
        raise PoolError(f"there is no config file {settings_file}.")


def start_in(
    folder: PoolFolder, settings_file: Path | None, warn: Warn, *, temporary: bool
) -> launch.Started:
    is_shared = Settings(folder).is_shared
    with nullcontext() if is_shared else launch.head_start(folder, temporary=temporary) as early:
        from kuntur.config_report import examine, short_form  # While the master loads its code.
        from startd.check import check_machine

        if is_shared:
            from kuntur.shared_pool import adopt_shared

            adopt_shared(folder, settings_file, check_machine)
        else:
            Settings(folder).adopt(settings_file, check_machine)
        lasting_file = settings_file if temporary and settings_file else folder.config
        for line in short_form(examine(folder.config), lasting_file):
            warn(line)
        config = load_config("MASTER", root=folder.config)
        return launch.start(config, folder.config, temporary=temporary, early=early)


@contextmanager
def turn(folder: PoolFolder) -> Iterator[None]:
    """A second `kuntur up` waits here until the first one's pool takes jobs."""
    folder.private.mkdir(0o700, exist_ok=True)
    lock = locks.acquire(folder.lock("up"), wait=True)
    try:
        yield
    finally:
        if lock is not None:
            os.close(lock)
