"""What the schedd's decisions lead to: changes to store, and then messages to send."""

from dataclasses import dataclass, field
from typing import NamedTuple

from daemoncore.wire.claims_pb2 import ToStartd
from daemoncore.wire.collector_pb2 import Word
from daemoncore.wire.grid_pb2 import GridOrder
from daemoncore.wire.shadows_pb2 import Delivery, ToShadow
from schedd.jobs import Cluster, Job, Node


@dataclass(slots=True)
class Entry:
    """An entry of the outbox."""

    owner: str
    delivery: Delivery
    job_id: tuple[int, int] | None = None  # The job whose result this is.


class IntentRow(NamedTuple):
    """A part of a change that is under way. See intents.py."""

    intent: int
    part: int
    data: bytes


class TellStartd(NamedTuple):
    peer: str
    item: ToStartd


class TellShadow(NamedTuple):
    peer: str
    item: ToShadow


class TellGrid(NamedTuple):
    peer: str  # An owner.
    item: GridOrder


class TellPool(NamedTuple):
    peer: str
    item: Word


class EmptySpool(NamedTuple):
    peer: str  # The id of a job that has left the queue.
    owner: str


Action = TellStartd | TellShadow | TellGrid | TellPool | EmptySpool


@dataclass
class Changes:
    """One transaction. Jobs are stored as they are when it is written."""

    clusters: list[Cluster] = field(default_factory=list)
    jobs: dict[Job, None] = field(default_factory=dict)  # Ordered, as the history is.
    entries: list[Entry] = field(default_factory=list)
    delivered: list[int] = field(default_factory=list)
    recipes: list[tuple[int, int, bytes]] = field(default_factory=list)  # By cluster and ProcId.
    backlogs: dict[Cluster, None] = field(default_factory=dict)
    intents: list[IntentRow] = field(default_factory=list)
    fulfilled: list[tuple[int, int]] = field(default_factory=list)  # By intent and part.
    nodes: dict[Node, None] = field(default_factory=dict)
    ended_gangs: list[int] = field(default_factory=list)  # By cluster.

    def __bool__(self) -> bool:
        of_jobs = self.clusters or self.jobs or self.backlogs or self.intents or self.fulfilled
        return bool(of_jobs or self.entries or self.delivered or self.nodes)


class Effects:
    """No action may be carried out before the changes that stand beside it are on disk."""

    def __init__(self) -> None:
        self.changes = Changes()
        self.actions: list[Action] = []
        self.followers: list[str] = []  # The runs among them that follow another on its claim.

    def touch(self, job: Job) -> None:
        self.changes.jobs[job] = None

    def touch_node(self, node: Node) -> None:
        self.changes.nodes[node] = None

    def tell_startd(self, startd: str, item: ToStartd) -> None:
        self.actions.append(TellStartd(startd, item))

    def tell_shadow(self, owner: str, item: ToShadow) -> None:
        self.actions.append(TellShadow(owner, item))

    def tell_pool(self, word: Word) -> None:
        self.actions.append(TellPool(word.recipient, word))

    def cancel(self, kind: type[Action], peer: str) -> None:
        """For a peer that has just called, and is about to be told everything anyway."""
        self.actions = [a for a in self.actions if not (type(a) is kind and a.peer == peer)]

    def take(self) -> list[Action]:
        """To be called once the changes are stored."""
        actions, self.actions, self.changes = self.actions, [], Changes()
        self.followers = []
        return actions
