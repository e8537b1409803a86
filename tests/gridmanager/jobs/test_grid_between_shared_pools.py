"""Grid jobs in shared pools. Under root, the process that tends them runs as their owner."""

import os

import psutil

QUICK = "GRIDMANAGER_JOB_PROBE_INTERVAL = 0.3"


def test_a_job_reaches_its_own_pools_other_schedd_and_a_pool_whose_token_it_names(site):
    central, other = site.central(), site.central("DAEMON_LIST = MASTER COLLECTOR SCHEDD", QUICK)
    desk = site.join("desk", "submit", QUICK)
    grid = f"universe = grid\ngrid_resource = condor central.pool.test {central.address}\n"
    central.run(f"kuntur token create --output {other.work}/token")
    near = desk.submit("echo near", f"{grid}output = out")
    far = other.submit("echo far", f"{grid}output = out\ngrid_token_file = token")
    near.succeeds()
    far.succeeds()
    assert (desk.read("out"), other.read("out")) == ("near\n", "far\n")
    if os.geteuid() == 0:
        assert psutil.Process(desk.pid("gridmanager.jobs")).username() == desk.user
