"""Follows the queue of each schedd of the pool, and shows them as one."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.clients.session import Session
from daemoncore.clients.whereabouts import listed
from daemoncore.errors import PoolError
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.cli.tables import amount
from kuntur.dashboard.job import find_job
from kuntur.dashboard.queue import Queue
from kuntur.dashboard.sources import Source, Spawn
from kuntur.dashboard.use import RUN_COLUMNS, SPANS_SECONDS, Use, past_use
from kuntur.dashboard.values import Json, text
from kuntur.watch.pacing import check_is_up
from kuntur.watch.progress import COLUMNS
from kuntur.watch.tracker import Tracker

MOST_SCHEDDS = 50
ABSENCE_SECONDS = 300  # A restart of the schedd, or of the collector, takes less.
_MOST_PAST_JOBS = 50_000
_TURN_SECONDS = 5


class Reader:
    """Of one schedd. Without a name, it is this machine's, which needs no collector."""

    def __init__(self, log_in: Callable[[], Session], name: str | None, use: Use) -> None:
        self._log_in, self._wanted, self._use = log_in, name, use
        self._tracker, self._has_past = Tracker(most_departed=2000), False
        self._job_turn = threading.Lock()
        self.name, self.source = name or "", Source("schedd", self._read)

    def job(self, job: JobId) -> Json | None:
        """The one question that a page puts to a daemon. It is by index, and one at a time."""
        if trouble := self.source.trouble:
            raise PoolError(trouble)
        if not self._job_turn.acquire(timeout=_TURN_SECONDS):
            raise PoolError("the schedd has not answered the last question yet.")
        try:
            with closing(self._connect()) as schedd:
                found = find_job(schedd, job, time.time())
        finally:
            self._job_turn.release()
        return found and found | {"schedd": text(self.name)}

    def _connect(self) -> ScheddClient:
        session = self._log_in()
        if self._wanted is None:
            check_is_up(session, "schedd")
        return session.schedd(self._wanted)

    def _read(self) -> Queue:
        with closing(self._connect()) as schedd:
            self.name = schedd.name
            if not self._has_past:
                self._read_past(schedd)
            self._tracker.refresh(schedd)
        return Queue.of(self._tracker, text(self.name))

    def _read_past(self, schedd: ScheddClient) -> None:
        """The history comes first: a job that ends in between is then missed, and not doubled."""
        columns = (*COLUMNS, "EnteredCurrentStatus", *RUN_COLUMNS)
        query = make_query(columns=columns, limit=_MOST_PAST_JOBS)
        history = list(schedd.rows(JobQuery(query=query), history=True))
        query = make_query("JobCurrentStartDate > 0", RUN_COLUMNS)
        runs = [*schedd.rows(JobQuery(query=query)), *(row[-len(RUN_COLUMNS) :] for row in history)]
        since = time.time() - max(SPANS_SECONDS)
        if len(history) == _MOST_PAST_JOBS:
            since = max(since, amount(history[-1][len(COLUMNS)]))
        self._use.set_past(past_use(runs, time.time()), since, self.name)
        self._tracker.begin_with(history)
        self._has_past = True


class _Sum(NamedTuple):
    parts: list[Queue]
    whole: Queue | None


class Schedds:
    def __init__(
        self, log_in: Callable[[], Session], only: str | None, use: Use, spawn: Spawn
    ) -> None:
        self._log_in, self._only, self._use, self._spawn = log_in, only, use, spawn
        self._readers: dict[str | None, Reader] = {}  # It is replaced, and never changed.
        self._listed_at: dict[str, float] = {}
        self._has_own, self._sum = False, _Sum([], None)
        self.left_out = 0

    @property
    def readers(self) -> list[Reader]:
        """This machine's comes first, and only once, even before its name was known."""
        readers = self._readers
        own = readers.get(None)
        return [each for key, each in readers.items() if not (own and key == own.name)]

    def begin(self, session: Session) -> None:
        self._has_own = session.knows_of("schedd")
        if self._only or self._has_own:
            self._follow([self._only])

    def look_for_others(self, session: Session) -> None:
        if not self._only:
            names = [each.name for each in listed(session.collector(), "schedd")]
            self._has_own |= session.knows_of("schedd")
            own = session.reach("schedd")[1] if self._has_own and session.is_up("schedd") else ""
            self.note_listed(names, own, time.monotonic())

    def note_listed(self, names: list[str], own: str, now: float) -> None:
        own = own or (self._readers[None].name if None in self._readers else "")
        moments = self._listed_at | dict.fromkeys(names, now)
        self._listed_at = {name: at for name, at in moments.items() if now - at < ABSENCE_SECONDS}
        wanted: list[str | None] = [*sorted(self._listed_at)]
        if self._has_own or not wanted:  # In a pool with none, its failure says so.
            wanted = [None, *(name for name in wanted if name != own)]
        self.left_out = max(0, len(wanted) - MOST_SCHEDDS)
        self._follow(wanted[:MOST_SCHEDDS])

    def queue(self) -> Queue | None:
        """Of those that have answered."""
        parts, last = [q for each in self.readers if (q := each.source.value)], self._sum
        if list(map(id, parts)) != list(map(id, last.parts)):
            self._sum = last = _Sum(parts, Queue.joined(parts) if parts else None)
        return last.whole

    def job(self, job: JobId, schedd: str) -> Json | None:
        """Without a schedd's name, the first that has such a job."""
        failure = None
        for reader in self.readers:
            try:
                if schedd in ("", text(reader.name)) and (found := reader.job(job)):
                    return found
            except PoolError as error:
                failure = failure or error
        if failure:
            raise failure
        return None

    def _follow(self, names: list[str | None]) -> None:
        old = self._readers
        new = {name: old.get(name) or Reader(self._log_in, name, self._use) for name in names}
        self._readers = new
        for name in old.keys() - new.keys():
            old[name].source.stop()
        for name in new.keys() - old.keys():
            self._spawn(new[name].source.run)
