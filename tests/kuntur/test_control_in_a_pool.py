"""The commands that change jobs and give orders to daemons."""

import pytest
from live_pool import soon

NEVER_RUNS = "request_cpus = 64"


@pytest.fixture
def pool(module_pool):
    yield module_pool
    module_pool.attempt("condor_rm -all")
    soon(lambda: not module_pool.queue())


def values(pool, expressions):
    return pool.run(f"condor_q -af {expressions}").splitlines()


def test_hold_and_release_say_what_they_did(pool):
    job, _ = pool.submit_many(2, "true", NEVER_RUNS)
    assert pool.run(f"condor_hold -reason 'tea & cake' -subcode 7 {job}") == f"Job {job} held\n"
    assert job.ad()["HoldReason"].startswith("tea & cake")
    assert job.ad()["HoldReasonSubCode"] == 7
    assert pool.refuses(f"condor_hold {job}") == f"Job {job} already held\n"
    released = f"All jobs in cluster {job.cluster} have been released\n"
    assert pool.run(f"condor_release {job.cluster}") == released
    assert pool.refuses(f"condor_release {job}") == f"Job {job} not held to be released\n"


def test_rm_goes_on_past_a_job_that_is_gone(pool):
    job, spared = pool.submit_many(2, "true", NEVER_RUNS)
    result = pool.attempt(f"condor_rm 999.0 {job}")
    assert (result.returncode, result.stderr) == (0, "Job 999.0 not found\n")
    assert result.stdout == f"Job {job} marked for removal\n"
    assert spared.status() == 1


def test_rm_with_a_constraint_stays_within_the_cluster_that_is_named(pool):
    job, _ = pool.submit_many(2, "true", NEVER_RUNS)
    pool.submit("true", NEVER_RUNS)
    assert pool.run(f"condor_rm -totals {job.cluster} -c 'ProcId == 0'").startswith("1 Succeeded")
    soon(lambda: values(pool, "ProcId") == ["1", "0"])


def test_a_bad_constraint_removes_nothing(pool):
    job = pool.submit("true", NEVER_RUNS)
    assert "not a valid expression" in pool.refuses(f"condor_rm {job} -constraint 'true &&'")
    assert job.status() == 1


def test_parsl_can_force_out_a_job_that_is_left_in_the_queue(pool):
    job = pool.submit("true", f"{NEVER_RUNS}\nleave_in_queue = true")
    assert "not in `X' state" in pool.refuses(f"condor_rm -forcex {job}")
    pool.run(f"condor_rm {job}")
    pool.run(f"condor_rm -forcex {job}")
    assert pool.queue() == []


def test_qedit_warns_of_a_submit_command_in_place_of_its_attribute(pool):
    job = pool.submit("true", NEVER_RUNS)
    assert "Set RequestMemory" in pool.attempt(f"condor_qedit {job} request_memory 512").stderr
    assert pool.attempt(f"condor_qedit {job} RequestMemory 512").stderr == ""


def test_qedit_sets_all_attributes_or_none(pool):
    job, _ = pool.submit_many(2, "true", NEVER_RUNS)
    reply = pool.run(f"""condor_qedit {job.cluster} A 'ProcId - 1' 'B="C:\\tmp é"'""")
    assert reply == "".join(f'Set attribute "{name}" for 2 matching jobs.\n' for name in "AB")
    assert "Owner can't be edited" in pool.refuses(f"condor_qedit {job} A 5 Owner 1")
    assert "No attributes were set" in pool.refuses(f"condor_qedit -owner nobody {job} A 5")
    assert values(pool, "A B") == ["-1 C:\\tmp é", "0 C:\\tmp é"]


def test_prio_adds_to_each_jobs_own_priority(pool):
    job, _ = pool.submit_many(2, "true", f"{NEVER_RUNS}\npriority = $(Process)")
    assert pool.run(f"condor_prio +4 {job.cluster} {job}") == ""
    assert values(pool, "JobPrio") == ["4", "5"]
    pool.run(f"condor_prio -p -2 {job}")
    pool.run("condor_prio -1 -all")
    assert values(pool, "JobPrio") == ["-3", "4"]
    assert "999.0: no such job" in pool.refuses("condor_prio +1 999.0")


def test_a_daemon_is_turned_off_and_on(pool):
    off = pool.run("condor_off -fast -negotiator")
    assert off == 'Sent "Kill-Daemon-Fast" command for "negotiator" to local master\n'
    soon(lambda: pool.pid("negotiator") is None)
    name = soon(lambda: pool.run("condor_status -master -af Name").strip())
    assert pool.run("condor_on -all") == f'Sent "Spawn-All-Daemons" command to master {name}\n'
    soon(lambda: pool.ads("condor_status -negotiator"))


def test_restart_replaces_only_the_daemon_that_is_named(pool):
    negotiator, schedd = soon(lambda: pool.pid("negotiator")), pool.pid("schedd")
    pool.run("condor_restart -subsystem NEGOTIATOR")
    soon(lambda: pool.pid("negotiator") not in (negotiator, None))
    assert pool.pid("schedd") == schedd
    assert "no daemon 'bogus'" in pool.refuses("condor_restart -daemon bogus")


def test_reconfig_reaches_the_daemons(pool):
    pool.reconfig("Colour = 7\nSTARTD_ATTRS = Colour")
    soon(lambda: pool.run("condor_status -af Colour") == "7\n")


def test_reschedule_is_confirmed(pool):
    assert pool.run("condor_reschedule") == 'Sent "Reschedule" command to local schedd\n'
