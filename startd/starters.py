"""This startd's starters, and the streams on which they serve it."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from daemoncore.accounts import launcher_line
from daemoncore.crew import Crew
from daemoncore.daemon import Daemon
from daemoncore.folder import PoolFolder
from daemoncore.identity.caller import Caller, Level
from daemoncore.plausible import make_plausible
from daemoncore.wire.lifeline_pb2 import Login
from daemoncore.wire.link import Link, Stream
from daemoncore.wire.server import rpc
from daemoncore.wire.starters_pb2 import Adopted, FromStarter, ToStarter, ToStarterBatch
from launcher.accounts import LOCAL_STARTER_PREFIX
from startd.core import Core
from startd.fetcher import FETCHER

if TYPE_CHECKING:
    from startd.enclosures import Enclosures
    from startd.seals import Seals

_log = logging.getLogger(__name__)


def accounts_with_runs(folder: PoolFolder) -> set[str]:
    if launcher_line() is not None:
        return {mark.name for mark in folder.busy_accounts.glob("*")}
    names = {record.parent.parent.name for record in folder.starters.glob("*/runs/*")}
    return {name for name in names if not name.startswith(LOCAL_STARTER_PREFIX)}


class Starters:
    def __init__(self, daemon: Daemon, core: Core, address: str, flush: Callable[[], None]) -> None:
        self._core, self._flush = core, flush
        login = Login(addresses={"startd": address})
        self.crew = Crew[ToStarter](daemon, "starter", login, core.needs_starter)
        self._links: dict[str, Link[ToStarter]] = {}
        self._seals: Seals | None = None
        self._enclosures: Enclosures | None = None
        if launcher_line() is not None:
            self._act_for_users(daemon)

    def send(self, account: str, item: ToStarter) -> None:
        if self._seals and item.HasField("begin"):
            self._seals.seal(account, item.begin)
            if self._enclosures:
                self._enclosures.make(account, item.begin)
        elif self._enclosures and item.HasField("forget"):
            self._enclosures.remove(account, item.forget)
        self.crew.send(account, item)

    @rpc(Level.DAEMON)
    async def serve(self, caller: Caller, stream: Stream) -> None:
        account = caller.name
        self._links[account] = link = Link[ToStarter](ToStarterBatch)

        def on_gone() -> None:
            self._core.on_starter_gone(account)
            self._flush()

        def receive(item: FromStarter) -> None:
            if self._seals:
                make_plausible(item)
                self._sift(self._seals, account, item.adopted)
            self._core.on_starter_message(account, item, time.time())
            self._flush()

        try:
            # Until it has said what it has adopted, a new starter counts as gone.
            await self.crew.serve(account, link, stream, on_gone, receive)
        finally:
            if self._links.get(account) is link:
                on_gone()

    def _sift(self, seals: "Seals", account: str, adopted: Adopted) -> None:
        for index, begin in reversed(list(enumerate(adopted.runs))):
            if not seals.is_sealed(account, begin):
                _log.warning("The starter of %s has a run that is not ours.", account)
                self.crew.send(account, ToStarter(forget=begin.run.id))
                del adopted.runs[index]
            elif self._enclosures:
                self._enclosures.adopt(account, begin)

    def _act_for_users(self, daemon: Daemon) -> None:
        from daemoncore.identity.passes import machine_id
        from launcher.enclosures import noted_sites
        from startd import accounts, enclosures, seals

        def is_at(schedd: str, host: str) -> bool:
            proved = schedd.partition("@")[2]
            return schedd == FETCHER or proved == machine_id(daemon.login.authority_pem, host)

        self._seals = seals.Seals(daemon.folder)
        if noted_sites(str(daemon.folder.path)):
            self._enclosures = enclosures.Enclosures()
        self.crew.on_rest = self._seals.unmark
        slots = accounts.SlotAccounts(daemon.folder.private / "slot-accounts")
        self._core.runs.account_for = accounts.Accounts(lambda: daemon.config, slots, is_at).choose
