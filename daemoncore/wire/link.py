"""A stream between two daemons, on which whatever is waiting goes out as one message."""

import asyncio
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from math import inf
from typing import Any, Generic, NamedTuple, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from daemoncore.metrics.table import STREAM_ERRORS
from daemoncore.throttle import throttled_log
from daemoncore.wire.channel import Endpoint, bearer, serialize

BATCH_BYTES = 2**20
# A peer that falls this far behind is cut off. Every stream starts afresh when it reconnects.
BACKLOG_BYTES = 512 * 2**20
# Items that can wait go out this often, after a burst of a few messages that don't wait.
_PACE_SECONDS = 0.03
_BURST = 5
_REPEAT_SECONDS = 300
_ENDINGS = (grpc.aio.AioRpcError, grpc.aio.BaseError, asyncio.InvalidStateError, ConnectionError)

_Item = TypeVar("_Item", bound=Message)
_log = throttled_log(__name__)
_reported: dict[tuple[str, str], float] = {}


class Stream(NamedTuple):
    """Either end of a call on which both sides stream."""

    read: Callable[[], Awaitable[Any]]
    write: Callable[[Any], Awaitable[None]]


class Link(Generic[_Item]):
    """Sends items, in order, as batches: messages of `batch_type` with one field, `items`."""

    def __init__(self, batch_type: Callable[..., Message]) -> None:
        self._batch_type = batch_type
        self._waiting: deque[tuple[_Item, int]] = deque()
        self._backlog_bytes = 0
        self._wake = asyncio.Event()
        self._drained = asyncio.Event()
        self._drained.set()
        self._closed = asyncio.Event()
        self._held: list[_Item] = []
        self._release: asyncio.Handle | None = None
        self._paced_until = -inf

    def send(self, item: _Item) -> None:
        if self._closed.is_set():
            return
        size = item.ByteSize()
        self._waiting.append((item, size))
        self._backlog_bytes += size
        self._drained.clear()
        self._wake.set()
        if self._backlog_bytes > BACKLOG_BYTES:
            _log.warning("Cutting off a peer that does not read.")
            self.close()

    def send_paced(self, item: _Item) -> None:
        """While such items keep coming, they wait for company, and `send` overtakes them."""
        if not self._held:
            loop = asyncio.get_running_loop()
            earliest = loop.time() - _BURST * _PACE_SECONDS
            self._paced_until = max(self._paced_until, earliest) + _PACE_SECONDS
            self._release = loop.call_at(self._paced_until, self.hurry)
        self._held.append(item)

    def hurry(self) -> None:
        """Sends the items that wait for company."""
        if self._release:
            self._release.cancel()
            self._release = None
        self._paced_until = min(self._paced_until, asyncio.get_running_loop().time())
        held, self._held = self._held, []
        for item in held:
            self.send(item)

    def close(self) -> None:
        self._closed.set()
        self._drained.set()

    async def drained(self) -> None:
        await self._drained.wait()

    async def run(self, stream: Stream, receive: Callable[[Any], None]) -> None:
        """Returns once either side has closed. One batch is received without a pause."""
        tasks = [
            asyncio.create_task(work)
            for work in (self._read(stream, receive), self._write(stream), self._closed.wait())
        ]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.close()
            for task in tasks:
                task.cancel()
        for error in [task.exception() for task in done if not task.cancelled()]:
            if error and not isinstance(error, _ENDINGS):
                raise error

    async def _read(self, stream: Stream, receive: Callable[[Any], None]) -> None:
        while True:
            try:
                batch = await stream.read()
            except DecodeError:
                _log.warning("Cutting off a peer whose message is malformed.")
                return
            if not batch or self._closed.is_set():  # gRPC's EOF is false.
                return
            for item in batch.items:
                receive(item)
            batch = item = None  # Either keeps the whole message in memory until the next one.

    async def _write(self, stream: Stream) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            while self._waiting:
                await stream.write(self._batch_type(items=self._take()))
            self._drained.set()

    def _take(self) -> list[_Item]:
        items, total = [], 0
        while self._waiting and total < BATCH_BYTES:
            item, size = self._waiting.popleft()
            items.append(item)
            total += size
        self._backlog_bytes -= total
        return items


@asynccontextmanager
async def dial(
    endpoint: Endpoint,
    schema: Any,
    method: str,
    token: str,
    on_refusal: Callable[[str], None] = lambda _cause: None,
) -> AsyncIterator[Stream]:
    """Calls a method of the one service in the generated module `schema`."""
    (service,) = schema.DESCRIPTOR.services_by_name.values()
    reply_type = GetMessageClass(service.methods_by_name[method].output_type)
    async with endpoint.open_async() as channel:
        path = f"/{service.full_name}/{method}"
        call = channel.stream_stream(path, serialize, reply_type.FromString)(metadata=bearer(token))
        yield Stream(call.read, call.write)
        if call.done():
            code, details = await call.code(), await call.details()
            _report(endpoint, code, details)
            if code is grpc.StatusCode.PERMISSION_DENIED:
                on_refusal(details)


def _report(endpoint: Endpoint, code: grpc.StatusCode, details: str) -> None:
    """Daemons dial again and again, so one cause is logged only now and then."""
    if code in (grpc.StatusCode.OK, grpc.StatusCode.CANCELLED):
        return
    if code is grpc.StatusCode.UNAVAILABLE and endpoint.is_on_this_machine:
        return  # It is starting or stopping, of which its master tells.
    STREAM_ERRORS.add(1)
    # gRPC has many words for one partition, and others for a certificate that it refuses.
    is_cut = code is grpc.StatusCode.UNAVAILABLE and not re.search("(?i)ssl|tls|peer name", details)
    trouble, now = (endpoint.address, "" if is_cut else details), time.monotonic()
    for old in [each for each, at in _reported.items() if now - at > _REPEAT_SECONDS]:
        del _reported[old]
    if trouble not in _reported:
        _reported[trouble] = now
        _log.warning("No stream to the %s at %s: %s", endpoint.role, endpoint.address, details)
