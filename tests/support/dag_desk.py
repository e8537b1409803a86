"""A DAG's real decisions, with its jobs and scripts played by the test."""

from itertools import count
from textwrap import dedent

from condorfiles.config import config_from_text
from condorfiles.events import Event, EventKind
from dagman import launch
from dagman.graph import When
from dagman.options import Options
from dagman.workflow import Workflow


def plan_of(folder, text, settings="", warnings=None, **options):
    (folder / "w.dag").write_text(dedent(text).lstrip("\n"))
    warn = (warnings if warnings is not None else []).append
    return launch.load(["w.dag"], str(folder), Options(**options), config_from_text(settings), warn)


class DagDesk:
    def __init__(self, folder, text, settings="", **options):
        plan = plan_of(folder, text, settings, **options)
        self.flow, self.nodes = Workflow(plan.dag, plan.settings, {}), plan.dag.nodes
        self.now, self.clusters, self._ids = 0.0, {}, count(1)

    def submit(self, jobs=1, is_late=False):
        """Queues all that may be queued, and returns their names."""
        names = []
        while node := self.flow.next_to_submit():
            self.clusters[node.name] = cluster = next(self._ids)
            self.flow.on_made(node, {cluster: jobs}, "id", is_late=is_late)
            self.flow.on_queued(node)
            names.append(node.name)
        return names

    def scripts(self):
        return [f"{when.name} {node.name}" for node, when in self.flow.scripts_to_start(self.now)]

    def script_ends(self, which, result=0):
        when, name = which.split()
        self.flow.on_script_ended(self.nodes[name], When[when], result, "", self.now)

    def event(self, name, kind, proc=0, **fields):
        self.flow.on_event(Event(EventKind[kind], self.clusters[name], proc, 0, fields))

    def exit(self, name, code=0, proc=0):
        self.event(name, "JOB_TERMINATED", proc, TerminatedNormally=True, ReturnValue=code)

    def progress(self, name):
        return self.flow.progress[self.nodes[name]]

    def stages(self):
        return {name: self.progress(name).stage.name for name in self.nodes}
