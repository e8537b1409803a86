"""Prometheus's text format. This module is loaded at the first scrape."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.core import Metric as Family
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from daemoncore.metrics.kinds import Counter, Histogram, Metric
from daemoncore.metrics.meters import Numbers
from daemoncore.metrics.table import METRICS

_Row = tuple[list[str], list[float]]


class _Snapshot(Collector):
    def __init__(self, numbers: Numbers) -> None:
        self._rows: defaultdict[Metric, list[_Row]] = defaultdict(list)
        for (metric, daemon, labels), values in numbers.items():
            self._rows[metric].append(([daemon, *labels], values))

    def collect(self) -> Iterator[Family]:
        for metric in METRICS.values():
            if rows := self._rows.get(metric):
                yield _family(metric, sorted(rows))


def render(numbers: Numbers) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Snapshot(numbers))
    return generate_latest(registry)


def _family(metric: Metric, rows: list[_Row]) -> Family:
    names = ["daemon", *metric.labels]
    if isinstance(metric, Histogram):
        histogram = HistogramMetricFamily(metric.name, metric.summary, labels=names)
        bounds = [*map(floatToGoString, metric.bounds), "+Inf"]
        for labels, (*counts, total) in rows:
            histogram.add_metric(labels, list(zip(bounds, accumulate(counts), strict=True)), total)
        return histogram
    kind = CounterMetricFamily if isinstance(metric, Counter) else GaugeMetricFamily
    family = kind(metric.name, metric.summary, labels=names)
    for labels, [value] in rows:
        family.add_metric(labels, value)
    return family
