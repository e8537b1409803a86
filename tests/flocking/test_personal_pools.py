"""Flocking and super-pools among one account's personal pools."""

import os
import subprocess

import pytest
from live_pool import ROOT
from pool_harness import IDLE, RUNNING, Event, becomes, free_address, static_slots, stays, until
from pool_sites import NO_MACHINES, address, flock_to, member_of, site

WHERE = "arguments = $$(ClusterName) $$(NegotiatorMatchExprNegotiatorName)\n"


def why_idle(job):
    return job.pool.run(f"condor_q {job} -af IdleReason")


def test_jobs_stay_at_home_while_it_has_room_and_then_try_the_pools_in_order(start_pool):
    near, far = (start_pool(site(name), static_slots(1)) for name in ("near", "far"))
    order = f"FLOCK_TO = {address(near)}, $(HOME_COLLECTOR), {address(far)}"
    home = start_pool(site("home"), static_slots(1), order)
    jobs = []
    for count, name in enumerate(["home", "near", "far"], 1):
        jobs.append(home.submit("echo $1 >> $WORK/places; wait_for go", WHERE))
        assert (
            until(lambda: home.lines("places"), lambda lines, n=count: len(lines) == n)[-1] == name
        )
    assert [job.ad().get("RemotePool") for job in jobs] == [None, address(near), address(far)]

    last = home.submit("true")
    busy = "the slots that fit are busy"
    becomes(
        lambda: why_idle(last), f"{busy}; at {address(near)}, {busy}; at {address(far)}, {busy}\n"
    )
    home.write("go")
    assert jobs[2].succeeds()["LastRemotePool"] == address(far)
    last.succeeds()


def test_a_job_says_why_another_pool_does_not_take_it(start_pool):
    away, nowhere = start_pool(site("away"), "FLOCK_FROM ="), free_address()
    home = start_pool(site("home"), NO_MACHINES)
    job = home.submit("true")
    until(lambda: "no machine" in why_idle(job))

    home.reconfig(f"FLOCK_TO = {nowhere} {address(away)}")
    reason = until(lambda: why_idle(job), lambda text: "FLOCK_FROM does not list 127.0.0.1" in text)
    assert f"at {nowhere}, no personal pool is running there" in reason
    away.reconfig("FLOCK_FROM = localhost\nRUN_OTHER_POOLS_JOBS = false")
    until(lambda: "RUN_OTHER_POOLS_JOBS is false" in home.log("SchedLog"))
    away.reconfig("FLOCK_FROM = localhost")
    job.succeeds()


def test_a_flocked_job_has_its_files_and_outlives_both_sides_restarts(start_pool):
    away = start_pool(site("away"))
    home = start_pool(site("home"), NO_MACHINES, flock_to(away))
    home.write("in", "carried")
    job = home.submit(
        "echo begun; echo run >> $WORK/runs; wait_for go; cat in > result",
        "transfer_input_files = in\noutput = out",
    )
    until(lambda: job.logged(Event.EXECUTE))
    becomes(lambda: home.run(f"condor_tail {job}"), "begun\n")
    home.kill("schedd")
    until(lambda: job.logged(Event.RECONNECTED))
    away.kill("startd")
    home.write("go")
    job.succeeds()
    assert (home.read("result"), home.lines("runs")) == ("carried", ["run"])


@pytest.mark.parametrize("slots", [static_slots(2), "NUM_CPUS = 2"], ids=["static", "dynamic"])
def test_the_super_negotiator_matches_a_parallel_job(start_pool, slots):
    super_pool = start_pool(site("super"), NO_MACHINES)
    optics = start_pool(site("optics"), member_of(super_pool), slots)
    start_pool(site("lasers"), member_of(super_pool), slots)
    theory = start_pool(site("theory"), member_of(super_pool), NO_MACHINES)
    job = theory.submit(
        "echo $@ > $WORK/node.$_CONDOR_PROCNO; wait_for go",
        WHERE + 'universe = parallel\nmachine_count = 4\n+ParallelShutdownPolicy = "WAIT_FOR_ALL"',
    )

    def nodes():
        return sorted(line for node in range(4) for line in theory.lines(f"node.{node}"))

    becomes(nodes, ["lasers super"] * 2 + ["optics super"] * 2)
    optics.wait_slots(2, 'CurJobPool == "super" && IsGuest')
    assert job.ad()["NegotiatorMatchExprNegotiatorName"] == "super"
    theory.write("go")
    job.succeeds()


def test_the_template_lets_owners_take_their_cores_back_and_work_without_the_super_pool(start_pool):
    shared = free_address()
    super_pool = start_pool(
        f"COLLECTOR_HOST = {shared}\nFLOCK_FROM = 127.0.0.1\nuse FEATURE : SuperPool(super)",
        NO_MACHINES,
    )
    member = "Reclaim = false\nGUEST_PREEMPT = $(Reclaim)\nGUEST_START = !$(Reclaim)\n"
    member += f"use FEATURE : SuperPool({{}}, {shared})"
    optics = start_pool("NUM_CPUS = 2", member.format("optics"))
    theory = start_pool(member.format("theory"), NO_MACHINES)
    guests = theory.submit_many(2, "wait_for go", '+CurJobPool = "optics"')
    until(lambda: all(guest.logged(Event.EXECUTE) for guest in guests))
    assert "takes orders only there" in super_pool.refuses(
        f"condor_drain {optics.slots()[0]['Name']}"
    )

    local = optics.submit("wait_for go")
    local.reaches(RUNNING)
    becomes(lambda: sorted(guest.status() for guest in guests), [IDLE, RUNNING])
    optics.reconfig("Reclaim = true")
    becomes(lambda: [guest.status() for guest in guests], [IDLE, IDLE])
    stays(local.status, RUNNING, seconds=2)

    optics.reconfig("Reclaim = false")
    becomes(lambda: theory.running(), 1)
    optics.wait_slots(1, 'IsGuest && Activity == "Busy"')
    super_pool.stop()
    optics.write("go")
    local.succeeds()
    optics.submit("true").succeeds()
    theory.write("go")
    becomes(lambda: len(theory.queue()), 1)
    super_pool.start()
    for guest in guests:
        guest.succeeds()


def test_the_example_runs():
    done = subprocess.run(
        [ROOT / "deploy/super-pool/demo.sh"],
        env=os.environ | {"SUPER_PORT": free_address().partition(":")[2]},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "WARNING" not in done.stderr
    places = [line for line in done.stdout.splitlines() if line.startswith("ran in")]
    assert places == ["ran in optics, matched by super"] * 3 + ["ran in theory, matched by theory"]


def test_a_second_entry_for_one_collector_stands_by(start_pool):
    away = start_pool(site("away"), static_slots(1))
    first, second = address(away), address(away).replace("127.0.0.1", "localhost")
    home = start_pool(site("home"), NO_MACHINES, f"FLOCK_TO = {first} {second}")
    running = home.submit("wait_for go")
    running.reaches(RUNNING)
    waiting = home.submit("true")
    until(lambda: f"at {second}, it is the same collector as {first}" in why_idle(waiting))

    home.reconfig(f"FLOCK_TO = {second}")
    home.write("go")
    assert waiting.succeeds()["LastRemotePool"] == second


def test_a_group_that_takes_no_guests_runs_its_own_parallel_jobs(start_pool):
    closed = f"GUEST_START = false\nuse FEATURE : SuperPool(optics, {free_address()})"
    optics = start_pool("NUM_CPUS = 2", closed)
    optics.submit("true", "universe = parallel\nmachine_count = 2").succeeds()
