"""A parallel job's life, with the real schedd, planner and startd under a fake clock."""

import pytest
from parallel_desk import ParallelDesk

from classad import ClassAd
from classad.packing import pack
from daemoncore.errors import RequestError
from daemoncore.metrics.table import JOB_WAIT, RUNS_ENDED
from daemoncore.requests import FOR_NODES, WAITING_SINCE
from daemoncore.wire.chirp_pb2 import JobCall, JobQuestion
from daemoncore.wire.collector_pb2 import HandBack, MachineOrder, Word
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.jobs import unpack_job
from daemoncore.wire.queue_pb2 import ActRequest
from daemoncore.wire.run_pb2 import RunEnded
from schedd import chirp
from schedd.advertising import request_ad
from schedd.parallel.gangs import LINGER_SECONDS

IDLE, RUNNING, REMOVED, COMPLETED, HELD, SUSPENDED = 1, 2, 3, 4, 5, 7
STATIC = "SLOT_TYPE_1 = cpus=1\nNUM_SLOTS_TYPE_1 = 4\nSLOT_TYPE_1_PARTITIONABLE = false"
ALL = {"ParallelShutdownPolicy": '"WAIT_FOR_ALL"'}
FILES = {"ShouldTransferFiles": '"YES"'}


@pytest.fixture(params=["", STATIC], ids=["partitionable", "static"])
def desk(request, tmp_path):
    return ParallelDesk(tmp_path, request.param)


@pytest.fixture
def carved(tmp_path):
    return ParallelDesk(tmp_path)


def given(desk, *names):
    ads = (unpack_job(begin.run.job) for begin in desk.begun.values())
    return sorted(tuple(ad.get(name) for name in names) for ad in ads)


def test_nodes_are_numbered_across_kinds(desk):
    job = desk.parallel(1, 2, Out='"out.#pArAlLeLnOdE#"')
    assert given(desk, "Node", "TotalNodes", "ProcId", "Out") == [
        (0, 3, 0, "out.0"),
        (1, 3, 1, "out.1"),
        (2, 3, 1, "out.2"),
    ]
    assert [desk.ad(each)["CurrentHosts"] for each in ("1.0", "1.1")] == [1, 2]
    hosts = [host for _, host in given(desk, "Node", "RemoteHost")]
    assert len(set(hosts)) == 3 and given(desk, "AllRemoteHosts") == [(",".join(hosts),)] * 3
    desk.finish(job)
    assert desk.ad(job)["AllRemoteHosts"] == ",".join(hosts)
    assert desk.status("1.0") == desk.status("1.1") == COMPLETED
    assert "015 (001.000.002)" in desk.log and "Node 2 executing on host" in desk.log


def test_it_ends_with_node_zero_after_the_others_had_a_moment(desk):
    job = desk.parallel(3)
    desk.end_node(job, 1, exit_code=9)
    desk.end_node(job, 0, exit_code=5)
    desk.pass_time(LINGER_SECONDS - 1)
    assert not desk.stops
    desk.pass_time(2)
    assert desk.status(job) == RUNNING and len(desk.stops) == 1
    desk.obey_stops()
    assert (desk.status(job), desk.ad(job)["ExitCode"]) == (COMPLETED, 5)


def test_it_can_wait_for_all(desk):
    job = desk.parallel(2, **ALL)
    desk.end_node(job, 0, exit_code=3)
    desk.pass_time(30)
    assert desk.status(job) == RUNNING and not desk.stops
    desk.end_node(job, 1)
    assert desk.ad(job)["ExitCode"] == 3


def test_no_node_starts_if_one_claim_would_refuse(desk):
    desk.finish(desk.parallel(3))
    slot = next(slot for slot in desk.startd.slots if slot.ad["State"] == "Claimed")
    desk.startd.on_word(Word(order=MachineOrder(verb="VACATE", name=slot.name)), desk.now)
    desk.negotiates = False
    job = desk.parallel(3)
    assert not desk.begun and "2 of its 3 slots" in desk.reason(job)
    desk.negotiates = True
    desk.pass_time(1)
    assert len(desk.begun) == 3 and desk.ad(job)["JobRunCount"] == 1


@pytest.mark.parametrize("outcome", [RunEnded.LOST, RunEnded.STOPPED])
@pytest.mark.parametrize("zero_fails_first", [False, True])
def test_losing_a_node_requeues_the_whole_job(desk, outcome, zero_fails_first):
    job = desk.parallel(1, 2)
    first_runs = set(desk.begun)
    if zero_fails_first:
        desk.end_node(job, 0, exit_code=1)
    desk.end_node(job, 2, outcome, reason="Gone")
    desk.obey_stops()
    desk.pass_time(2)  # A machine that has lost a job pauses.
    assert len(desk.begun) == 3 and first_runs.isdisjoint(desk.begun)
    assert desk.ad(job)["VacateReason"] == desk.ad("1.1")["VacateReason"] == "Node 2: Gone"


def test_a_silent_machine_loses_the_job_with_its_lease(desk):
    job = desk.parallel(2)
    desk.disconnect()
    desk.pass_time(140)
    assert desk.status(job) == IDLE and desk.schedd.runs.count == 0


def test_a_node_at_fault_holds_the_whole_job(desk):
    job = desk.parallel(1, 1)
    desk.end_node(job, 1, RunEnded.LOST, hold=Hold(code=13, reason="No input"))
    desk.obey_stops()
    assert [desk.ad(each)["HoldReason"] for each in ("1.0", "1.1")] == ["Node 1: No input"] * 2
    desk.act(ActRequest.RELEASE, "1.0")
    assert desk.reason(job) == "job 1.1, which has to start together with it, is held"
    desk.act(ActRequest.RELEASE, "1.1")
    assert desk.status(job) == RUNNING


@pytest.mark.parametrize("runs", [False, True])
@pytest.mark.parametrize("which", ["1.0", "1.1"])
def test_removing_one_job_removes_the_cluster(desk, which, runs):
    desk.negotiates = runs
    desk.parallel(1, 2)
    desk.act(ActRequest.REMOVE, which)
    desk.obey_stops()
    assert desk.status("1.0") == desk.status("1.1") == REMOVED
    assert not (desk.schedd.queue.clusters or desk.begun or desk.schedd.autoclusters.by_key)


def test_force_removes_a_job_whose_machine_is_silent(desk):
    job = desk.parallel(2)
    desk.disconnect()
    desk.act(ActRequest.REMOVE, job)
    desk.act(ActRequest.REMOVE_BY_FORCE, job)
    desk.restart_schedd()
    assert not desk.schedd.queue.clusters and desk.status(job) == REMOVED


def test_orders_reach_all_nodes(desk):
    job = desk.parallel(2, 1)
    desk.act(ActRequest.SUSPEND, job)
    assert desk.status("1.1") == SUSPENDED
    assert sum(slot.ad["Activity"] == "Suspended" for slot in desk.startd.slots) == 3
    desk.act(ActRequest.CONTINUE, job)
    assert desk.status("1.1") == RUNNING
    desk.act(ActRequest.VACATE, job)
    assert len(desk.stops) == 3
    desk.obey_stops()
    assert desk.ad(job)["JobRunCount"] == 2


def test_one_exit_policy_decides_for_the_cluster(desk):
    job = desk.parallel({"MaxHosts": "1", "OnExitRemove": "NumJobCompletions > 1"}, 1)
    desk.finish(job)
    assert desk.status("1.0") == desk.status("1.1") == RUNNING
    desk.finish(job)
    assert desk.status("1.0") == desk.status("1.1") == COMPLETED


def test_a_new_schedd_takes_the_nodes_back_and_keeps_their_results(desk):
    job = desk.parallel(2, 1, **ALL)
    desk.end_node(job, 0, exit_code=7)
    runs = set(desk.begun)
    desk.restart_schedd()
    desk.connect()
    assert set(desk.begun) == runs and desk.claimed() == 2
    desk.finish(job)
    assert (desk.ad(job)["ExitCode"], desk.ad(job)["JobRunCount"]) == (7, 1)
    desk.restart_schedd()
    assert not desk.schedd.queue.clusters


@pytest.mark.parametrize("cause", ["loss", "removal"])
def test_a_new_schedd_goes_on_stopping_the_nodes(desk, cause):
    job = desk.parallel(2)
    desk.disconnect()
    if cause == "removal":
        desk.act(ActRequest.REMOVE, job)
    else:
        node = desk.nodes(job)[1]
        desk.schedd.dispatcher.give_up(node, node.run, "Gone", desk.now)
        desk.settle()
    desk.restart_schedd()
    desk.connect()
    assert len(desk.stops) == 2


def test_the_job_completes_only_when_all_outputs_are_in_place(desk):
    job = desk.parallel(2, **FILES)
    desk.shadow_answers, desk.to_shadow = False, []
    desk.end_node(job, 1, outputs=b"one")
    desk.end_node(job, 0, outputs=b"zero")
    first, second = (each.deliver for each in desk.to_shadow if each.HasField("deliver"))
    desk.shadow_answers = True
    desk.deliver(first)
    desk.settle()
    assert desk.status(job) == RUNNING
    desk.deliver(second, outputs_failed=Hold(code=12, reason="Disk full"))
    desk.settle()
    assert desk.ad(job)["HoldReason"] == "Disk full" and desk.job(job).run is None


def test_all_nodes_share_node_zeros_ad(desk):
    job = desk.parallel(1, 1)

    def ask(run_id, proc, **call):
        question = JobQuestion(run_id=run_id, cluster=1, proc=proc, call=JobCall(**call))
        chirp.answer(desk.schedd, "ann", question, desk.now)
        desk.settle()
        return next(
            x for x in reversed(desk.to_shadow) if x.HasField("job_answer")
        ).job_answer.reply

    zero, one = (node.run.id for node in desk.nodes(job))
    ask(one, 1, verb="SET", name="Port", text=b"7")
    assert ask(zero, 0, verb="GET", name="Port").data == b"7" and desk.ad(job)["Port"] == 7
    assert ask("stale", 0, verb="GET", name="Port").errno


def test_match_attributes_reach_every_node_on_new_and_on_reused_claims(desk):
    ticket_for, attributes = desk.ticket_for, {"NegotiatorMatchExprNegotiatorName": "main"}
    desk.ticket_for = lambda *args: ticket_for(*args, attributes=pack(ClassAd(attributes)))
    for _ in range(2):
        job = desk.parallel(2, Args='"$$(NegotiatorMatchExprNegotiatorName) $$(Name)"')
        seen = given(desk, "Args", *attributes)
        assert {(args.split()[0], name) for args, name in seen} == {("main", "main")}
        assert len(set(seen)) == 2
        desk.finish(job)
        desk.negotiates = False


def test_a_macro_that_one_node_lacks_holds_the_job_and_starts_none(desk):
    job = desk.parallel(1, {"MaxHosts": "1", "Args": '"$$(Missing)"'})
    assert not desk.begun and "Cannot expand $$" in desk.ad(job)["HoldReason"]


def test_a_reused_claim_is_charged_to_its_new_job(desk):
    desk.finish(desk.parallel(2))
    desk.negotiates = False
    desk.parallel(2, AccountingGroup='"physics.ann"')
    users = {slot.ad.get("RemoteUser") for slot in desk.startd.slots} - {None}
    assert users == {"physics.ann@test"}


def test_a_claim_that_was_long_unused_gives_its_node_a_whole_lease(desk):
    desk.finish(desk.parallel(2))
    desk.pass_time(500)
    desk.parallel(2)
    assert {desk.elapsed - begin.renewed_at for begin in desk.begun.values()} == {0}


def test_a_claim_that_is_handed_back_is_not_reused(desk):
    job = desk.parallel(2)
    names = [slot.name for slot in desk.startd.slots]
    desk.startd.on_word(Word(hand_back=HandBack(submitter="ann@test", slots=names)), desk.now)
    desk.finish(job)
    assert desk.claimed() == 0


def test_unused_claims_go_back(desk):
    desk.configure_schedd("UNUSED_CLAIM_TIMEOUT = 30")
    desk.finish(desk.parallel(3))
    desk.pass_time(29)
    assert desk.claimed() == 3
    desk.pass_time(2)
    assert desk.claimed() == 0


def test_unused_claims_go_back_early_for_ordinary_jobs(desk):
    desk.finish(desk.parallel(4))
    [job] = desk.submit()
    desk.pass_time(4)
    assert desk.status(job) == RUNNING and desk.claimed() == 1


@pytest.mark.parametrize(("setting", "seconds"), [(20, 20), (0, 600)])
def test_a_partial_holding_times_out_and_is_asked_for_again_later(desk, setting, seconds):
    desk.configure_schedd(f"UNUSED_CLAIM_TIMEOUT = {setting}")
    desk.submit(2)
    job = desk.parallel(3)
    desk.pass_time(seconds - 1)
    assert desk.claimed() == 4 and "2 of its 3 slots" in desk.reason(job)
    desk.pass_time(3)
    assert desk.claimed() == 2 and "UNUSED_CLAIM_TIMEOUT" in desk.reason(job)
    for _ in range(40):
        desk.pass_time(1)
        if desk.claimed() == 4:
            break
    assert desk.claimed() == 4 and len(desk.begun) == 2


def test_an_ordinary_jobs_claim_goes_to_the_parallel_job_that_waits(desk):
    first, _ = desk.submit(2)
    job = desk.parallel(3)
    desk.negotiates = False
    desk.exit(first)
    assert desk.status(job) == RUNNING


def test_claims_of_another_shape_are_carved_anew(carved):
    carved.finish(carved.parallel(4))
    wide = carved.parallel(2, RequestCpus="2", Requirements="TARGET.Cpus >= 2")
    carved.pass_time(1)
    assert carved.status(wide) == RUNNING
    carved.finish(wide)
    narrow = carved.parallel(4)
    carved.pass_time(1)
    assert carved.status(narrow) == RUNNING


def test_a_job_that_could_never_run_says_so_and_keeps_nobody_waiting(desk):
    wide, odd = desk.parallel(5), desk.parallel(1, Requirements="TARGET.HasFabric")
    assert desk.status(desk.parallel(4)) == RUNNING
    assert desk.reason(wide) == "it needs 5 nodes, and the pool's machines have room for 4 at most"
    assert "HasFabric" in desk.reason(odd) and desk.schedd.idle_reasons.any_hopeless()


def test_a_running_job_needs_no_planner(desk):
    job = desk.parallel(2)
    desk.plans = False
    later = desk.parallel(2)
    desk.finish(job)
    assert desk.status(job) == COMPLETED and "not considered" in desk.reason(later)
    desk.plans = True
    desk.settle()
    assert desk.status(later) == RUNNING


def test_a_cluster_is_parallel_as_a_whole(carved):
    with pytest.raises(RequestError, match="mixes the parallel universe"):
        carved.submit(2, own=[{}, {"JobUniverse": "11"}])


def test_requirements_that_hold_only_before_the_claim_are_met(desk):
    for _ in range(2):
        job = desk.parallel(2, Requirements='TARGET.Memory > 500 && TARGET.State == "Unclaimed"')
        desk.pass_time(1)
        assert desk.status(job) == RUNNING
        desk.finish(job)


def test_an_edited_job_does_not_keep_slots_that_no_longer_suit_it(carved):
    first, _ = carved.submit(2)
    job = carved.parallel(3, Requirements="TARGET.Memory >= RequestMemory")
    carved.edit(job, RequestMemory="500")
    carved.exit(first)
    carved.pass_time(4)
    assert [node.run.claim.slot["Memory"] >= 500 for node in carved.nodes(job)] == [True] * 3


def test_a_periodic_policy_leaves_the_request_in_place(desk):
    desk.configure_schedd("PERIODIC_EXPR_INTERVAL = 1")
    desk.negotiates = False
    desk.parallel(2, PeriodicRemove="time() < 0")
    requests = set(desk.schedd.autoclusters.by_key)
    desk.pass_time(5)
    assert requests and set(desk.schedd.autoclusters.by_key) == requests


def test_with_quotas_another_submitters_claims_come_only_through_the_negotiator(desk):
    desk.schedd.parallel.pool_has_caps = True
    ticket_for, matches = desk.ticket_for, []
    desk.ticket_for = lambda group, slot: matches.append(group.submitter) or ticket_for(group, slot)
    for group in ("a", "a", "b"):
        job = desk.parallel(4, AccountingGroup=f'"{group}.ann"')
        desk.pass_time(1)
        desk.finish(job)
    assert matches == ["a.ann@test"] * 4 + ["b.ann@test"] * 4


def test_a_job_that_the_negotiator_could_never_serve_stands_aside_until_it_could(desk):
    desk.negotiates = False
    wide = desk.parallel(1, 2)
    [group] = desk.schedd.autoclusters.by_key.values()
    assert request_ad(group)[FOR_NODES] == 3
    group.reason, group.hopeless, desk.negotiates = "the quota is 2", True, True
    [ordinary] = desk.submit()
    desk.exit(ordinary)
    assert desk.claimed() == 0
    later = desk.parallel(4)
    assert desk.status(later) == RUNNING and desk.reason(wide) == "the quota is 2"
    desk.finish(later)
    group.hopeless = False
    desk.pass_time(1)
    assert desk.status(wide) == RUNNING


def test_a_request_has_waited_since_its_job_first_asked(desk):
    first, _, _ = (desk.parallel(4) for _ in range(3))
    desk.pass_time(50)
    desk.finish(first)
    [group] = desk.schedd.autoclusters.by_key.values()
    assert request_ad(group)[WAITING_SINCE] == desk.now


def test_the_reasons_of_a_clusters_jobs_cost_one_search_for_the_held_one(carved):
    class Counting(set):
        looks = 0

        def __contains__(self, job):
            self.looks += 1
            return super().__contains__(job)

    carved.parallel(*[1] * 100)
    carved.act(ActRequest.HOLD, "1.99")
    lobby = carved.schedd.queue.lobby
    lobby.ready = Counting(lobby.ready)
    assert all("job 1.99" in carved.reason(f"1.{proc}") for proc in range(99))
    assert lobby.ready.looks < 1000


def test_the_metrics_count_a_wait_for_the_job_and_a_run_for_each_node(carved):
    for metric in (JOB_WAIT, RUNS_ENDED):
        metric.take()
    carved.negotiates = False
    job = carved.parallel(2, **ALL)
    carved.pass_time(3)
    carved.negotiates = True
    carved.settle()
    carved.end_node(job, 0)
    carved.end_node(job, 1)
    *counts, seconds = JOB_WAIT.take()[()]
    assert (sum(counts), seconds) == (1, 3) and RUNS_ENDED.take() == {("exited",): [2]}


def test_an_edited_time_of_entry_cannot_spoil_the_total_of_the_waits(carved):
    JOB_WAIT.take()
    carved.negotiates = False
    [job] = carved.submit()
    carved.edit(job, EnteredCurrentStatus=str(-(2**62)))
    carved.pass_time(2)
    carved.match(job)
    assert JOB_WAIT.take()[()][-1] == 2
