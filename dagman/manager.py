"""The loop of a manager job: it reads events, stores what follows from them, and then acts."""

import logging
import os
import time
from contextlib import suppress

from classad import ClassAd
from condorfiles.config import Config
from condorfiles.events import EventKind, EventReader
from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.clients.session import Session
from daemoncore.errors import PoolError
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import ActRequest, Assignment, JobQuery, Selection
from dagman import reports
from dagman.descriptions import Descriptions
from dagman.journal import Journal
from dagman.launch import Plan
from dagman.progress import DagStatus, Stage, Stop
from dagman.queue_check import check_queue, selection_of
from dagman.recovery import open_workflow, write_rescue
from dagman.scripts import Scripts
from dagman.submitting import Submitter
from dagman.wakeups import Wakeups

_RETRY_SECONDS = 1
_AD_SECONDS = 0.5
_LEAVING_SECONDS = 30  # How long a removed manager waits for its nodes' jobs to go.

_log = logging.getLogger(__name__)


class Interrupted(Exception):
    """The job is being held or evicted, and a later process goes on."""


class Manager:
    def __init__(
        self, plan: Plan, config: Config, job: ClassAd, journal: Journal, wakeups: Wakeups
    ) -> None:
        self._plan, self._config, self._journal, self._wakeups = plan, config, journal, wakeups
        self._id: int = job["ClusterId"]
        self._itself = Selection(jobs=[JobId(cluster=self._id, proc=job["ProcId"])])
        self._workflow = workflow = open_workflow(plan, journal, job["GlobalJobId"])
        descriptions = Descriptions(plan, config, job)
        self._submitter = Submitter(workflow, descriptions, self._store)
        self._scripts = Scripts(workflow, self._id, descriptions.environ)
        self._events = EventReader(plan.paths.nodes_log)
        self._files = reports.Files(workflow)
        self._reports = [*self._files.reports, reports.Report(self._advertise, _AD_SECONDS)]
        self._advertised: dict[str, int] = {}
        self._client: ScheddClient | None = None
        self._trouble = ""
        self._check_at = 0.0
        self._leave_at: float | None = None

    def run(self) -> int:
        """Returns the job's exit code."""
        self._read_log(is_new=False)
        try:
            while (exit_code := self._workflow.exit_code()) is None:
                seconds = self._turn()
                if self._workflow.exit_code() is None:
                    self._wakeups.sleep(0 if self._workflow.has_work else seconds)
        finally:
            self._scripts.kill_all()
        self._finish(exit_code)
        return exit_code

    def _turn(self) -> float:
        """Returns how long nothing is due."""
        workflow = self._workflow
        workflow.has_work = False
        workflow.is_halted = os.path.exists(self._plan.paths.halt)
        self._wakeups.watch(self._plan.paths.nodes_log)
        self._read_log()
        try:
            self._mind_signals()
            self._scripts.collect()
            self._store()
            for node, when in workflow.scripts_to_start(time.monotonic()):
                self._store()
                self._scripts.start(node, when)
            self._use_schedd()
            self._store()
            for report in self._reports:
                report.make()
        except PoolError as error:
            if str(error) != self._trouble:
                _log.warning("Waiting for the schedd: %s", error)
            self._trouble, self._client, workflow.has_work = str(error), None, False
            return _RETRY_SECONDS
        self._trouble = ""
        times = [self._check_at, self._leave_at, workflow.delays.next_at]
        times += (report.due_at for report in self._reports)
        due_at = min(each for each in times if each is not None)
        return min(due_at - time.monotonic(), self._plan.settings.scan_seconds)

    def _use_schedd(self) -> None:
        workflow = self._workflow
        if self._submitter.has_doubts:
            self._submitter.settle(self._schedd())
        if workflow.unwanted:
            why = workflow.stop.reason if workflow.stop else "another job of its node has failed"
            selection = selection_of(workflow.unwanted, self._id)
            self._schedd().act(ActRequest.REMOVE, [selection], f"by DAGMan, since {why}")
            workflow.unwanted.clear()
        if time.monotonic() >= self._check_at:
            check_queue(workflow, self._schedd(), self._id, self._read_log)
            self._check_at = time.monotonic() + self._plan.settings.check_queue_seconds
        if self._leave_at is not None and time.monotonic() >= self._leave_at:
            self._leave_at = None
            for cluster, run in list(workflow.jobs.by_cluster.items()):
                if run.node is not workflow.dag.final:
                    workflow.on_cluster_gone(cluster)
        if not self._wakeups.is_told_to_stop and self._submitter.submit_some(self._schedd()):
            workflow.has_work = True

    def _mind_signals(self) -> None:
        """A removal, a hold and an eviction all come as one signal, so the queue must tell."""
        if not self._wakeups.is_told_to_stop:
            return
        self._store()
        if not self._mind_removal():
            raise Interrupted
        self._wakeups.is_told_to_stop = False
        self._leave_at = time.monotonic() + _LEAVING_SECONDS

    def _mind_removal(self) -> bool:
        request = JobQuery(selection=self._itself, query=make_query(columns=["JobStatus"]))
        try:
            is_removed = list(self._schedd().rows(request)) in ([], [[JobStatus.REMOVED]])
        except PoolError:
            return False
        if is_removed and not self._workflow.stop:
            self._workflow.give_up(Stop(DagStatus.REMOVED, 2, "the DAG was removed"))
        return is_removed

    def _read_log(self, *, is_new: bool = True) -> None:
        has_asked = False
        for event, _ in self._events.read_with_text():
            # The nodes of a removed DAG have not failed, and their events may beat the signal.
            if event.kind is EventKind.JOB_ABORTED and not (has_asked or self._workflow.stop):
                has_asked = True
                self._mind_removal()
            self._workflow.on_event(event, is_new=is_new)
            self._note_news()

    def _store(self) -> None:
        workflow = self._workflow
        self._journal.note_stop(workflow.stop)  # First: it explains what follows.
        if workflow.changed:
            self._journal.note((node.name, workflow.progress[node]) for node in workflow.changed)
            workflow.changed.clear()
            self._note_news()
        self._journal.store()

    def _note_news(self) -> None:
        for report in self._reports:
            report.has_news = True

    def _advertise(self) -> None:
        numbers = reports.attributes(self._workflow)
        news = numbers.items() - self._advertised.items()
        if news:
            values = [Assignment(name=name, expression=str(value)) for name, value in sorted(news)]
            self._schedd().edit([self._itself], values)
            self._advertised = numbers

    def _finish(self, exit_code: int) -> None:
        workflow = self._workflow
        self._store()
        if exit_code or (
            workflow.stop.exit_code if workflow.stop else workflow.counts[Stage.FAILED]
        ):
            write_rescue(self._plan, workflow)
        self._files.exit_code = exit_code
        for report in self._reports:
            with suppress(PoolError):
                report.make(is_last=True)
        counts = workflow.counts
        summary = counts[Stage.DONE], len(workflow.progress), counts[Stage.FAILED]
        _log.info("%d of %d nodes are done, and %d have failed.", *summary)
        self._journal.note_end(exit_code)
        self._journal.store()

    def _schedd(self) -> ScheddClient:
        self._client = self._client or Session(self._config).schedd()
        return self._client
