"""What happens to each node next. It takes events and a clock, and does no I/O."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping

from condorfiles.events import Event, EventKind
from dagman.graph import Dag, Link, Node, When
from dagman.node_jobs import JobState, NodeJobs, NodeRun, ending
from dagman.progress import NOT_SUBMITTED, PRE_FAILED, DagStatus, Progress, Stage, Stop
from dagman.ready import Delays, Line
from dagman.settings import Settings

_ACTIVE = (Stage.READY, Stage.PRE, Stage.QUEUED, Stage.POST)
_log = logging.getLogger(__name__)


class Workflow:
    def __init__(
        self, dag: Dag, settings: Settings, past: Mapping[str, Progress], stop: Stop | None = None
    ) -> None:
        self.dag, self._settings, self.stop = dag, settings, stop
        self.jobs = NodeJobs()
        self.is_halted = False
        self.has_work = False  # Set by any change. The caller clears it before it looks.
        self.changed: dict[Node, None] = {}  # For the journal.
        self.unwanted: set[int] = set()  # Clusters to remove.
        self.running_scripts: dict[When, set[Node]] = {when: set() for when in When}
        self.delays = Delays()
        self._ready = Line(dag.category_limits)
        self._for_scripts = {when: Line() for when in When}
        self._refusals = Counter[Node]()
        self._doomed_links: set[Link] = set()
        self.progress = {
            node: Progress(Stage.DONE) if node.is_done else past.get(name) or Progress()
            for name, node in dag.nodes.items()
        }
        self.counts = Counter(each.stage for each in self.progress.values())
        self._open_parents = {
            link: sum(self.progress[node].stage is not Stage.DONE for node in link.parents)
            for link in dag.links
        }
        self._open_links = {
            node: sum(bool(self._open_parents[link]) for link in node.inward)
            for node in self.progress
        }
        for node, stage in [(node, each.stage) for node, each in self.progress.items()]:
            if self.progress[node].stage is stage:  # Or an earlier node has moved it on.
                self._resume(node, stage)

    @property
    def status(self) -> DagStatus:
        if self.stop:
            return self.stop.status
        return DagStatus.NODE_FAILED if self.counts[Stage.FAILED] else DagStatus.OK

    @property
    def failures(self) -> dict[str, str]:
        failed = (pair for pair in self.progress.items() if pair[1].stage is Stage.FAILED)
        return {node.name: progress.reason for node, progress in failed}

    def exit_code(self) -> int | None:
        """None while there is more to do. When all else has ended, it starts the FINAL node."""
        is_at_work = self.jobs.runs or any(self.running_scripts.values())
        is_held_up = not self._may_start and (self.counts[Stage.READY] or self.counts[Stage.PRE])
        if is_held_up and not (is_at_work or self.counts[Stage.POST]):
            self.give_up(Stop(DagStatus.HALTED, 1, "its halt file exists"))
        if is_at_work or any(self.counts[stage] for stage in _ACTIVE):
            return None
        if final := self.dag.final:
            if self.progress[final].stage is Stage.UNREADY:
                self._begin(final, 0)
                return None
            return int(self.progress[final].stage is not Stage.DONE)
        return self.stop.exit_code if self.stop else int(bool(self.counts[Stage.FAILED]))

    def give_up(self, stop: Stop) -> None:
        """The caller ends the scripts that are running, but for the FINAL node's."""
        _log.info("No more nodes start, since %s.", stop.reason)
        self.stop = stop
        self.delays.clear()
        for line in (self._ready, *self._for_scripts.values()):
            line.clear()
        for node, progress in self.progress.items():
            if node is self.dag.final and progress.stage is not Stage.QUEUED:
                if not any(node in nodes for nodes in self.running_scripts.values()):
                    self._line_up(node)
            elif progress.stage in _ACTIVE and node is not self.dag.final:
                self._cut_short(node)

    def scripts_to_start(self, now: float) -> Iterator[tuple[Node, When]]:
        for node in self.delays.due(now):
            self._line_up(node)
        for when, line in self._for_scripts.items():
            running, most = self.running_scripts[when], self._settings.max_scripts[when]
            is_open = when is not When.PRE or self._may_start
            while is_open and not 0 < most <= len(running) and (next_node := line.take()):
                if next_node not in running:
                    running.add(next_node)
                    yield next_node, when

    def next_to_submit(self) -> Node | None:
        """The caller answers with `on_made` or `on_bad_description` before it asks again."""
        limits, counts = self._settings, self.jobs.counts
        while self._may_start:
            if 0 < limits.max_jobs <= len(self.jobs.runs):
                return None
            if 0 < limits.max_idle <= counts[JobState.IDLE] + counts[JobState.HELD]:
                return None
            if (node := self._ready.take()) is None or not node.is_noop:
                return node
            self._after_job(node, 0, "")
        return None

    def on_made(
        self, node: Node, clusters: dict[int, int], submission: str, *, is_late: bool = False
    ) -> None:
        progress = self.progress[node]
        progress.clusters, progress.submission, progress.is_late = clusters, submission, is_late
        self._track(node)
        self._move(node, Stage.QUEUED)

    def on_queued(self, node: Node) -> None:
        self.progress[node].submission = ""
        self.changed[node] = None
        clusters = ", ".join(map(str, self.progress[node].clusters))
        _log.info("Node %s is queued, as cluster %s.", node.name, clusters)

    def on_not_queued(self, node: Node, refusal: str, now: float) -> None:
        """Without a `refusal`, the schedd never got it."""
        progress = self.progress[node]
        if node in self.jobs.runs:
            self._untrack(node)
        self.unwanted -= progress.clusters.keys()  # Those ids may go to other jobs.
        progress.clusters, progress.submission = {}, ""
        self._refusals[node] += bool(refusal)
        if self._is_cut_off(node):
            self._move(node, Stage.UNREADY)
        elif refusal and self._refusals[node] >= self._settings.submit_attempts:
            self.on_bad_description(node, refusal)
        else:
            if refusal:
                _log.warning("Node %s is refused, and will be tried again: %s", node.name, refusal)
            self._move(node, Stage.READY)
            self.delays.add(node, now + bool(refusal) * 2 ** (self._refusals[node] - 1))

    def on_bad_description(self, node: Node, why: str) -> None:
        del self._refusals[node]
        self._after_job(node, NOT_SUBMITTED, f"it could not be submitted: {why}")

    def on_event(self, event: Event, *, is_new: bool = True) -> None:
        if (run := self.jobs.take(event)) is None:
            return
        node = run.node
        if self.progress[node].submission:
            self.on_queued(node)
        if event.kind is EventKind.JOB_HELD and is_new:
            job, reason = f"{event.cluster}.{event.proc}", event.fields.get("HoldReason")
            _log.warning("Job %s of node %s is held: %s", job, node.name, reason)
            if When.HOLD in node.scripts and not self._is_cut_off(node):
                self._for_scripts[When.HOLD].add(node)
        self._review(run)

    def on_cluster_gone(self, cluster: int) -> None:
        if run := self.jobs.by_cluster.get(cluster):
            self.jobs.close(cluster)
            self._review(run)

    def on_script_ended(self, node: Node, when: When, result: int, why: str, now: float) -> None:
        self.running_scripts[when].discard(node)
        script, progress = node.scripts[when], self.progress[node]
        reason = f"its {when.name} script {why or f'ended with {ending(result)}'}"
        if when is When.HOLD or self._is_cut_off(node):
            return
        if result == script.defer_status:
            self.delays.add(node, now + script.defer_seconds)
        elif when is When.POST:
            self._conclude(node, result, reason)
        elif result == node.pre_skip:
            self._succeed(node)
        else:
            progress.pre_return = result
            runs_post = self._settings.always_run_post and When.POST in node.scripts
            if result and (result == node.abort_on or not runs_post):
                self._conclude(node, result, reason)
            elif result:
                self._after_job(node, PRE_FAILED, reason)
            else:
                self._enter(node, Stage.READY)
                self._mind_abort(node, result)

    @property
    def _is_ending(self) -> bool:
        final = self.dag.final
        return bool(self.stop or (final and self.progress[final].stage is not Stage.UNREADY))

    @property
    def _may_start(self) -> bool:
        return not self.is_halted or self._is_ending

    def _is_cut_off(self, node: Node) -> bool:
        return self.stop is not None and node is not self.dag.final

    def _resume(self, node: Node, stage: Stage) -> None:
        if stage is Stage.QUEUED:
            self._track(node)
        if stage is Stage.FAILED:
            self._doom(node)
        elif self._is_cut_off(node):
            if stage in _ACTIVE:
                self._cut_short(node)
        elif stage is not Stage.UNREADY:
            self._line_up(node)
        elif not (self._open_links[node] or node is self.dag.final):
            self._begin(node, 0)

    def _begin(self, node: Node, retry: int) -> None:
        self.progress[node] = Progress(self.progress[node].stage, retry)
        self._enter(node, Stage.PRE if When.PRE in node.scripts else Stage.READY)
        if not retry:  # A new manager would get here by itself.
            del self.changed[node]

    def _enter(self, node: Node, stage: Stage) -> None:
        self._move(node, stage)
        self._line_up(node)

    def _line_up(self, node: Node) -> None:
        progress = self.progress[node]
        if progress.stage is Stage.READY:
            self._ready.add(node)
        elif progress.stage in (Stage.PRE, Stage.POST):
            if (when := When[progress.stage.name]) in node.scripts:
                self._for_scripts[when].add(node)
            elif when is When.PRE:  # The DAG file has been edited since.
                self._enter(node, Stage.READY)
            else:
                self._conclude(node, progress.job_return, progress.reason)

    def _review(self, run: NodeRun) -> None:
        if not run.open_clusters:
            self._untrack(run.node)
            story = (
                f" (see {run.node.file}.dagman.out)" if run.node.is_subdag and run.result else ""
            )
            self._after_job(run.node, run.result, run.reason + story)
        elif run.result and not run.is_given_up:  # One failed job fails its node.
            run.is_given_up = True
            self.unwanted.update(run.open_clusters)

    def _after_job(self, node: Node, result: int, reason: str) -> None:
        progress = self.progress[node]
        progress.job_return, progress.reason = result, reason
        if self._is_cut_off(node):
            is_done = not result and When.POST not in node.scripts
            self._move(node, Stage.DONE if is_done else Stage.UNREADY)
        elif When.POST in node.scripts:
            self._enter(node, Stage.POST)
        else:
            self._conclude(node, result, reason)

    def _conclude(self, node: Node, result: int, reason: str) -> None:
        aborts, retry = result == node.abort_on, self.progress[node].retry
        if not result:
            self._succeed(node)
        elif retry < node.retries and result != node.unless_exit and not aborts:
            _log.info(
                "Node %s gets retry %d of %d: %s.", node.name, retry + 1, node.retries, reason
            )
            self._begin(node, retry + 1)
        else:
            _log.error("Node %s has failed: %s.", node.name, reason.rstrip("."))
            self.progress[node].reason = reason
            self._move(node, Stage.FAILED)
            self._doom(node)
        self._mind_abort(node, result)

    def _mind_abort(self, node: Node, result: int) -> None:
        if result == node.abort_on and not self._is_ending:
            code = node.abort_returns
            code = (result if 0 <= result < 256 else 1) if code is None else code
            why = f"node {node.name} has returned {result} (ABORT-DAG-ON)"
            self.give_up(Stop(DagStatus.ABORTED, code, why))

    def _succeed(self, node: Node) -> None:
        _log.info("Node %s is done.", node.name)
        self.progress[node].reason = ""
        self._move(node, Stage.DONE)
        for link in node.outward:
            self._open_parents[link] -= 1
            for child in () if self._open_parents[link] else link.children:
                self._open_links[child] -= 1
                if not self._open_links[child] and self.progress[child].stage is Stage.UNREADY:
                    self._begin(child, 0)

    def _doom(self, failed: Node) -> None:
        nodes = [failed]
        while nodes:
            for link in nodes.pop().outward:
                if link not in self._doomed_links:
                    self._doomed_links.add(link)
                    for child in link.children:
                        if self.progress[child].stage is Stage.UNREADY:
                            self._move(child, Stage.FUTILE)
                            del self.changed[child]
                            nodes.append(child)

    def _cut_short(self, node: Node) -> None:
        if run := self.jobs.runs.get(node):
            self.unwanted.update(run.open_clusters)
        else:
            self._move(node, Stage.UNREADY)

    def _track(self, node: Node) -> None:
        progress = self.progress[node]
        self.jobs.add(node, progress.clusters, is_late=progress.is_late)
        self._ready.count(node, +1)

    def _untrack(self, node: Node) -> None:
        self.jobs.drop(node)
        self._ready.count(node, -1)

    def _move(self, node: Node, stage: Stage) -> None:
        progress = self.progress[node]
        self.counts[progress.stage] -= 1
        self.counts[stage] += 1
        progress.stage, self.has_work = stage, True
        self.changed[node] = None
