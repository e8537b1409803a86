"""The members' attributes, name by name."""

from collections.abc import Collection
from typing import Any

from classad.ad import ClassAd


class Columns:
    """Each column has a stored value for each of `positions`. Names are in lower case."""

    def __init__(self, ads: dict[int, ClassAd], positions: list[int]) -> None:
        self.positions = positions
        self.ads = list(map(ads.__getitem__, positions))
        self._by_name: dict[str, list[Any]] = {}

    @property
    def is_dense(self) -> bool:
        """For ascending positions: whether each is its own place in a column."""
        return self.positions[-1:] == [len(self.positions) - 1]

    def has(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self._by_name:
            self._by_name[name] = [
                value
                if (value := ad._values.get(name)) is not None or ad._parent is None
                else ad._parent.stored(name)
                for ad in self.ads
            ]
        return self._by_name[name]

    def fetch(self, names: Collection[str]) -> None:
        """In one pass. Large ads don't fit the processor's caches, so each pass is slow."""
        wanted, keys = tuple(names), frozenset(names)
        values: list[Any] = []
        for ad in self.ads:
            values += map(ad._values_with(keys).get, wanted)
        self._by_name |= {name: values[at :: len(wanted)] for at, name in enumerate(wanted)}
