"""The log's account of the matches: a line a minute, however many cycles there are."""

import logging
from math import inf

from negotiator.cycle import Tally

_QUIET_SECONDS = 60

_log = logging.getLogger(__name__)


class Diary:
    def __init__(self) -> None:
        self._written_at = -inf
        self._matches = self._cycles = 0
        self._longest_seconds = 0.0
        self._last = Tally()

    def note(self, tally: Tally, seconds: float) -> None:
        self._last = tally
        if tally.matches:
            self._matches, self._cycles = self._matches + tally.matches, self._cycles + 1
            self._longest_seconds = max(self._longest_seconds, seconds)

    def due_at(self) -> float:
        return self._written_at + _QUIET_SECONDS if self._matches else inf

    def write(self, now: float) -> None:
        if self._matches:
            last = self._last
            _log.info(
                "Made %d match(es) in %d cycle(s) of up to %.3f s. %d job(s) were left waiting.",
                *(self._matches, self._cycles, self._longest_seconds),
                max(0, last.idle_jobs - last.matches),
            )
            self._written_at, self._matches, self._cycles, self._longest_seconds = now, 0, 0, 0
