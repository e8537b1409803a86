"""The queue at a glance: totals, batches, and the jobs that wait, grouped by reason."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from daemoncore.wire.jobs import HoldCode, JobStatus
from kuntur.cli.job_tables import ACTIVE
from kuntur.dashboard.values import Json, text
from kuntur.watch.progress import Progress, Stage
from kuntur.watch.tracker import Tracker, Waiting

_PARTICULARS = re.compile(r"/\S+|[0-9][0-9,.]*")  # What differs between jobs with one trouble.
_MOST_OWNERS = 3


class Reason(NamedTuple):
    """Why some jobs wait, in the words of the first of them."""

    first: Waiting
    schedd: str
    pattern: str
    owners: Counter[str]
    varies: bool = False

    def as_json(self) -> Json:
        first, kind = self.first, ""
        with suppress(ValueError):
            kind = HoldCode(first.hold_code).name.replace("_", " ").lower() * bool(first.hold_code)
        return {
            "reason": text(first.reason),
            "kind": "" if kind in first.reason.lower() else kind,
            "varies": self.varies,
            "count": self.owners.total(),
            "is_hopeless": first.is_hopeless,
            "owners": [text(name) for name, _ in self.owners.most_common(_MOST_OWNERS)],
            "more_owners": max(0, len(self.owners) - _MOST_OWNERS),
            "example": f"{first.jobs.cluster}.{first.jobs.row[1]}",
            "schedd": self.schedd,
        }


class Queue(NamedTuple):
    totals: dict[str, int]
    batches: list[Json]
    idle: list[Reason]
    held: list[Reason]

    @classmethod
    def of(cls, tracker: Tracker, schedd: str) -> "Queue":
        idle = [each for each in tracker.waiting if each.jobs.status == JobStatus.IDLE]
        held = [each for each in tracker.waiting if each.jobs.status == JobStatus.HELD]
        active = (each for each in tracker.waiting if each.jobs.status in ACTIVE)
        totals = {
            "running": _count(each for each in active if not each.jobs.nodes),
            "idle": _count(idle),
            "held": _count(held),
            "hopeless": _count(each for each in idle if each.is_hopeless),
        }
        batches = sorted((_batch(each, schedd) for each in tracker.progress()), key=_precedence)
        return cls(totals, batches, reasons(idle, schedd), reasons(held, schedd))

    @classmethod
    def joined(cls, parts: Sequence["Queue"]) -> "Queue":
        if len(parts) == 1:
            return parts[0]
        return cls(
            {name: sum(part.totals[name] for part in parts) for name in parts[0].totals},
            sorted(chain.from_iterable(part.batches for part in parts), key=_precedence),
            _grouped(chain.from_iterable(part.idle for part in parts)),
            _grouped(chain.from_iterable(part.held for part in parts)),
        )


def _count(groups: Iterable[Waiting]) -> int:
    return sum(each.jobs.count for each in groups)


def _precedence(batch: Json) -> tuple[bool, bool, float]:
    return not batch["is_active"], not batch["counts"][Stage.RUNNING], -batch["submitted_at"]


def _batch(batch: Progress, schedd: str) -> Json:
    names = {key: text(getattr(batch, key)) for key in ("owner", "name", "account")}
    return batch._asdict() | names | {"schedd": schedd}


def reasons(waiting: Iterable[Waiting], schedd: str = "") -> list[Reason]:
    exact: dict[tuple[int, bool, str], Reason] = {}
    for each in waiting:
        if (key := (each.hold_code, each.is_hopeless, each.reason)) not in exact:
            exact[key] = Reason(each, schedd, _PARTICULARS.sub("#", text(each.reason)), Counter())
        exact[key].owners[each.jobs.account] += each.jobs.count
    return _grouped(exact.values())


def _grouped(found: Iterable[Reason]) -> list[Reason]:
    """Hopeless jobs come first, and then the commonest reason."""
    groups: dict[tuple[int, bool, str], list[Reason]] = {}
    for each in found:
        key = each.first.hold_code, each.first.is_hopeless, each.pattern
        groups.setdefault(key, []).append(each)
    joined = map(_joined, groups.values())
    return sorted(joined, key=lambda each: (not each.first.is_hopeless, -each.owners.total()))


def _joined(members: list[Reason]) -> Reason:
    owners, words = Counter[str](), members[0].first.reason
    for each in members:
        owners.update(each.owners)
    varies = any(each.varies or each.first.reason != words for each in members)
    return members[0]._replace(owners=owners, varies=varies)
