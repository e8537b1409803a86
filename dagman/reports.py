"""A DAG's progress, as its manager job's attributes, as a status file and as a DOT file."""

import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count

from classad import quote
from condorfiles.errors import FileError
from condorfiles.text import read_text
from dagman.graph import DotFile, When
from dagman.node_jobs import JobState
from dagman.paths import replace_text
from dagman.progress import Stage
from dagman.workflow import Workflow

_STATUS_WORDS = ("NOT_READY", "READY", "PRERUN", "SUBMITTED", "POSTRUN", "DONE", "ERROR", "FUTILE")
_DOT_STYLES = {
    Stage.PRE: 'shape=ellipse style=dotted label="{} (Pre)"',
    Stage.QUEUED: 'shape=ellipse peripheries=2 label="{} (R)"',
    Stage.POST: 'shape=ellipse style=dotted label="{} (Post)"',
    Stage.DONE: 'shape=ellipse style=bold label="{} (Done)"',
    Stage.FAILED: 'shape=box label="{} (E)"',
}
_MOST_ARROWS = 1000  # Of one link. More meet in a point.
_TIME_SHARE = 0.05

_log = logging.getLogger(__name__)


def attributes(workflow: Workflow) -> dict[str, int]:
    nodes, jobs = workflow.counts, workflow.jobs.counts
    return {
        "DAG_Status": workflow.status.value,
        "DAG_NodesTotal": len(workflow.progress),
        "DAG_NodesDone": nodes[Stage.DONE],
        "DAG_NodesPrerun": nodes[Stage.PRE],
        "DAG_NodesQueued": nodes[Stage.QUEUED],
        "DAG_NodesPostrun": nodes[Stage.POST],
        "DAG_NodesReady": nodes[Stage.READY],
        "DAG_NodesUnready": nodes[Stage.UNREADY],
        "DAG_NodesFutile": nodes[Stage.FUTILE],
        "DAG_NodesFailed": nodes[Stage.FAILED],
        "DAG_NodesHoldrun": len(workflow.running_scripts[When.HOLD]),
        "DAG_JobsIdle": jobs[JobState.IDLE],
        "DAG_JobsHeld": jobs[JobState.HELD],
        "DAG_JobsRunning": jobs[JobState.RUNNING],
    }


class Report:
    """Made when there is news, but not too often, and in a small share of the time."""

    def __init__(
        self, make: Callable[[], None], least_seconds: float, always: bool = False
    ) -> None:
        self._make, self._least_seconds, self._always = make, least_seconds, always
        self._next_at, self.has_news = 0.0, True

    @property
    def due_at(self) -> float | None:
        return self._next_at if self.has_news or self._always else None

    def make(self, *, is_last: bool = False) -> None:
        began = time.monotonic()
        if is_last or (self.due_at is not None and began >= self.due_at):
            self._make()
            now = time.monotonic()
            took_seconds = min(now - began, 3)  # A schedd may have been restarting.
            self._next_at = now + max(self._least_seconds, took_seconds / _TIME_SHARE)
            self.has_news = False


class Files:
    """A report that can't be written does not stop the DAG."""

    def __init__(self, workflow: Workflow) -> None:
        self._workflow, self._failed = workflow, set[str]()
        self._numbers = count()
        self.exit_code: int | None = None
        self.reports: list[Report] = []
        if status := workflow.dag.status_file:
            seconds = max(status.least_seconds, 0.5)
            self.reports.append(Report(self._write_status, seconds, status.always_updates))
        if (dot := workflow.dag.dot_file) and dot.updates:
            self.reports.append(Report(lambda: self._write_dot(dot), 1))
        elif dot:
            self._write_dot(dot)

    def _write_status(self) -> None:
        if status := self._workflow.dag.status_file:
            lines = _status_lines(self._workflow, self.exit_code, status.least_seconds)
            self._write(status.path, lines)

    def _write_dot(self, dot: DotFile) -> None:
        path = dot.path
        while not dot.overwrites and (path == dot.path or os.path.exists(path)):
            path = f"{dot.path}.{next(self._numbers)}"
        self._write(path, _dot_lines(self._workflow, dot.header_path))

    def _write(self, path: str, lines: Iterator[str]) -> None:
        try:
            replace_text(path, "".join(f"{line}\n" for line in lines))
        except (OSError, FileError) as error:
            if path not in self._failed:
                self._failed.add(path)
                _log.warning("Can't write %s: %s", path, error)


def _status_lines(workflow: Workflow, exit_code: int | None, seconds: int) -> Iterator[str]:
    now, numbers = int(time.time()), attributes(workflow)
    stage = Stage.QUEUED if exit_code is None else Stage.FAILED if exit_code else Stage.DONE
    totals = {
        f"Nodes{name.removesuffix('run')}": numbers[f"DAG_Nodes{name}"]
        for name in (
            "Total",
            "Done",
            "Prerun",
            "Queued",
            "Postrun",
            "Ready",
            "Unready",
            "Futile",
            "Failed",
        )
    }
    files = f"{{ {', '.join(map(quote, workflow.dag.files))} }}"
    held = numbers["DAG_JobsHeld"]
    procs = {"JobProcsHeld": held, "JobProcsIdle": held + numbers["DAG_JobsIdle"]}
    yield _ad("DagStatus", DagFiles=files, Timestamp=now, DagStatus=stage, **totals, **procs)
    for node, progress in workflow.progress.items():
        run = workflow.jobs.runs.get(node)
        jobs = Counter(run.states.values() if run else ())
        yield _ad(
            "NodeStatus",
            Node=quote(node.name),
            NodeStatus=progress.stage,
            StatusDetails=quote(progress.reason if progress.stage is Stage.FAILED else ""),
            RetryCount=progress.retry,
            JobProcsQueued=jobs.total() - jobs[JobState.ENDED],
            JobProcsHeld=jobs[JobState.HELD],
        )
    yield _ad("StatusEnd", EndTime=now, NextUpdate=now + seconds if exit_code is None else 0)


def _ad(kind: str, **values: object) -> str:
    def line(name: str, value: object) -> str:
        note = f' /* "STATUS_{_STATUS_WORDS[value]}" */' if isinstance(value, Stage) else ""
        return f"  {name} = {value};{note}\n"

    return f'[\n  Type = "{kind}";\n{"".join(line(*each) for each in values.items())}]'


def _dot_lines(workflow: Workflow, header_path: str) -> Iterator[str]:
    yield "digraph DAG {"
    yield f'    label="The DAG at {time.strftime("%Y-%m-%d %H:%M:%S")}";'
    if header_path:
        yield read_text(header_path)
    names = {
        node: node.name.replace("\\", "\\\\").replace('"', '\\"') for node in workflow.progress
    }
    for node, progress in workflow.progress.items():
        style = _DOT_STYLES.get(progress.stage, 'shape=ellipse label="{} (I)"')
        yield f'    "{names[node]}" [{style.format(names[node])}];'
    for number, link in enumerate(workflow.dag.links):
        parents, children = (
            [names[node] for node in side] for side in (link.parents, link.children)
        )
        sides = [(parents, children)]
        if len(parents) * len(children) > max(_MOST_ARROWS, len(parents) + len(children)):
            point = f"link {number}"  # No node's name has a space.
            yield f'    "{point}" [shape=point];'
            sides = [(parents, [point]), ([point], children)]
        for tails, heads in sides:
            yield from (f'    "{tail}" -> "{head}";' for tail in tails for head in heads)
    yield "}"
