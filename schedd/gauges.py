"""The queue as the metrics show it."""

from collections import Counter
from collections.abc import Iterator

from daemoncore.metrics.kinds import Reading
from daemoncore.metrics.seats import Seats
from daemoncore.metrics.table import JOBS, SPOOL_FULL, SUBMITTER_JOBS
from schedd.core import Core
from schedd.jobs import JobState

_STATES = {state.value: state.name.lower() for state in JobState}


def queue_gauges(core: Core, seats: Seats) -> Iterator[Reading]:
    yield SPOOL_FULL.at(core.disk_is_full)
    yield from (JOBS.at(0, state) for state in JOBS.labels["state"])
    for cluster in core.queue.growing.values():
        yield JOBS.at(cluster.backlog.unmade if cluster.backlog else 0, "unmade")
    totals = Counter[str]()
    for (submitter, _), count in core.queue.counts.items():
        totals[submitter] += count
    seats.assign(totals)
    shown = SUBMITTER_JOBS.labels["state"]
    for label in set(map(seats.label, totals)):
        yield from (SUBMITTER_JOBS.at(0, label, state) for state in shown)
    for (submitter, status), count in core.queue.counts.items():
        state = _STATES.get(status, "running")  # Or it is transferring its output.
        yield JOBS.at(count, state)
        if state in shown:
            yield SUBMITTER_JOBS.at(count, seats.label(submitter), state)
