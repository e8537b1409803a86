"""A schedd forgets the ids that it has promised when it restarts."""

from contextlib import suppress

from classad import ClassAd
from condorfiles.config import config_from_text
from daemoncore.errors import PoolError, RequestError
from dagman import launch, submitting
from dagman.descriptions import Descriptions
from dagman.options import Options
from dagman.workflow import Workflow


class ScheddThatRestartsAfterOneId:
    def __init__(self):
        self.ids, self.queued = iter([2, *range(2, 20)]), []

    def new_cluster(self):
        return next(self.ids)

    def submit_once(self, _submission, parts):
        ids = [part.cluster for part in parts]
        if len(set(ids)) < len(ids):
            raise RequestError("cluster 2 is not reserved.")
        self.queued += ids

    def give_up(self, _submission, _clusters):
        return False


def test_an_id_that_is_given_to_two_nodes_loses_neither(tmp_path, monkeypatch):
    monkeypatch.setattr(submitting, "_MOST_SECONDS", 3600)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "n.sub").write_text("executable = /bin/true\nqueue\n")
    (tmp_path / "w.dag").write_text("JOB a n.sub\nJOB b n.sub\n")
    config = config_from_text("")
    plan = launch.load(["w.dag"], str(tmp_path), Options(), config, print)
    workflow = Workflow(plan.dag, plan.settings, {})
    manager = ClassAd({"ClusterId": 1, "ProcId": 0, "Owner": "ann"})
    submitter = submitting.Submitter(workflow, Descriptions(plan, config, manager), lambda: None)
    schedd = ScheddThatRestartsAfterOneId()
    for _turn in range(3):
        list(workflow.scripts_to_start(float("inf")))
        submitter.settle(schedd)
        with suppress(PoolError):
            submitter.submit_some(schedd)
    followed = workflow.jobs.by_cluster
    assert sorted(followed) == schedd.queued
    assert sorted(run.node.name for run in followed.values()) == ["a", "b"]
