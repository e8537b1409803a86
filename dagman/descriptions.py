"""Makes a node's jobs from its submit description, or from its sub-DAG."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from classad import ClassAd, typed
from condorfiles.arguments import job_environment
from condorfiles.config import Config
from condorfiles.macros import Line
from condorfiles.submit import Cluster, Context, Description
from condorfiles.submit.queueing import has_queue_statement
from dagman import launch
from dagman.graph import DagError, Node
from dagman.progress import Stage
from dagman.workflow import Workflow

_LONGEST_PARENT_NAMES = 20_000
_MOST_WARNINGS = 200
_INHERITED = {"accounting_group": "AcctGroup", "accounting_group_user": "AcctGroupUser"}

_log = logging.getLogger(__name__)


class Descriptions:
    def __init__(self, plan: launch.Plan, config: Config, manager: ClassAd) -> None:
        self._plan, self._config, self._manager = plan, config, manager
        # Without what the starter has added: `getenv` would pass its one thread on to the nodes.
        self.environ = job_environment(manager)
        self._checked: set[str] = set()
        self._warnings: set[str] = set()

    def clusters(
        self, node: Node, workflow: Workflow, new_cluster: Callable[[], int]
    ) -> list[Cluster]:
        """Raises FileError or ClassAdException for a mistake in the description."""
        retry, parents = workflow.progress[node].retry, _parent_names(node)
        macros = {
            "JOB": node.name,
            "NODE_NAME": node.name,
            "RETRY": retry,
            "DAG_STATUS": workflow.status.value,
            "FAILED_COUNT": workflow.counts[Stage.FAILED],
            "DAG_PARENT_NAMES": parents,
            "DAGManJobId": self._manager["ClusterId"],
        }
        # The search for misspelt commands costs more than the rest, so each file gets one.
        key = node.inline.text if node.inline else os.path.join(node.folder, node.file)
        is_checked = key in self._checked or node.is_subdag
        self._checked.add(key)
        context = Context(
            self._config,
            Path(node.folder),
            self.environ,
            self._manager["Owner"],
            self._warn,
            toggle_unused=is_checked and self._config.flag("WARN_ON_UNUSED_SUBMIT_FILE_MACROS"),
            macros={name: str(value) for name, value in macros.items()},
        )
        clusters = []
        for cluster in self._description(node, retry).clusters(context, new_cluster):
            self._mark(cluster.ad, node, parents, retry)
            clusters.append(cluster._replace(series=iter(list(cluster.series))))
        if not clusters:
            raise DagError("its description queues no job.", node.place)
        return clusters

    def _description(self, node: Node, retry: int) -> Description:
        appends = self._plan.settings.appends_variables
        before, append = list[Line](), list[Line]()
        for line, is_appended in node.variables:
            is_attribute = line.text.lower().startswith(("+", "my."))
            is_late = (appends or is_attribute) if is_appended is None else is_appended
            (append if is_late else before).append(line)
        for command, attribute in _INHERITED.items():
            if value := typed.text(self._manager, attribute):
                append.append(Line(f"{command} = {value}", node.place))
        if node.inline:
            text, (source, first_line) = node.inline
            has_queue = has_queue_statement(text.split("\n"))
            return Description(
                text, source, "", before, append, None if has_queue else "1", first_line
            )
        path = (
            self._write_subdag(node, retry)
            if node.is_subdag
            else os.path.join(node.folder, node.file)
        )
        return Description.from_file(path, before=before, append=append)._replace(
            source=path.removeprefix(os.path.join(self._plan.folder, ""))
        )

    def _write_subdag(self, node: Node, retry: int) -> str:
        options = self._plan.options.for_subdag()._replace(priority=self._priority(node))
        options = options._replace(force=options.force and not retry)  # A retry takes the rescue.
        plan = launch.load([node.file], node.folder, options, self._config, self._warn)
        launch.check(plan, self._config, self._warn)
        launch.prepare(plan, self._config)
        return plan.paths.description

    def _mark(self, ad: ClassAd, node: Node, parents: str, retry: int) -> None:
        """Straight into the ad, where a name is never taken for a macro."""
        ad["DAGManJobId"], ad["DAGNodeName"] = self._manager["ClusterId"], node.name
        ad["DAGParentNodeNames"], ad["DAGManNodeRetry"] = parents, retry
        ad["DAGManNodesLog"] = self._plan.paths.nodes_log
        ad["SubmitEventNotes"] = f"DAG Node: {node.name}"
        for name in ("JobBatchName", "JobBatchId"):
            ad[name] = typed.text(self._manager, name)
        if priority := self._priority(node):
            ad["JobPrio"] = priority

    def _priority(self, node: Node) -> int:
        return node.priority + self._plan.options.priority

    def _warn(self, message: str) -> None:
        if message not in self._warnings and len(self._warnings) < _MOST_WARNINGS:
            self._warnings.add(message)
            _log.warning("%s", message)


def _parent_names(node: Node) -> str:
    """Empty if there are too many for an ad."""
    if sum(len(link.parents) for link in node.inward) > _LONGEST_PARENT_NAMES // 10:
        return ""
    names = ",".join(parent.name for parent in node.parents)
    return names if len(names) <= _LONGEST_PARENT_NAMES else ""
