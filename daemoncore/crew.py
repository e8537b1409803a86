"""A daemon's helper processes, one for each account: the schedd's shadows, the startd's starters.

Each starts on demand, is restarted while it has work, and is sent away when it has been idle.
"""

import asyncio
import logging
import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from daemoncore.backoff import Backoff
from daemoncore.child import Child
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError
from daemoncore.identity.caller import Caller, Level
from daemoncore.metrics.table import HELPERS
from daemoncore.pulse import Pulse
from daemoncore.wire.channel import LOCAL_SCHEME
from daemoncore.wire.lifeline_pb2 import Login, Order
from daemoncore.wire.link import Link, Stream

IDLE_SECONDS = 300
_STOP_SECONDS = 10
_STEADY_SECONDS = 5
_MEASURE_SECONDS = 1  # Well within the time that the master gives this daemon.
_MEMBERS_ADDRESS = re.compile(rf"{LOCAL_SCHEME}kuntur-[0-9a-f]{{32}}")

_Item = TypeVar("_Item", bound=Message)
_log = logging.getLogger(__name__)


@dataclass
class _Member(Generic[_Item]):
    child: Child | None = None
    token: str = ""
    link: Link[_Item] | None = None
    dismissed: bool = False
    busy_at: float = field(default_factory=time.monotonic)
    listening: asyncio.Event = field(default_factory=asyncio.Event)
    gone: asyncio.Event = field(default_factory=asyncio.Event)


class Crew(Generic[_Item]):
    def __init__(
        self, daemon: Daemon, role: str, login: Login, has_work: Callable[[str], bool]
    ) -> None:
        """Each member gets `login` with a secret of its own."""
        self._daemon, self._role, self._login, self._has_work = daemon, role, login, has_work
        self._members: dict[str, _Member[_Item]] = {}
        self._stopped = False
        self.personalize: Callable[[Login], None] = lambda _login: None
        self.on_rest: Callable[[str], None] = lambda _account: None  # It has gone, with no work.
        daemon.on_reconfig.append(lambda _config: self._order_all(Order.RECONFIGURE))
        daemon.spawn(self._dismiss_idle())
        daemon.meters.inquiries.append(self._measure)

    def authenticate(self, token: str) -> Caller:
        for account, member in self._members.items():
            if member.child and secrets.compare_digest(member.token.encode(), token.encode()):
                return Caller(account, self._role, frozenset({Level.DAEMON}))
        raise DeniedError(f"the caller is not a {self._role} that this daemon has started.")

    def summon(self, account: str) -> None:
        if account not in self._members and not self._stopped:
            self._members[account] = member = _Member[_Item]()
            self._daemon.spawn(self._keep(account, member))

    def send(self, account: str, item: _Item) -> None:
        """Drops the item if the member is not there. It is brought up to date when it calls."""
        member = self._members.get(account)
        if member and member.link:
            member.link.send(item)
            member.busy_at = time.monotonic()
        else:
            self.summon(account)

    def kill(self, account: str) -> None:
        """It is started again if it has work."""
        if (member := self._members.get(account)) and member.child:
            member.dismissed = True
            if member.link:
                member.link.close()
                member.link = None
            member.child.kill()

    def is_attached(self, account: str) -> bool:
        return account in self._members and self._members[account].link is not None

    async def address(self, account: str) -> str:
        self.summon(account)
        if member := self._members.get(account):
            await member.listening.wait()
        said = member.child.ready.address if member and member.child and member.child.ready else ""
        # Its account must not send us to the login socket, where we would count as an admin.
        return said if _MEMBERS_ADDRESS.fullmatch(said) else ""

    async def serve(
        self,
        account: str,
        link: Link[_Item],
        stream: Stream,
        on_attach: Callable[[], None],
        receive: Callable[[Any], None],
    ) -> None:
        member = self._members[account]
        if member.dismissed:
            return
        member.link = link
        try:
            on_attach()
            await link.run(stream, self._daemon.guarded(receive))
        finally:
            if member.link is link:
                member.link = None

    async def stop(self, order: Order) -> None:
        self._stopped = True
        for member in self._members.values():
            self._dismiss(member, order)
        for member in list(self._members.values()):
            await member.gone.wait()

    async def _keep(self, account: str, member: _Member[_Item]) -> None:
        backoff = Backoff(0.05, 30)
        while not self._stopped:
            began = time.monotonic()
            trouble = await self._run_once(account, member)
            if self._stopped or not self._has_work(account):
                break
            if not member.dismissed:
                if time.monotonic() - began > _STEADY_SECONDS:
                    backoff.reset()
                _log.warning("Restarting for %s, since %s", account, trouble)
                self._daemon.meters.count_restarts(self._role, 1)
                await self._pause(backoff.next())
        if not self._has_work(account):
            self.on_rest(account)
        del self._members[account]
        member.gone.set()

    async def _run_once(self, account: str, member: _Member[_Item]) -> str:
        member.token, member.dismissed = secrets.token_urlsafe(32), False
        login = Login(name=account, token=member.token)
        login.MergeFrom(self._login)
        self.personalize(login)
        try:
            child = Child(self._role, self._daemon.config.path("LOG"), login, account)
        except OSError as error:
            return f"the {self._role} could not be started: {error}."
        member.child = child
        with Pulse(child, lambda: self._daemon.config):
            await child.wait(member.listening.set)
        member.listening.clear()
        if member.link:
            member.link.close()
        member.child = member.link = None
        return child.epitaph()

    async def _measure(self) -> None:
        meters = self._daemon.meters
        take = partial(meters.take_from_user, self._role)
        children = [each.child for each in self._members.values() if each.child]
        asked = [child.measure(take, _MEASURE_SECONDS) for child in children if child.ready]
        answering = sum(await asyncio.gather(*asked))
        meters.show(HELPERS.at(answering, self._role, "answering"))
        meters.show(HELPERS.at(len(children) - answering, self._role, "silent"))
        meters.count_restarts(self._role, 0)

    async def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._stopped and (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 0.2))

    async def _dismiss_idle(self) -> None:
        while True:
            await asyncio.sleep(IDLE_SECONDS / 5)
            for account, member in self._members.items():
                if self._has_work(account):
                    member.busy_at = time.monotonic()
                elif time.monotonic() - member.busy_at > IDLE_SECONDS:
                    self._dismiss(member, Order.STOP_GRACEFULLY)

    def _dismiss(self, member: _Member[_Item], order: Order) -> None:
        member.dismissed, member.link = True, None
        if member.child:
            member.child.order(order)
            asyncio.get_running_loop().call_later(_STOP_SECONDS, member.child.kill)

    def _order_all(self, order: Order) -> None:
        for member in self._members.values():
            if member.child:
                member.child.order(order)
