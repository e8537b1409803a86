"""What an adapter keeps on disk: a private folder for each task."""

import asyncio
import fcntl
import json
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, ParamSpec, TypeVar

from gridmanager.batch.adapter import Report, SiteError, State

TAG = re.compile(r"[a-z0-9][a-z0-9-]{0,127}")
LAST_WORDS_BYTES = 4000

_P = ParamSpec("_P")
_T = TypeVar("_T")


async def on_disk(work: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
    """In a thread, since the folder may be on a slow shared file system."""
    try:
        return await asyncio.to_thread(work, *args, **kwargs)
    except OSError as error:
        raise SiteError(f"can't keep the records of tasks: {error}") from error


class Record:
    def __init__(self, root: Path, tag: str) -> None:
        if not TAG.fullmatch(tag):
            raise SiteError(f"{tag!r} is not the tag of a task")
        self.tag = tag
        self.folder = root.absolute() / tag

    def exists(self) -> bool:
        return self.has(".")

    def has(self, name: str) -> bool:
        try:
            (self.folder / name).stat()
        except FileNotFoundError:  # Any other error says nothing about the file.
            return False
        return True

    def begin(self) -> IO[bytes]:
        """The file for the site's answer. It is locked while any process has it open.

        As a submit command's output, it keeps both the lock and the answer if the caller dies.
        """
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700)
        answer = (self.folder / "answer").open("wb")
        try:
            fcntl.flock(answer, fcntl.LOCK_EX)
            _sync(self.folder.parent)
        except OSError:
            answer.close()
            raise
        return answer

    def is_being_submitted(self) -> bool:
        try:
            with (self.folder / "answer").open("rb") as answer:
                fcntl.flock(answer, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def write(self, name: str, text: str = "", *, mode: int = 0o600, durable: bool = False) -> None:
        draft = self.folder / f".{name}.{os.urandom(4).hex()}"
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(os.fsencode(text))
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(self.folder / name)
        if durable:
            _sync(self.folder)

    def read(self, name: str, last_bytes: int = 1 << 20) -> str:
        """An absent file counts as empty."""
        try:
            with (self.folder / name).open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - last_bytes))
                return file.read(last_bytes).decode(errors="replace")
        except FileNotFoundError:
            return ""

    def mark_submit_failed(self) -> None:
        self.write("submit-failed")

    def has_submit_failed(self) -> bool:
        return self.has("submit-failed")

    def mark_cancelled(self) -> None:
        with suppress(FileNotFoundError):
            if not self.is_cancelled():
                self.write("cancelled")

    def is_cancelled(self) -> bool:
        return self.has("cancelled")

    def written_at(self, name: str) -> float | None:
        try:
            return (self.folder / name).stat().st_mtime
        except FileNotFoundError:
            return None

    def seconds_since_cancelled(self) -> float:
        cancelled_at = self.written_at("cancelled")
        return 0 if cancelled_at is None else time.time() - cancelled_at

    def conclude(self, report: Report) -> None:
        """From now on, the site need not be asked."""
        with suppress(FileNotFoundError):
            self.write("ended", json.dumps({**asdict(report), "state": None}), durable=True)
        (self.folder / "secret").unlink(missing_ok=True)

    def conclusion(self) -> Report | None:
        try:
            return Report(**{**json.loads(self.read("ended")), "state": State.ENDED})
        except (ValueError, TypeError):
            return None

    def erase(self) -> None:
        # The rename makes it all or nothing. On NFS, open files may stand in the way of the rest.
        rubbish = self.folder.with_name(f".{self.tag}.{os.urandom(4).hex()}")
        with suppress(FileNotFoundError):
            self.folder.rename(rubbish)
        shutil.rmtree(rubbish, ignore_errors=True)


def all_records(root: Path) -> list[Record]:
    try:
        return [Record(root, name) for name in os.listdir(root) if TAG.fullmatch(name)]
    except FileNotFoundError:
        return []


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Not every shared file system can do this for a folder.
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
