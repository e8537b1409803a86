"""SQL, the dashboard and the metrics in a shared pool with two schedds."""

import pytest
from browsing import dashboard
from live_pool import soon
from scraping import exchange

CENTRAL, OTHER = "central.pool.test", "other.pool.test"


@pytest.fixture(scope="module")
def central(module_site):
    """At the central machine 1.0 is removed and 2.0 is held. At the other, 1.0 is held."""
    central = module_site.central("DAEMON_LIST = MASTER COLLECTOR SCHEDD")
    other = module_site.join("other", "submit")
    removed, *_ = [machine.submit("true", "hold = true") for machine in (central, other, central)]
    central.run(f"condor_rm {removed}")
    removed.leaves_queue()
    soon(lambda: len(central.ads("condor_status -schedd")) == 2)
    return central


def scrape(machine, host):
    return exchange(machine, f"GET /metrics HTTP/1.1\r\nhOst: {host}\r\n\r\n".encode()).decode()


def test_a_user_reads_all_schedds_with_sql(central):
    text = central.run("kuntur sql --global --csv 'SELECT schedd, job_id, state FROM jobs'")
    assert sorted(text.splitlines()[1:]) == [
        f'"{CENTRAL}","1.0","removed"',
        f'"{CENTRAL}","2.0","held"',
        f'"{OTHER}","1.0","held"',
    ]


def test_the_metrics_need_no_token_but_a_name_that_no_web_page_can_have(central):
    assert 'kuntur_daemon_up{daemon="master"} 1.0' in central.run("kuntur metrics")
    for host in ("127.0.0.1:9622", "[::1]:9622", "LocalHost", f"{CENTRAL}.:9622", "central"):
        assert "kuntur_daemon_up" in scrape(central, host)
    for host in ("example.org:9622", "127.0.0.1.example.org", f"{CENTRAL}.example.org", "\x1bc"):
        reply = scrape(central, host)
        assert reply.startswith("HTTP/1.1 421") and "kuntur_" not in reply
    assert "calls this machine 'example.org'" in central.log("MasterLog")
    assert "\x1b" not in central.log("MasterLog")


def test_the_dashboard_shows_all_schedds_and_outlasts_one(central):
    with dashboard(central.dir) as board:
        data = soon(board.get, lambda data: data["jobs"] and data["jobs"]["held"] == 2)
        assert (data["title"], data["schedds"]) == ("2 schedds", [CENTRAL, OTHER])
        assert {each["schedd"] for each in data["batches"]["items"]} == {CENTRAL, OTHER}
        assert [each["count"] for each in data["held"]["items"]] == [2]
        assert board.get("/api/overview?filter=other.")["batches"]["count"] == 1
        assert board.get("/api/job?id=1.0")["stage"] == "removed"
        assert board.get(f"/api/job?id={OTHER}%231.0")["stage"] == "held"
        assert board.request(f"/api/job?id={OTHER}%232.0")[0].status == 404

        central.admin("condor_off -fast -schedd")
        data = soon(board.get, lambda data: "one schedd" in str(data["daemons"]))
        assert f"at {CENTRAL}: " in str(data["daemons"]) and data["jobs"]["held"] == 2
        assert board.get("/api/job?id=1.0")["schedd"] == OTHER


def test_a_stopped_machine_withdraws_its_metrics(central):
    central.stop()
    assert not (central.dir / "metrics.json").exists()
