"""Counters, histograms and gauges, as plain numbers. Only the master loads prometheus-client."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import ClassVar

EVERY_DAEMON: tuple[str, ...] = ()
Labels = tuple[str, ...]


class Metric:
    kind: ClassVar[str]

    def __init__(self, name: str, roles: Labels, summary: str, **labels: Labels) -> None:
        """Each label lists its values. Only a gauge may leave them open, with ()."""
        self.name, self.roles, self.summary, self.labels = f"kuntur_{name}", roles, summary, labels

    def admits(self, labels: Sequence[str]) -> bool:
        return len(labels) == len(self.labels) and all(
            not known or label in known
            for label, known in zip(labels, self.labels.values(), strict=True)
        )


Reading = tuple["Gauge", Labels, float]


class Gauge(Metric):
    """It is worked out for each scrape, and never kept."""

    kind = "gauge"

    def at(self, value: float, *labels: str) -> Reading:
        return self, labels, value


class Cumulative(Metric):
    """It holds only what this process has counted since its parent last asked."""

    width = 1

    def __init__(self, name: str, roles: Labels, summary: str, **labels: Labels) -> None:
        super().__init__(name, roles, summary, **labels)
        self._series: dict[Labels, list[float]] = {}

    def take(self) -> dict[Labels, list[float]]:
        series, self._series = self._series, {}
        return series

    def _numbers(self, labels: Labels) -> list[float]:
        return self._series.get(labels) or self._series.setdefault(labels, [0] * self.width)


class Counter(Cumulative):
    kind = "counter"

    def add(self, amount: float, *labels: str) -> None:
        if amount > 0:
            self._numbers(labels)[0] += amount


class Histogram(Cumulative):
    """Its numbers are a count for each bucket, one for all that is larger, and the sum."""

    kind = "histogram"

    def __init__(self, name: str, roles: Labels, summary: str, bounds: Sequence[float]) -> None:
        super().__init__(name, roles, summary)
        self.bounds, self.width = bounds, len(bounds) + 2

    def observe(self, seconds: float) -> None:
        numbers = self._numbers(())
        numbers[bisect_left(self.bounds, seconds)] += 1
        if seconds > 0:  # The time of day may have been set back.
            numbers[-1] += seconds
