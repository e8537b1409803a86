"""The schedd's side of grid jobs, on a fake clock. The test speaks for the site."""

import random

import pytest
from desk import Desk
from pool_harness import COMPLETED, HELD, IDLE, REMOVED, RUNNING, parse_events

from daemoncore.errors import RequestError
from daemoncore.metrics.table import JOB_START, JOB_WAIT, RUNS_ENDED
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.grid_pb2 import GridOrder, GridProgress, GridReport, GridTrouble
from daemoncore.wire.queue_pb2 import ActRequest
from daemoncore.wire.run_pb2 import RunEnded
from schedd.effects import TellGrid

SCHEDD, SLURM = '"condor far 127.0.0.1:9"', '"batch slurm"'
GONE = RunEnded(outcome=RunEnded.STOPPED)


def exited(code=0):
    return RunEnded(outcome=RunEnded.EXITED, exit_code=code)


class GridDesk(Desk):
    def __init__(self, folder):
        self.orders = {}
        super().__init__(folder)

    def _step_schedd(self):
        actions = self.schedd.effects.actions  # The step adds to this list, and then takes it.
        goes_on = super()._step_schedd()
        self.orders |= {each.item.tag: each.item for each in actions if type(each) is TellGrid}
        return goes_on

    def grid(self, resource=SCHEDD, jobs=1, **attributes):
        ids = self.submit(jobs, JobUniverse="9", GridResource=resource, **attributes)
        return ids if jobs > 1 else ids[0]

    def order(self, job):
        return self.orders[self.job(job).run.id]

    def say(self, job, status=0, order=None, **fields):
        order = order or self.order(job)
        progress = GridProgress(serial=order.serial, id="there 1.0", status=status, **fields)
        self.report(GridReport(tag=order.tag, progress=progress))

    def report(self, report, owner="ann"):
        self.schedd.grid_reports.on_report(owner, report, self.now)
        self.settle()

    def queued(self, job):
        return self.schedd.queue.get(*map(int, job.split(".")))

    def shown(self, job):
        return self.schedd.idle_reasons.shown(self.job(job))

    def codes(self):
        return [code for code, _, _ in parse_events(self.log)]


@pytest.fixture
def desk(tmp_path):
    desk = GridDesk(tmp_path)
    yield desk
    desk.store.close()


def test_a_job_follows_its_site_and_asks_this_pool_for_nothing(desk):
    job = desk.grid()
    kept, tag = desk.job(job), desk.order(job).tag
    assert not desk.schedd.autoclusters.by_key
    desk.say(job, IDLE, reason="no machine fits")
    assert desk.shown(job)["IdleReason"] == "it waits at condor far 127.0.0.1:9: no machine fits"
    desk.say(job, RUNNING, host="slot1@far")
    assert (kept.ad["JobStatus"], kept.ad["GridJobStatus"]) == (RUNNING, "RUNNING")
    desk.pass_time(200)  # No lease applies.
    desk.say(job, COMPLETED, ended=exited(3))
    assert (kept.ad["ExitCode"], kept.ad["RemoteWallClockTime"]) == (3, 200)
    assert not desk.queued(job)
    assert desk.codes() == [0, 27, 1, 5]
    assert desk.orders[tag].wish == GridOrder.FORGET


def test_a_new_schedd_gives_the_same_tag_and_wish(desk):
    job = desk.grid()
    desk.say(job, RUNNING)
    desk.act(ActRequest.HOLD, job)
    before = desk.orders.pop(desk.job(job).run.id)
    desk.restart_schedd()
    after = desk.order(job)
    assert (after.tag, after.wish, after.was_seen) == (before.tag, GridOrder.HOLD, True)


def test_a_removed_job_stays_until_it_has_gone_or_is_forced_out(desk):
    first, second = desk.grid(jobs=2)
    tag = desk.order(second).tag
    for job in (first, second):
        desk.say(job, RUNNING)
        desk.act(ActRequest.REMOVE, job)
        assert (desk.shown(job)["JobStatus"], desk.order(job).wish) == (REMOVED, GridOrder.CANCEL)
    desk.say(first, ended=GONE)
    desk.act(ActRequest.REMOVE_BY_FORCE, second)
    assert not desk.schedd.queue.clusters
    assert desk.codes().count(9) == 2
    assert desk.orders[tag].wish == GridOrder.FORGET


def test_a_report_from_before_a_release_does_not_hold_the_job_again(desk):
    job = desk.grid()
    desk.act(ActRequest.HOLD, job)
    stale = desk.order(job)
    desk.act(ActRequest.RELEASE, job)
    desk.say(job, HELD, stale)
    assert (desk.shown(job)["JobStatus"], desk.order(job).wish) == (IDLE, GridOrder.RELEASE)
    desk.say(job, IDLE)
    assert desk.order(job).wish == GridOrder.FOLLOW


def test_a_hold_and_a_release_at_the_site_carry_over(desk):
    job = desk.grid()
    desk.say(job, HELD, hold=Hold(code=34, subcode=1, reason="too large"))
    ad = desk.shown(job)
    assert (ad["JobStatus"], ad["HoldReasonCode"], ad["HoldReason"]) == (HELD, 34, "too large")
    desk.say(job, RUNNING)
    assert desk.codes() == [0, 27, 12, 13, 1]


@pytest.mark.parametrize(("resource", "edit"), [(SLURM, {}), (SCHEDD, {"RequestMemory": "9"})])
def test_a_held_job_starts_anew_on_slurm_or_after_an_edit(desk, resource, edit):
    job = desk.grid(resource)
    desk.say(job, HELD, hold=Hold(reason="why"))
    old = desk.order(job).tag
    if edit:
        desk.edit(job, **edit)
    desk.act(ActRequest.RELEASE, job)
    assert (desk.order(job).tag, desk.order(job).wish) == (old, GridOrder.CANCEL)
    desk.say(job, ended=GONE)
    assert desk.order(job).tag != old
    assert not desk.order(job).was_seen


def test_policies_apply_here(desk):
    job = desk.grid(OnExitRemove="ExitCode == 0", AllowedExecuteDuration="10")
    desk.say(job, COMPLETED, ended=exited(1))
    desk.say(job, RUNNING)
    desk.pass_time(12)
    assert (desk.shown(job)["HoldReasonCode"], desk.order(job).wish) == (47, GridOrder.HOLD)
    assert desk.codes() == [0, 27, 1, 4, 27, 1, 4, 12]


def test_jobs_beyond_the_limit_wait_here(desk):
    desk.configure_schedd("GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE = 2")
    first, _, third = desk.grid(jobs=3)
    assert desk.job(desk.grid(SLURM)).run
    assert "MAX_SUBMITTED_JOBS_PER_RESOURCE" in desk.shown(third)["IdleReason"]
    desk.say(first, COMPLETED, ended=exited())
    assert desk.job(third).run


def test_an_outage_is_logged_once_and_shown(desk):
    job = desk.grid()
    tag = desk.order(job).tag
    for text in ("no route", "no answer"):
        desk.report(GridReport(tag=tag, trouble=GridTrouble(text=text, is_down=True)))
        desk.restart_schedd()
    assert desk.shown(job)["IdleReason"].endswith("no answer")
    desk.report(GridReport(tag=tag, trouble=GridTrouble()))
    assert desk.codes() == [0, 26, 25]


def test_an_error_that_is_over_does_not_follow_the_job_into_the_history(desk):
    kept = desk.job(job := desk.grid())
    desk.report(GridReport(tag=desk.order(job).tag, trouble=GridTrouble(text="no outputs yet")))
    desk.say(job, COMPLETED, ended=exited())
    assert "GridResourceError" not in kept.ad


def test_a_resource_that_submit_would_refuse_holds_the_job_and_ids_are_fixed(desk):
    job = desk.grid('"ec2 somewhere"')
    assert "no grid type 'ec2'" in desk.shown(job)["HoldReason"]
    with pytest.raises(RequestError):
        desk.edit(job, GridJobId='"x"')


def test_nobody_reports_on_the_jobs_of_another(desk):
    order = desk.order(job := desk.grid())
    progress = GridProgress(serial=order.serial, ended=exited())
    desk.report(GridReport(tag=order.tag, progress=progress), owner="bob")
    assert desk.queued(job)


@pytest.mark.parametrize("seed", range(20))
def test_no_order_of_commands_reports_and_restarts_strands_a_job(desk, seed):
    draw = random.Random(seed)
    job = desk.grid(draw.choice([SCHEDD, SLURM]), OnExitRemove="false")
    verbs = ActRequest.HOLD, ActRequest.RELEASE, ActRequest.VACATE, ActRequest.SUSPEND
    ends = [exited(), GONE, RunEnded(outcome=RunEnded.REFUSED), RunEnded(hold=Hold(reason="x"))]
    for _ in range(80):
        step = draw.random()
        if step < 0.35:
            desk.act(draw.choice(verbs), job)
        elif step < 0.4:
            desk.edit(job, JobPrio="1")
        elif step < 0.45:
            desk.restart_schedd()
        elif desk.job(job).run:
            desk.say(job, draw.randrange(9), ended=draw.choice(ends) if step > 0.85 else None)
        assert desk.job(job).run or desk.shown(job)["JobStatus"] == HELD
    desk.act(ActRequest.REMOVE, job)
    if desk.queued(job):
        desk.say(job, ended=GONE)
    assert not (desk.queued(job) or desk.schedd.grid.by_owner)
    assert desk.codes().count(9) == 1


def test_the_metrics_count_the_wait_until_the_start_at_the_site_and_the_run(desk):
    for metric in (JOB_WAIT, JOB_START, RUNS_ENDED):
        metric.take()
    job = desk.grid()
    desk.pass_time(9)
    desk.say(job, RUNNING, started_at=int(desk.now) - 2)
    desk.say(job, ended=exited())
    *counts, seconds = JOB_WAIT.take()[()]
    assert (sum(counts), seconds) == (1, 7)
    assert RUNS_ENDED.take() == {("exited",): [1]} and JOB_START.take() == {}
