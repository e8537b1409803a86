"""All that the page shows, read from the daemons with the caller's own rights."""

import threading
import time
from contextlib import closing
from typing import Any

from condorfiles.config import Config
from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.clients.session import Session
from daemoncore.errors import PoolError
from daemoncore.wire.collector_pb2 import AdKind
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.pilots_pb2 import Overview
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.cli.priority_table import Record
from kuntur.cli.tables import amount
from kuntur.dashboard.job import find_job
from kuntur.dashboard.machines import Machines, Slot
from kuntur.dashboard.pilots import pilots
from kuntur.dashboard.queue import Queue
from kuntur.dashboard.shares import shares
from kuntur.dashboard.sources import Source
from kuntur.dashboard.use import RUN_COLUMNS, SPANS_SECONDS, Use, past_use
from kuntur.dashboard.values import Json, listed, text
from kuntur.pilot import listing
from kuntur.watch.pacing import check_is_up
from kuntur.watch.progress import COLUMNS
from kuntur.watch.tracker import Tracker

_MOST_PAST_JOBS = 50_000
_MOST_ROWS = 100
_MOST_REASONS = 25


class Board:
    def __init__(self, config: Config, pool: str | None = None, schedd: str | None = None) -> None:
        self._config, self._pool, self._schedd_name = config, pool, schedd
        self._use, self._tracker = Use(time.time()), Tracker(most_departed=2000)
        self._has_past, self._title, self._job_turn = False, "", threading.Lock()
        self._machines = Source("collector", self._read_machines)
        self._queue = Source("schedd", self._read_queue)
        self._shares = Source("negotiator", self._read_shares)
        self._pilots = Source("gridmanager", self._read_pilots)
        self.sources: list[Source[Any]] = [self._machines, self._queue, self._shares, self._pilots]

    def overview(self, span_seconds: int, word: str = "") -> Json:
        """A part is None until its daemon has answered once."""
        for source in self.sources:
            source.want()
        now, machines, queue = time.time(), self._machines.value, self._queue.value
        users = self._shares.value
        return {
            "title": self._title,
            "now": now,
            "daemons": [
                {"role": each.role, "trouble": text(each.trouble), "read_at": each.read_at}
                for each in self.sources
            ],
            "use": self._use.series(span_seconds, now),
            "capacity": machines and machines.totals,
            "machines": machines and listed(machines.summaries, _MOST_ROWS, word),
            "jobs": queue and queue.totals,
            "batches": queue and listed(queue.batches, _MOST_ROWS, word),
            "idle": queue and listed(queue.idle, _MOST_REASONS),
            "held": queue and listed(queue.held, _MOST_REASONS),
            "shares": None if users is None else listed(users, _MOST_ROWS, word),
            "pilots": self._pilots.value,
        }

    def machine(self, name: str) -> Json | None:
        machines = self._machines.value
        return machines.detail(name) if machines else None

    def job(self, job: JobId) -> Json | None:
        """The one question that a page puts to a daemon. It is by index, and one at a time."""
        if trouble := self._queue.trouble:
            raise PoolError(trouble)
        with self._job_turn, closing(self._schedd()) as schedd:
            return find_job(schedd, job, time.time())

    def _session(self, role: str | None) -> Session:
        """A new one each time, so that it finds a pool that has been started again."""
        session = Session(self._config, self._pool)
        if role:
            check_is_up(session, role)
        return session

    def _schedd(self) -> ScheddClient:
        return self._session(None if self._schedd_name else "schedd").schedd(self._schedd_name)

    def _read_machines(self) -> Machines:
        query = make_query(columns=Slot._fields)
        try:
            machines = Machines.of(
                self._session("collector").collector().rows(AdKind.SLOT_AD, query)
            )
        except PoolError:
            self._use.note_gap(time.time())
            raise
        cpus = machines.totals["cpus"]
        self._use.note(time.time(), cpus["busy"], cpus.total())
        return machines

    def _read_queue(self) -> Queue:
        with closing(self._schedd()) as schedd:
            self._title = text(schedd.name)
            if not self._has_past:
                self._read_past(schedd)
            self._tracker.refresh(schedd)
        return Queue.of(self._tracker)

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
        self._use.set_past(past_use(runs, time.time()), since)
        self._tracker.begin_with(history)
        self._has_past = True

    def _read_shares(self) -> list[Json]:
        query = make_query("IsAccountingGroup || Requested > 0", Record._fields)
        return shares([Record(*row) for row in self._session("negotiator").accounts().rows(query)])

    def _read_pilots(self) -> Json:
        """The gridmanager answers only on the central machine."""
        is_here = not (self._pool or self._config.text("REGISTRY_HOST"))
        return pilots(listing.ask(self._config) if is_here else Overview()) | {"is_here": is_here}
