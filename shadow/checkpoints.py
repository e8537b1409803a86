"""A job's checkpoint in SPOOL: one file that holds the parcels as they came.

One rename replaces it, a reader keeps the version that it opened, and none of the job's own names
is ever used on this machine.
"""

import asyncio
import errno
import os
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError

from daemoncore.errors import RequestError
from daemoncore.transfer import placing
from daemoncore.transfer.parcels import PARCEL_BYTES, DamagedError, checksum
from daemoncore.transfer.threads import Threads
from daemoncore.wire.channel import wire_text
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.files_pb2 import FromSandbox, Parcel, ToSandbox
from daemoncore.wire.jobs import HoldCode
from daemoncore.wire.link import Stream
from shadow.full_spool import put_off_if_full

_NAME = "checkpoint"
_LENGTH_BYTES = 4
_LONGEST_PARCEL_BYTES = 8 * PARCEL_BYTES


class Checkpoint:
    """As one run sees it. Its transfers are cancelled when the run no longer counts."""

    def __init__(self, folder: Path, run_id: str, threads: Threads, *, sync: bool) -> None:
        self._path, self._draft = folder / _NAME, folder / f"{_NAME}.{run_id}"
        self._threads, self._sync = threads, sync
        self._file: BinaryIO | None = None
        self._previous: BinaryIO | None = None
        self._error: OSError | None = None
        self.is_saved = False

    async def send(self, stream: Stream, turn: AbstractAsyncContextManager[None]) -> None:
        """Without a checkpoint, that is one empty parcel. Only a longer one waits for a turn."""
        try:
            parcel = await self._threads.complete(self._read)
            await stream.write(ToSandbox(parcel=parcel))
            async with nullcontext() if parcel.last else turn:
                while not parcel.last:
                    parcel = await self._threads.complete(self._read)
                    await stream.write(ToSandbox(parcel=parcel))
        except OSError as error:
            reason = (
                f"Can't read the checkpoint '{self._path}': {error.strerror}. "
                "Mend that, or delete it to start afresh, and release the job."
            )
            await stream.write(_failure(HoldCode.TRANSFER_INPUT_ERROR, error, reason))
        finally:
            await asyncio.shield(self._threads.run(self._close))

    async def receive(self, message: FromSandbox, stream: Stream) -> None:
        try:
            await self._threads.complete(self._write, message.parcel)
            while not message.parcel.last:
                if not isinstance(following := await stream.read(), FromSandbox):
                    raise RequestError("the checkpoint ended early.")
                message = following
                await self._threads.complete(self._write, message.parcel)
            if not (self._error or message.incomplete):
                # Not in a thread, which could get to it after the run has been called off.
                os.replace(self._draft, self._path)
                if self._sync:
                    await self._threads.run(self._sync_folders)
                self.is_saved = True
        except OSError as error:
            self._error = error
        finally:
            await asyncio.shield(self._threads.run(self._close))
        if not self._error:
            await stream.write(ToSandbox())
            return
        await self._threads.run(put_off_if_full, self._path.parents[2], self._error.errno)
        reason = (
            f"Can't write the checkpoint '{self._path}': {self._error.strerror}. "
            "Mend that, and release the job to resume from the checkpoint before."
        )
        await stream.write(_failure(HoldCode.TRANSFER_OUTPUT_ERROR, self._error, reason))

    def _read(self) -> Parcel:
        if not self._file:
            try:
                self._file = self._path.open("rb")
            except FileNotFoundError:
                return Parcel(last=True)
        size = int.from_bytes(self._file.read(_LENGTH_BYTES))
        if 0 < size <= _LONGEST_PARCEL_BYTES and len(data := self._file.read(size)) == size:
            with suppress(DecodeError):
                parcel = Parcel.FromString(data)
                if _is_whole(parcel):
                    return parcel
        raise OSError(errno.EBADMSG, "It is damaged")

    def _write(self, parcel: Parcel) -> None:
        """After an error the rest is passed over, since the sender listens only at the end."""
        if self._error:
            return
        try:
            if not _is_whole(parcel):
                raise DamagedError("the checkpoint was damaged on its way.")
            file = self._file = self._file or self._create()
            data = parcel.SerializeToString()
            file.writelines([len(data).to_bytes(_LENGTH_BYTES), data])
            if parcel.last:
                file.flush()
                if self._sync:
                    os.fsync(file.fileno())
                # While it is open, the rename does not have to free its blocks.
                with suppress(FileNotFoundError):
                    self._previous = self._path.open("rb")
        except OSError as error:
            self._error = error

    def _create(self) -> BinaryIO:
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        for abandoned in self._path.parent.glob(f"{_NAME}.*"):
            abandoned.unlink(missing_ok=True)
        return self._draft.open("xb")

    def _sync_folders(self) -> None:
        for folder in self._path.parents[:3]:  # Up to SPOOL.
            placing.sync(str(folder))

    def _close(self) -> None:
        for file in filter(None, (self._file, self._previous)):
            with suppress(OSError):
                file.close()
        with suppress(OSError):
            self._draft.unlink()


def _is_whole(parcel: Parcel) -> bool:
    return all(piece.checksum == checksum(piece.data) for piece in parcel.pieces)


def _failure(code: HoldCode, error: OSError, reason: str) -> ToSandbox:
    hold = Hold(code=code, subcode=error.errno or errno.EIO, reason=wire_text(reason))
    return ToSandbox(failure=hold)
