"""Outputs on their way in. All of this blocks, so it runs in threads.

Each folder that gets outputs has a hidden folder for the run, in which they wait under their own
names. That folder costs more than a small file does. So a few files that the job's ad names, and
that can be found again by it, wait beside their destination with the hidden name before their own.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress

from daemoncore.transfer.durability import sync_file_system
from daemoncore.transfer.parcels import STAGING_PREFIX, Problem, Target, Unpacker
from daemoncore.transfer.placing import hidden_name, mode_of, named_by, output_hold, sync
from daemoncore.transfer.plan import Plan, is_contained, is_url
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.files_pb2 import Parcel, Piece

_SYNC_EACH_UP_TO = 64  # For more files than this, one sync of their file system is quicker.
_MOST_LOOSE = 8
_LONGEST_LOOSE_NAME = 200
_OWN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")  # The shadow's log.


class Staging:
    """One upload of a run's outputs."""

    def __init__(self, run_id: str, plan: Plan, *, sync: bool) -> None:
        self._hidden = hidden_name(run_id)
        self._plan = plan
        self._listed = {plan.arrival_name(entry) for entry in plan.outputs or ()}
        self._sync = sync
        self.unpacker = Unpacker(self._locate)
        self._folders: dict[tuple[int, int], str] = {}  # By device and inode: one has many names.
        self._named = named_by(plan)
        self._loose: dict[tuple[int, int, str], str] = {}  # By folder and name.
        self._unsynced: list[str] = []
        self._failure: Problem | None = None

    def unpack(self, parcel: Parcel) -> None:
        self.unpacker.unpack(parcel)
        if parcel.last:  # Either side may have given up on a file.
            self._loose = {key: path for key, path in self._loose.items() if os.path.lexists(path)}
        if parcel.last and self._sync:
            try:
                self._make_durable()
            except OSError as error:
                self._failure = Problem.of(error.filename or self._plan.folder, error)
                self.abandon()

    @property
    def receipt(self) -> bytes:
        """The loose files, and then the folders in which other outputs wait."""
        return b"\0".join(map(os.fsencode, [*self._loose.values(), *self._folders.values()]))

    @property
    def problem(self) -> Problem | None:
        if not (problem := self.unpacker.problem or self._failure):
            return None
        path = problem.path.replace(f"/{self._hidden}.", "/").replace(f"/{self._hidden}", "")
        return problem._replace(path=path)

    @property
    def failure(self) -> Hold | None:
        if not (problem := self.problem):
            return None
        path = problem.path
        return output_hold(
            problem.errno,
            f"Can't write the output '{path}' on the submit machine: {problem.text}. "
            "Mend that, and release the job to run it again.",
        )

    def abandon(self) -> None:
        self.unpacker.close()
        for folder in self._folders.values():
            shutil.rmtree(f"{folder}/{self._hidden}", ignore_errors=True)
        for path in self._loose.values():
            with suppress(OSError):
                os.unlink(path)
        self._folders.clear()
        self._loose.clear()

    def _locate(self, piece: Piece) -> Target:
        plan = self._plan
        if piece.kind in (Piece.STANDARD_OUTPUT, Piece.STANDARD_ERROR):
            is_output = piece.kind == Piece.STANDARD_OUTPUT
            if not (top := plan.standard_output if is_output else plan.standard_error):
                raise OSError(errno.EPERM, "The job does not ask for it")
            below, remapped = "", False
        else:
            name = os.fsdecode(piece.name)
            if not self._is_wanted(name, piece):
                raise OSError(errno.EPERM, "The job does not ask for it", name)
            top, below, remapped = self._remap(name, piece)
        if is_url(top):
            raise OSError(errno.EPROTONOSUPPORT, "Kuntur does not transfer URLs", top)
        destination = os.path.join(plan.folder, top)
        if destination.startswith(_OWN_STREAMS):
            destination = os.devnull
        mode = mode_of(destination)
        if stat.S_ISLNK(mode):
            destination = os.path.realpath(destination)
            mode = mode_of(destination)
        is_tree = bool(below) or piece.kind == Piece.FOLDER
        if stat.S_ISDIR(mode) and is_tree:
            folder, rest = destination, below
        elif stat.S_ISDIR(mode) or (mode and is_tree):
            number = errno.ENOTDIR if is_tree else errno.EISDIR
            raise OSError(number, os.strerror(number), destination)
        elif mode and not stat.S_ISREG(mode):
            return Target(destination, special=True)
        else:
            folder, rest = os.path.split(destination.rstrip("/"))
            while remapped and not os.path.exists(folder):  # A remap may name new folders.
                folder, missing = os.path.split(folder)
                rest = f"{missing}/{rest}"
            rest = f"{rest}/{below}" if below else rest
        if ".." in rest.split("/"):
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), destination)
        try:
            path = self._place(folder, rest, is_named_file=not is_tree and top in self._named)
        except OSError as error:
            raise OSError(error.errno, error.strerror, destination) from None
        if len(self._unsynced) <= _SYNC_EACH_UP_TO:
            self._unsynced.append(path)
        return Target(path)

    def _is_wanted(self, name: str, piece: Piece) -> bool:
        if not is_contained(name) or f"/{STAGING_PREFIX}" in f"/{name}":
            return False
        if self._plan.outputs is None:
            return piece.kind == Piece.FILE and "/" not in name
        return "" in self._listed or any(top in self._listed for top, _ in _splits(name))

    def _remap(self, name: str, piece: Piece) -> tuple[str, str, bool]:
        """The destination of the name's top part, the part below that, and if a remap applied."""
        for top, below in _splits(name):
            if target := self._plan.remaps.get(top):
                if target.endswith("/") and not below and piece.kind == Piece.FILE:
                    target += os.path.basename(name)
                return target, below, True
        top, _, below = name.partition("/")
        return top, below, False

    def _place(self, folder: str, rest: str, *, is_named_file: bool) -> str:
        status = os.stat(folder)
        identity = status.st_dev, status.st_ino
        # After a hidden folder there are no more loose files, so the last of one name still wins.
        if identity not in self._folders:
            is_plain = "/" not in rest and len(os.fsencode(rest)) <= _LONGEST_LOOSE_NAME
            if is_named_file and is_plain and len(self._loose) < _MOST_LOOSE:
                return self._loose.setdefault((*identity, rest), f"{folder}/{self._hidden}.{rest}")
            hidden = f"{folder}/{self._hidden}"
            try:
                os.mkdir(hidden)
            except FileExistsError:  # From an upload that broke off.
                shutil.rmtree(hidden)
                os.mkdir(hidden)
            self._folders[identity] = folder
        return f"{self._folders[identity]}/{self._hidden}/{rest}"

    def _make_durable(self) -> None:
        folders = {*self._folders.values(), *map(os.path.dirname, self._loose.values())}
        if len(self._unsynced) > _SYNC_EACH_UP_TO:
            for folder in folders:
                sync_file_system(folder)
            return
        for path in self._unsynced:
            with suppress(FileNotFoundError):  # It could not be written, which is noted.
                sync(path)
            while self._hidden in path:
                folders.add(path := os.path.dirname(path))
        for folder in folders:
            with suppress(FileNotFoundError):
                sync(folder)


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to split a name at a slash, the longest top part first."""
    top = name
    while top:
        yield top, name[len(top) + 1 :]
        top = top.rpartition("/")[0]
