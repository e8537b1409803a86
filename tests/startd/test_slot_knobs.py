"""The knobs that shape slots and their policy, each followed to what becomes of a job."""

import pytest
from desk import Desk
from paper_pool import PaperPool
from pool_harness import HELD, IDLE, RUNNING

from classad.packing import unpack
from condorfiles.arguments import split_environment
from daemoncore.memory_limits import memory_limit_mib
from daemoncore.wire.collector_pb2 import SLOT_AD
from daemoncore.wire.run_pb2 import RunEnded
from startd.policy import rank

TWO_TYPES = "NUM_SLOTS_TYPE_1 = 1\nNUM_SLOTS_TYPE_2 = 1\n"
PROBES = "MACHINE_RESOURCE_Probes = a b c d\n"


def start(desk, slot="slot1@b", **attributes):
    [job] = desk.submit(**attributes)
    desk.match(job, slot)
    return job


def one_on_each(desk, **attributes):
    return [start(desk, f"slot{number}@b", **attributes) for number in (1, 2)]


def slot_of(desk, job):
    return unpack(desk.begun[desk.job(job).run.id].slot_ad)


@pytest.mark.parametrize("knob", ["SLOT2_START", "SLOT_TYPE_2_START"])
def test_a_slot_has_its_own_start(tmp_path, knob):
    desk = Desk(tmp_path, f"{TWO_TYPES}{knob} = TARGET.RequestMemory > 1000")
    assert [desk.status(job) for job in one_on_each(desk)] == [RUNNING, IDLE]


@pytest.mark.parametrize("knob", ["SLOT2_RANK", "SLOT_TYPE_2_RANK"])
def test_a_slot_has_its_own_rank(tmp_path, knob):
    desk = Desk(tmp_path, f"{TWO_TYPES}RANK = 1\n{knob} = TARGET.Liked")
    jobs = one_on_each(desk, Liked="7")
    assert [rank(slot_of(desk, job), desk.ad(job)) for job in jobs] == [1, 7]
    assert [slot.ad["CurrentRank"] for slot in desk.startd.slots] == [1, 7]


@pytest.mark.parametrize(
    ("knob", "weights"),
    [
        ("SLOT_WEIGHT", [20, 20]),
        ("SLOT2_SLOT_WEIGHT", [2, 20]),
        ("SLOT_TYPE_2_SLOT_WEIGHT", [2, 20]),
    ],
)
def test_the_negotiator_charges_a_slots_weight(tmp_path, knob, weights):
    desk, pool = Desk(tmp_path, f"{TWO_TYPES}{knob} = 10 * Cpus"), PaperPool()
    one_on_each(desk)
    for slot, user in zip(desk.startd.slots, ("ann", "bob"), strict=True):
        ad = desk.startd.slots.public_ad(slot).copy()
        ad["RemoteUser"] = user
        pool.publish(SLOT_AD, "startd", slot.name, ad)
    pool.run()
    pool.now += 1
    account = pool.matchmaker.accountant.account
    assert [account(user).used_seconds for user in ("ann", "bob")] == weights


@pytest.mark.parametrize(
    ("knob", "seconds"),
    [
        ("MachineMaxVacateTime", [9, 9]),
        ("SLOT2_MachineMaxVacateTime", [600, 9]),
        ("SLOT_TYPE_2_MachineMaxVacateTime", [600, 9]),
    ],
)
def test_an_evicted_job_has_its_slots_time_to_leave(tmp_path, knob, seconds):
    desk = Desk(tmp_path, f"{TWO_TYPES}PREEMPT = true\n{knob} = 9")
    jobs = one_on_each(desk)
    desk.pass_time(6)
    assert [desk.stops[desk.job(job).run.id].grace_seconds for job in jobs] == seconds


@pytest.mark.parametrize("knob", ["SLOT2_STARTD_ATTRS", "SLOT_TYPE_2_STARTD_ATTRS"])
def test_a_slot_has_attributes_of_its_own_for_jobs_to_require(tmp_path, knob):
    desk = Desk(tmp_path, f"{TWO_TYPES}Fast = true\n{knob} = Fast")
    one_on_each(desk, Requirements="TARGET.Fast")
    assert [state for _, state, _ in desk.slots()] == ["Unclaimed", "Claimed"]


@pytest.mark.parametrize(("settings", "status"), [("", IDLE), ("STARTD_EXPRS = Fast", RUNNING)])
def test_the_older_name_gives_slots_attributes_too(tmp_path, settings, status):
    desk = Desk(tmp_path, f"Fast = true\n{settings}")
    assert desk.status(start(desk, Requirements="TARGET.Fast")) == status


def test_the_older_name_shares_attributes_between_slots_too(tmp_path):
    desk = Desk(tmp_path, f"{TWO_TYPES}STARTD_SLOT_ATTRS = Cpus\nSTARTD_SLOT_EXPRS = State")
    start(desk)
    desk.startd.slots.extras.follow()
    second = desk.startd.slots.by_name["slot2@b"].ad
    assert (second["slot1_Cpus"], second["slot1_State"]) == (2, "Claimed")


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ("", (1, 1024, 1)),
        ("MODIFY_REQUEST_EXPR_REQUESTCPUS = quantize(RequestCpus, {2})", (2, 1024, 1)),
        ("MODIFY_REQUEST_EXPR_REQUESTDISK = RequestDisk + 5000", (1, 5010, 1)),
        ("MODIFY_REQUEST_EXPR_REQUESTProbes = quantize(RequestProbes, {2})", (1, 1024, 2)),
    ],
)
def test_a_dynamic_slot_is_rounded_as_the_machine_says(tmp_path, settings, size):
    desk = Desk(tmp_path, PROBES + settings)
    slot = slot_of(desk, start(desk, RequestProbes="1"))
    assert (slot["Cpus"], slot["Disk"], slot["Probes"]) == size


@pytest.mark.parametrize(
    ("settings", "status"),
    [("", RUNNING), ("DISK = 4000", IDLE), ("DISK = 6000\nRESERVED_DISK = 1", IDLE)],
)
def test_a_machine_offers_only_the_disk_that_it_is_told_to(tmp_path, settings, status):
    desk = Desk(tmp_path, settings)
    assert desk.status(start(desk, RequestDisk="5000")) == status


def test_no_job_gets_an_id_that_is_offline(tmp_path):
    desk = Desk(tmp_path, f"{PROBES}OFFLINE_MACHINE_RESOURCE_Probes = a, c")
    assert slot_of(desk, start(desk, RequestProbes="2"))["AssignedProbes"] == "b,d"
    assert desk.status(start(desk, RequestProbes="1")) == IDLE


def test_a_job_without_a_resource_is_told_so(tmp_path):
    told = "ENVIRONMENT_FOR_AssignedProbes = P\nENVIRONMENT_VALUE_FOR_UnAssignedProbes = none"
    desk = Desk(tmp_path, PROBES + told)
    slots = [slot_of(desk, start(desk, RequestProbes=count)) for count in "10"]
    assert [split_environment(slot["AssignedEnvironment"])["P"] for slot in slots] == ["a", "none"]


@pytest.mark.parametrize(
    ("settings", "state"), [("", "Unclaimed"), ("IS_OWNER = Cpus > 3", "Owner")]
)
def test_a_free_slot_is_its_owners_when_the_policy_says_so(tmp_path, settings, state):
    desk = Desk(tmp_path, settings)
    desk.pass_time(1)
    assert desk.slots() == [("slot1@b", state, 4)]


def test_a_job_that_the_machine_holds_is_given_its_reason(tmp_path):
    why = 'WANT_HOLD_REASON = strcat(TARGET.Owner, " must wait")'
    desk = Desk(tmp_path, f"PREEMPT = true\nWANT_HOLD = true\n{why}\nWANT_HOLD_SUBCODE = 5")
    job = start(desk)
    desk.pass_time(6)
    desk.end(*desk.stops, RunEnded.STOPPED)
    assert desk.status(job) == HELD and "ann must wait" in desk.ad(job)["HoldReason"]
    assert desk.ad(job)["HoldReasonSubCode"] == 5


@pytest.mark.parametrize(
    ("settings", "limits_mib"),
    [
        ("", [128, 0]),
        ("CGROUP_MEMORY_LIMIT_POLICY = hard", [128, 128]),
        ("CGROUP_MEMORY_LIMIT_POLICY = None", [0, 0]),
        ("CGROUP_MEMORY_LIMIT_POLICY = soft", [128, 0]),
    ],
)
def test_the_machine_says_whose_memory_is_limited(tmp_path, caplog, settings, limits_mib):
    desk = Desk(tmp_path, settings)
    asking, silent = start(desk), start(desk, DefaultRequestMemory="100")
    slots = {job: desk.begun[desk.job(job).run.id].slot_ad for job in (asking, silent)}
    assert [memory_limit_mib(desk.ad(job), slot) for job, slot in slots.items()] == limits_mib
    assert ("is not supported" in caplog.text) == ("soft" in settings)
