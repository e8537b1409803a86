import asyncio
from types import SimpleNamespace

import pytest
from lent_pool import lent
from live_pool import soon
from pool_harness import Event, becomes, until

from condorfiles.config import config_from_text
from daemoncore.wire.lifeline_pb2 import Order
from master.restarts import RestartPolicy
from master.ward import Ward


@pytest.fixture
def pool(module_pool):
    with lent(module_pool):
        yield module_pool


def test_waits_grow_to_a_ceiling_and_start_over_after_a_steady_run():
    config, policy = config_from_text("MASTER_BACKOFF_CEILING = 1"), RestartPolicy()
    lives = [0, 0, 0, 0, 0, 0, 3600]
    waits = [policy.delay_seconds(config, 1, seconds) for seconds in lives]
    assert waits == pytest.approx([0.1, 0.2, 0.4, 0.8, 1, 1, 0.1])


@pytest.mark.parametrize(
    ("settings", "waits"),
    [
        ("", [0.1, 0.2, 0.4]),
        ("MASTER_BACKOFF_CONSTANT = 5", [5.1, 5.2, 5.4]),
        ("MASTER_BACKOFF_FACTOR = 10", [0.1, 1, 10]),
        ("MASTER_RECOVER_FACTOR = 3", [0.1, 0.2, 0.1]),
    ],
)
def test_the_config_shapes_the_waits(settings, waits):
    config, policy = config_from_text(settings), RestartPolicy()
    assert [policy.delay_seconds(config, 1, lived) for lived in (0, 2, 4)] == pytest.approx(waits)


def test_a_graceful_stop_becomes_a_fast_one_and_then_a_kill():
    config = config_from_text("SHUTDOWN_GRACEFUL_TIMEOUT = 7\nSHUTDOWN_FAST_TIMEOUT = 3")
    now, told = 0, {}

    def tell(what="kill"):
        told[what] = now

    async def stop_a_daemon_that_ignores_orders():
        nonlocal now
        asyncio.get_running_loop().time = lambda: now
        ward = Ward("startd", SimpleNamespace(config=config), None, None)
        ward.child = SimpleNamespace(order=tell, kill=tell)
        ward.turn_off(Order.STOP_GRACEFULLY)
        while now < 15:
            now += 1
            for _ in range(2):  # A timer that is due runs behind this task.
                await asyncio.sleep(0)

    asyncio.run(stop_a_daemon_that_ignores_orders())
    assert told == {Order.STOP_GRACEFULLY: 0, Order.STOP_FAST: 7, "kill": 10}


def test_a_daemon_can_ask_not_to_be_restarted():
    assert RestartPolicy().delay_seconds(config_from_text(""), 99, 0) is None


def test_a_job_runs_once_while_each_process_above_it_is_killed_in_turn(pool):
    job = pool.submit("echo run >> $WORK/runs; wait_for go; echo done > made", "output = out")
    until(lambda: job.logged(Event.EXECUTE))

    for role in ("collector", "negotiator", "shadow", "schedd", "starter", "startd"):
        pool.kill(role)
        soon(lambda role=role: pool.pid(role))
    pool.write("go")
    soon(lambda: job.logged(Event.TERMINATED))

    assert (pool.lines("runs"), pool.read("made")) == (["run"], "done\n")
    assert "the schedd was killed" in pool.log("MasterLog")
    pool.submit("true").succeeds()
    assert len(job.logged(Event.TERMINATED)) == 1


def test_a_job_outlives_its_master_and_is_adopted_at_the_next_start(pool):
    job = pool.submit("echo run >> $WORK/runs; wait_for go")
    until(lambda: job.logged(Event.EXECUTE))

    pool.kill("master")
    pool.start()
    pool.write("go")
    job.succeeds()
    assert pool.lines("runs") == ["run"]


def test_after_a_power_cut_running_jobs_start_again(pool):
    job = pool.submit("echo run >> $WORK/runs; wait_for go")
    until(lambda: job.logged(Event.EXECUTE))

    pool.crash()
    pool.write("go")
    pool.start()
    job.succeeds()
    assert pool.lines("runs") == ["run", "run"]
    assert job.events() == [
        *(Event.SUBMIT, Event.EXECUTE, Event.EVICTED),
        *(Event.EXECUTE, Event.TERMINATED),
    ]


def test_condor_restart_replaces_every_daemon_and_keeps_jobs_running(pool):
    job = pool.submit("echo run >> $WORK/runs; wait_for go")
    until(lambda: job.logged(Event.EXECUTE))
    before = {role: pool.pid(role) for role in ("collector", "negotiator", "schedd", "startd")}

    pool.run("condor_restart")
    until(lambda: job.logged(Event.RECONNECTED))
    assert all(pool.pid(role) != pid for role, pid in before.items())
    pool.write("go")
    job.succeeds()
    assert pool.lines("runs") == ["run"]


def test_a_peaceful_off_lets_the_job_finish_and_starts_no_other(pool):
    first, second = pool.submit_many(2, "wait_for go", "request_cpus = 4")
    until(lambda: first.logged(Event.EXECUTE))

    pool.run("condor_off -peaceful -startd")
    pool.wait_slots(1, "OfflineReason =!= undefined")
    pool.write("go")
    first.succeeds()
    becomes(lambda: pool.pid("startd"), None)
    assert second.events() == [Event.SUBMIT]
    pool.run("condor_on -startd")
    second.succeeds()
