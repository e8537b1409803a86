"""COD claims, with the real decisions of a schedd and a startd under a fake clock."""

import pytest
from cod_desk import STATIC, CodDesk
from desk import ANN, selection
from parallel_desk import ParallelDesk

from classad import ClassAd
from classad.packing import pack, unpack
from daemoncore.errors import RequestError
from daemoncore.wire.collector_pb2 import CodOrder, MachineOrder, Word
from daemoncore.wire.jobs import unpack_job
from daemoncore.wire.queue_pb2 import ActRequest, NowRequest
from daemoncore.wire.run_pb2 import RunEnded, Suspension

IDLE, RUNNING, SUSPENDED = 1, 2, 7


def test_the_batch_job_waits_exactly_while_the_cod_job_runs(tmp_path):
    desk = CodDesk(tmp_path, STATIC)
    jobs = desk.fill(1, 1)
    claim = desk.request(name="slot2@b")
    assert desk.statuses(jobs) == [RUNNING, RUNNING]
    run = desk.activate(claim)
    assert desk.statuses(jobs) == [RUNNING, SUSPENDED]
    assert desk.shown("slot2@b")["COD1_ClaimState"] == "Running"
    desk.obeys(CodOrder.SUSPEND, claim)
    assert desk.statuses(jobs) == [RUNNING, RUNNING] and desk.frozen[run].suspended
    desk.obeys(CodOrder.RESUME, claim)
    desk.obeys(CodOrder.DEACTIVATE, claim)
    assert desk.statuses(jobs) == [RUNNING, SUSPENDED] and desk.stops[run].grace_seconds
    desk.end(run, RunEnded.STOPPED)
    assert desk.statuses(jobs) == [RUNNING, RUNNING] and run not in desk.begun
    desk.end(desk.activate(claim), exit_code=3)
    assert desk.shown("slot2@b")["COD1_ExitCode"] == 3
    desk.obeys(CodOrder.RELEASE, claim)
    assert not [name for name in desk.shown("slot2@b") if "COD" in name]


def test_a_partitionable_slot_with_room_suspends_nobody(tmp_path):
    desk = CodDesk(tmp_path)
    jobs = desk.fill(2)
    desk.activate(claim := desk.request(cpus=2))
    assert desk.statuses(jobs) == [RUNNING]
    assert desk.slots()[:2] == [("slot1@b", "Unclaimed", 0), ("slot1_1@b", "Claimed", 2)]
    assert desk.shown("slot1_2@b")["RemoteUser"] == "carol@test"
    desk.obeys(CodOrder.RELEASE, claim)
    desk.end(list(desk.stops)[-1], RunEnded.STOPPED)
    assert desk.slots() == [("slot1@b", "Unclaimed", 2), ("slot1_1@b", "Claimed", 2)]
    assert desk.shown()["Memory"] + desk.shown("slot1_1@b")["Memory"] == 4096


@pytest.mark.parametrize(
    ("cores", "wanted", "waiting"),
    [((1, 2, 1), 2, [1]), ((1, 2, 1), 1, [0]), ((1, 2), 2, [0]), ((1, 2, 1), 4, [0, 1, 2])],
)
def test_a_full_slot_suspends_no_more_jobs_than_it_must(tmp_path, cores, wanted, waiting):
    desk = CodDesk(tmp_path)
    jobs = desk.fill(*cores)
    desk.activate(desk.request(cpus=wanted))
    assert [at for at, job in enumerate(jobs) if desk.status(job) == SUSPENDED] == waiting


@pytest.mark.parametrize("layout", ["", STATIC])
def test_what_a_removed_job_gives_up_goes_to_no_other_job(tmp_path, layout):
    desk = CodDesk(tmp_path, layout)
    jobs = desk.fill(2, 2)
    [later] = desk.submit(RequestCpus="2")
    run = desk.activate(desk.request(all_cpus=True))
    batch_run = desk.job(jobs[0]).run.id
    desk.act(ActRequest.REMOVE, jobs[0])
    desk.end(batch_run, RunEnded.STOPPED)
    desk.match(later)
    assert desk.statuses([jobs[1], later]) == [SUSPENDED, IDLE]
    assert not [slot for slot in desk.slots() if slot[1] == "Unclaimed" and slot[2]]
    desk.end(run, exit_code=0)
    assert desk.status(jobs[1]) == RUNNING


def test_a_displaced_job_keeps_its_lease_and_is_not_evicted_for_waiting(tmp_path):
    desk = CodDesk(tmp_path, 'PREEMPT = Activity == "Suspended"\nRANK = TARGET.Liked ?: 0\n')
    [job] = desk.fill(4)
    run = desk.activate(desk.request())
    [rival] = desk.submit(Liked="1")
    desk.match(rival, victims=["slot1_1@b"])
    desk.pass_time(300)
    assert desk.statuses([job, rival]) == [SUSPENDED, IDLE] and not desk.stops
    assert desk.shown("slot1_1@b")["CurrentRank"] > 1e300
    desk.end(run, exit_code=0)
    desk.pass_time(10)
    assert desk.status(job) == RUNNING and not desk.stops


def test_the_lease_ends_a_claim_that_nobody_renews(tmp_path):
    desk = CodDesk(tmp_path)
    [job] = desk.fill(4)
    run = desk.activate(claim := desk.request(lease_seconds=90))
    assert desk.begun[run].run.lease_seconds == 90
    desk.pass_time(80)
    desk.obeys(CodOrder.RENEW, claim)
    desk.pass_time(80)
    desk.obeys(CodOrder.LOOK, claim)
    assert not desk.stops
    desk.pass_time(11)
    assert desk.stops[run].grace_seconds == 0
    desk.end(run, RunEnded.STOPPED)
    assert desk.status(job) == RUNNING
    assert "lease" in desk.order(CodOrder.RENEW, claim).refusal


@pytest.mark.parametrize(("settings", "asked"), [("", 100), ("COD_DEFAULT_LEASE = 100", 0)])
def test_an_unused_claim_lasts_for_its_lease(tmp_path, settings, asked):
    desk = CodDesk(tmp_path, settings)
    desk.request(lease_seconds=asked)
    desk.pass_time(99)
    assert len(desk.slots()) == 2
    desk.pass_time(2)
    assert desk.slots() == [("slot1@b", "Unclaimed", 4)]


@pytest.mark.parametrize("ends_meanwhile", [False, True])
def test_a_new_startd_resumes_what_the_old_one_suspended(tmp_path, ends_meanwhile):
    desk = CodDesk(tmp_path, "CONTINUE = false\n")
    jobs = desk.fill(2, 1, 1)
    desk.act(ActRequest.SUSPEND, jobs[2])
    run = desk.activate(claim := desk.request(cpus=2))
    assert desk.statuses(jobs) == [RUNNING, SUSPENDED, SUSPENDED]
    if ends_meanwhile:
        desk.ended[run] = RunEnded(run_id=run, outcome=RunEnded.EXITED, exit_code=0)
    desk.restart_startd()
    if not ends_meanwhile:
        assert desk.statuses(jobs) == [RUNNING, SUSPENDED, SUSPENDED]
        desk.obeys(CodOrder.RELEASE, claim)
        desk.end(run, RunEnded.STOPPED)
    assert desk.statuses(jobs) == [RUNNING, RUNNING, SUSPENDED]
    assert desk.frozen[desk.job(jobs[2]).run.id] == Suspension(
        run_id=desk.job(jobs[2]).run.id, suspended=True, by_owner=True
    )


def test_a_vacate_ends_the_claim_and_a_drained_machine_grants_none(tmp_path):
    desk = CodDesk(tmp_path)
    run = desk.activate(desk.request())
    desk.startd.on_word(
        Word(order=MachineOrder(verb=MachineOrder.VACATE, name="slot1@b")), desk.now
    )
    desk.settle()
    assert run in desk.stops
    desk.end(run, RunEnded.STOPPED)
    assert desk.slots() == [("slot1@b", "Unclaimed", 4)]
    desk.startd.on_word(Word(order=MachineOrder(verb=MachineOrder.DRAIN)), desk.now)
    assert "being drained" in desk.order(CodOrder.REQUEST).refusal


def test_only_valid_users_get_claims_and_only_their_own(tmp_path):
    desk = CodDesk(tmp_path)
    for user, domain in (("ann", ""), ("carol", "far.test"), ("dave", "test")):
        assert "VALID_COD_USERS" in desk.order(CodOrder.REQUEST, user=user, domain=domain).refusal
    claim = desk.request()
    refusal = desk.order(CodOrder.RELEASE, claim, user="dave", domain="far.test").refusal
    assert "carol@test's" in refusal
    assert "no claim with this id" in desk.order(CodOrder.RELEASE, claim[:-1]).refusal


def test_the_ad_chooses_no_account_and_nothing_holds_the_id(tmp_path):
    desk = CodDesk(tmp_path)
    claim = desk.request()
    job = pack(ClassAd({"Cmd": "/bin/true", "Owner": "root"}))
    assert "Leave out Owner" in desk.order(CodOrder.ACTIVATE, claim, job=job).refusal
    begin = desk.begun[desk.activate(claim, User="root@test", RunAsOwner=False, WantDocker=True)]
    job = unpack_job(begin.run.job)
    assert (job["Owner"], job["User"]) == ("carol", "carol@test")
    assert "RunAsOwner" not in job and "WantDocker" not in job
    public = b"".join(pack(desk.shown(name)) for name, _, _ in desk.slots())
    assert claim.rpartition("#")[2].encode() not in public + begin.SerializeToString()


def test_a_parallel_job_waits_for_its_displaced_node(tmp_path):
    class Both(CodDesk, ParallelDesk):
        pass

    desk = Both(tmp_path, STATIC)
    job = desk.parallel(2)
    run = desk.activate(desk.request())
    desk.pass_time(300)
    assert desk.status(job) == SUSPENDED
    desk.end(run, exit_code=0)
    assert desk.status(job) == RUNNING and not desk.stops


def test_condor_now_names_cod_as_what_may_have_suspended_a_job(tmp_path):
    desk = CodDesk(tmp_path)
    [job], [urgent] = desk.fill(4), desk.submit()
    desk.activate(desk.request())
    request = NowRequest(job=selection(urgent).jobs[0], vacate=selection(job).jobs)
    with pytest.raises(RequestError, match="condor_status -cod"):
        desk.schedd.choices.run_now(ANN, request, print)


def test_requests_that_cannot_be_met_say_why(tmp_path):
    desk = CodDesk(tmp_path, STATIC)
    assert "COD_MAX_LEASE" in desk.order(CodOrder.REQUEST, lease_seconds=10**6).refusal
    assert "no slot of b meets" in desk.order(CodOrder.REQUEST, requirements="Cpus > 2").refusal
    assert desk.order(CodOrder.REQUEST, requirements="Cpus >").refusal
    answer = desk.obeys(CodOrder.REQUEST, requirements="SlotID == 2")
    assert (unpack(answer.ad)["SlotID"], unpack(answer.ad)["Cpus"]) == (2, 2)
    assert "2 core(s) to lend, not 3" in desk.order(CodOrder.REQUEST, cpus=3).refusal
    assert "Idle, so it can't be" in desk.order(CodOrder.SUSPEND, answer.claim_id).refusal
