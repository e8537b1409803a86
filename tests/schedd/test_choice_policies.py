"""Urgent jobs by policy and moves to better claims, under a fake clock."""

import pytest
from choices_desk import STATIC, ChoicesDesk

from daemoncore.wire.queue_pb2 import ActRequest
from schedd.choices import census, urgency

IDLE, RUNNING, COMPLETED = 1, 2, 4
BY_PRIORITY = "URGENT_JOB_REQUIREMENTS = MY.JobPrio > TARGET.JobPrio\nURGENT_JOB_AFTER = 3"
MOVING = "MOVE_JOB_REQUIREMENTS = Pinned =!= true\nMOVE_JOB_AFTER = 3\n"
SAVES = {
    "ShouldTransferFiles": '"YES"',
    "WhenToTransferOutput": '"ON_EXIT_OR_EVICT"',
    "Rank": "TARGET.SlotID",
}


@pytest.fixture
def desk(tmp_path):
    return ChoicesDesk(tmp_path, STATIC)


def go_on(desk, seconds=8):
    for _ in range(seconds):
        desk.pass_time(1)
        desk.obey_stops()


def test_both_are_off_unless_asked_for(desk):
    desk.configure_schedd("URGENT_JOB_REQUIREMENTS = false")
    desk.running(JobPrio="0", **SAVES)
    desk.exit(desk.running())
    desk.idle(JobPrio="5")
    go_on(desk, 20)
    assert not desk.stops and desk.schedd.dispatcher.chooser is None


def test_the_youngest_of_the_lowest_priority_gives_way_after_a_while(desk):
    desk.configure_schedd(BY_PRIORITY)
    jobs = []
    for priority in "0", "0", "1", "7":
        jobs.append(desk.running(JobPrio=priority))
        desk.pass_time(1)
    urgent = desk.idle(JobPrio="5")
    desk.pass_time(2)
    assert not desk.stops
    go_on(desk)
    assert [desk.status(job) for job in (*jobs, urgent)] == [2, 1, 2, 2, 2]
    assert "URGENT_JOB_REQUIREMENTS" in desk.ad(jobs[1])["VacateReason"]
    desk.assert_at_rest()


def test_one_slot_is_cleared_for_each_job_however_long_that_takes(desk):
    desk.configure_schedd(BY_PRIORITY)
    for _ in range(4):
        desk.running(JobPrio="0")
    desk.submit(2, JobPrio="5")
    desk.pass_time(60)
    assert len(desk.stops) == 2


@pytest.mark.parametrize(
    ("expression", "swaps"), [("true", 0), ("MY.JobStatus == 1", 1), ('"nonsense"', 0)]
)
def test_jobs_do_not_trade_places_for_ever(desk, expression, swaps):
    desk.configure_schedd(f"URGENT_JOB_REQUIREMENTS = {expression}\nURGENT_JOB_AFTER = 0")
    desk.running()
    desk.idle()
    go_on(desk, 30)
    assert len(desk.stops) == swaps


@pytest.mark.parametrize(
    "attributes",
    [{"RequestCpus": "2"}, {"AccountingGroup": '"physics.ann"'}, {"JobUniverse": "11"}],
)
def test_no_slot_is_cleared_for_a_job_that_may_not_have_it(desk, attributes):
    desk.configure_schedd(BY_PRIORITY)
    desk.running(JobPrio="0")
    desk.idle(JobPrio="5", MinHosts="1", MaxHosts="1", **attributes)
    go_on(desk)
    assert not desk.stops


def test_the_policy_goes_on_after_a_restart(desk):
    desk.configure_schedd(BY_PRIORITY)
    desk.running(JobPrio="0")
    urgent = desk.idle(JobPrio="5")
    desk.restart_schedd()
    desk.connect()
    go_on(desk)
    assert desk.status(urgent) == RUNNING


def test_an_urgent_job_is_found_far_back_with_few_evaluations(desk, monkeypatch):
    evaluations, evaluate = [], urgency.evaluate
    monkeypatch.setattr(urgency, "evaluate", lambda *a: evaluations.append(1) or evaluate(*a))
    desk.configure_schedd("URGENT_JOB_REQUIREMENTS = MY.Level > TARGET.Level\nURGENT_JOB_AFTER = 0")
    desk.running(Level="0")
    jobs = desk.submit(5000, [{"Level": str(int(proc == 4321))} for proc in range(5000)])
    go_on(desk, 3)
    assert desk.status(jobs[4321]) == RUNNING and len(evaluations) < 20


def test_a_tick_does_a_bounded_amount_of_work(desk, monkeypatch):
    evaluations, evaluate = [], urgency.evaluate
    monkeypatch.setattr(urgency, "evaluate", lambda *a: evaluations.append(1) or evaluate(*a))
    desk.configure_schedd("URGENT_JOB_REQUIREMENTS = MY.ProcId < TARGET.ProcId")
    desk.running()
    desk.submit(3000)
    desk.pass_time(1)
    assert 0 < len(evaluations) <= census.WORK_PER_TICK


def mover_and_better(desk, settings="", **attributes):
    desk.configure_schedd(MOVING + settings)
    jobs = desk.running("slot1@b", **SAVES | attributes), desk.running("slot2@b")
    desk.pass_time(6)
    return jobs


@pytest.mark.parametrize("log", ['"jobs.log"', '""'])
def test_a_job_moves_to_a_better_claim_and_the_next_job_gets_its_old_one(desk, log):
    mover, better = mover_and_better(desk, UserLog=log)
    waiting = desk.idle()
    desk.exit(better)
    desk.leave(mover)
    assert (desk.host(mover), desk.host(waiting)) == ("slot2@b", "slot1@b")
    assert desk.ad(mover)["NumJobMoves"] == 1
    desk.assert_at_rest()


def test_a_move_waits_for_the_eviction_to_be_logged(desk):
    mover, better = mover_and_better(desk)
    desk.exit(better)
    desk.shadow_answers = False
    desk.leave(mover)
    assert desk.host(mover) is None
    desk.deliver([each.deliver for each in desk.to_shadow if each.deliver.events][-1])
    desk.settle()
    assert desk.host(mover) == "slot2@b"


@pytest.mark.parametrize(
    ("settings", "attributes"),
    [
        ("", {"WhenToTransferOutput": '"ON_EXIT"'}),
        ("", {"ShouldTransferFiles": '"NO"'}),
        ("", {"JobMaxVacateTime": "0"}),
        ("", {"Rank": "0"}),
        ("", {"Rank": "-TARGET.SlotID"}),
        ("", {"Pinned": "true"}),
        ("", {"Requirements": "TARGET.SlotID == 1"}),
        ("", {"NumJobMoves": "3"}),
        ("MOVE_JOB_AFTER = 600", {}),
        ("MAX_JOB_MOVES = 1", {"NumJobMoves": "1"}),
    ],
)
def test_a_job_stays(desk, settings, attributes):
    _, better = mover_and_better(desk, settings, **attributes)
    desk.exit(better)
    assert not desk.stops
    desk.assert_at_rest()


@pytest.mark.parametrize("has_saved", [False, True])
def test_a_job_that_writes_checkpoints_moves_only_once_it_has_one(desk, has_saved):
    own = {"WhenToTransferOutput": '"ON_EXIT"', "SuccessCheckpointExitCode": "85"}
    mover, better = mover_and_better(desk, **own)
    if has_saved:
        desk.schedd.choices.on_checkpoint("ann", desk.job(mover).run.id)
    desk.pass_time(6)
    desk.exit(better)
    assert desk.is_told_to_leave(mover) == has_saved


def test_an_idle_job_of_higher_priority_comes_first(desk):
    _, better = mover_and_better(desk)
    waiting = desk.idle(JobPrio="1")
    desk.exit(better)
    assert desk.host(waiting) == "slot2@b" and not desk.stops


@pytest.mark.parametrize("event", ["exit", "hold", "restart", "disconnect"])
def test_a_move_that_comes_to_nothing_leaves_no_claim_idle(desk, event):
    mover, better = mover_and_better(desk)
    desk.exit(better)
    if event == "exit":
        desk.exit(mover)
    elif event == "hold":
        desk.act(ActRequest.HOLD, mover)
    else:
        desk.restart_schedd() if event == "restart" else desk.disconnect()
        desk.connect()
    desk.obey_stops()
    assert desk.status(mover) == {"exit": COMPLETED, "hold": 5}.get(event, IDLE)
    desk.assert_at_rest()
