"""Some hundred ads at a time, which can be read an attribute at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Self

from classad.ad import ClassAd
from classad.values import UNDEFINED

PAGE_ROWS = 500


class Page(ABC):
    shared: ClassAd | None = None  # If there is one, the ads differ from it only in `varying`.
    varying: frozenset[str] = frozenset()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def stored(self, key: str) -> list[Any]:
        """Each ad's stored value under a lower-case name, or undefined. Not always a copy."""

    @abstractmethod
    def ads(self) -> Iterable[ClassAd]: ...

    @abstractmethod
    def part(self, rows: Sequence[int]) -> Self:
        """The ads at these rising positions."""


class AdPage(Page):
    def __init__(self, ads: list[ClassAd]) -> None:
        self._ads = ads

    def __len__(self) -> int:
        return len(self._ads)

    def stored(self, key: str) -> list[Any]:
        return [
            ad.stored(key, UNDEFINED) if (value := ad._values.get(key)) is None else value
            for ad in self._ads
        ]

    def ads(self) -> list[ClassAd]:
        return self._ads

    def part(self, rows: Sequence[int]) -> Self:
        return type(self)([self._ads[row] for row in rows])
