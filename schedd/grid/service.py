"""The processes that tend each owner's grid jobs, and the streams on which they serve."""

import time
from collections.abc import Callable

from daemoncore.crew import Crew
from daemoncore.daemon import Daemon
from daemoncore.identity.caller import Caller, Level
from daemoncore.plausible import bound
from daemoncore.wire.grid_pb2 import GridOrder, GridOrderBatch, GridReport
from daemoncore.wire.lifeline_pb2 import Login
from daemoncore.wire.link import Link, Stream
from daemoncore.wire.server import rpc
from schedd.core import Core


class GridService:
    def __init__(self, daemon: Daemon, core: Core, address: str, wake: Callable[[], None]) -> None:
        self._core, self._wake = core, wake
        login = Login(addresses={"schedd": address})
        self.crew = Crew[GridOrder](daemon, "gridjobs", login, core.grid.by_owner.__contains__)
        core.grid.is_tended = self.crew.is_attached

    @rpc(Level.DAEMON)
    async def serve(self, caller: Caller, stream: Stream) -> None:
        def on_attach() -> None:
            self._core.grid.on_attached(caller.name, time.time())
            self._wake()

        def receive(report: GridReport) -> None:
            bound(report)
            self._core.grid_reports.on_report(caller.name, report, time.time())
            self._wake()

        link = Link[GridOrder](GridOrderBatch)
        await self.crew.serve(caller.name, link, stream, on_attach, receive)
