"""The startd's dealings with other pools: it lends them slots, and takes their tickets."""

from collections.abc import Callable
from functools import lru_cache

from classad import ClassAd
from daemoncore.clients.collector_link import CollectorLink, Listener
from daemoncore.clients.foreign_pool import ForeignPool
from daemoncore.clients.foreign_pools import ForeignPools
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError
from daemoncore.identity.papers import is_name_of
from daemoncore.identity.tickets import TicketChecker
from daemoncore.network import listed_collectors, split_address
from daemoncore.wire.collector_pb2 import SLOT_AD, AdKind, Match, Origin, Ticket, Word

_checker = lru_cache(maxsize=64)(TicketChecker)


class _Ear(Listener):
    def __init__(self, hear: Callable[[Word], None]) -> None:
        self._hear = hear

    def on_word(self, word: Word) -> None:
        self._hear(word)


class Abroad(ForeignPools):
    def __init__(
        self, daemon: Daemon, home: CollectorLink, hear: Callable[[Word, str], None]
    ) -> None:
        """`hear` takes word, and the id of the pool that it came through."""
        super().__init__(self._open)
        self._daemon, self._home, self._hear = daemon, home, hear
        home.abroad = self

    def follow_list(self, *, may_lend: bool) -> None:
        listed = listed_collectors(self._daemon.config) if may_lend else []
        self.follow([each for each in listed if split_address(each)[1] != "0"])

    def lends_to(self, pool_id: str) -> bool:
        return any(pool.papers and pool.id == pool_id for pool in self)

    def on_ad(self, kind: AdKind, key: str, ad: ClassAd | None) -> None:
        for pool in self:
            if ad is None:
                pool.link.withdraw(kind, key)
            else:
                pool.link.publish(kind, key, ad)

    def check(self, ticket: Ticket) -> Match | None:
        """None if it names none of these pools' negotiators. Raises DeniedError or DecodeError."""
        claimed = Match.FromString(ticket.match) if self.by_address else Match()
        for pool in self:
            if pool.papers and is_name_of(
                claimed.negotiator, pool.papers.authority_pem, claimed.negotiator_machine
            ):
                try:
                    match = _checker(pool.papers.ticket_public_key)(ticket)
                except DeniedError:
                    raise DeniedError(f"the ticket is not signed by {pool.address}.") from None
                for entry in (each for each in self if each.id == pool.id):  # This may be down.
                    entry.negotiators.add(match.negotiator)
                match.negotiator_machine, match.negotiator_address = pool.known_as()
                match.origin.CopyFrom(Origin(negotiator=pool.id))
                return match
        return None

    def _open(self, address: str) -> ForeignPool:
        def hear(word: Word) -> None:
            # Another pool's administrators give no orders here.
            is_heard = word.WhichOneof("kind") in ("call_back", "hand_back")
            if is_heard and pool.settle_sender(word):
                is_ours = not word.sender_authority_pem  # It calls through our collector too.
                if not (is_ours and self._home.synced.is_set()):
                    self._hear(word, pool.id)

        pool = ForeignPool(self._daemon, address, _Ear(hear), (), self._home.follow_list)
        pool.link.publish_all(SLOT_AD, self._home.published(SLOT_AD))
        return pool
