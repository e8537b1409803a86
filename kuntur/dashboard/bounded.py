"""An HTTP server whose threads, memory and patience no client can use up.

Any account of the machine can connect. So those who have not shown the token yet have a room of
their own, in which the newest displaces the oldest, and can't keep the page's owner out.
"""

import io
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from daemoncore.crowd import Crowd

MOST_CLIENTS = 32  # That have not been admitted, and as many that have.
REQUEST_SECONDS = 5
LONGEST_REQUEST_BYTES = 2**16  # A browser adds the cookies of every other server on loopback.
_ANSWER_SECONDS = 20


class BoundedServer(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def __init__(self, address: tuple[str, int], handler: type["BoundedHandler"]) -> None:
        self._free_threads = threading.Semaphore(2 * MOST_CLIENTS + 1)
        self._seats = threading.Semaphore(MOST_CLIENTS)
        self._strangers, self._lock = Crowd[socket.socket](MOST_CLIENTS), threading.Lock()
        super().__init__(address, handler)

    def process_request(self, request: Any, client_address: Any) -> None:
        with self._lock, suppress(OSError):
            if leaver := self._strangers.add("", request):
                leaver[1].shutdown(socket.SHUT_RDWR)  # Which ends its thread.
        self._free_threads.acquire()
        try:
            super().process_request(request, client_address)
        except RuntimeError:  # The account may have no more threads.
            self.shutdown_request(request)
            self._free_threads.release()

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._free_threads.release()

    def shutdown_request(self, request: Any) -> None:
        self._forget(request)
        super().shutdown_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A browser hangs up whenever it likes.
            super().handle_error(request, client_address)

    @contextmanager
    def admitting(self, connection: socket.socket) -> Iterator[bool]:
        """Says whether there is a seat. Nobody is displaced from one."""
        if not self._seats.acquire(blocking=False):
            yield False
            return
        try:
            self._forget(connection)
            yield True
        finally:
            self._seats.release()

    def _forget(self, connection: socket.socket) -> None:
        with self._lock:
            self._strangers.discard("", connection)


class BoundedHandler(BaseHTTPRequestHandler):
    """It speaks HTTP/1.0, so a connection has one request."""

    def setup(self) -> None:
        super().setup()
        self.rfile.close()
        self.rfile = io.BufferedReader(_Request(self.connection))


class _Request(io.RawIOBase):
    """A socket's own timeout would begin anew with each byte."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._room_bytes = connection, LONGEST_REQUEST_BYTES
        self._due_at = time.monotonic() + REQUEST_SECONDS

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (seconds := self._due_at - time.monotonic()) <= 0 or self._room_bytes <= 0:
            raise ConnectionAbortedError("the request is too slow, or too long")
        self._connection.settimeout(seconds)
        count = self._connection.recv_into(buffer)
        self._connection.settimeout(_ANSWER_SECONDS)
        self._room_bytes -= count
        return count
