"""Sums up the queue for those who watch it, so that a sweep's many like jobs take a few rows."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress
from typing import Any

from classad import ClassAd
from daemoncore.diagnosis.wording import HOPELESS, REASON
from daemoncore.wire.jobs import JobStatus
from schedd.job_pages import JobPage
from schedd.jobs import Job
from schedd.url_secrets import concealed

WhyIdle = Callable[[list[Job]], list[tuple[str, bool]]]


def census(pages: Iterable[JobPage], why_idle: WhyIdle) -> Iterator[ClassAd | None]:
    """The first of each page's like jobs. None is a chance to pause."""
    for page in pages:
        groups: dict[tuple[Any, ...], list[int]] = {}
        for row, key in enumerate(_keys(page, why_idle)):
            groups.setdefault(key, []).append(row)
        firsts = page.part([rows[0] for rows in groups.values()]).ads()
        for ad, ((*_, why), rows) in zip(firsts, groups.items(), strict=True):
            ad["JobsAlike"], ad["LastProcId"] = len(rows), page.jobs[rows[-1]].proc
            if why:
                ad[REASON], ad[HOPELESS] = why
            yield concealed(ad) if why else ad  # A reason may quote the job's URLs.
        yield None


def _keys(page: JobPage, why_idle: WhyIdle) -> Iterator[tuple[Any, ...]]:
    statuses, idle = page.stored("jobstatus"), JobStatus.IDLE.value
    are_idle = [status == idle for status in statuses]
    names, holds = (
        [value if type(value) is str else None for value in page.stored(key)]
        for key in ("jobbatchname", "holdreason")
    )
    found = iter(why_idle(list(compress(page.jobs, are_idle))))
    reasons = [next(found) if is_idle else None for is_idle in are_idle]
    clusters = [job.cluster.id for job in page.jobs]
    return zip(clusters, statuses, _failures(page, statuses), names, holds, reasons, strict=True)


def _failures(page: JobPage, statuses: list[Any]) -> list[bool]:
    """A job that has completed may stay in the queue for days, as a spooled one does."""
    completed = JobStatus.COMPLETED.value
    if completed not in statuses:
        return [False] * len(statuses)
    ends = zip(statuses, page.stored("exitcode"), page.stored("exitbysignal"), strict=True)
    return [
        status == completed and (by_signal is True or (type(code) is int and code != 0))
        for status, code, by_signal in ends
    ]
