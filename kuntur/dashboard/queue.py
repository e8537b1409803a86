"""The queue at a glance: totals, batches, and the jobs that wait, grouped by reason."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from daemoncore.wire.jobs import HoldCode, JobStatus
from kuntur.cli.job_tables import ACTIVE
from kuntur.dashboard.values import Json, text
from kuntur.watch.progress import Progress, Stage
from kuntur.watch.tracker import Tracker, Waiting

_PARTICULARS = re.compile(r"/\S+|[0-9][0-9,.]*")  # What differs between jobs with one trouble.
_MOST_OWNERS = 3


class Queue(NamedTuple):
    totals: Json
    batches: list[Json]
    idle: list[Json]
    held: list[Json]

    @classmethod
    def of(cls, tracker: Tracker) -> "Queue":
        idle = [each for each in tracker.waiting if each.jobs.status == JobStatus.IDLE]
        held = [each for each in tracker.waiting if each.jobs.status == JobStatus.HELD]
        active = (each for each in tracker.waiting if each.jobs.status in ACTIVE)
        totals = {
            "running": _count(each for each in active if not each.jobs.nodes),
            "idle": _count(idle),
            "held": _count(held),
            "hopeless": _count(each for each in idle if each.is_hopeless),
        }
        batches = sorted(tracker.progress(), key=_precedence)
        return cls(totals, list(map(_batch, batches)), reasons(idle), reasons(held))


def _count(groups: Iterable[Waiting]) -> int:
    return sum(each.jobs.count for each in groups)


def _precedence(batch: Progress) -> tuple[bool, bool, float]:
    return not batch.is_active, not batch.counts[Stage.RUNNING], -batch.submitted_at


def _batch(batch: Progress) -> Json:
    return batch._asdict() | {
        key: text(getattr(batch, key)) for key in ("owner", "name", "account")
    }


def reasons(waiting: Iterable[Waiting]) -> list[Json]:
    """Hopeless jobs come first, and then the commonest reason."""
    exact: dict[tuple[int, bool, str], list[Waiting]] = {}
    for each in waiting:
        exact.setdefault((each.hold_code, each.is_hopeless, each.reason), []).append(each)
    groups: dict[tuple[int, bool, str], list[Waiting]] = {}
    for (code, is_hopeless, reason), members in exact.items():
        pattern = _PARTICULARS.sub("#", text(reason))
        groups.setdefault((code, is_hopeless, pattern), []).extend(members)
    found = list(map(_reason, groups.values()))
    return sorted(found, key=lambda reason: (not reason["is_hopeless"], -reason["count"]))


def _reason(members: list[Waiting]) -> Json:
    first, owners, kind = members[0], Counter[str](), ""
    for each in members:
        owners[text(each.jobs.account)] += each.jobs.count
    with suppress(ValueError):
        kind = HoldCode(first.hold_code).name.replace("_", " ").lower() * bool(first.hold_code)
    return {
        "reason": text(first.reason),
        "kind": "" if kind in first.reason.lower() else kind,
        "varies": any(each.reason != first.reason for each in members),
        "count": owners.total(),
        "is_hopeless": first.is_hopeless,
        "owners": [name for name, _ in owners.most_common(_MOST_OWNERS)],
        "more_owners": max(0, len(owners) - _MOST_OWNERS),
        "example": f"{first.jobs.cluster}.{first.jobs.row[1]}",
    }
