"""Parallel jobs with real processes: files, crashes, several machines, and a site's policy."""

import pytest
from lent_pool import lent
from live_pool import soon
from pool_harness import COMPLETED, DEDICATED, IDLE, RUNNING, becomes

from condorfiles.events import EventKind, EventReader

MEET = """
    : > $WORK/$1.$_CONDOR_PROCNO
    node=$_CONDOR_NPROCS
    while [ $((node -= 1)) -ge 0 ]; do wait_for $1.$node; done
"""
POLICIES = """
import ctypes, os

def widest_first(waiting, room):
    if len(waiting) > 1 or waiting[0].nodes == 2:
        for job in sorted(waiting, key=lambda job: -job.nodes):
            room.start(job)

def raises(waiting, room):
    raise KeyError("oops")

def hangs(waiting, room):
    ctypes.PyDLL(None).sleep(600)  # It keeps the interpreter's lock.

def exits(waiting, room):
    os._exit(3)
"""


@pytest.fixture
def pool(module_pool):
    with lent(module_pool):
        yield module_pool


def parallel(nodes, name="job", *more):
    lines = ["universe = parallel", f"machine_count = {nodes}", f"arguments = {name}"]
    return "\n".join([*lines, '+ParallelShutdownPolicy = "WAIT_FOR_ALL"', *more, ""])


def reason(job):
    return job.ad().get("IdleReason", "")


def test_each_node_has_its_own_files_and_events(pool):
    for node in range(2):
        pool.write(f"in.{node}", f"input {node}\n")
    files = "should_transfer_files = YES", "transfer_input_files = in.$(Node)", "output = o.$(Node)"
    job = pool.submit("cat in.*; echo x > made.$_CONDOR_PROCNO", parallel(2, "job", *files))
    job.succeeds()
    assert [pool.read(f"o.{node}") for node in range(2)] == ["input 0\n", "input 1\n"]
    assert pool.read("made.0") == pool.read("made.1") == "x\n"
    events = list(EventReader(pool.work / "jobs.log").read())
    ends = [event for event in events if event.kind == EventKind.NODE_TERMINATED]
    assert sorted((end.fields["Node"], end.fields["ReturnValue"]) for end in ends) == [
        (0, 0),
        (1, 0),
    ]
    assert events[-1].kind == EventKind.JOB_TERMINATED


def test_nodes_meet_through_chirp_and_see_match_attributes(start_pool):
    pool = start_pool(
        'NEGOTIATOR_MATCH_EXPRS = NegotiatorName\nNegotiatorName = "main"', "CLAIM_WORKLIFE = 600"
    )
    script = f"""
        [ $_CONDOR_PROCNO = 0 ] && {pool.chirp()} set_job_attr Port 7
        until [ "$({pool.chirp()} get_job_attr Port)" = 7 ]; do sleep 0.1; done
        echo $2
    """
    for name in ("new", "reused"):
        arguments = f"{name} $$(NegotiatorMatchExprNegotiatorName)"
        pool.submit(script, parallel(2, arguments, f"output = {name}.$(Node)")).succeeds()
        assert pool.read(f"{name}.0") == pool.read(f"{name}.1") == "main\n"


@pytest.mark.parametrize("role", ["schedd.dedicated", "schedd", "startd", "starter"])
def test_a_killed_daemon_harms_no_running_job(pool, role):
    script = "echo $$ >> $WORK/pids.$1\n" + MEET + "wait_for go"
    first, second = (pool.submit(script, parallel(3, name)) for name in ("first", "second"))
    becomes(lambda: len(list(pool.work.glob("first.?"))), 3)
    first.reaches(RUNNING)
    pool.kill(role)
    pool.write("go")
    first.succeeds()
    second.succeeds()
    assert len(pool.lines("pids.first")) == len(pool.lines("pids.second")) == 3


def test_the_dedicated_scheduler_starts_with_the_first_parallel_job(start_pool):
    pool = start_pool()
    pool.submit("true").succeeds()
    assert pool.pid("schedd.dedicated") is None
    job = pool.submit("true", parallel(9))
    becomes(
        lambda: reason(job), "it needs 9 nodes, and the pool's machines have room for 4 at most"
    )
    assert "room for 4" in pool.run(f"condor_q -analyze {job}")
    assert pool.pid("schedd.dedicated")


def test_dedicated_machines_prefer_parallel_jobs_and_charge_their_owner(start_pool):
    pool = start_pool(DEDICATED, "NEGOTIATOR_CYCLE_DELAY = 0\nNEGOTIATOR_MIN_INTERVAL = 0")
    pool.submit_many(4, "wait_for never")
    pool.wait_slots(4, 'Activity == "Busy"')
    job = pool.submit(MEET + "wait_for go", parallel(2, "job", "accounting_group = mpi"))
    job.reaches(RUNNING)
    pool.wait_slots(2, f'RemoteUser == "mpi.{job.ad()["User"]}"')
    pool.write("go")
    job.succeeds()


def test_only_the_machines_that_name_the_scheduler_are_used_and_a_lost_one_requeues(site):
    named = 'DedicatedScheduler = "DedicatedScheduler@central.pool.test"'
    dedicated = f"{named}\nSTARTD_ATTRS = DedicatedScheduler\nNUM_CPUS = 1"
    central = site.central()
    one, _ = (site.join(name, "execute", dedicated) for name in ("one", "two"))
    central.wait_slots(3)
    job = central.submit("sleep 600", parallel(2, "job", "should_transfer_files = YES"))
    central.wait_slots(2, 'Activity == "Busy"')
    hosts = job.ad()["AllRemoteHosts"].split(",")
    assert sorted(host.partition("@")[2] for host in hosts) == ["one.pool.test", "two.pool.test"]
    one.stop()
    job.reaches(IDLE)
    becomes(lambda: "the dedicated machines have room for 1" in reason(job), True)
    central.wait_slots(0, 'Activity == "Busy"')


@pytest.fixture
def with_policy(start_pool, tmp_path, monkeypatch):
    (tmp_path / "site_policies.py").write_text(POLICIES)
    (info := tmp_path / "site_policies-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: site-policies\nVersion: 1\n")
    names = "widest_first", "raises", "hangs", "exits"
    entries = "".join(f"{name} = site_policies:{name}\n" for name in names)
    (info / "entry_points.txt").write_text(f"[kuntur.parallel_policies]\n{entries}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    return lambda name, *more: start_pool(f"DEDICATED_SCHEDULER_POLICY = {name}", *more)


def test_a_site_plugs_in_its_own_policy(with_policy):
    pool = with_policy("widest_first")
    narrow = pool.submit("true", parallel(1))
    becomes(lambda: reason(narrow), "the policy widest_first does not start it yet")
    pool.submit("true", parallel(4)).succeeds()
    assert narrow.status() == IDLE


@pytest.mark.parametrize(
    ("name", "words"),
    [("raises", "failed (KeyError: 'oops')"), ("hangs", "no answer"), ("exits", "no answer")],
)
def test_fifo_takes_over_from_a_broken_policy(with_policy, name, words):
    pool = with_policy(name, "DEDICATED_SCHEDULER_POLICY_TIMEOUT = 5")
    first, second = (pool.submit("wait_for go", parallel(3)) for _ in range(2))
    first.reaches(RUNNING)
    assert f"FIFO is in use, since the policy {name}" in soon(lambda: reason(second))
    assert words in reason(second) and words in pool.log("SchedLog")
    if name == "raises":  # The site needs the traceback, and the fixture would object to it.
        assert "site_policies.py" in pool.log("DedicatedLog")
        (pool.dir / "log/DedicatedLog").write_text("")
    pool.write("go")
    second.succeeds()


def test_a_wide_job_starts_among_another_users_short_jobs(start_pool):
    pool = start_pool("NEGOTIATOR_RESERVE_AFTER = 2")
    pool.submit_many(2000, "sleep 0.5", "accounting_group = other")
    pool.wait_slots(4, 'State == "Claimed"')
    pool.submit("true", parallel(4)).succeeds()
    pool.wait_slots(4, 'Activity == "Busy"')


def test_quotas_hold_on_unused_claims_and_a_job_beyond_one_keeps_nobody_waiting(start_pool):
    pool = start_pool("GROUP_NAMES = g\nGROUP_QUOTA_g = 2\nCLAIM_WORKLIFE = 600")
    pool.submit("true", parallel(4)).succeeds()
    job = pool.submit("true", parallel(3, "job", "accounting_group = g"))
    becomes(lambda: reason(job), "the quota of the group g is 2, and its nodes together need 3")
    pool.submit("true", parallel(4)).succeeds()
    pool.reconfig("GROUP_QUOTA_g = 3")
    job.succeeds()


@pytest.mark.parametrize("how", ["-graceful", "-peaceful"])
def test_a_schedd_that_stops_gives_back_its_unused_claims(pool, how):
    pool.submit("true", parallel(2)).succeeds()
    pool.wait_slots(2, 'State == "Claimed"')
    pool.run(f"condor_off {how} -daemon schedd")
    pool.wait_slots(0, 'State == "Claimed"')
    soon(lambda: pool.pid("schedd") is None)
    pool.run("condor_on -daemon schedd")


def test_spooled_nodes_keep_their_own_streams(pool):
    script = "echo o$_CONDOR_PROCNO; echo e$_CONDOR_PROCNO >&2"
    pool.describe("a", script, parallel(2, "job", "output = o.$(Node)", "error = e.$(Node)"))
    pool.run("condor_submit -spool a.sub")
    pool.run("condor_wait jobs.log")
    becomes(lambda: pool.queue()[0]["JobStatus"], COMPLETED)
    pool.run("condor_transfer_data -all")
    streams = {path.name: path.read_text() for path in pool.work.glob("[oe].*")}
    assert streams == {"o.0": "o0\n", "o.1": "o1\n", "e.0": "e0\n", "e.1": "e1\n"}
    pool.describe("b", "true", parallel(2, "job", 'transfer_output_remaps = "r=r.$(Node)"'))
    assert "can't go with $(Node)" in pool.refuses("condor_submit -spool b.sub")
