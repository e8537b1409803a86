"""Puts staged outputs into place, or deletes them. All of this blocks, so it runs in threads.

A delivery moves them, so doing it again moves whatever is still there.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from daemoncore.transfer.parcels import STAGING_PREFIX
from daemoncore.transfer.plan import Plan, is_contained
from daemoncore.wire.channel import wire_text
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.jobs import HoldCode


def deliver(run_id: str, receipt: bytes, *, repeated: bool, changed: set[str]) -> Hold | None:
    """Moves staged outputs into place, and adds the folders that need a sync to `changed`.

    It goes on after a failure, since nobody would come back for the rest.
    """
    stuck: dict[str, OSError] = {}  # By hidden path, as is the other.
    deleted: dict[str, OSError] = {}
    for folder, name in _read_receipt(run_id, receipt):
        hidden = f"{folder}/{hidden_name(run_id)}" + (name and f".{name}")
        try:
            if name:
                changed.add(folder)
                _move(hidden, f"{folder}/{name}", changed, is_folder=False)
            else:
                _merge(hidden, folder, changed)
        except OSError as error:
            if os.path.lexists(hidden):
                stuck[hidden] = error
            elif repeated:
                changed.add(folder)
            else:
                deleted[hidden] = error
    if stuck:
        return _hold_for_stuck(stuck)
    return _hold_for_deleted(deleted) if deleted else None


def discard(run_id: str, plan: Plan, receipt: bytes) -> None:
    """Also looks where an upload that an earlier shadow did not finish may have put things."""
    places = set(_read_receipt(run_id, receipt))
    folders = {plan.folder, *(folder for folder, name in places if not name)}
    for top in named_by(plan):
        with suppress(ValueError):
            path = os.path.realpath(os.path.join(plan.folder, top))
            places.add(os.path.split(path))
            while path not in folders:
                folders.add(path)
                path = os.path.dirname(path)
    for folder, name in places:
        with suppress(OSError, ValueError):
            os.unlink(f"{folder}/{hidden_name(run_id)}.{name}")
    for folder in folders:
        with suppress(ValueError):
            shutil.rmtree(f"{folder}/{hidden_name(run_id)}", ignore_errors=True)


def sync(path: str) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except PermissionError:  # Its mode forbids reading, and there is no other way to name it.
        os.sync()
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Not all folders can be synced.
            raise OSError(error.errno, error.strerror, path) from None
    finally:
        os.close(descriptor)


def hidden_name(run_id: str) -> str:
    return STAGING_PREFIX + run_id


def named_by(plan: Plan) -> set[str]:
    """The destinations that follow from the job's ad alone."""
    tops = (plan.arrival_name(entry).partition("/")[0] for entry in plan.outputs or ())
    return {plan.standard_output, plan.standard_error, *plan.remaps.values(), *tops} - {""}


def mode_of(path: str) -> int:
    try:
        return os.lstat(path).st_mode
    except FileNotFoundError:
        return 0


def output_hold(subcode: int, reason: str) -> Hold:
    return Hold(code=HoldCode.TRANSFER_OUTPUT_ERROR, subcode=subcode, reason=wire_text(reason))


def _hold_for_stuck(errors: dict[str, OSError]) -> Hold:
    hidden, first = next(iter(errors.items()))
    path = first.filename2 or first.filename or os.path.dirname(hidden)
    return output_hold(
        first.errno or errno.EIO,
        f"Can't put the output '{path}' in place: {first.strerror}. "
        f"What could not be moved is in {_quoted(errors)}.",
    )


def _hold_for_deleted(errors: dict[str, OSError]) -> Hold:
    return output_hold(
        next(iter(errors.values())).errno or errno.EIO,
        f"The outputs were deleted from {_quoted(errors)} before they were in place. "
        "Release the job to run it again.",
    )


def _quoted(paths: Iterable[str]) -> str:
    return ", ".join(f"'{path}'" for path in paths)


def _read_receipt(run_id: str, receipt: bytes) -> Iterator[tuple[str, str]]:
    """Each folder in which outputs wait, with a loose file's name or with nothing."""
    for entry in filter(None, os.fsdecode(receipt).split("\0")):
        folder, mark, name = entry.rpartition(f"/{hidden_name(run_id)}.")
        yield (folder, name) if mark and is_contained(name) and "/" not in name else (entry, "")


def _merge(source: str, destination: str, changed: set[str]) -> None:
    """Empties one folder into another, and removes it."""
    with os.scandir(source) as listing:
        entries = list(listing)
    changed.add(destination)
    for entry in entries:
        _move(entry.path, f"{destination}/{entry.name}", changed, is_folder=entry.is_dir())
    os.rmdir(source)


def _move(source: str, target: str, changed: set[str], *, is_folder: bool) -> None:
    if stat.S_ISLNK(mode := mode_of(target)):
        mode = mode_of(target := os.path.realpath(target))
        changed.add(os.path.dirname(target))
    if is_folder:
        _move_folder(source, target, changed)
    elif mode and not stat.S_ISREG(mode):
        with open(source, "rb") as data, open(target, "wb", opener=_open_special) as sink:
            shutil.copyfileobj(data, sink)
        os.unlink(source)
    else:
        _move_file(source, target)


def _move_folder(source: str, target: str, changed: set[str]) -> None:
    if not os.path.isdir(target):
        try:
            os.rename(source, target)
            return
        except OSError as error:
            # Another job's delivery may have created it just now.
            if error.errno not in (errno.EXDEV, errno.ENOTEMPTY, errno.EEXIST):
                raise
        os.makedirs(target, exist_ok=True)
    _merge(source, target, changed)


def _move_file(source: str, target: str) -> None:
    try:
        os.rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # A link or a mount inside a tree leads to another file system.
        copy = f"{os.path.dirname(target)}/{hidden_name(f'{os.stat(source).st_ino}copy')}"
        try:
            shutil.copy(source, copy)
            sync(copy)
            os.rename(copy, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(copy)
        os.unlink(source)


def _open_special(path: str, _flags: int) -> int:
    """Fails for a pipe that nobody reads, where a plain open would wait for ever."""
    descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)
    os.set_blocking(descriptor, True)
    return descriptor
