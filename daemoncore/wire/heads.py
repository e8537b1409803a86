"""Most of a packed ad is its names, which many ads share. A stream carries each such head once."""

from daemoncore.wire.collector_pb2 import FromCollector

MOST_HEADS = 256


class SentHeads:
    """The collector's side of one stream."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    def abridged(self, head: bytes, rest: bytes) -> FromCollector:
        item = FromCollector()
        if head not in self._numbers:
            if len(self._numbers) == MOST_HEADS:
                self._numbers.clear()
            item.head, self._numbers[head] = head, len(self._numbers) + 1
        item.head_number, item.change.attributes = self._numbers[head], rest
        return item


class KeptHeads:
    """The daemon's side. It must see every item, also one that is then ignored."""

    def __init__(self) -> None:
        self._heads: dict[int, bytes] = {}

    def restore(self, item: FromCollector) -> None:
        """Raises KeyError for a head that was never sent."""
        if number := item.head_number:
            head = self._heads[number] = item.head or self._heads[number]
            change = item.change
            change.attributes = head + change.attributes
