"""The config of a pool that `kuntur up` has made.

The user's `--config` file is copied in, and again at each start and reconfig. So the pool keeps
its settings when that file is moved, and keeps working while an edit to it is broken. Settings
that pass the check are also saved as a whole, and a daemon that starts reads those.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from condorfiles.config import Config
from condorfiles.config.accepted import save_accepted
from condorfiles.errors import FileError
from daemoncore.collector_list import LEARNED
from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from master.learned import learned_text
from master.roles import MachineCheck, checked_views

_COPY = "settings.copy"
_INCLUDE = f"include ifexist : $(CONFIG_ROOT)/{_COPY}"
_COPY_COMMENT = "# A copy of the file"
_LEARNED_INCLUDE = f"include ifexist : $(CONFIG_ROOT)/{LEARNED}"
_SHARING = f"""\
# This machine is part of a shared pool, which gives it some defaults.
SHARED_POOL = true
{_LEARNED_INCLUDE}

"""
_ROOT_CONFIG = f"""\
# A Kuntur pool. Add settings at the end of this file, then run condor_reconfig.
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD

# A copy of the file that was given to 'kuntur up --config'. Edit that file, not the copy.
{_INCLUDE}

LOCAL_DIR = $(CONFIG_ROOT)

"""


class Settings:
    def __init__(self, folder: PoolFolder) -> None:
        self._folder = folder
        self._copy = folder.path / _COPY
        self._origin = folder.private / "settings.origin"  # A link to the user's file.

    def write_root(self) -> None:
        root = self._folder.config
        if not root.exists():
            _replace(root, _ROOT_CONFIG.encode())
        elif not (self._is_ours() or self._folder.credentials.exists()):
            raise FileError(
                f"{root} was not written by Kuntur, and may be HTCondor's. Choose another "
                "--dir; to use these settings, pass the file with --config."
            )

    @property
    def is_shared(self) -> bool:
        return _LEARNED_INCLUDE.encode() in _read(self._folder.config)

    @property
    def has_joined(self) -> bool:
        return bool(re.search(rb"(?mi)^REGISTRY_HOST *= *\S", _read(self._folder.config)))

    @property
    def copies(self) -> list[Path]:
        """What `adopt` writes."""
        return [self._copy, self._origin, self._folder.accepted_settings]

    def share(self, listen: str | None, registry: str | None = None) -> None:
        """Makes the root config that of a shared pool's machine. The user's lines stay."""
        root = self._folder.config
        text = before = os.fsdecode(_read(root))
        if not self._is_ours():
            raise FileError(f"to share this pool, put this back in {root}: {_INCLUDE}")
        if not self.is_shared:
            mark = _COPY_COMMENT if _COPY_COMMENT in text else _INCLUDE
            text = text.replace(mark, _SHARING + mark, 1)
        if registry is not None:
            text = re.sub(r"(?m)\A(#.*\n)DAEMON_LIST = .*\n", r"\1", text)  # Its roles decide.
            text = _with_setting(text, "REGISTRY_HOST", registry)
        if listen is not None:
            if not re.fullmatch(r"[\w.:*/%\[\]-]+", listen, re.ASCII):
                raise FileError(f"--listen needs an address of this machine, not {listen!r}.")
            text = _with_setting(text, "NETWORK_INTERFACE", listen)
        if text != before:
            _replace(root, os.fsencode(text))

    def rewrite(self, change: Callable[[str], str]) -> None:
        """For a command that keeps lines of its own in the root config."""
        _replace(self._folder.config, os.fsencode(change(os.fsdecode(_read(self._folder.config)))))

    @contextmanager
    def undoing(self) -> Iterator[None]:
        """Puts the root config back after a failure, so that a mistaken flag is not kept."""
        before = _read(self._folder.config)
        try:
            yield
        except (FileError, PoolError):
            _replace(self._folder.config, before)
            raise

    def learn(self, defaults: Mapping[str, str]) -> bool:
        """Says whether they have changed."""
        path, data = self._folder.path / LEARNED, learned_text(defaults).encode()
        if changed := _read(path) != data:
            _replace(path, data)
        return changed

    def differ_from(self, file: Path) -> bool:
        return _read(self._copy) != file.read_bytes()

    def stand_ins(self) -> dict[str, str]:
        """The user's file for its copy, to see what the next reconfig would."""
        return (
            {str(self._copy): str(self._origin.readlink())} if os.path.isfile(self._origin) else {}
        )

    def adopt(self, file: Path | None, check_machine: MachineCheck) -> None:
        """Takes `file`, or else the earlier one as it is now. Broken settings change nothing."""
        if self._is_roots():
            self._adopt_as_service(check_machine)
            return
        if self.is_shared and not self._copy.exists():  # Or the service account could make it.
            _replace(self._copy, b"")
        if file is None and self._origin.is_file():
            file = self._remembered()
        elif file is not None and not self._is_ours():
            raise FileError(f"to use --config, put this back in {self._folder.config}: {_INCLUDE}")
        if file is None or file.resolve() in (self._folder.config.resolve(), self._copy.resolve()):
            _accept(self._folder.config, self._folder, check_machine)
            return
        before = _read(self._copy)
        _replace(self._copy, file.read_bytes())
        try:
            _accept(self._folder.config, self._folder, check_machine)
        except FileError as error:
            _replace(self._copy, before)
            raise FileError(str(error).replace(str(self._copy), str(file))) from None
        self._origin.unlink(missing_ok=True)
        if file.resolve().is_file():  # And not a pipe.
            self._origin.symlink_to(file.resolve())

    def refresh_for_master(self, check_machine: MachineCheck) -> None:
        """Only root may write the copy: its commands read it, and a config can run programs."""
        if not os.geteuid() and self._folder.accounts.is_dir() and self._is_stale():
            self.adopt(None, check_machine)

    def _is_roots(self) -> bool:
        return bool(os.geteuid()) and self._folder.accounts.is_dir()

    def _is_stale(self) -> bool:
        is_readable = os.path.isfile(self._origin) and os.access(self._origin, os.R_OK)
        return is_readable and self.differ_from(self._origin)

    def _adopt_as_service(self, check_machine: MachineCheck) -> None:
        if self._is_stale():
            raise FileError(
                f"{self._origin.readlink()} has changed, and only root can take it in. Run "
                "condor_reconfig as root on that machine."
            )
        _accept(self._folder.config, self._folder, check_machine)

    def _remembered(self) -> Path | None:
        """Root does not follow a link that a service account has made."""
        link = os.open(self._origin, os.O_PATH | os.O_NOFOLLOW)
        try:
            is_trusted = os.geteuid() or not os.fstat(link).st_uid
            return Path(os.readlink("", dir_fd=link)) if is_trusted else None
        finally:
            os.close(link)

    def _is_ours(self) -> bool:
        return _INCLUDE.encode() in _read(self._folder.config)


def take_settings(config: Config, check_machine: MachineCheck) -> None:
    """Brings a pool's settings up to date, whoever wrote its config."""
    folder = PoolFolder.of(config)
    if config.root == folder.config:
        Settings(folder).adopt(None, check_machine)
    else:
        _accept(config.root, folder, check_machine)


def _accept(root: Path | None, folder: PoolFolder, check_machine: MachineCheck) -> None:
    views = checked_views(root, check_machine)
    if (elsewhere := PoolFolder.of(views["MASTER"]).path.resolve()) != folder.path.resolve():
        raise FileError(
            f"LOCAL_DIR is {elsewhere}, but the pool's folder is {folder.path}. Remove that "
            "setting, or start a pool there with condor_master.",
            views["MASTER"].place("LOCAL_DIR"),
        )
    folder.private.mkdir(0o700, parents=True, exist_ok=True)
    save_accepted(folder.accepted_settings, views.values())


def _with_setting(text: str, knob: str, value: str) -> str:
    line = f"{knob} = {value}"
    text, count = re.subn(rf"(?mi)^{knob} *=.*$", lambda _: line, text)
    return text if count else f"{text.removesuffix(chr(10))}\n{line}\n"


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.unlink(missing_ok=True)
    with draft.open("xb") as file:  # Root must not write through a link.
        file.write(data)
        if PoolFolder(path.parent).accounts.is_dir():  # All users' commands read it.
            os.fchmod(file.fileno(), 0o644)
    draft.replace(path)
