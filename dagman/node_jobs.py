"""Follows the jobs of the nodes that are in the queue, by their events."""

import signal
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto

from condorfiles.events import Event, EventKind
from daemoncore.signals import signal_words
from dagman.graph import Node
from dagman.progress import REMOVED


class JobState(Enum):
    IDLE = auto()
    RUNNING = auto()
    HELD = auto()
    ENDED = auto()


_AFTER = {
    EventKind.SUBMIT: JobState.IDLE,
    EventKind.EXECUTE: JobState.RUNNING,
    EventKind.JOB_EVICTED: JobState.IDLE,
    EventKind.JOB_HELD: JobState.HELD,
    EventKind.JOB_RELEASED: JobState.IDLE,
    EventKind.JOB_TERMINATED: JobState.ENDED,
    EventKind.JOB_ABORTED: JobState.ENDED,
}


@dataclass(slots=True)
class NodeRun:
    node: Node
    open_clusters: dict[int, int]  # As in Progress.
    states: dict[tuple[int, int], JobState] = field(default_factory=dict)
    ended: Counter[int] = field(default_factory=Counter)  # By cluster.
    result: int = 0  # Of the first job that has failed.
    reason: str = ""
    is_given_up: bool = False


class NodeJobs:
    def __init__(self) -> None:
        self.runs: dict[Node, NodeRun] = {}
        self.by_cluster: dict[int, NodeRun] = {}
        self.counts = Counter[JobState]()

    def add(self, node: Node, clusters: dict[int, int], *, is_late: bool) -> None:
        self.runs[node] = run = NodeRun(node, dict(clusters))
        for cluster, size in clusters.items():
            self.by_cluster[cluster] = run
            for proc in range(1 if is_late else size):
                self._move(run, (cluster, proc), JobState.IDLE)

    def drop(self, node: Node) -> None:
        """Its ended jobs stay counted."""
        run = self.runs.pop(node)
        self.counts.subtract(state for state in run.states.values() if state is not JobState.ENDED)
        for cluster in run.open_clusters:
            del self.by_cluster[cluster]

    def take(self, event: Event) -> NodeRun | None:
        """Returns the run that the event is news of."""
        run, job = self.by_cluster.get(event.cluster), (event.cluster, event.proc)
        if run is None:
            return None
        if event.kind is EventKind.CLUSTER_REMOVE:
            self._note_made(run, event.cluster, int(event.fields.get("NextProcId", 0)))
            return run
        state = _AFTER.get(event.kind)
        if state is None or run.states.get(job) is JobState.ENDED:
            return None
        self._move(run, job, state)
        if state is JobState.ENDED:
            if not run.result:
                run.result, run.reason = _result(event)
            run.ended[event.cluster] += 1
            if run.ended[event.cluster] == run.open_clusters[event.cluster]:
                self.close(event.cluster)
        return run

    def close(self, cluster: int) -> None:
        """No more will be heard of it."""
        run = self.by_cluster.pop(cluster)
        if run.ended[cluster] < run.open_clusters.pop(cluster) and not run.result:
            run.result = REMOVED
            run.reason = f"cluster {cluster} has left the queue, and its result is not on record"

    def _note_made(self, run: NodeRun, cluster: int, made: int) -> None:
        """No more will be made. The last events of those that were may still be on their way."""
        if (unmade := run.open_clusters[cluster] - made) > 0:
            run.open_clusters[cluster] = made
            if not run.result:
                run.result = REMOVED
                run.reason = f"cluster {cluster} was removed with {unmade} of its jobs not yet made"
        if run.ended[cluster] >= run.open_clusters[cluster]:
            self.close(cluster)

    def _move(self, run: NodeRun, job: tuple[int, int], state: JobState) -> None:
        if before := run.states.get(job):
            self.counts[before] -= 1
        run.states[job] = state
        self.counts[state] += 1


def ending(result: int) -> str:
    return f"exit code {result}" if result >= 0 else signal_words(-result)


def _result(event: Event) -> tuple[int, str]:
    job, fields = f"job {event.cluster}.{event.proc}", event.fields
    if event.kind is EventKind.JOB_ABORTED:
        return REMOVED, f"{job} was removed: {fields.get('Reason', 'no reason is given')}"
    if fields.get("TerminatedNormally"):
        result = int(fields.get("ReturnValue", 1))
    else:
        result = -int(fields.get("TerminatedBySignal") or signal.SIGKILL)
    return result, f"{job} ended with {ending(result)}" if result else ""
