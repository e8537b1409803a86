"""Follows jobs by their event logs, with no pool."""

import os
from collections import Counter
from collections.abc import Set

from condorfiles.events import Event, EventKind, EventReader
from kuntur.cli.batches import Batch
from kuntur.cli.entry import CommandError
from kuntur.watch.progress import Grouping, Progress, Stage

_STAGES = {
    EventKind.SUBMIT: Stage.IDLE,
    EventKind.EXECUTE: Stage.RUNNING,
    EventKind.JOB_EVICTED: Stage.IDLE,
    EventKind.SHADOW_EXCEPTION: Stage.IDLE,
    EventKind.JOB_RECONNECT_FAILED: Stage.IDLE,
    EventKind.JOB_HELD: Stage.HELD,
    EventKind.JOB_RELEASED: Stage.IDLE,
    EventKind.JOB_TERMINATED: Stage.DONE,
    EventKind.JOB_ABORTED: Stage.REMOVED,
}
_QUEUED = (Stage.IDLE, Stage.RUNNING, Stage.HELD)
_REMEDY = "Give the file of 'log = ...'."


class LogTracker:
    def __init__(self, path: str) -> None:
        if not os.path.isfile(path):
            raise CommandError(f"there is no event log at {path}. {_REMEDY}")
        if os.path.getsize(path) and not any(EventReader(path).read_with_text()):
            raise CommandError(f"{path} has no job events. {_REMEDY}")
        self._reader = EventReader(path)
        self._clusters: dict[int, dict[int, Stage]] = {}
        self._growing: set[int] = set()  # Their later jobs are not in the log yet.

    @property
    def clusters(self) -> Set[int]:
        return self._clusters.keys()

    def refresh(self) -> None:
        for event, _ in self._reader.read_with_text():
            if event.kind is EventKind.CLUSTER_SUBMIT:
                self._growing.add(event.cluster)
            elif event.kind is EventKind.CLUSTER_REMOVE:
                self._growing.discard(event.cluster)
            elif stage := _stage_after(event):
                self._clusters.setdefault(event.cluster, {})[event.proc] = stage

    def progress(self, grouping: Grouping, but: Set[int] = frozenset()) -> list[Progress]:
        """A log has no batch names, so each cluster is a batch."""
        groups: dict[str, list[int]] = {}
        for cluster in sorted(self._clusters.keys() - but):
            names = {Grouping.LOG: self._reader.path, Grouping.CLUSTER: str(cluster)}
            groups.setdefault(names.get(grouping, f"ID: {cluster}"), []).append(cluster)
        return [self._progress(name, clusters) for name, clusters in groups.items()]

    def _progress(self, name: str, clusters: list[int]) -> Progress:
        jobs = {(c, proc): stage for c in clusters for proc, stage in self._clusters[c].items()}
        queued = [job for job, stage in jobs.items() if stage in _QUEUED]
        batch = Batch("", name, 0, min(queued or jobs))
        batch.last = max(queued or jobs)
        is_active = bool(queued or self._growing.intersection(clusters))
        example = "{}.{}".format(*batch.first)
        return Progress("", name, Counter(jobs.values()), batch.ids(), example, is_active)


def _stage_after(event: Event) -> Stage | None:
    stage = _STAGES.get(event.kind)
    return Stage.FAILED if stage is Stage.DONE and event.fields.get("ReturnValue") != 0 else stage
