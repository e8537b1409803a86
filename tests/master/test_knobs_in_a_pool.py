"""Knobs that only a running daemon reads."""

import os
import time

import psutil
import pytest
from live_pool import soon
from pool_harness import IDLE, static_slots

SETTINGS = """
MASTER_NAME = boss
COLLECTOR_NAME = board
NEGOTIATOR_NAME = broker@pool.test
UPDATE_INTERVAL = 1
SCHEDD_INTERVAL = 1
NEGOTIATOR_UPDATE_INTERVAL = 1
NEGOTIATOR_UPDATE_AFTER_CYCLE = false
START_SCHEDULER_UNIVERSE = TARGET.Allowed =?= true
CONSOLE_DEVICES = $(WORK)/tablet
SLOT2_JOB_HOOK_KEYWORD = T
T_HOOK_FETCH_WORK = $(WORK)/fetch
T_HOOK_REPLY_FETCH = $(WORK)/hang
T_HOOK_REPLY_FETCH_TIMEOUT = 0.2
T_HOOK_EVICT_CLAIM = $(WORK)/evicted
PREEMPT = TARGET.HookKeyword =?= "T"
"""
SCRIPTS = {
    "fetch": """grep '^SlotID ' >> $WORK/asked; echo 'Cmd = "/bin/sleep"'; echo 'Args = "600"'""",
    "hang": "exec sleep 600",
    "evicted": "grep '^Cmd ' >> $WORK/told",
}


@pytest.fixture(scope="module")
def pool(start_module_pool):
    return start_module_pool(static_slots(2), SETTINGS, scripts=SCRIPTS)


@pytest.mark.parametrize(
    ("kind", "name"),
    [("master", "boss@"), ("collector", "board@"), ("negotiator", "broker@pool.test")],
)
def test_a_daemon_goes_by_its_given_name(pool, kind, name):
    assert soon(lambda: pool.run(f"condor_status -{kind} -af Name")).startswith(name)


def test_only_the_slot_with_a_keyword_fetches_and_its_hooks_hear_of_an_eviction(pool):
    assert soon(lambda: pool.lines("told")) == ['Cmd = "/bin/sleep"']
    assert pool.lines("asked") == ["SlotID = 2"]
    assert "ran for over 0.2 s" in pool.log("StartLog")


@pytest.mark.parametrize("kind", ["startd", "schedd", "negotiator"])
def test_a_daemon_with_no_news_reports_at_its_interval(pool, kind):
    since = int(time.time())
    heard = f"condor_status -{kind} -af Name -constraint 'MyCurrentTime > {since}'"
    soon(lambda: pool.run(heard).strip())


def test_a_listed_device_counts_as_the_console(pool):
    os.utime(pool.write("tablet"), (time.time() + 3600, 0))  # So it is in use at every look.
    soon(lambda: pool.run("condor_status -af ConsoleIdle").split() == ["0", "0"])


def test_a_job_of_the_scheduler_universe_waits_until_the_schedd_allows_it(pool):
    job = pool.submit("true", "universe = scheduler")
    ad = soon(job.ad, lambda ad: "START_SCHEDULER_UNIVERSE" in ad.get("IdleReason", ""))
    assert ad["JobStatus"] == IDLE
    pool.run(f"condor_qedit {job} Allowed true")
    job.succeeds()


def test_a_shared_pool_uses_its_given_ports(site):
    def ports(machine, role, end, status):
        connections = psutil.Process(machine.pid(role)).net_connections()
        return {getattr(each, end).port for each in connections if each.status == status}

    daemons = "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR"
    central = site.central(daemons, "REGISTRY_PORT = 9717\nNEGOTIATOR_PORT = 9721")
    assert 9717 in ports(central, "master", "laddr", psutil.CONN_LISTEN)
    assert 9721 in ports(central, "negotiator", "laddr", psutil.CONN_LISTEN)

    node = site.join("node", "execute", "DAEMON_LIST = MASTER")  # It has nobody to wait for.
    assert node.admin("condor_config_val REGISTRY_HOST").split() == [f"{central.address}:9717"]
    soon(lambda: 9717 in ports(node, "master", "raddr", psutil.CONN_ESTABLISHED))
