"""The other pools that a daemon reports to, and the way of its word to them."""

import random
from collections.abc import Callable, Iterator, Sequence

from daemoncore.clients.foreign_pool import ForeignPool
from daemoncore.wire.collector_pb2 import Word


class ForeignPools:
    def __init__(self, open_pool: Callable[[str], ForeignPool]) -> None:
        self._open_pool = open_pool
        self.by_address: dict[str, ForeignPool] = {}  # In the list's order.

    def __iter__(self) -> Iterator[ForeignPool]:
        return (pool for pool in self.by_address.values() if not pool.is_home)

    def follow(self, addresses: Sequence[str]) -> None:
        """After a reconfig, or a change of whom the pool trusts."""
        before, self.by_address = self.by_address, {}
        for address in dict.fromkeys(addresses):
            if pool := before.pop(address, None):
                pool.review_trust()
            self.by_address[address] = pool or self._open_pool(address)
            self.by_address[address].twins = self._twins
        for pool in before.values():
            pool.close()

    def has(self, address: str) -> bool:
        return address in self.by_address and self.by_address[address].papers is not None

    def takes(self, word: Word) -> bool:
        """A call goes everywhere, since nothing says where a daemon reports. Answers stay home."""
        is_call = word.HasField("call_back")
        pools = [pool for pool in self if is_call or word.recipient in pool.negotiators]
        if len(pools) > 1 and not is_call:  # By it, the negotiator knows the copies for one.
            word.id = random.getrandbits(64) | 1
        for pool in pools:
            pool.link.tell(word)
        return bool(pools) and not is_call

    def _twins(self, pool: ForeignPool) -> list[ForeignPool]:
        """The entries that lead to the same collector, in the list's order."""
        same = [each for each in self if pool.collector and each.collector == pool.collector]
        return same or [pool]
