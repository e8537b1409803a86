"""This schedd's shadows, and the streams on which they serve it."""

import asyncio
import pwd
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

from condorfiles.config import Config
from daemoncore.accounts import launcher_line
from daemoncore.crew import Crew
from daemoncore.daemon import Daemon
from daemoncore.identity.caller import Caller, Level
from daemoncore.metrics.kinds import Reading
from daemoncore.metrics.table import TRANSFERS
from daemoncore.wire.claims_pb2 import ToStartd
from daemoncore.wire.lifeline_pb2 import Login
from daemoncore.wire.link import Link, Stream
from daemoncore.wire.run_pb2 import ShadowRoute
from daemoncore.wire.server import rpc
from daemoncore.wire.shadows_pb2 import Delivered, FromShadow, ToShadow, ToShadowBatch, Turn
from schedd import chirp
from schedd.core import Core
from schedd.slices import Lane, Slices
from schedd.transfer_queue import TransferQueue

_LIMITS = {Turn.UPLOAD: "MAX_CONCURRENT_UPLOADS", Turn.DOWNLOAD: "MAX_CONCURRENT_DOWNLOADS"}


def _grant(link: Link[ToShadow], turn_id: int) -> None:
    link.send(ToShadow(turn_granted=turn_id))


@lru_cache(maxsize=256)
def _uid_of(owner: str, _cluster: int) -> int:
    """Looked up once for each cluster."""
    try:
        return pwd.getpwnam(owner).pw_uid
    except KeyError:
        return 0


class Shadows:
    def __init__(
        self, daemon: Daemon, core: Core, address: str, slices: Slices, wake: Callable[[], None]
    ) -> None:
        self._core, self._slices, self._wake = core, slices, wake
        self._has_key = bool(daemon.login.shadow_certificate_pem)
        self._run_as_owners = launcher_line() is not None
        login = Login(
            addresses={"schedd": address},
            authority_pem=daemon.login.authority_pem,
            certificate_pem=daemon.login.shadow_certificate_pem,
            certificate_key_pem=daemon.login.shadow_certificate_key_pem,
        )
        self.crew = Crew[ToShadow](daemon, "shadow", login, core.runs.needs_shadow)
        self._links: dict[str, Link[ToShadow]] = {}
        self._waiters: dict[asyncio.Event, set[int]] = {}
        self._queues = {direction: TransferQueue(_grant) for direction in _LIMITS}
        self._configure(daemon.config)
        daemon.on_reconfig.append(self._configure)

    def vouch_in(self, route: ShadowRoute) -> None:
        """Before any shadow starts. In a shared pool, each gets a key of its own."""
        if self._run_as_owners or not self._has_key:
            from schedd.shadow_keys import ShadowKeys

            keys = ShadowKeys()
            self.crew.personalize = keys.certify
            route.authority_pem, route.names_owners = keys.authority_pem, True

    def send(self, owner: str, item: ToShadow) -> None:
        """No slot waits for a delivery or a discard, and many share a sync of their log."""
        if item.WhichOneof("kind") in ("deliver", "discard") and self.crew.is_attached(owner):
            self._links[owner].send_paced(item)
            if self._waiters:
                self._links[owner].hurry()
        else:
            self.crew.send(owner, item)

    def with_owner_uid(self, startd: str, item: ToStartd) -> ToStartd:
        if self._run_as_owners and item.HasField("activate"):
            run = item.activate.run
            if job := self._core.runs.find(startd, run.id):
                run.owner_uid = _uid_of(job.cluster.owner, job.cluster.id)
        return item

    def gauges(self) -> Iterator[Reading]:
        for direction, label in ((Turn.UPLOAD, "input"), (Turn.DOWNLOAD, "output")):
            active, waiting = self._queues[direction].counts()
            yield TRANSFERS.at(active, label, "active")
            yield TRANSFERS.at(waiting, label, "waiting")

    def _configure(self, config: Config) -> None:
        for direction, knob in _LIMITS.items():
            self._queues[direction].set_limit(config.integer(knob))

    async def written(self, delivery_ids: Iterable[int], patience_seconds: float) -> None:
        """Waits for entries that have not been answered yet. They are safe on disk meanwhile."""
        done, ids = asyncio.Event(), set(delivery_ids)
        if ids:
            self._waiters[done] = ids
            for link in self._links.values():
                link.hurry()
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(done.wait(), patience_seconds)
            finally:
                del self._waiters[done]

    def on_delivered(self, owner: str, delivered: Delivered) -> None:
        self._core.runs.on_delivered(owner, delivered, time.time())
        self._wake()
        for done, ids in self._waiters.items():
            ids.discard(delivered.id)
            if not ids:
                done.set()

    @rpc(Level.DAEMON)
    async def serve(self, caller: Caller, stream: Stream) -> None:
        owner, link = caller.name, Link[ToShadow](ToShadowBatch)

        def on_attach() -> None:
            self._links[owner] = link
            self._core.runs.on_shadow_attached(owner)
            self._wake()

        def receive(item: FromShadow) -> None:
            if item.HasField("job_question"):
                chirp.answer(self._core, owner, item.job_question, time.time())
                self._wake()
                return
            if item.HasField("checkpointed"):
                self._core.choices.on_checkpoint(owner, item.checkpointed)
                return
            if item.HasField("ask_turn") and item.ask_turn.direction in self._queues:
                self._queues[item.ask_turn.direction].ask(link, item.ask_turn.id)
                return
            if item.HasField("end_turn") and item.end_turn.direction in self._queues:
                self._queues[item.end_turn.direction].give_up(link, item.end_turn.id)
                return
            self.on_delivered(owner, item.delivered)

        def take(item: FromShadow) -> None:
            lane.put(partial(receive, item))

        lane = Lane(self._slices)
        try:
            await self.crew.serve(owner, link, lane.paced(stream), on_attach, take)
        finally:
            lane.drop()
            if self._links.get(owner) is link:
                del self._links[owner]
            for queue in self._queues.values():
                queue.forget(link)
            if not self.crew.is_attached(owner):  # Its successor may be here already.
                self._core.runs.on_shadow_gone(owner)
