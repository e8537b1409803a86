"""A run's scratch folder: what is put in it, what comes back from it, and its removal."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from classad.packing import unpack
from condorfiles.text import plain_words
from daemoncore.chirp_codes import CHIRP_FILES
from daemoncore.transfer.parcels import STAGING_PREFIX, Source, Target
from daemoncore.transfer.plan import Plan, is_contained
from daemoncore.wire.files_pb2 import Piece
from daemoncore.wire.starters_pb2 import Begin
from launcher.frames import write_all
from starter.slot import ad_lines, slot_of

JOB_AD, MACHINE_AD = ".job.ad", ".machine.ad"
STANDARD_OUTPUT, STANDARD_ERROR = "_condor_stdout", "_condor_stderr"
_OWN_FILES = frozenset({JOB_AD, MACHINE_AD, STANDARD_OUTPUT, STANDARD_ERROR, *CHIRP_FILES})
# Up to these, work on the local disk is done without a thread.
SMALL_FILES, SMALL_BYTES = 16, 256 * 1024
_LAST_WORDS_BYTES = 300

# Files by name, with what shows that they have changed: inode, size and time.
Snapshot = dict[str, list[int]]


def create(sandbox: str) -> None:
    try:
        os.mkdir(sandbox, 0o700)
    except FileNotFoundError:
        os.makedirs(sandbox, 0o700)


def write_ads(sandbox: str, begin: Begin) -> None:
    lines = _cluster_lines(begin.run.job.cluster) | ad_lines(unpack(begin.run.job.own))
    _overwrite(f"{sandbox}/{JOB_AD}", os.fsencode("".join(lines.values())))
    _overwrite(f"{sandbox}/{MACHINE_AD}", slot_of(begin.slot_ad).ad_file)


def locate_input(sandbox: str, piece: Piece) -> Target:
    """No job has run here yet, so there are no links to lead a contained name astray."""
    name = os.fsdecode(piece.name)
    if not is_contained(name):
        raise OSError(errno.EINVAL, "This name would leave the sandbox", name)
    return Target(f"{sandbox}/{name}")


def snapshot(sandbox: str) -> Snapshot:
    """The files at the top, and links to files."""
    files = {}
    for name in os.listdir(sandbox):
        if name not in _OWN_FILES:
            with suppress(OSError):
                status = os.stat(f"{sandbox}/{name}")
                if stat.S_ISREG(status.st_mode):
                    files[name] = [status.st_ino, status.st_size, status.st_mtime_ns]
    return files


def outputs(sandbox: str, plan: Plan, inputs: Snapshot) -> Iterator[Source]:
    if plan.outputs is None:
        program = os.path.basename(plan.executable)
        try:
            files = snapshot(sandbox)
        except OSError:  # The job has removed or locked it. Reading it will say so.
            files = {}
            yield Source(sandbox, "")
        for name, marks in files.items():
            if name != program and inputs.get(name) != marks:
                yield Source(f"{sandbox}/{name}", name)
    else:
        for entry in plan.outputs:
            if os.path.normpath(entry) == ".":
                yield from _contents(sandbox)
            else:
                yield Source(os.path.join(sandbox, entry), plan.arrival_name(entry))
    for wanted, name, kind in (
        (plan.standard_output, STANDARD_OUTPUT, Piece.STANDARD_OUTPUT),
        (plan.standard_error, STANDARD_ERROR, Piece.STANDARD_ERROR),
    ):
        if wanted and os.path.exists(path := f"{sandbox}/{name}"):  # A job may tidy up with `rm *`.
            yield Source(path, name, kind)


def last_words(sandbox: str, plan: Plan) -> str:
    """The end of the job's standard error, as one line that is safe to print."""
    name = STANDARD_OUTPUT if plan.error_joins_output else STANDARD_ERROR
    try:
        descriptor = os.open(f"{sandbox}/{name}", os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        try:
            start = max(0, os.fstat(descriptor).st_size - _LAST_WORDS_BYTES)
            text = os.pread(descriptor, _LAST_WORDS_BYTES, start).decode(errors="replace")
        finally:
            os.close(descriptor)
    except OSError:
        return ""
    words = plain_words(text)
    return ("..." if start and words else "") + words


def disk_kib(sandbox: str) -> int:
    size, folders = 0, [sandbox]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    size += entry.stat(follow_symlinks=False).st_size
    return -(-size // 1024)


def is_small(sandbox: str) -> bool:
    """Whether it has only a few small plain files, which take less time than a thread to wake."""
    size = 0
    try:
        if os.path.islink(sandbox):
            return False
        with os.scandir(sandbox) as entries:
            for count, entry in enumerate(entries, 1):
                status = entry.stat(follow_symlinks=False)
                size += status.st_size
                if count > SMALL_FILES or size > SMALL_BYTES or not stat.S_ISREG(status.st_mode):
                    return False
    except OSError:
        return False
    return True


def remove_if_small(sandbox: str) -> bool:
    if not is_small(sandbox):
        return False
    try:
        for name in os.listdir(sandbox):
            os.unlink(f"{sandbox}/{name}")
        os.rmdir(sandbox)
    except OSError:
        return False
    return True


def _contents(sandbox: str) -> list[Source]:
    """Without our own files, sockets and pipes."""
    try:
        names = sorted(set(os.listdir(sandbox)) - _OWN_FILES)
    except OSError:  # Reading it will say so.
        return [Source(sandbox, "")]
    return [
        Source(path, name)
        for name in names
        if not name.startswith(STAGING_PREFIX)
        if os.path.isfile(path := f"{sandbox}/{name}")
        or os.path.isdir(path)
        or os.path.islink(path)
    ]


def _overwrite(path: str, data: bytes) -> None:
    """Without O_TRUNC, for which ext4 would write the file to disk at once."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    try:
        write_all(descriptor, data)
        if os.lseek(descriptor, 0, os.SEEK_END) > len(data):
            os.ftruncate(descriptor, len(data))
    finally:
        os.close(descriptor)


@lru_cache(maxsize=64)
def _cluster_lines(packed: bytes) -> dict[str, str]:
    return ad_lines(unpack(packed))
