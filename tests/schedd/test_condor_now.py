"""condor_now, with the real schedd and startd under a fake clock."""

import contextlib
import random

import pytest
from choices_desk import STATIC, ChoicesDesk
from desk import ANN

from daemoncore.errors import DeniedError, PoolError, RequestError
from daemoncore.identity.caller import Caller
from daemoncore.wire.collector_pb2 import HandBack, Word
from daemoncore.wire.queue_pb2 import ActRequest
from daemoncore.wire.run_pb2 import RunEnded
from schedd.choices.swaps import PATIENCE_SECONDS

IDLE, RUNNING, REMOVED, COMPLETED, HELD = 1, 2, 3, 4, 5


@pytest.fixture(params=["", STATIC], ids=["partitionable", "static"])
def desk(request, tmp_path):
    return ChoicesDesk(tmp_path, request.param)


@pytest.fixture
def carved(tmp_path):
    return ChoicesDesk(tmp_path)


def test_the_urgent_job_gets_the_slot_ahead_of_the_line(desk):
    old, ahead, urgent = desk.running(), desk.idle(JobPrio="9"), desk.idle()
    host = desk.host(old)
    assert desk.run_now(urgent, old) == ""
    reason = desk.schedd.idle_reasons.shown(desk.job(urgent))["IdleReason"]
    assert reason == f"it waits for job {old} to be vacated for it"
    desk.leave(old)
    assert (desk.host(urgent), desk.status(old), desk.status(ahead)) == (host, IDLE, IDLE)
    assert f"Vacated for job {urgent} via condor_now" in desk.ad(old)["VacateReason"]
    assert desk.events(old) == [0, 1, 4]
    desk.assert_at_rest()
    desk.pass_time(1)
    assert desk.schedd.dispatcher.chooser is None


def test_the_slot_is_still_known_to_be_in_another_pool(desk):
    old, urgent = desk.running(), desk.idle()
    desk.job(old).run.claim.pool = "away:9618"
    assert desk.run_now(urgent, old) == ""
    desk.leave(old)
    assert desk.ad(urgent)["RemotePool"] == "away:9618"


def test_a_job_that_finishes_first_has_finished(desk):
    old, urgent = desk.running(), desk.idle()
    desk.run_now(urgent, old)
    desk.exit(old)
    assert (desk.status(old), desk.status(urgent)) == (COMPLETED, RUNNING)


@pytest.mark.parametrize("verb", [ActRequest.REMOVE, ActRequest.HOLD, None])
def test_the_vacated_job_returns_if_the_urgent_one_needs_the_slot_no_more(desk, verb):
    old, urgent = desk.running(), desk.idle()
    host = desk.host(old)
    desk.run_now(urgent, old)
    if verb:
        desk.act(verb, urgent)
    else:
        desk.match(urgent, next(slot.name for slot in desk.startd.slots if slot.state.is_free))
    desk.leave(old)
    assert (desk.host(old), desk.ad(old)["NumJobStarts"]) == (host, 2)
    desk.assert_at_rest()


def test_the_vacated_job_returns_if_the_urgent_one_has_outgrown_the_slot(desk):
    old, urgent = desk.running(), desk.idle()
    desk.run_now(urgent, old)
    desk.edit(urgent, RequestCpus="3")
    desk.leave(old)
    assert (desk.status(old), desk.status(urgent)) == (RUNNING, IDLE)
    desk.assert_at_rest()


def test_a_lost_run_ends_the_attempt(desk):
    old, urgent = desk.running(), desk.idle()
    desk.run_now(urgent, old)
    desk.end(desk.job(old).run.id, RunEnded.LOST)
    assert desk.status(old) == desk.status(urgent) == IDLE
    desk.assert_at_rest()


@pytest.mark.parametrize(
    ("attributes", "refusal"),
    [
        ({"RequestCpus": "2"}, "the job has RequestCpus = 2, and slot1"),
        ({"Requirements": "false"}, "the job's Requirements refuse slot1"),
        ({"Unwelcome": "true"}, "refuse the job"),
        ({"ConcurrencyLimits": '"solver"'}, "concurrency limits (solver)"),
    ],
)
def test_nothing_is_vacated_for_a_job_that_the_claim_would_refuse(tmp_path, attributes, refusal):
    desk = ChoicesDesk(tmp_path, "START = TARGET.Unwelcome =!= true")
    old, urgent = desk.running(), desk.idle(**attributes)
    assert refusal in desk.run_now(urgent, old)
    assert not desk.stops
    desk.assert_at_rest()


def test_mistakes_are_named(carved):
    desk = carved
    old, other, urgent, held = desk.running(), desk.running(), desk.idle(), desk.idle()
    desk.act(ActRequest.HOLD, held)
    desk.act(ActRequest.SUSPEND, other)
    local = desk.idle(JobUniverse="12")
    nodes = desk.idle(JobUniverse="11", MinHosts="2", MaxHosts="2")
    later = desk.idle(DeferralTime=str(int(desk.now) + 9000))
    for jobs, message in {
        ("99.0", old): "99.0 is not in the queue",
        (urgent, old, old): "each of them once",
        (urgent,): "at least one running job",
        (old, other): "is running, not idle",
        (held, old): "Release it first",
        (later, old): "can't start yet",
        (urgent, held): "no slot to give",
        (urgent, other): "condor_continue",
        (urgent, local): "on the submit machine",
        (nodes, old): "parallel job",
    }.items():
        with pytest.raises(RequestError, match=message):
            desk.ask(*jobs)
    with pytest.raises(DeniedError, match="is ann's"):
        desk.ask(urgent, old, caller=Caller("bob", "user", ANN.levels))
    assert not desk.stops


def test_a_slot_never_passes_to_another_owner(carved, monkeypatch):
    old, urgent = carved.running(), carved.idle()
    carved.job(urgent).cluster.owner = "bob"
    monkeypatch.setattr(Caller, "may_change_jobs_of", lambda *_: True)
    with pytest.raises(RequestError, match="only between jobs of one owner"):
        carved.ask(urgent, old)


def test_neither_job_can_be_named_twice(desk):
    old, other, urgent, second = desk.running(), desk.running(), desk.idle(), desk.idle()
    desk.run_now(urgent, old)
    for jobs in (urgent, other), (second, old):
        with pytest.raises(RequestError, match="already"):
            desk.ask(*jobs)


def test_the_claim_is_charged_to_the_new_submitter_and_drops_its_limits(desk):
    old = desk.running(ConcurrencyLimits='"solver"', match={"concurrency_limits": "solver"})
    urgent = desk.idle(AccountingGroup='"physics.ann"')
    desk.schedd.choices.pool_has_caps = False
    desk.run_now(urgent, old)
    assert desk.slot_of(old)["RemoteUser"] == "ann@test"
    desk.leave(old)
    assert desk.slot_of(urgent)["RemoteUser"] == "physics.ann@test"
    assert "ConcurrencyLimits" not in desk.slot_of(urgent)


def test_no_slot_passes_to_a_group_that_may_be_at_its_quota(carved):
    own, other = carved.running(AccountingGroup='"physics.ann"'), carved.running()
    urgent = carved.idle(AccountingGroup='"physics.ann"')
    for holders in [other], [own, other]:
        with pytest.raises(RequestError, match=f"job {other} to ann@test. Only the negotiator"):
            carved.ask(urgent, *holders)
    assert not carved.stops
    assert carved.run_now(urgent, own) == ""


def test_an_old_claim_takes_the_urgent_job_and_no_other(tmp_path):
    desk = ChoicesDesk(tmp_path, "CLAIM_WORKLIFE = 5")
    old, urgent = desk.running(), desk.idle()
    desk.pass_time(6)
    desk.run_now(urgent, old)
    desk.leave(old)
    desk.exit(urgent)
    assert desk.status(old) == IDLE and not desk.startd.claims.by_id


def test_a_claim_that_the_negotiator_wants_back_is_refused(desk):
    old, urgent = desk.running(), desk.idle()
    word = Word(hand_back=HandBack(slots=[desk.host(old)], submitter="ann@test"))
    desk.startd.on_word(word, desk.now)
    assert "goes back to the negotiator" in desk.run_now(urgent, old)


def test_dynamic_slots_are_joined_and_the_rest_goes_back(carved):
    desk = carved
    *olds, bystander = (desk.running() for _ in range(4))
    urgent = desk.idle(RequestCpus="2", RequestMemory="250")
    assert desk.run_now(urgent, *olds) == ""
    for old in olds:
        assert desk.status(urgent) == IDLE
        desk.leave(old)
    assert desk.slot_of(urgent)["Cpus"] == 2 and desk.status(bystander) == RUNNING
    assert desk.startd.slots.by_name["slot1@b"].ad["Cpus"] == 1
    desk.assert_at_rest()


def test_a_joined_slot_has_the_gpus_of_its_parts(tmp_path):
    desk = ChoicesDesk(tmp_path, "MACHINE_RESOURCE_GPUs = a, b")
    olds = [desk.running(RequestGPUs="1") for _ in range(2)]
    urgent = desk.idle(RequestGPUs="2", Requirements="size(TARGET.AvailableGPUs) >= 2")
    assert desk.run_now(urgent, *olds) == ""
    desk.obey_stops()
    assert desk.slot_of(urgent)["AssignedGPUs"] == "a,b"


def test_joining_takes_nothing_that_is_free(carved):
    olds, urgent = [carved.running(), carved.running()], carved.idle(RequestCpus="3")
    assert "RequestCpus = 3, and the joined slot has 2" in carved.run_now(urgent, *olds)


def test_static_slots_are_not_joined(tmp_path):
    desk = ChoicesDesk(tmp_path, STATIC)
    olds, urgent = [desk.running(), desk.running()], desk.idle(RequestCpus="2")
    assert "only dynamic slots" in desk.run_now(urgent, *olds)


def test_each_job_returns_to_its_slot_if_a_join_is_called_off(carved):
    olds, urgent = [carved.running(), carved.running()], carved.idle(RequestCpus="2")
    carved.run_now(urgent, *olds)
    carved.leave(olds[0])
    carved.act(ActRequest.REMOVE, urgent)
    carved.leave(olds[1])
    assert [carved.status(old) for old in olds] == [RUNNING, RUNNING]
    carved.assert_at_rest()


def test_it_works_on_a_claim_of_an_earlier_schedd(desk):
    old, urgent = desk.running(), desk.idle()
    desk.restart_schedd()
    with pytest.raises(RequestError, match="not connected"):
        desk.ask(urgent, old)
    desk.connect()
    assert desk.run_now(urgent, old) == ""
    desk.leave(old)
    assert desk.status(urgent) == RUNNING


def test_a_silent_machine_is_given_up(desk):
    old, urgent = desk.running(), desk.idle()
    desk.linked = False
    verdicts = desk.ask(urgent, old)
    desk.pass_time(PATIENCE_SECONDS + 2)
    assert verdicts == ["the machine does not answer"]


def test_the_freed_place_under_max_jobs_running_is_kept(carved):
    carved.configure_schedd("MAX_JOBS_RUNNING = 2")
    olds, urgent = [carved.running(), carved.running()], carved.idle(RequestCpus="2")
    carved.run_now(urgent, *olds)
    carved.leave(olds[0])
    assert carved.schedd.dispatcher.is_full
    carved.leave(olds[1])
    assert carved.status(urgent) == RUNNING


@pytest.mark.parametrize("first_seed", [0, 60])
def test_no_job_or_claim_is_lost_whatever_happens_between_two_messages(tmp_path, first_seed):
    for seed in range(first_seed, first_seed + 60):
        (folder := tmp_path / str(seed)).mkdir()
        desk, dice = ChoicesDesk(folder), random.Random(seed)
        olds = [desk.running() for _ in range(dice.choice([1, 2]))]
        jobs = [desk.idle(RequestCpus=str(len(olds))), *olds]
        settle, desk.settle = desk.settle, lambda: None
        desk.ask(*jobs)
        for _ in range(dice.randrange(3, 16)):
            step(desk, dice, jobs)
        desk.settle = settle
        settle()
        desk.obey_stops()
        desk.pass_time(2)
        desk.obey_stops()
        try:
            desk.assert_at_rest()
            for job in jobs:
                assert desk.ad(job).get("NumJobCompletions", 0) == (desk.status(job) == COMPLETED)
                assert desk.status(job) != RUNNING or desk.job(job).run.id in desk.begun
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error
        desk.store.close()


def step(desk, dice, jobs):
    live = [run for run in desk.begun if run not in desk.ended]
    match dice.choice("sssssmmmmmlllxardn"):
        case "s":
            desk._step_schedd()
        case "m":
            desk._step_startd()
        case "l" if leaving := [run for run in live if run in desk.stops]:
            desk.end(dice.choice(leaving), RunEnded.STOPPED)
        case "x" if live:
            desk.end(dice.choice(live), dice.choice([RunEnded.EXITED, RunEnded.LOST]), exit_code=0)
        case "a":
            verbs = [ActRequest.REMOVE, ActRequest.HOLD, ActRequest.RELEASE, ActRequest.VACATE]
            desk.act(dice.choice(verbs), dice.choice(jobs))
        case "r" | "d" as fault:
            desk.restart_schedd() if fault == "r" else desk.disconnect()
            desk._step_startd()
            desk._step_schedd()
            desk.connect()
            desk._step_startd()
        case "n":
            with contextlib.suppress(PoolError):
                desk.ask(*dice.sample(jobs, 2))
