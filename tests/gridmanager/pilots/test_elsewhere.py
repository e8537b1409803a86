"""Pilots as another pool's jobs, over ssh, and as local processes."""

import os
import shlex
import signal

from live_pool import soon
from pilot_pool import NO_MACHINES, add_site, await_no_trace, await_states, blocks
from pool_harness import IDLE, RUNNING, Event


def test_pilots_run_as_jobs_of_a_second_pool(start_pool):
    other, pool = start_pool(), start_pool(NO_MACHINES)
    job = pool.submit("echo $OMP_NUM_THREADS > cores", "request_cpus = 2")
    add_site(pool, f"condor --cpus 2 --wrapper 'env CONDOR_CONFIG={other.dir}/condor_config'")
    assert ".pilot" in job.succeeds()["LastRemoteHost"]
    assert pool.read("cores") == "2\n"
    assert [ad["RequestCpus"] for ad in other.queue()] == [2]

    pool.run("kuntur pilots remove condor")
    assert other.queue() == []
    await_no_trace(pool)


def test_nodes_on_request_come_over_ssh_and_their_jobs_can_be_visited(sshd, start_pool):
    pool = start_pool(NO_MACHINES)
    ssh = f"--hosts alpha,beta --ssh-options '{shlex.join(sshd.options)}'"
    setup = shlex.quote('read -r stolen; export _LOADED="$(echo yes)"')
    add_site(
        pool,
        f"ssh {ssh} --nodes 2 --for 10m --keep --idle-time 1s --cpus 1 --setup {setup}",
        'Loaded = "$ENV(_LOADED)"\nSTARTD_ATTRS = Loaded',
    )
    [block] = await_states(pool, "running")
    assert (block["JOINED"], block["BUSY_CPUS"], block["NOTE"]) == ("2/2", "0/2", "kept")
    assert block["TIME_LEFT"].startswith("0+00:0")
    assert [slot["Loaded"] for slot in pool.slots()] == ["yes", "yes"]

    job = pool.submit("echo hello; touch made; wait_for never", "output = out")
    job.reaches(RUNNING)
    soon(lambda: pool.attempt(f"condor_tail {job}").stdout == "hello\n")
    soon(lambda: "made" in pool.run(f"kuntur probe {job}"))
    soon(lambda: blocks(pool)[0]["BUSY_CPUS"] == "1/2")

    pool.run("kuntur pilots remove ssh")
    assert job.status() == IDLE
    await_no_trace(pool)


def test_a_parallel_job_gets_its_nodes(start_pool):
    pool = start_pool(NO_MACHINES)
    job = pool.submit("true", "universe = parallel\nmachine_count = 2")
    add_site(pool, "local --cpus 1 --max-nodes 3")
    job.succeeds()
    assert sum(int(block["JOINED"].partition("/")[2]) for block in blocks(pool)) == 2


def test_a_worker_refuses_long_jobs_and_gives_its_own_back_before_its_end(start_pool):
    pool = start_pool(NO_MACHINES)
    # The second would be next on the claim of the first.
    first = pool.submit("true", "priority = 2")
    long = pool.submit("true", "priority = 1\nallowed_execute_duration = 100")
    endless = pool.submit("wait_for never")
    add_site(pool, "local --cpus 1 --nodes 1 --time 60s --drain-time 38s")
    first.succeeds()
    soon(lambda: Event.EVICTED in endless.events())
    await_states(pool)
    await_no_trace(pool)
    assert (endless.status(), long.ad()["NumJobStarts"]) == (IDLE, 0)
    assert "has failed" not in pool.run("kuntur pilots list")


def test_a_worker_that_has_lost_its_pool_exits(start_pool):
    pool = start_pool(NO_MACHINES, "PILOT_LOST_TIMEOUT = 4")
    add_site(pool, "local --nodes 1 --keep")
    await_states(pool, "running")
    os.kill(int((pool.dir / "master.pid").read_text()), signal.SIGKILL)
    await_no_trace(pool)


def test_a_worker_that_is_killed_takes_its_daemons_and_files_along(start_pool):
    pool = start_pool(NO_MACHINES)
    add_site(pool, f"local --nodes 1 --keep --setup 'echo $$ > {pool.work}/pid'")
    await_states(pool, "running")
    os.kill(int(pool.read("pid")), signal.SIGKILL)
    await_no_trace(pool)
    await_states(pool)


def test_what_a_worker_says_as_it_fails_is_shown(start_pool):
    pool = start_pool(NO_MACHINES)
    add_site(pool, "local --nodes 1 --setup 'echo no such module >&2; false'")
    shown = soon(lambda: pool.run("kuntur pilots list"), lambda text: "has failed" in text)
    assert "ended before a worker joined: exit status 1;" in shown
    assert "no such module" in shown
