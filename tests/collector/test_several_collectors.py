"""A central machine, a spare collector and an execute machine."""

from types import SimpleNamespace

import pytest
from live_pool import frozen, soon
from site_of_machines import needs_root

COMMON = "NUM_CPUS = 2\nCOLLECTOR_MAX_SILENCE = 6"
FILES = "should_transfer_files = YES"


@pytest.fixture(scope="module")
def machines(module_site):
    central = module_site.central("DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD", COMMON)
    node = module_site.join("node", "execute", COMMON)
    spare = module_site.join("spare", "collector", COMMON)
    return SimpleNamespace(central=central, node=node, spare=spare)


@pytest.fixture(autouse=True)
def all_report_to_both(machines):
    for machine in (machines.central, machines.spare):
        soon(lambda m=machine: {"Machine", "Scheduler", "Negotiator"} <= types_at(m))


def types_at(machine):
    asking = f"condor_status -pool {machine.address} -any -af MyType"
    return set(machine.attempt(asking).stdout.split())


def test_jobs_and_commands_go_on_past_a_stopped_collector(machines):
    central, node = machines.central, machines.node
    with frozen(central.pid("collector")):
        assert node.run("condor_status -af Machine") == "node.pool.test\n"
        assert "Reconfig" in central.admin("condor_reconfig -name node")
        central.submit("echo hi", FILES).succeeds()
    assert f"Following the collector at {machines.spare.address}" in central.log("NegotiatorLog")

    # Meanwhile, the ads of a stopped daemon go and come back.
    with frozen(machines.node.pid("startd")):
        soon(lambda: "Machine" not in types_at(machines.spare))
    soon(lambda: "Machine" in types_at(machines.spare))
    soon(lambda: central.address in central.log("NegotiatorLog").rpartition("Following")[2])


def test_orders_reach_a_master_that_has_no_open_port(machines):
    central, node = machines.central, machines.node
    assert central.admin("condor_off -startd -name node").endswith("to master node\n")
    soon(lambda: node.pid("startd") is None)
    refused = central.attempt_as(None, "condor_restart -startd -name node -name nobody")
    assert refused.returncode == 1 and "node: the startd is off" in refused.stderr
    assert "no master named 'nobody'" in refused.stderr
    assert central.admin("condor_on -all").count("Spawn-All-Daemons") == 3
    soon(lambda: node.pid("startd"))


@needs_root
def test_an_order_to_another_machine_takes_an_administrator_of_the_pool(machines):
    central, node = machines.central, machines.node
    assert "ADMINISTRATOR access" in central.refuses("condor_off -name node")
    assert "ADMINISTRATOR access" in node.attempt_as(None, "condor_off -name central").stderr
    assert "Reconfig" in node.admin("condor_reconfig -name node")


def test_a_refused_ad_is_in_both_logs_and_is_taken_once_the_limit_is_raised(machines):
    spare, node = machines.spare, machines.node
    spare.configure(COMMON, "COLLECTOR_MAX_AD_BYTES = 1000")
    spare.admin("condor_restart -collector")
    spare.admin("condor_reconfig")
    cause = "refused the slot ad 'slot1@node.pool.test': it has"
    soon(lambda: cause in node.log("StartLog") and cause in spare.log("CollectorLog"))
    spare.configure(COMMON)
    spare.admin("condor_reconfig")
    soon(lambda: "Machine" in types_at(spare))


def test_a_reconfig_changes_where_one_daemon_reports(machines):
    central, node, spare = machines.central, machines.node, machines.spare
    node.configure(COMMON, f"STARTD.COLLECTOR_HOST = {central.address}")
    node.admin("condor_reconfig")
    soon(lambda: "Machine" not in types_at(spare))
    assert "node.pool.test" in spare.run(f"condor_status -pool {spare.address} -master -af Name")
    assert "Vacate" in central.admin("condor_vacate node")
    node.configure(COMMON)
    node.admin("condor_reconfig")
