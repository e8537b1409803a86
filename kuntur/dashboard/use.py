"""Pool use over time: measured since the dashboard started, and worked out from jobs before."""

import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable

from kuntur.cli.job_tables import ACTIVE
from kuntur.cli.tables import Row, amount
from kuntur.dashboard.values import Json

RUN_COLUMNS = (
    "JobStatus",
    "JobUniverse",
    "JobCurrentStartDate",
    "LastRemoteWallClockTime",
    "CpusProvisioned",
    "MaxHosts",
)
SPANS_SECONDS = (300, 3600, 6 * 3600, 86400, 7 * 86400)
_POINTS = 100
_MOST_STEPS = 20_000
_WITHOUT_SLOTS = (7, 9, 12)  # The scheduler, grid and local universes.
_PARALLEL = 11


class Curve:
    """A level that changes in steps, kept as its integral, so that any mean is two look-ups."""

    def __init__(self) -> None:
        self._times, self._areas, self._level = list[float](), list[float](), 0.0

    def step(self, moment: float, level: float) -> None:
        if self._times and moment <= self._times[-1]:  # The clock has been set back.
            self._level = level
        elif not self._times or level != self._level:
            self._areas.append(self.area(moment))
            self._times.append(moment)
            self._level = level
        if len(self._times) > _MOST_STEPS:  # The older half loses detail, and keeps its area.
            del self._times[1 : _MOST_STEPS // 2 : 2], self._areas[1 : _MOST_STEPS // 2 : 2]

    def area(self, until: float) -> float:
        times, areas = self._times, self._areas
        if (at := bisect_right(times, until) - 1) < 0:
            return 0
        if at == len(times) - 1:
            return areas[at] + self._level * (until - times[at])
        part = (until - times[at]) / (times[at + 1] - times[at])
        return areas[at] + (areas[at + 1] - areas[at]) * part

    def between(self, start: float, end: float) -> float:
        return self.area(end) - self.area(start) if end > start else 0


def past_use(rows: Iterable[Row], now: float) -> Curve:
    """`rows` hold RUN_COLUMNS. An ad tells only of its job's last run."""
    changes = defaultdict[float, float](float)
    for status, universe, began, seconds, cpus, hosts in rows:
        if amount(began) > 0 and universe not in _WITHOUT_SLOTS:
            cores = amount(cpus) * (amount(hosts) if universe == _PARALLEL else 1)
            changes[began] += cores
            changes[max(now, began) if status in ACTIVE else began + amount(seconds)] -= cores
    curve, level = Curve(), 0.0
    for moment in sorted(changes):
        level += changes[moment]
        curve.step(moment, level)
    return curve


class Use:
    def __init__(self, began_at: float) -> None:
        self._lock = threading.Lock()
        self._busy, self._total, self._measured = Curve(), Curve(), Curve()
        self._pasts: dict[str, Curve] = {}  # By schedd.
        self._past_since, self._first_sample_at = began_at, began_at
        self._has_sample = False

    def set_past(self, curve: Curve, since: float, schedd: str = "") -> None:
        """Nothing is known of the time before `since`."""
        with self._lock:
            self._past_since = max(since, self._past_since) if self._pasts else since
            self._pasts[schedd] = curve

    def note(self, now: float, busy: float, total: float) -> None:
        with self._lock:
            if not self._has_sample:
                self._has_sample, self._first_sample_at = True, now
            for curve, level in ((self._busy, busy), (self._total, total), (self._measured, 1)):
                curve.step(now, level)

    def note_gap(self, now: float) -> None:
        with self._lock:
            for curve in (self._busy, self._total, self._measured):
                curve.step(now, 0)

    def series(self, span_seconds: int, now: float) -> Json:
        """Means over equal steps. They keep to the clock, so that the chart doesn't shimmer."""
        step = span_seconds / _POINTS
        first = (now // step + 1 - _POINTS) * step
        busy, total = list[float | None](), list[float | None]()
        with self._lock:
            for start in (first + step * n for n in range(_POINTS)):
                end = min(start + step, now)
                earlier = max(start, self._past_since), min(end, self._first_sample_at)
                measured = self._measured.between(start, end)
                known = measured + max(0, earlier[1] - earlier[0])
                area = self._busy.between(start, end)
                area += sum(past.between(*earlier) for past in self._pasts.values())
                busy.append(_mean(area, known))
                total.append(_mean(self._total.between(start, end), measured))
        since = self._first_sample_at
        return {"start": first, "step": step, "busy": busy, "total": total, "measured_since": since}


def _mean(area: float, seconds: float) -> float | None:
    return round(area / seconds, 2) if seconds > 1e-3 else None
