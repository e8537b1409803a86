"""Just enough HTTP for `GET /metrics`, within bounds that no client can move."""

import asyncio
import ipaddress
import secrets
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from daemoncore.crowd import Crowd
from daemoncore.errors import PoolError
from daemoncore.metrics.discovery import read_token
from daemoncore.network import split_address
from daemoncore.sockets import read_head
from daemoncore.throttle import throttled_log

MOST_CLIENTS = 32  # That are yet to send their request, and as many that await an answer.
_REQUEST_SECONDS = 5
_ANSWER_SECONDS = 30
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BY_NAME = "Use its address or its own name. With METRICS_TOKEN_FILE, any name will do."

_Headers = list[tuple[bytes, bytes]]
_Clients = Crowd["asyncio.Task[object] | None"]
_log = throttled_log(__name__)


class Web:
    def __init__(self, page: Callable[[], Awaitable[bytes]]) -> None:
        self.token_file: Path | None = None
        self.own_names = frozenset[str]()
        self._page = page
        # Apart, so that a flood of silent clients can't displace a scrape that is under way.
        self._asking, self._waiting = _Clients(MOST_CLIENTS), _Clients(MOST_CLIENTS)

    async def attend(self, connection: socket.socket) -> None:
        """Raises OSError if the client is too slow, or speaks no HTTP."""
        source = connection.getpeername()[0]
        with _among(self._asking, source):
            async with asyncio.timeout(_REQUEST_SECONDS):
                head = await read_head(connection)
                if refusal := self._refusal(head):
                    await _send(connection, *refusal)
                    return
        with _among(self._waiting, source):
            async with asyncio.timeout(_ANSWER_SECONDS):
                await _send(connection, *await self._answer())

    def _refusal(self, head: bytes) -> tuple[str, bytes] | None:
        request, *lines = head.split(b"\r\n")
        parts = (line.partition(b":") for line in lines)
        headers = [(name.lower(), value.strip()) for name, _, value in parts]
        match request.split():
            case [b"GET", target, _] if target.partition(b"?")[0] == b"/metrics":
                pass
            case [b"GET", _, _]:
                return "404 Not Found", b"The metrics are at /metrics.\n"
            case _:
                return "400 Bad Request", b"Only GET /metrics is served here.\n"
        if not self.token_file and (name := _foreign_name(headers, self.own_names)) is not None:
            _log.warning("Refused a scrape that calls this machine %.100r. %s", name, _BY_NAME)
            return "421 Misdirected Request", f"{_BY_NAME}\n".encode()
        try:
            if self.token_file and not _shows(headers, read_token(self.token_file)):
                advice = b"Send this pool's token for metrics, as 'Authorization: Bearer TOKEN'.\n"
                return "401 Unauthorized\r\nWWW-Authenticate: Bearer", advice
        except PoolError as error:
            _log.error("Refused a scrape: %s", error)
            return _FAILURE
        return None

    async def _answer(self) -> tuple[str, bytes]:
        try:
            return "200 OK", await self._page()
        except Exception:  # No scrape is worth the master's life.
            _log.exception("Can't answer a scrape.")
            return _FAILURE


_FAILURE = "500 Internal Server Error", b"The MasterLog says what has failed.\n"


@contextmanager
def _among(clients: _Clients, source: str) -> Iterator[None]:
    task = asyncio.current_task()
    if (leaver := clients.add(source, task)) and leaver[1]:
        leaver[1].cancel()
    try:
        yield
    finally:
        clients.discard(source, task)


def _foreign_name(headers: _Headers, own_names: frozenset[str]) -> str | None:
    """A web page can have its own name point here, and its browser then lets it read the answer."""
    for field, value in headers:
        name = split_address(value.decode("latin-1").lower())[0].removesuffix(".")
        if field == b"host" and name not in own_names:
            try:
                ipaddress.ip_address(name)
            except ValueError:
                return name
    return None


def _shows(headers: _Headers, token: bytes) -> bool:
    for field, value in headers:
        scheme, _, shown = value.partition(b" ")
        if (field, scheme.lower()) == (b"authorization", b"bearer"):
            return secrets.compare_digest(shown.strip(), token)
    return False


async def _send(connection: socket.socket, status: str, body: bytes) -> None:
    head = (
        f"HTTP/1.1 {status}\r\nContent-Type: {_CONTENT_TYPE}\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    await asyncio.get_running_loop().sock_sendall(connection, head.encode() + body)
