"""Bounds a label whose values users choose, in each scrape and over time."""

import time
from collections.abc import Callable, Mapping

from condorfiles.text import printable

OTHER = "<other>"
SEATS = 50
_TERM_SECONDS = 3600
_LONGEST_LABEL = 100


class Seats:
    """A name keeps its seat for the rest of the hour, so new names can't make endless series."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._term_began_at = clock, clock()
        self._labels: dict[str, str] = {}

    def assign(self, weights: Mapping[str, float]) -> None:
        """Gives the free seats to the heaviest."""
        if self._clock() - self._term_began_at >= _TERM_SECONDS:
            self._labels, self._term_began_at = {}, self._clock()
        if free := SEATS - len(self._labels):
            newcomers = sorted(weights.keys() - self._labels, key=lambda n: (-weights[n], n))
            self._labels |= {name: printable(name)[:_LONGEST_LABEL] for name in newcomers[:free]}

    def label(self, name: str) -> str:
        return self._labels.get(name, OTHER)
