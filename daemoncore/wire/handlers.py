"""Puts a method behind its access level, and turns its errors into gRPC's."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from typing import Any
from urllib.parse import unquote

import grpc
from google.protobuf.message_factory import GetMessageClass

from classad import ClassAdException
from daemoncore.errors import DeniedError, PoolError, RequestError, UnreachableError
from daemoncore.identity.caller import Caller, Level
from daemoncore.metrics.table import RPC_ERRORS
from daemoncore.throttle import note_refusal
from daemoncore.wire.channel import serialize, wire_text
from daemoncore.wire.link import Stream

# Both raise DeniedError.
Authenticate = Callable[[str], Caller]  # From a token.
Authorize = Callable[[Caller, Level], Caller]
# Takes a stream's token, caller and level, and what cuts it off. See Gate.watch.
Watch = Callable[[str, Caller, Level, Callable[[DeniedError], None]], AbstractContextManager[None]]

_log = logging.getLogger(__name__)
_STATUS = (
    (DeniedError, grpc.StatusCode.PERMISSION_DENIED),
    (RequestError, grpc.StatusCode.INVALID_ARGUMENT),
    (ClassAdException, grpc.StatusCode.INVALID_ARGUMENT),
    (UnreachableError, grpc.StatusCode.UNAVAILABLE),
    (PoolError, grpc.StatusCode.FAILED_PRECONDITION),
)


def unwatched(*_call: object) -> AbstractContextManager[None]:
    return nullcontext()


def handler(
    method: Any,
    implementation: object,
    authenticate: Authenticate,
    authorize: Authorize,
    watch: Watch = unwatched,
) -> Any:
    body = getattr(implementation, re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower())
    level: Level = body.level
    if not method.server_streaming:  # What has one reply may have been stored, and must say so.
        watch = unwatched

    @asynccontextmanager
    async def admitted(context: Any) -> AsyncIterator[Caller]:
        task, address = asyncio.current_task(), _address_of(context.peer())
        refusals: list[DeniedError] = []

        def cut(refusal: DeniedError) -> None:
            refusals.append(refusal)
            if task:
                task.cancel()

        try:
            header = dict(context.invocation_metadata()).get("authorization", "")
            token = header.removeprefix("Bearer ")
            caller = authorize(authenticate(token)._replace(address=address), level)
            with watch(token, caller, level, cut):
                yield caller
        except asyncio.CancelledError:
            if not refusals:
                raise
            await context.abort(*_status(method.name, address, refusals[0]))
        except Exception as error:
            await context.abort(*_status(method.name, address, error))

    async def one_reply(request: Any, context: Any) -> Any:
        async with admitted(context) as caller:
            return await body(caller, request)

    async def many_replies(request: Any, context: Any) -> None:
        async with admitted(context) as caller:
            async for reply in body(caller, request):
                await context.write(reply)

    async def conversation(_requests: Any, context: Any) -> None:
        async with admitted(context) as caller:
            await body(caller, Stream(context.read, context.write))

    shapes: dict[tuple[bool, bool], tuple[Any, Callable[..., Awaitable[Any]]]] = {
        (False, False): (grpc.unary_unary_rpc_method_handler, one_reply),
        (True, False): (grpc.stream_unary_rpc_method_handler, one_reply),
        (False, True): (grpc.unary_stream_rpc_method_handler, many_replies),
        (True, True): (grpc.stream_stream_rpc_method_handler, conversation),
    }
    make, behaviour = shapes[method.client_streaming, method.server_streaming]
    return make(behaviour, GetMessageClass(method.input_type).FromString, serialize)


def by_credential(caller: Caller, level: Level) -> Caller:
    caller.require(level)
    return caller


def _address_of(peer: str) -> str:
    """gRPC writes `ipv4:192.0.2.1:1234` or `ipv6:%5B::1%5D:1234`."""
    scheme, _, rest = unquote(peer).partition(":")
    return rest.rpartition(":")[0].strip("[]") if scheme in ("ipv4", "ipv6") else ""


def _status(name: str, address: str, error: Exception) -> tuple[grpc.StatusCode, str]:
    if isinstance(error, DeniedError):
        note_refusal(f"{name} from {address or 'this machine'}", error)
    for kind, code in _STATUS:
        if isinstance(error, kind):
            RPC_ERRORS.add(1, code.name.lower())
            # Details travel in a header, and gRPC drops a call whose headers pass 8 KiB.
            return code, wire_text(str(error)).encode()[:2000].decode(errors="ignore")
    if isinstance(error, grpc.aio.BaseError):
        return grpc.StatusCode.CANCELLED, "the caller has left"
    RPC_ERRORS.add(1, "internal")
    _log.error("%s failed", name, exc_info=error)
    return grpc.StatusCode.INTERNAL, f"{name} failed inside the daemon. Its log has the details."
