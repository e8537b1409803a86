"""`kuntur dashboard` on a live pool: its server, and its page in Chromium."""

import re
import shutil
from collections import Counter

import psutil
import pytest
from browsing import chromium, dashboard
from live_pool import soon

from condorfiles.config import load_config
from daemoncore.clients.connection import make_query
from daemoncore.clients.session import Session
from daemoncore.wire.pilots_pb2 import Overview
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.dashboard.pilots import pilots

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def pool(module_pool):
    pool = module_pool
    pool.submit(
        "sleep 2", "batch_name = earlier\nrequest_cpus = 3\nrequest_memory = 256"
    ).succeeds()
    pool.submit_many(3, "wait_for never", "batch_name = busy\nrequest_cpus = 2")
    huge = pool.submit_many(1200, "true", "batch_name = huge\nrequest_memory = 1T")
    pool.run(f"condor_hold {huge[7]} {huge[600]} -reason '{MARKUP}'")
    pool.submit("true", f"batch_name = {MARKUP}\nhold = true")
    soon(lambda: pool.running() == 2)
    return pool


@pytest.fixture(scope="module")
def board(pool):
    with dashboard(pool.dir) as board:
        soon(board.get, lambda data: data["jobs"] and data["jobs"]["hopeless"] and data["shares"])
        yield board


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, errors, requests = browser.new_page(), [], []
    page.set_default_timeout(90_000)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("dialog", lambda dialog: errors.append(dialog.message))
    page.on("console", lambda m: "Failed to load" in m.text or errors.append(m.text))
    page.on("request", lambda request: requests.append(request))
    yield page
    page.close()
    assert errors == []
    for request in requests:
        assert request.url.startswith("http://127.0.0.1:")
        assert "token" not in request.url.partition("#")[0] + request.headers.get("referer", "")


def test_the_census_has_few_rows_and_agrees_with_the_queue(pool, board):
    schedd = Session(load_config(root=pool.dir / "condor_config")).schedd()
    columns = ("ClusterId", "JobStatus", "IdleIsHopeless", "HoldReason")
    rows = list(schedd.census(JobQuery(query=make_query("", (*columns, "JobsAlike")))))
    jobs = schedd.rows(JobQuery(query=make_query("", columns)))
    assert Counter(tuple(row[:-1]) for row in rows for _ in range(row[-1])) == Counter(
        map(tuple, jobs)
    )
    assert len(rows) < 20
    assert pool.queue("JobsAlike =!= undefined") == []


def test_the_overview_sums_up_the_pool_and_knows_the_time_before_its_start(board):
    data = soon(board.get, lambda data: data["capacity"]["cpus"]["busy"] == 4)
    assert data["jobs"] == {"running": 2, "idle": 1199, "held": 3, "hopeless": 1198}
    batches = {batch["name"]: batch["counts"] for batch in data["batches"]["items"]}
    assert batches["earlier"] == {"done": 1} and batches["huge"] == {"idle": 1198, "held": 2}
    assert [reason["count"] for reason in data["idle"]["items"]] == [1198, 1]
    assert [(each["used"], each["target"]) for each in data["shares"]["items"]] == [(4, 4)]
    data = board.get("/api/overview?span=3600")
    use, now = data["use"], data["now"]
    starts = (use["start"] + at * use["step"] for at in range(len(use["busy"])))
    steps = zip(use["busy"], starts, strict=True)
    core_seconds = sum((cores or 0) * min(use["step"], now - start) for cores, start in steps)
    assert core_seconds - 4 * (now - use["measured_since"]) > 2
    assert use["busy"][0] == 0 and use["total"][0] is None


def test_data_needs_the_token_and_a_loopback_name(board):
    own = {"Authorization": f"Bearer {board.token}"}
    for headers in ({}, {"Authorization": "Bearer \xe9"}, {"Cookie": f"token={board.token}"}):
        assert board.request(f"/api/overview?token={board.token}", headers)[0].status == 403
    for host in ("example.org", "127.0.0.1.example.org", "localhost:1@example.org", ""):
        for path in ("/", "/api/overview"):
            assert board.request(path, own | {"Host": host})[0].status == 421
    assert board.request("/api/overview", own | {"Host": "localhost:9"})[0].status == 200
    sockets = psutil.Process(board.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/", 200),
        ("GET", "/../server.py", 404),
        ("GET", "/api/job?id=1.0||true", 400),
        ("GET", "/api/job?id=99999", 404),
        ("GET", "/api/machine?name=%ff", 404),
        ("GET", "/api/overview?span=0", 400),
        ("POST", "/api/overview", 501),
    ],
)
def test_every_answer_has_the_policy(board, method, path, status):
    response, _ = board.request(path, method=method)
    assert response.status == status
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert response.headers["Referrer-Policy"] == "no-referrer"


def test_a_taken_port_is_explained(pool, board):
    assert "Give --port another" in pool.refuses(f"kuntur dashboard --port {board.port}")


def test_the_page_shows_users_text_as_text_and_fits_a_phone(board, page):
    page.goto(board.url)
    page.locator("#batches").get_by_role("link", name=MARKUP).wait_for()
    assert MARKUP in page.inner_text("#held") and page.locator("main img").count() == 0
    assert re.search(r"1,198\s+can't start\s*It asks for", page.inner_text("#idle"))
    assert board.token not in page.url
    page.reload()
    page.locator("#chart .busy").first.wait_for(state="attached")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    page.set_viewport_size({"width": 360, "height": 700})
    soon(lambda: page.evaluate("document.documentElement.scrollWidth"), lambda w: w <= 360)


def test_the_keyboard_reaches_a_job_and_a_machine_and_keeps_its_place(board, page):
    page.goto(board.url)
    page.get_by_role("link", name="huge").wait_for()
    page.keyboard.press("/")
    page.keyboard.type("earl")
    page.get_by_role("link", name="huge").wait_for(state="detached")
    page.get_by_role("link", name="earlier").focus()
    with page.expect_response(re.compile("overview")):
        pass
    page.keyboard.press("Enter")
    page.get_by_text("Use against request").wait_for()
    shown = page.inner_text("dialog")
    assert "Done: it exited with code 0" in shown and "3 cores" in shown and "256 MiB" in shown
    assert re.search(r"Disk\s+no request", shown)
    page.keyboard.press("Escape")
    page.fill("#filter", "")
    page.locator("#machines a").press("Enter")
    page.get_by_text("4 of 4 cores in use").wait_for()
    assert page.locator("dialog").get_by_role("link").count() == 2


def test_the_page_shows_pilot_blocks_and_a_sites_error_as_text(board, page):
    data = soon(board.get, lambda data: data["pilots"])
    assert data["pilots"] == pilots(Overview()) | {"is_here": True}
    overview = Overview(sites=[{"name": "hpc", "kind": "slurm", "max_nodes": 8, "error": MARKUP}])
    overview.blocks.add(tag="hpc-1", state="running", nodes=2, workers=1, cpus=16, busy_cpus=3)
    overview.blocks.add(tag="hpc-2", state="queued", nodes=2, note=MARKUP, seconds_left=7200)
    data["pilots"] |= pilots(overview)
    page.route(re.compile("api/overview"), lambda route: route.fulfill(json=data))
    page.goto(board.url)
    page.get_by_text("hpc-2").wait_for()
    shown = " ".join(page.inner_text("#pilots").split())
    assert "up to 8 nodes" in shown and "hpc-1 running 1 / 2 3 / 16" in shown
    assert shown.count(MARKUP) == 2 and page.locator("main img").count() == 0


def test_with_several_schedds_a_batch_names_its_own_and_leads_to_its_job(board, page):
    data = board.get()
    [own] = data["schedds"]
    data["schedds"].append("far")
    data["batches"]["items"][0]["schedd"] = "far"
    data["daemons"].append({"role": "one schedd", "name": "far", "trouble": "at far: no answer."})
    page.route(re.compile("api/overview"), lambda route: route.fulfill(json=data))
    page.goto(board.url)
    page.get_by_role("link", name="earlier").click()
    page.get_by_text("Use against request").wait_for()
    assert f"{own}#1.0" in page.inner_text("dialog") and "At far" in page.inner_text("#alerts")
    assert page.locator("#batches .stale a").all_inner_texts() == ["busy"]


def test_a_page_without_the_token_says_what_to_do(board, page):
    page.goto(board.url.partition("#")[0])
    page.get_by_text("Open the address that 'kuntur dashboard' has printed").wait_for()
    assert not page.is_visible("main")


def test_the_page_tells_of_an_empty_pool_and_of_outages_and_recovers(start_pool, page):
    pool = start_pool("DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD")
    with dashboard(pool.dir) as board:
        page.goto(board.url)
        page.get_by_text("The pool has no machines").wait_for()
        page.get_by_text("No jobs yet").wait_for()
        pool.run("condor_off -daemon schedd")
        page.get_by_role("alert").get_by_text("schedd is not running").wait_for()
        pool.stop()
        page.get_by_role("alert").get_by_text("kuntur up").wait_for()
        pool.start()
        pool.submit("true", "batch_name = afterwards")
        page.get_by_role("link", name="afterwards").wait_for()
        page.get_by_text("● Live").wait_for()
    page.get_by_text("The dashboard does not answer").wait_for()
