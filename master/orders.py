"""Orders from other machines. The master has no open port, so they come through a collector."""

import logging

from google.protobuf.message import DecodeError

from daemoncore.clients.collector_link import CollectorLink, Listener
from daemoncore.daemon import Daemon
from daemoncore.errors import PoolError
from daemoncore.identity.caller import USER_ROLE, Caller, Level
from daemoncore.identity.gate import Gate
from daemoncore.wire.channel import wire_text
from daemoncore.wire.collector_pb2 import MasterOrder, OrderAnswer, Word
from daemoncore.wire.master_pb2 import ControlRequest
from master.service import MasterService

_LEVELS = frozenset({Level.READ, Level.WRITE, Level.ADMINISTRATOR})
_log = logging.getLogger(__name__)


class RelayedOrders(Listener):
    def __init__(self, master: Daemon, service: MasterService, gate: Gate) -> None:
        self.link = CollectorLink(master, self)
        self._master, self._service, self._gate = master, service, gate

    def on_word(self, word: Word) -> None:
        if word.HasField("master_order") and word.sender == "collector":
            self._master.spawn(self._obey(word.master_order))

    async def _obey(self, order: MasterOrder) -> None:
        """The collector vouches for the caller, and this machine's own lists have their say."""
        caller = Caller(
            order.user,
            USER_ROLE,
            _LEVELS,
            machine=order.machine,
            domain=order.domain,
            is_admin=order.is_admin,
            address=order.address,
        )
        answer = OrderAnswer(id=order.id)
        try:
            request = ControlRequest.FromString(order.request)
            await self._service.control(self._gate.authorize(caller, Level.ADMINISTRATOR), request)
        except (PoolError, DecodeError) as error:
            _log.warning("Refused an order of %s: %s", caller.identity, error)
            answer.refusal = wire_text(str(error))
        self.link.tell(Word(answer=answer))
