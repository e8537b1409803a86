"""The last cycles, under the names that HTCondor's negotiator gives them in its ad."""

from collections import deque
from typing import NamedTuple

from negotiator.cycle import Tally

_CYCLES_KEPT = 3


class _Record(NamedTuple):
    tally: Tally
    began_at: float
    seconds: float
    period_seconds: float
    plan_seconds: float


class Statistics:
    def __init__(self) -> None:
        self._records: deque[_Record] = deque(maxlen=_CYCLES_KEPT)  # the latest first

    def add(self, tally: Tally, ended_at: float, seconds: float, plan_seconds: float = 0) -> None:
        """A cycle ends when its tickets have left. The plan of hand-backs comes after that."""
        last = self._records[0] if self._records else None
        period = ended_at - last.began_at - last.seconds if last else 0
        self._records.appendleft(_Record(tally, ended_at - seconds, seconds, period, plan_seconds))

    def attributes(self) -> dict[str, float]:
        return {
            f"LastNegotiationCycle{name}{age}": value
            for age, record in enumerate(self._records)
            for name, value in _figures(record).items()
        }


def _figures(record: _Record) -> dict[str, float]:
    tally, began_at, seconds, period, plan_seconds = record
    return {
        "Time": int(began_at),
        "End": int(began_at + seconds),
        "Duration": round(seconds, 6),
        "Period": round(period, 6),
        "TotalSlots": tally.total_slots,
        "CandidateSlots": tally.candidate_slots,
        "NumSchedulers": tally.schedds,
        "ActiveSubmitterCount": tally.submitters,
        "NumIdleJobs": tally.idle_jobs,
        "NumJobsConsidered": tally.matches + tally.rejections,
        "PieSpins": tally.rounds,
        "HandBacks": len(tally.hand_backs),
        "HandBackDuration": round(plan_seconds, 6) if tally.is_planned else 0.0,
        "Matches": tally.matches,
        "Rejections": tally.rejections,
        "MatchRate": round(tally.matches / seconds, 3) if seconds > 0 else 0.0,
        "MatchRateSustained": round(tally.matches / period, 3) if period > 0 else 0.0,
    }
