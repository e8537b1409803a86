"""Whether the pool's folders are there, and have room."""

import os
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from kuntur.doctor.case import Case, Finding, error, ok, skipped, warning

_MIB = 2**20
_FULL_BYTES = 4 * _MIB
_AMPLE_BYTES = 5 * 2**30
_LOW_PART = 0.1
_FEWEST_FILES = 100
_IF_FULL = {
    "SPOOL": "submissions are refused, and no job starts",
    "EXECUTE": "jobs have no room for their files",
    "LOG": "log lines are dropped",
}


def check(case: Case) -> Iterator[Finding]:
    if case.token_file or not os.path.exists(case.folder.private):
        return
    disks: dict[int, list[str]] = {}
    for knob in _IF_FULL:
        path = case.path(knob)
        try:
            disks.setdefault(case.ask(path.stat).st_dev, []).append(knob)
        except TimeoutError:
            yield error(f"{knob}, {path}, does not answer.", "Check its disk or its file server.")
        except PermissionError:
            yield skipped(f"This account can't see {knob}, {path}.")
        except OSError as failure:
            yield error(
                f"{knob}, {path}, can't be used: {failure.strerror}.",
                f"Mount its disk, or correct {knob}. If it is to be new, a restart makes it.",
            )
        else:
            yield from _writable(knob, path)
    for knobs in disks.values():
        yield _room(case, knobs, case.ask(partial(os.statvfs, case.path(knobs[0]))))


def _writable(knob: str, path: Path) -> Iterator[Finding]:
    if not path.is_dir():
        yield error(f"{knob}, {path}, is not a folder.", f"Move it away, or correct {knob}.")
    elif path.stat().st_mode & 0o700 != 0o700:
        remedy = f"Run: chmod u+rwx {shlex.quote(str(path))}"
        yield error(f"{knob}, {path}, is closed to its own owner.", remedy)


def _room(case: Case, knobs: list[str], disk: os.statvfs_result) -> Finding:
    subject = f"The disk of {', '.join(knobs)} ({case.path(knobs[0])})"
    free, size = disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize
    room = f"{free / 2**30:.1f} GiB" if free >= 2**30 else f"{free // _MIB} MiB"
    effect, remedy = _IF_FULL[knobs[0]], "Make room on it."
    if "SPOOL" in knobs:
        remedy += " Removing spooled jobs helps, and so does a lower MAX_HISTORY_LOG."
    if disk.f_flag & os.ST_RDONLY:
        return error(f"{subject} is read-only.", "See 'dmesg' for why, and mount it for writing.")
    if not size:
        return skipped(f"{subject} does not tell its size.")
    if free < _FULL_BYTES:
        return error(f"{subject} is full: {effect}.", remedy)
    if disk.f_files and disk.f_favail < _FEWEST_FILES:
        return error(f"{subject} has run out of inodes: {effect}.", "Delete files on it.")
    if "SPOOL" in knobs and free < case.config.integer("RESERVED_DISK") * _MIB:
        text = f"{subject} has {room} free, less than RESERVED_DISK: submissions are refused."
        return error(text, remedy)
    if free < min(_AMPLE_BYTES, size * _LOW_PART):
        return warning(f"{subject} has only {room} free. When it is full, {effect}.", remedy)
    return ok(f"{subject} has {room} free.")
