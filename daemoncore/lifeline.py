"""A child's standard input: a socket to its parent, for credentials and orders.

Secrets stay out of command lines and the environment, and a child sees at once when its parent
has died.
"""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import suppress

from google.protobuf.message import Message

_MOST_BYTES = 64 * 2**20
_SIZE_BYTES = 4
_CHUNK_BYTES = 2**16


class Lifeline:
    """Unlike asyncio's streams, it still reads the other end's last words after a failed write."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._connection = connection
        self._loop = asyncio.get_running_loop()
        self._unsent, self._unread = bytearray(), bytearray()
        self._news = asyncio.Event()
        self._has_ended = self._is_closed = False

    def send(self, message: Message) -> None:
        if self._is_closed:
            return
        data, was_idle = message.SerializeToString(), not self._unsent
        self._unsent += len(data).to_bytes(_SIZE_BYTES) + data
        if was_idle:
            self._write()

    async def messages(self) -> AsyncIterator[bytes]:
        while await self._has(_SIZE_BYTES):
            size = int.from_bytes(self._unread[:_SIZE_BYTES])
            if size > _MOST_BYTES or not await self._has(end := _SIZE_BYTES + size):
                return
            data = bytes(self._unread[_SIZE_BYTES:end])
            del self._unread[:end]
            yield data

    def close(self) -> None:
        if not self._is_closed:
            self._has_ended = self._is_closed = True
            self._loop.remove_reader(self._connection)
            self._loop.remove_writer(self._connection)
            self._connection.close()
            self._news.set()

    def _write(self) -> None:
        try:
            with suppress(BlockingIOError):
                del self._unsent[: self._connection.send(self._unsent, socket.MSG_NOSIGNAL)]
        except OSError:  # If the other end lives, it must not read on past a gap.
            self._unsent.clear()
            with suppress(OSError):
                self._connection.shutdown(socket.SHUT_WR)
        if self._unsent:
            self._loop.add_writer(self._connection, self._write)
        else:
            self._loop.remove_writer(self._connection)

    async def _has(self, size: int) -> bool:
        """Reads only on demand, and always through the loop, which no flood can then hold."""
        while len(self._unread) < size and not self._has_ended:
            self._news.clear()
            self._loop.add_reader(self._connection, self._read)
            await self._news.wait()
        return len(self._unread) >= size

    def _read(self) -> None:
        self._loop.remove_reader(self._connection)
        try:
            with suppress(BlockingIOError):
                self._unread += (data := self._connection.recv(_CHUNK_BYTES))
                self._has_ended = not data
        except OSError:
            self._has_ended = True
        self._news.set()
