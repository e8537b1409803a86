"""Puts the times in other machines' ads on the negotiator's own clock."""

from collections.abc import Callable, Hashable, Sequence

from classad import ClassAd
from daemoncore.clients.collector_link import changed_ad
from daemoncore.clocks import LEAST_LAG_SECONDS, lag_seconds
from daemoncore.wire.collector_pb2 import AdChange


class OwnClock:
    """For one kind of ad: `written` says when it was written, and `times` are to be corrected."""

    def __init__(self, wall_clock: Callable[[], float], written: str, times: Sequence[str]) -> None:
        self._wall_clock, self._written, self._times = wall_clock, written, times
        self._lags: dict[Hashable, int] = {}

    def changed_ad(self, key: Hashable, old: ClassAd | None, change: AdChange) -> ClassAd | None:
        """`old` is what this returned the last time."""
        old_lag = self._lags.pop(key, 0)
        ad = changed_ad(None if old is None else self._shifted(old, -old_lag), change)
        return None if ad is None else self.corrected(key, ad, old_lag)

    def corrected(self, key: Hashable, ad: ClassAd, old_lag: int = 0) -> ClassAd:
        if not (lag := lag_seconds(ad.stored(self._written), self._wall_clock())):
            return ad
        # Times that wobbled with each ad's delay would look like news.
        lag = old_lag if old_lag and abs(lag - old_lag) < LEAST_LAG_SECONDS else lag
        self._lags[key] = lag
        return self._shifted(ad, lag)

    def _shifted(self, ad: ClassAd, seconds: int) -> ClassAd:
        if seconds:
            ad = ad.copy()
            for name in self._times:
                if type(moment := ad.stored(name)) is int and abs(moment) < 2**62:
                    ad[name] = moment + seconds
        return ad
