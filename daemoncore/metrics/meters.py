"""A daemon's numbers on their way up the lifelines.

Counts travel as what was added since the last report, and each parent sums them. So the master's
totals never fall when a daemon restarts, or when one of many shadows leaves.
"""

import asyncio
import mmap
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from itertools import islice, product

from daemoncore.metrics.kinds import Cumulative, Gauge, Labels, Metric, Reading
from daemoncore.metrics.lag import LagProbe
from daemoncore.metrics.table import CPU, MEMORY, METRICS, RESTARTS
from daemoncore.throttle import throttled_log
from daemoncore.wire.lifeline_pb2 import Measures, Sample

Series = tuple[Metric, str, Labels]  # With its daemon.
Source = Callable[[], Iterable[Reading | None]]  # At a None, it bears a pause.

_LARGEST = 2.0**63
_MOST_FROM_A_USER = 100  # Samples in a report.
_LARGEST_FROM_A_USER = 1e6  # Or one report could leave a total too coarse to count on.
_REST_SECONDS = 0.002

_log = throttled_log(__name__)


class Numbers(dict[Series, list[float]]):
    def add(self, series: Series, amounts: Sequence[float]) -> None:
        before = self.get(series) or [0.0] * len(amounts)
        self[series] = [a + b for a, b in zip(before, amounts, strict=True)]


class Meters:
    def __init__(self, role: str) -> None:
        self.sources: list[Source] = []
        # Each asks some children, and gives their reports to `take` or `take_from_user`.
        self.inquiries: list[Callable[[], Awaitable[None]]] = []
        self._role, self._lag = role, LagProbe()
        self._counts, self._gauges = Numbers(), Numbers()
        self._cpu_seconds = 0.0

    def count_restarts(self, role: str, count: int) -> None:
        self._counts.add((RESTARTS, role, ()), [count])

    def show(self, reading: Reading, role: str = "") -> None:
        """In the report that is being made. Readings of one series are summed."""
        gauge, labels, value = reading
        self._gauges.add((gauge, role or self._role, labels), [value])

    def take(self, report: Measures) -> None:
        """A newer child's metrics are left out until this daemon is restarted too."""
        for sample in report.samples:
            if metric := _fitting(sample, _LARGEST):
                numbers = self._gauges if isinstance(metric, Gauge) else self._counts
                numbers.add((metric, sample.daemon, tuple(sample.labels)), sample.numbers)

    def take_from_user(self, role: str, report: Measures) -> None:
        """Its account may have taken it over, so it can only add to its own role's counts."""
        for sample in islice(report.samples, _MOST_FROM_A_USER):
            metric = _fitting(sample, _LARGEST_FROM_A_USER)
            if isinstance(metric, Cumulative) and not metric.roles:
                self._counts.add((metric, role, tuple(sample.labels)), sample.numbers)

    async def measure(self) -> Numbers:
        """One call at a time. Its counts are all that has not been reported to a parent."""
        self._lag.keep_going()
        self._gauges = Numbers()  # Without those of a report that came too late.
        await asyncio.gather(self._read_gauges(), *[inquire() for inquire in self.inquiries])
        self._collect_counts()
        return Numbers(self._counts | self._gauges)

    async def report(self) -> Measures:
        numbers = await self.measure()
        self._counts = Numbers()
        return Measures(
            samples=[
                Sample(name=metric.name, daemon=daemon, labels=labels, numbers=values)
                for (metric, daemon, labels), values in numbers.items()
            ]
        )

    async def _read_gauges(self) -> None:
        for source in (_own_memory, *self.sources):
            try:
                for reading in source():
                    if reading:
                        self.show(reading)
                    else:
                        await asyncio.sleep(_REST_SECONDS)
            except Exception:  # Or each scrape would restart the daemon.
                _log.exception("Some metrics are missing.")

    def _collect_counts(self) -> None:
        before, self._cpu_seconds = self._cpu_seconds, time.process_time()
        CPU.add(self._cpu_seconds - before)
        for metric in METRICS.values():
            if isinstance(metric, Cumulative):
                counted = metric.take()
                if self._role in (metric.roles or [self._role]):
                    # A series that starts at 1, and not at 0, hides its first event from rate().
                    for labels in product(*metric.labels.values()):
                        numbers = counted.get(labels) or [0] * metric.width
                        self._counts.add((metric, self._role, labels), numbers)


def _fitting(sample: Sample, largest: float) -> Metric | None:
    metric = METRICS.get(sample.name)
    width = metric.width if isinstance(metric, Cumulative) else 1
    if not (metric and metric.admits(sample.labels) and len(sample.numbers) == width):
        return None
    return metric if all(0 <= number <= largest for number in sample.numbers) else None


def _own_memory() -> Iterator[Reading]:
    try:
        with open("/proc/self/statm") as file:
            pages = int(file.read().split()[1])
    except OSError:  # It may be out of descriptors.
        return
    yield MEMORY.at(pages * mmap.PAGESIZE)
