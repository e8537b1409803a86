"""All that the page shows, read from the daemons with the caller's own rights."""

import time
from typing import Any

from condorfiles.config import Config
from daemoncore.clients.connection import make_query
from daemoncore.clients.session import Session
from daemoncore.errors import PoolError
from daemoncore.wire.collector_pb2 import AdKind
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.pilots_pb2 import Overview
from kuntur.cli.priority_table import Record
from kuntur.dashboard.machines import Machines, Slot
from kuntur.dashboard.pilots import pilots
from kuntur.dashboard.queue import Reason
from kuntur.dashboard.schedds import Reader, Schedds
from kuntur.dashboard.shares import shares
from kuntur.dashboard.sources import Source, Spawn
from kuntur.dashboard.use import Use
from kuntur.dashboard.values import Json, listed, text
from kuntur.pilot import listing
from kuntur.watch.pacing import check_is_up

_MOST_ROWS = 100
_MOST_REASONS = 25


class Board:
    def __init__(self, config: Config, pool: str | None, schedd: str | None, spawn: Spawn) -> None:
        """Without `schedd`, it shows the jobs of all."""
        self._config, self._pool, self._spawn = config, pool, spawn
        self._use = Use(time.time())
        self._schedds = Schedds(self._session, schedd, self._use, spawn)
        self._machines = Source("collector", self._read_machines)
        self._shares = Source("negotiator", self._read_shares)
        self._pilots = Source("gridmanager", self._read_pilots)
        self._sources: list[Source[Any]] = [self._machines, self._shares, self._pilots]

    def start(self) -> None:
        """Raises PoolError if there is no pool to show."""
        self._schedds.begin(self._session())
        for source in self._sources:
            self._spawn(source.run)

    def overview(self, span_seconds: int, word: str = "") -> Json:
        """A part is None until its daemon has answered once."""
        readers = self._schedds.readers
        for source in (*self._sources, *(each.source for each in readers)):
            source.want()
        now, machines, queue = time.time(), self._machines.value, self._schedds.queue()
        users, names = self._shares.value, [text(each.name) for each in readers]
        return {
            "title": _title(names, self._schedds.left_out),
            "schedds": names,
            "now": now,
            "daemons": [*map(_health, self._sources), *_health_of_schedds(readers)],
            "use": self._use.series(span_seconds, now),
            "capacity": machines and machines.totals,
            "machines": machines and listed(machines.summaries, _MOST_ROWS, word),
            "jobs": queue and queue.totals,
            "batches": queue and listed(queue.batches, _MOST_ROWS, word),
            "idle": queue and _commonest(queue.idle),
            "held": queue and _commonest(queue.held),
            "shares": None if users is None else listed(users, _MOST_ROWS, word),
            "pilots": self._pilots.value,
        }

    def machine(self, name: str) -> Json | None:
        machines = self._machines.value
        return machines.detail(name) if machines else None

    def job(self, job: JobId, schedd: str = "") -> Json | None:
        return self._schedds.job(job, schedd)

    def _session(self, role: str | None = None) -> Session:
        """A new one each time, so that it finds a pool that has been started again."""
        session = Session(self._config, self._pool)
        if role:
            check_is_up(session, role)
        return session

    def _read_machines(self) -> Machines:
        query = make_query(columns=Slot._fields)
        try:
            self._schedds.look_for_others(session := self._session("collector"))
            machines = Machines.of(session.collector().rows(AdKind.SLOT_AD, query))
        except PoolError:
            self._use.note_gap(time.time())
            raise
        cpus = machines.totals["cpus"]
        self._use.note(time.time(), cpus["busy"], cpus.total())
        return machines

    def _read_shares(self) -> list[Json]:
        query = make_query("IsAccountingGroup || Requested > 0", Record._fields)
        return shares([Record(*row) for row in self._session("negotiator").accounts().rows(query)])

    def _read_pilots(self) -> Json:
        """The gridmanager answers only on the central machine."""
        is_here = not (self._pool or self._config.text("REGISTRY_HOST"))
        return pilots(listing.ask(self._config) if is_here else Overview()) | {"is_here": is_here}


def _title(names: list[str], left_out: int) -> str:
    if left_out:
        return f"{len(names)} of {len(names) + left_out} schedds. --name shows another"
    return f"{len(names)} schedds" if len(names) > 1 else "".join(names)


def _health(source: Source[Any]) -> Json:
    return {"role": source.role, "trouble": text(source.trouble), "read_at": source.read_at}


def _health_of_schedds(readers: list[Reader]) -> list[Json]:
    """While another one answers, a schedd's trouble names it, and greys only its own rows."""
    found = [_health(each.source) | {"name": text(each.name)} for each in readers]
    if not all(each["trouble"] for each in found):
        for each in filter(lambda each: each["trouble"], found):
            place = each["name"] or "this machine"
            each.update(role="one schedd", trouble=f"at {place}: {each['trouble']}")
    return found


def _commonest(reasons: list[Reason]) -> Json:
    return {"items": [each.as_json() for each in reasons[:_MOST_REASONS]], "count": len(reasons)}
