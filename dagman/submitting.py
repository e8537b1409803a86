"""Queues each ready node exactly once, whoever crashes meanwhile."""

import os
import time
from collections.abc import Callable
from itertools import groupby

from classad import ClassAdException
from condorfiles.errors import FileError
from condorfiles.submit.recipes import Recipe
from daemoncore.clients.schedd import ScheddClient, parts_of
from daemoncore.errors import DeniedError, PoolError, RequestError
from daemoncore.wire.queue_pb2 import SubmitPart
from dagman.descriptions import Descriptions
from dagman.graph import Node
from dagman.workflow import Workflow

# Nodes share a commit, but the first ones must not wait long for the last.
_MOST_NODES = 100
_MOST_SECONDS = 0.1
_REFUSALS = (RequestError, DeniedError)  # Any other trouble is waited out.


class Submitter:
    def __init__(
        self, workflow: Workflow, descriptions: Descriptions, store: Callable[[], None]
    ) -> None:
        """`store` puts the workflow's changes in the journal."""
        self._workflow, self._descriptions, self._store = workflow, descriptions, store
        self._in_doubt = [node for node in workflow.jobs.runs if workflow.progress[node].submission]
        self._alone = 0  # After a refusal, so many nodes go one by one: it may be for only one.

    @property
    def has_doubts(self) -> bool:
        return bool(self._in_doubt)

    def settle(self, schedd: ScheddClient) -> None:
        """Asks about the submissions that got no answer. Their cluster ids may be others' now."""
        workflow, progress = self._workflow, self._workflow.progress
        nodes = [node for node in self._in_doubt if progress[node].submission]
        nodes.sort(key=lambda node: progress[node].submission)
        for submission, group in groupby(nodes, lambda node: progress[node].submission):
            members = list(group)
            clusters = [cluster for node in members for cluster in progress[node].clusters]
            is_queued = schedd.give_up(submission, clusters)
            for node in members:
                if is_queued:
                    workflow.on_queued(node)
                else:
                    workflow.on_not_queued(node, "", time.monotonic())
        self._in_doubt = []

    def submit_some(self, schedd: ScheddClient) -> bool:
        """Returns whether it has done anything. After a PoolError, call `settle`."""
        workflow, submission = self._workflow, os.urandom(12).hex()
        most, until = 1 if self._alone else _MOST_NODES, time.monotonic() + _MOST_SECONDS
        parts, tried = list[SubmitPart](), 0
        while tried < most and time.monotonic() < until and (node := workflow.next_to_submit()):
            tried += 1
            stop = workflow.stop
            parts += self._make(node, schedd, submission)
            if workflow.stop is not stop:  # Its failure has aborted the DAG.
                return True
        if not self._in_doubt:
            return bool(tried)
        self._alone = max(0, self._alone - 1)
        self._store()
        try:
            schedd.submit_once(submission, parts)
        except _REFUSALS as error:
            self._refused(str(error))
        else:
            for node in self._in_doubt:
                workflow.on_queued(node)
        self._in_doubt = []
        return True

    def _make(self, node: Node, schedd: ScheddClient, submission: str) -> list[SubmitPart]:
        parts, sizes = list[SubmitPart](), dict[int, int]()
        try:
            for cluster in self._descriptions.clusters(node, self._workflow, schedd.new_cluster):
                if cluster.id in self._workflow.jobs.by_cluster:  # Promised to an earlier node.
                    raise PoolError("it has restarted in the middle of a submission.")
                own = list(parts_of(cluster))
                sizes[cluster.id] = _size(own)
                parts += own
        except (FileError, ClassAdException, OSError) as error:
            self._workflow.on_bad_description(node, str(error))
            return []
        except PoolError as error:
            refusal = str(error) if isinstance(error, _REFUSALS) else ""
            self._workflow.on_not_queued(node, refusal, time.monotonic())
            raise
        self._workflow.on_made(node, sizes, submission, is_late=any(part.recipes for part in parts))
        self._in_doubt.append(node)
        return parts

    def _refused(self, refusal: str) -> None:
        if len(self._in_doubt) > 1:
            self._alone, refusal = len(self._in_doubt), ""
        for node in self._in_doubt:
            self._workflow.on_not_queued(node, refusal, time.monotonic())


def _size(parts: list[SubmitPart]) -> int:
    """Of one cluster, with the jobs that are made late."""
    if recipes := parts[-1].recipes:
        return Recipe(recipes[-1]).procs.stop
    return sum(len(part.procs) for part in parts)
