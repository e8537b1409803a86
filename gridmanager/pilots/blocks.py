"""A block: one allocation at a site, with a worker on each of its nodes."""

import json
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import NamedTuple

from daemoncore.pilots.sites import Route


class BlockState(Enum):
    NEW = "new"  # The site has not heard of it.
    SUBMITTING = "submitting"  # The site may have it.
    QUEUED = "queued"
    STARTING = "starting"  # It runs, and some workers have yet to join.
    RUNNING = "running"
    DRAINING = "draining"  # A site's signal would look to a job's policy like the job's own end.
    CANCELLING = "cancelling"
    ENDED = "ended"  # Its credentials and files are still to be removed.

    @property
    def awaits_workers(self) -> bool:
        return self in _ORDER[: _ORDER.index(BlockState.RUNNING)]

    @property
    def is_leaving(self) -> bool:
        return self in _ORDER[_ORDER.index(BlockState.DRAINING) :]


_ORDER = list(BlockState)  # A block only moves forward, and may skip states.


class Worker(NamedTuple):
    machine: str
    cpus: int
    busy_cpus: int
    job_starts: int
    ends_at: float


@dataclass(eq=False)
class Block:
    tag: str
    site: str
    route: Route
    nodes: int
    idle_seconds: float
    drain_seconds: float
    settings_id: str  # Tells whether its site is still as it was.
    request: str = ""  # As `Site.request`, unless it is for idle jobs.
    is_kept: bool = False
    state: BlockState = BlockState.NEW
    id: str = ""
    has_joined: bool = False
    was_used: bool = False
    ends_at: float | None = None
    # The rest is not stored, so a new gridmanager gives each block its whole time again.
    entered_at: float = field(default=0, repr=False)
    needed_at: float = field(default=0, repr=False)
    workers: list[Worker] = field(default_factory=list, repr=False)
    note: str = field(default="", repr=False)
    is_closed: bool = field(default=False, repr=False)  # Its workers were told to drain.
    is_stuck: bool = field(default=False, repr=False)  # The last try to cancel it failed.
    is_cancelled: bool = field(default=False, repr=False)  # The site has confirmed the order.

    @classmethod
    def parse(cls, text: str) -> "Block":
        stored = json.loads(text)
        route = Route._make(tuple(x) if isinstance(x, list) else x for x in stored.pop("route"))
        return cls(route=route, state=BlockState(stored.pop("state")), **stored)

    @property
    def text(self) -> str:
        stored = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return json.dumps(stored | {"state": self.state.value})

    @property
    def is_busy(self) -> bool:
        return any(worker.busy_cpus for worker in self.workers)

    @property
    def missing_workers(self) -> int:
        return max(0, self.nodes - len(self.workers)) if self.state.awaits_workers else 0

    def advance(self, state: BlockState, now: float, note: str = "") -> None:
        if _ORDER.index(state) > _ORDER.index(self.state):
            self.state, self.entered_at, self.note = state, now, note
