"""A machine that has joined: it works from its saved grant, and follows the central machine."""

import asyncio
import logging
import random
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import grpc

from condorfiles.config import Config
from daemoncore.backoff import Backoff
from daemoncore.errors import DeniedError, PoolError
from daemoncore.identity.membership import CLOCK_SLACK_SECONDS
from daemoncore.network import join_address, split_address
from daemoncore.wire.channel import Endpoint, bearer, serialize, translate
from daemoncore.wire.registry_pb2 import FollowRequest, Standing
from master.sharing import SharedIssuer

if TYPE_CHECKING:
    from daemoncore.daemon import Daemon
    from daemoncore.identity.gate import Gate
    from daemoncore.wire.server import Server

_REFUSED_SECONDS = 60
_log = logging.getLogger(__name__)


class JoinedIssuer(SharedIssuer):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        if not self.membership.has_joined:
            raise PoolError(
                f"this machine has not joined the pool at {config.text('REGISTRY_HOST')}. Run "
                "'kuntur join' with an invite."
            )
        self._collector_address = ""
        self._trouble = ""
        self._backoff = Backoff(0.2, 3)
        self._hang_up: Callable[[], object] = lambda: None

    def attach(self, master: "Daemon", own_server: "Server", gate: "Gate") -> None:
        super().attach(master, own_server, gate)
        master.spawn(self._keep_following())

    def follow_collector(self, address: str) -> None:
        if address != self._collector_address:
            self._collector_address = address
            self._hang_up()

    async def _keep_following(self) -> None:
        while True:
            try:
                await self._follow()
            except grpc.aio.AioRpcError as error:
                trouble = translate(error, "central machine")
                self._complain(trouble)
                if isinstance(trouble, DeniedError):
                    await asyncio.sleep(_REFUSED_SECONDS)
            await asyncio.sleep(self._backoff.next() * random.uniform(0.5, 1))

    async def _follow(self) -> None:
        secret, grant = self.membership.secret, self.membership.standing.grant
        request = FollowRequest(
            machine_secret=secret,
            granted_at=self.membership.granted_at,
            collector_address=self._collector_address,
        )
        host, port = split_address(self.config.text("REGISTRY_HOST"))
        address = join_address(host, port or self.config.integer("REGISTRY_PORT"))
        async with Endpoint(address, "registry", grant.authority_pem).open_async() as channel:
            method = channel.unary_stream(
                "/kuntur.registry.Registry/Follow", serialize, Standing.FromString
            )
            call = method(request, metadata=bearer(f"machine {secret}"))

            async def listen() -> None:
                async for news in call:
                    self._take(news)

            listening = asyncio.create_task(listen())
            self._hang_up = listening.cancel
            await asyncio.wait([listening])
            if not listening.cancelled():
                listening.result()

    def _take(self, news: Standing) -> None:
        self._backoff.reset()
        if self._trouble:
            self._trouble = ""
            _log.info("The central machine answers again.")
        if news.HasField("grant"):
            _log.info("Renewed this machine's credentials.")
            if (skew := abs(time.time() - news.grant.granted_at)) > CLOCK_SLACK_SECONDS / 2:
                _log.warning(
                    "This machine's clock is %.0f hours off the central machine's. Set it: beyond "
                    "a day, credentials are refused.",
                    skew / 3600,
                )
        if self.membership.take(news):
            try:
                self.membership.save()
            except OSError as error:
                _log.error("Can't save this machine's credentials: %s", error)
            self.changed()

    def _complain(self, trouble: PoolError) -> None:
        if str(trouble) != self._trouble:
            self._trouble = str(trouble)
            _log.warning(
                "Can't renew credentials or hear of revocations from %s. The present ones last "
                "until %s. The cause: %s",
                self.config.text("REGISTRY_HOST"),
                time.ctime(self.membership.standing.grant.expires_at),
                trouble,
            )
