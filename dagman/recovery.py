"""Where a manager starts: afresh, from a rescue file, or where an earlier process stopped."""

import logging
import os
from dataclasses import replace

from condorfiles.events import EventReader
from daemoncore.transfer.placing import sync
from dagman import rescue
from dagman.journal import Journal, Past
from dagman.launch import Plan
from dagman.progress import Stage
from dagman.workflow import Workflow

_log = logging.getLogger(__name__)


def open_workflow(plan: Plan, journal: Journal, manager: str) -> Workflow:
    """`manager` is the job's GlobalJobId."""
    if journal.past.manager == manager:
        _log.info("Going on from where this job's last process stopped.")
    else:
        if journal.past.was_cut_off and not plan.options.rescue_from:
            _rescue_late(plan, journal.past)
        journal.begin(manager, plan.rescue_file() or "")
        with open(plan.paths.nodes_log, "w") as log:  # An old event may have a new job's id.
            os.fsync(log.fileno())
        journal.store()
        sync(os.path.dirname(plan.paths.dag))
    if journal.past.rescue_file:
        _log.info("Skipping the nodes that are DONE in %s.", journal.past.rescue_file)
        rescue.apply(journal.past.rescue_file, plan.dag, _log.warning)
    return Workflow(plan.dag, plan.settings, journal.past.nodes, journal.past.stop)


def write_rescue(plan: Plan, workflow: Workflow) -> None:
    nodes = (node for node, each in workflow.progress.items() if each.stage is Stage.DONE)
    done = (node.name for node in nodes if node is not plan.dag.final)
    if path := rescue.write(plan.paths, plan.settings.most_rescues, done, workflow.failures):
        sync(os.path.dirname(path))  # Before the journal lets go of what it holds.
        _log.info("Wrote %s. Submit the DAG again to go on from there.", path)


def _rescue_late(plan: Plan, past: Past) -> None:
    """For a manager job that was removed while it had no process to write its rescue file."""
    _log.info("An earlier run of this DAG was cut off.")
    dag = replace(plan.dag, nodes={name: replace(node) for name, node in plan.dag.nodes.items()})
    dag.links, dag.final = [], None
    for node in dag.nodes.values():
        node.inward, node.outward = [], []
    if os.path.exists(past.rescue_file):
        rescue.apply(past.rescue_file, dag, _log.warning)
    workflow = Workflow(dag, plan.settings, past.nodes, past.stop)
    for event in EventReader(plan.paths.nodes_log).read():
        workflow.on_event(event, is_new=False)
    write_rescue(plan._replace(dag=dag), workflow)
