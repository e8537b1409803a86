"""What a call must pass before its request is read: version, credential and the caller's share."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NoReturn

import grpc
from google.protobuf.message import DecodeError

from daemoncore.identity.caller import Caller
from daemoncore.metrics.table import RPC_ERRORS
from daemoncore.throttle import throttled_log
from daemoncore.wire import versions

MOST_CALLS_PER_CALLER = 256  # Under way at one daemon.

_log = throttled_log(__name__)


class Door(grpc.GenericRpcHandler):
    """As a handler, it answers the calls that no service knows."""

    def __init__(self) -> None:
        self.name = "the daemon"
        self.on_call: Callable[[Any, str], None] = lambda _context, _caller: None
        self._under_way: Counter[str] = Counter()

    def guard(self, inner: Any, authenticate: Callable[[str], Caller], *, rationed: bool) -> Any:
        """Serves each call as a stream, or gRPC would read its request before any check."""
        serve = inner.unary_unary or inner.unary_stream or inner.stream_unary or inner.stream_stream

        async def attend(requests: Any, context: Any) -> Any:
            headers = await self._check_version(context)
            caller = _name(authenticate, headers.get("authorization", ""))
            self.on_call(context, caller)
            if not caller:  # The handler refuses it, with the cause.
                return await serve(inner.request_deserializer(b""), context)
            if rationed and self._under_way[caller] >= MOST_CALLS_PER_CALLER:
                cause = f"{caller} has {MOST_CALLS_PER_CALLER} calls under way at {self.name}"
                cause += ", which is the most. Let some end, and try again."
                await _refuse(context, grpc.StatusCode.RESOURCE_EXHAUSTED, cause)
            self._under_way[caller] += rationed
            try:
                request = requests if inner.request_streaming else await _read(context)
                return await serve(request, context)
            finally:
                self._under_way[caller] -= rationed
                if not self._under_way[caller]:
                    del self._under_way[caller]

        make: Any = grpc.stream_unary_rpc_method_handler
        if inner.response_streaming:
            make = grpc.stream_stream_rpc_method_handler
        return make(attend, inner.request_deserializer, inner.response_serializer)

    def service(self, handler_call_details: Any) -> Any:
        async def attend(_requests: Any, context: Any) -> None:
            await self._check_version(context)
            self.on_call(context, "")
            cause = versions.missing_method(handler_call_details.method, self.name)
            await _refuse(context, grpc.StatusCode.UNIMPLEMENTED, cause)

        return grpc.stream_stream_rpc_method_handler(attend)

    async def _check_version(self, context: Any) -> dict[str, str]:
        headers = dict(context.invocation_metadata())
        if cause := versions.disagreement(headers.get(versions.HEADER, ""), self.name):
            self.on_call(context, "")
            await _refuse(context, grpc.StatusCode.FAILED_PRECONDITION, cause)
        return headers


def _name(authenticate: Callable[[str], Caller], header: str) -> str:
    try:
        caller = authenticate(header.removeprefix("Bearer "))
    except Exception:  # The handler meets it again, and reports it.
        return ""
    place = f" of {caller.machine}" if caller.machine else ""
    return f"{caller.name or 'the caller'}{place}"


async def _read(context: Any) -> Any:
    try:
        if (request := await context.read()) is not grpc.aio.EOF:
            return request
        cause = "the request is missing, or too large."
    except DecodeError:
        cause = "the request is malformed."
    return await _refuse(context, grpc.StatusCode.INVALID_ARGUMENT, cause)


async def _refuse(context: Any, code: grpc.StatusCode, cause: str) -> NoReturn:
    _log.warning("Refused a call from %s: %s", context.peer().partition(":")[2], cause)
    RPC_ERRORS.add(1, code.name.lower())
    await context.abort(code, cause)
    raise AssertionError("unreachable")
