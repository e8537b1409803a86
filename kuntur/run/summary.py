"""What became of a batch's jobs, and why."""

import os
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from classad import ClassAd, typed
from condorfiles.text import last_line
from daemoncore.signals import signal_words
from daemoncore.wire.jobs import JobStatus
from kuntur.cli.tables import printable
from kuntur.run.waiting import Stuck

ATTRIBUTES = [
    *("JobStatus", "ExitCode", "ExitBySignal", "ExitSignal"),
    *("HoldReason", "RemoveReason", "Iwd", "Err"),
]

_MOST_REASONS = 10
_MOST_IDS = 4


class Fate(Enum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    HELD = "held"
    REMOVED = "removed"
    STUCK = "can't run"


class Result(NamedTuple):
    job: ClassAd
    fate: Fate
    reason: str = ""

    @property
    def id(self) -> str:
        return f"{self.job['ClusterId']}.{self.job['ProcId']}"


def result_of(job: ClassAd, stuck: Stuck) -> Result:
    status = job["JobStatus"]
    if status == JobStatus.HELD:
        return Result(job, Fate.HELD, typed.text(job, "HoldReason"))
    if status == JobStatus.REMOVED:
        return Result(job, Fate.REMOVED, typed.text(job, "RemoveReason"))
    if status != JobStatus.COMPLETED:
        return Result(job, Fate.STUCK, stuck.get((job["ClusterId"], job["ProcId"]), "not finished"))
    if typed.flag(job, "ExitBySignal"):
        return Result(job, Fate.FAILED, signal_words(typed.integer(job, "ExitSignal")))
    if code := typed.integer(job, "ExitCode"):
        return Result(job, Fate.FAILED, f"exit code {code}")
    return Result(job, Fate.SUCCEEDED)


def summary(results: Sequence[Result], *, quote_errors: bool) -> Iterator[str]:
    by_reason: dict[tuple[Fate, str], list[Result]] = {}
    counts = dict.fromkeys(Fate, 0)
    for result in results:
        counts[result.fate] += 1
        if result.fate is not Fate.SUCCEEDED:
            by_reason.setdefault((result.fate, result.reason), []).append(result)
    always = (Fate.SUCCEEDED, Fate.FAILED, Fate.HELD)
    totals = (f"{n} {fate.value}" for fate, n in counts.items() if n or fate in always)
    yield f"{len(results)} job{'' if len(results) == 1 else 's'}: {', '.join(totals)}."

    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    for (fate, reason), group in groups[:_MOST_REASONS]:
        ids = " ".join(result.id for result in group[:_MOST_IDS])
        more = f" and {len(group) - _MOST_IDS} more" if len(group) > _MOST_IDS else ""
        yield printable(f"  {ids}{more} {fate.value}: {reason}")
        if quote_errors and fate is Fate.FAILED and (words := _last_words(group[0].job)):
            yield printable(f"    {words}")
    if others := sum(len(group) for _, group in groups[_MOST_REASONS:]):
        yield f"  {others} more did not succeed, for other reasons."


def _last_words(job: ClassAd) -> str:
    name = typed.text(job, "Err")
    if name == os.devnull:
        return "Its error output was not kept. To keep it, add: error = $(Cluster).$(Process).err"
    path = os.path.join(typed.text(job, "Iwd"), name)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, "rb") as file:
        line = last_line(file, 4096)
    return f"{name} ends with: {line}" if line else ""
