"""The master's endpoint, on a live pool."""

import socket
from contextlib import ExitStack, contextmanager

import pytest
from live_pool import frozen, soon
from pool_harness import HELD, RUNNING
from scraping import Scrape, address, exchange, get

from daemoncore.metrics.seats import OTHER, SEATS
from master.metrics.web import MOST_CLIENTS

ALL_UP = dict.fromkeys(("master", "collector", "negotiator", "schedd", "startd"), 1)


@pytest.fixture(scope="module")
def pool(start_module_pool):
    return start_module_pool("GROUP_NAMES = lab\nGROUP_QUOTA_lab = 3")


def scraped(pool, accept):
    return soon(lambda: Scrape(pool), accept)


def all_are_up(pool):
    return scraped(pool, lambda now: now.by("daemon", "daemon_up") == ALL_UP)


@contextmanager
def settings(pool, text):
    def apply(text):
        done = pool.log("MasterLog").count("etrics are at")
        pool.reconfig(text)
        soon(lambda: pool.log("MasterLog").count("etrics are at") > done)

    apply(text)
    yield
    apply("")


def test_the_numbers_follow_the_jobs(pool):
    before = all_are_up(pool)
    pool.write("input", "x" * 5000)
    pool.submit("head -c 3000 input > output", "transfer_input_files = input").succeeds()
    (held := pool.submit("true", "transfer_output_files = absent")).reaches(HELD)
    lab = "accounting_group = lab\naccounting_group_user = ann\nrequest_cpus = 2"
    (running := pool.submit("wait_for go", lab)).reaches(RUNNING)
    ann = "lab.ann@pool.test"
    now = scraped(
        pool,
        lambda now: (
            now("submitter_usage", submitter=ann) == now("pool_cpus", state="claimed") == 2
            and now("job_start_seconds_count") == before("job_start_seconds_count") + 3
        ),
    )

    def grown(name, **labels):
        return now(name, **labels) - before(name, **labels)

    assert {k: v for k, v in now.by("state", "jobs").items() if v} == {"held": 1, "running": 1}
    assert now("submitter_jobs", submitter=ann, state="running") == 1
    assert now("submitter_target", submitter=ann) == now("group_quota", group="lab") == 3
    assert now.by("group", "group_usage") == {"lab": 2, "<none>": 0}
    assert now("cpus", state="claimed") == now("cpus", state="unclaimed") == 2
    assert now("slots", state="claimed") == now("pool_slots", state="claimed") == 1
    assert now("slot_memory_bytes") == 4096 * 2**20
    assert grown("jobs_queued_total") == grown("job_wait_seconds_count") == 3
    assert grown("jobs_finished_total", state="completed") == 1
    assert grown("runs_ended_total", outcome="exited") == 2
    assert grown("transfer_bytes_total", direction="input") > 5000
    assert grown("transfer_bytes_total", direction="output") == 3000
    assert grown("transfer_failures_total", direction="output") == 1
    assert grown("matches_total") >= 2 and grown("negotiation_cycle_seconds_count") >= 2
    assert grown("commit_seconds_count", daemon="schedd") >= 3
    assert now.by("daemon", "event_loop_lag_seconds_count").keys() == {*ALL_UP, "shadow", "starter"}
    assert f"Job {held} of " in pool.log("SchedLog")
    assert f"submitted 1 job(s) as cluster {running.cluster}." in pool.log("SchedLog")
    pool.run("condor_rm -all")
    soon(lambda: not pool.queue())


def test_submitters_beyond_the_cap_are_summed(pool):
    count = SEATS + 20
    pool.submit_many(
        count,
        "true",
        "accounting_group_user = u$(Process)\naccounting_group = lab\nrequirements = false",
    )
    now = scraped(pool, lambda now: now("jobs", state="idle") == count)
    idle = now.by("submitter", "submitter_jobs", state="idle")
    assert len(idle) <= SEATS + 1 and idle[OTHER] >= 20 and sum(idle.values()) == count
    now = scraped(pool, lambda now: now("submitter_target", submitter=OTHER))
    assert len(now.by("submitter", "submitter_target")) <= SEATS + 1
    pool.run("condor_rm -all")
    soon(lambda: not pool.queue())


def test_a_refused_call_is_counted(pool):
    pool.refuses("condor_on -daemon gridmanager")
    scraped(pool, lambda now: now("rpc_errors_total", daemon="master", code="invalid_argument"))


def test_a_hung_shadow_or_daemon_does_not_hang_a_scrape(pool):
    pool.submit("true").succeeds()
    with frozen(pool.pid("shadow"), pool.pid("negotiator")):
        now = scraped(pool, lambda now: now.by("daemon", "daemon_up") == ALL_UP | {"negotiator": 0})
    assert now("account_processes", role="shadow", state="silent") == 1
    assert now("group_quota") is None
    assert all_are_up(pool)("group_quota") == 4


def test_counts_outlive_a_daemons_restart(pool):
    pool.submit("true").succeeds()
    before = scraped(pool, lambda now: now("jobs_queued_total") == now("jobs_finished_total") > 0)
    pool.kill("schedd")
    now = scraped(pool, lambda now: now("daemon_restarts_total", daemon="schedd") == 1)
    assert now("jobs_queued_total") == all_are_up(pool)("jobs_queued_total")
    assert now("jobs_queued_total") >= before("jobs_queued_total")


def test_a_personal_pool_shows_its_metrics_only_to_its_owner(pool):
    assert address(pool)[0] == "127.0.0.1"
    assert (pool.dir / "private/metrics.token").stat().st_mode & 0o777 == 0o600
    for token in ("", "wrong", "\u00e9"):
        status, body = get(pool, token)
        assert status == 401 and "kuntur_" not in body


def test_junk_and_silent_clients_keep_nobody_out(pool):
    assert exchange(pool, b"GET / HTTP/1.0\r\n\r\n").startswith(b"HTTP/1.1 404")
    assert exchange(pool, b"\xff\x00 junk\r\n\r\n").startswith(b"HTTP/1.1 400")
    assert exchange(pool, b"x" * 4097) == b""
    with ExitStack() as stack:
        silent = [
            stack.enter_context(socket.create_connection(address(pool), timeout=60))
            for _ in range(3 * MOST_CLIENTS)
        ]
        assert get(pool)[0] == 200
        assert silent[0].recv(1) == b""


def test_the_command_prints_the_metrics_or_their_place(pool):
    assert 'kuntur_daemon_up{daemon="master"} 1.0' in pool.run("kuntur metrics")
    assert pool.run("kuntur metrics --url") == f"http://127.0.0.1:{address(pool)[1]}/metrics\n"


def test_a_taken_port_gives_way_to_a_free_one_until_the_next_reconfig(pool):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        with settings(pool, f"METRICS_PORT = {port}"):
            assert address(pool)[1] != port and get(pool)[0] == 200
            assert "set METRICS_PORT to another" in pool.log("MasterLog")
            holder.close()
            pool.run("condor_reconfig")
            soon(lambda: f"http://127.0.0.1:{port}/metrics" in pool.log("MasterLog"))
            assert address(pool)[1] == port and get(pool)[0] == 200


def test_the_address_and_the_token_can_be_chosen(pool):
    file = pool.write("token", "sesame\n")
    with settings(pool, f"METRICS_INTERFACE = 127.0.0.2\nMETRICS_TOKEN_FILE = {file}"):
        assert address(pool)[0] == "127.0.0.2"
        assert (get(pool, "sesame")[0], get(pool, "")[0]) == (200, 401)
        file.write_text("")
        assert get(pool, "")[0] == 500
        assert "must hold one word" in pool.log("MasterLog")


def test_the_port_can_be_closed(pool):
    pool.reconfig("ENABLE_METRICS = false")
    soon(lambda: not (pool.dir / "metrics.json").exists())
    assert "ENABLE_METRICS is false" in pool.refuses("kuntur metrics")
    pool.reconfig("")
    soon((pool.dir / "metrics.json").exists)


def test_no_daemon_loads_the_library_before_a_scrape(pool):
    daemons = "master.serving, schedd.__main__, startd.__main__, negotiator.service, sys"
    check = f"import {daemons}; print('prometheus_client' in sys.modules)"
    assert pool.run(f'python -P -c "{check}"') == "False\n"
