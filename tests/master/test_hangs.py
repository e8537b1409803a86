"""Processes that stand still, or that their own job kills."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
from live_pool import soon
from pool_harness import HELD, Event

from daemoncore.identity import login


def test_each_daemon_that_hangs_is_replaced_and_the_job_goes_on(start_pool):
    pool = start_pool("NOT_RESPONDING_TIMEOUT = 3")
    job = pool.submit("echo run >> $WORK/runs; wait_for go; echo done", "output = out")
    soon(lambda: job.logged(Event.EXECUTE))
    for roles in (("shadow", "starter"), ("collector", "negotiator", "schedd", "startd")):
        hung = {role: soon(lambda role=role: pool.pid(role)) for role in roles}
        for pid in hung.values():
            os.kill(pid, signal.SIGSTOP)
        for role, pid in hung.items():
            soon(lambda role=role, pid=pid: pool.pid(role) not in (pid, None))
    pool.write("go")
    soon(lambda: job.logged(Event.TERMINATED))
    assert (pool.lines("runs"), pool.read("out")) == (["run"], "done\n")
    assert "Killing the schedd, which has not answered for 3 s" in pool.log("MasterLog")

    # A job can suspend its keeper, and a person the launcher.
    [launcher] = psutil.Process(pool.pid("starter")).children()
    launcher.suspend()
    for job in pool.submit_many(3, "kill -STOP $PPID"):
        soon(lambda job=job: job.logged(Event.TERMINATED))


def test_jobs_flow_while_the_master_the_collector_and_the_negotiator_hang(module_pool):
    pool = module_pool
    jobs = pool.submit_many(3, "wait_for flow", "request_cpus = 4")
    soon(lambda: jobs[0].logged(Event.EXECUTE))
    hung = [psutil.Process(pool.pid(role)) for role in ("master", "collector", "negotiator")]
    for process in hung:
        process.suspend()
    try:
        pool.write("flow")
        soon(lambda: jobs[2].logged(Event.TERMINATED))
    finally:
        for process in hung:
            process.resume()


def test_a_hung_daemon_whose_master_has_died_gives_way_to_its_successor(module_pool):
    pool = module_pool
    hung = pool.pid("schedd")
    os.kill(hung, signal.SIGSTOP)
    negotiator = pool.pid("negotiator")
    pool.kill("master")
    with ThreadPoolExecutor() as threads:
        start = threads.submit(pool.start)
        soon(lambda: pool.pid("negotiator") not in (negotiator, None))
        pool.kill("negotiator")  # A chance kill is no reason to give up the start.
        start.result()
    assert pool.pid("schedd") != hung
    pool.submit("true").succeeds()


def test_a_job_that_keeps_killing_its_keeper_is_held(module_pool):
    pool = module_pool
    job = pool.submit("echo run >> $WORK/killer; [ -e $WORK/mended ] || kill -9 $PPID")
    soon(lambda: job.logged(Event.HELD))
    ad = job.reaches(HELD)
    assert "killed in 5 of its runs" in ad["HoldReason"]
    assert pool.lines("killer") == ["run"] * 5
    assert "Lost a job" not in pool.log("StartLog")  # The machine is not blamed.

    pool.write("mended")
    pool.run(f"condor_release {job}")
    assert "NumKeepersKilled" not in job.succeeds()


def test_a_command_waits_for_a_master_that_is_busy_checking_settings(pool):
    slow = pool.script("slow.sh", "touch $WORK/asked; wait_for go; echo DetectedGadgets = 1")
    pool.write("local.conf", f"MACHINE_RESOURCE_INVENTORY_Gadgets = {slow}\n")
    os.kill(pool.pid("master"), signal.SIGHUP)
    soon(lambda: pool.read("asked") is not None)
    with ThreadPoolExecutor() as thread:
        asking = thread.submit(pool.run, "condor_q")
        assert not wait([asking], 2 * login.PATIENCE_SECONDS).done
        pool.write("go")
        asking.result()
