"""The submit events of many jobs. Neighbours that share their log are looked at once."""

from collections.abc import Iterable, Iterator

from condorfiles.events import Event
from schedd.job_events import logged_attributes, submitted
from schedd.jobs import Job, stretches
from schedd.outbox import Outbox

_FORMAT = "userlogusexml"
# All that a submit event and its place are made of, but for the job's id.
_READ = frozenset(
    {"iwd", "jobadinformationattrs", "submiteventnotes", "submiteventusernotes"}
    | {"userlog", "dagmannodeslog", _FORMAT}
)
_LONGEST_TEXT = 500  # A stretch's events go into one message.


def submit_events(
    jobs: Iterable[Job], outbox: Outbox, now: float, schedd_address: str
) -> Iterator[tuple[Job, list[Event]]]:
    for stretch in stretches(jobs):
        first = stretch[0].detached()
        if not _are_logged_alike(stretch, first, outbox):
            for job in filter(outbox.wants_events, map(Job.detached, stretch)):
                yield job, submitted(job, now, schedd_address)
        elif outbox.wants_events(first):
            [event] = submitted(first, now, schedd_address)
            yield first, [event._replace(proc=job.proc) for job in stretch]


def _are_logged_alike(stretch: list[Job], first: Job, outbox: Outbox) -> bool:
    """EVENT_LOG is rotated between jobs, so it takes them one by one."""
    sheet = stretch[0].sheet
    if sheet is None or outbox.central_log.path or not _READ.isdisjoint(sheet.columns.keys):
        return False
    values = [first.ad.stored(name, "") for name in _READ - {_FORMAT}]
    are_short = all(type(value) is str and len(value) <= _LONGEST_TEXT for value in values)
    return are_short and not logged_attributes(first)
