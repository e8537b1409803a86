"""deploy/monitoring/, with a real Prometheus that scrapes a live pool."""

import json
import re
import shutil
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import psutil
import pytest
from live_pool import soon
from pilot_pool import add_site
from pool_harness import RUNNING, until
from scraping import get

from daemoncore.metrics.table import METRICS

FILES = Path(__file__).parents[1] / "deploy/monitoring"

pytestmark = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")), reason="needs prometheus"
)


class Prometheus:
    def __init__(self, process):
        def port():
            assert process.poll() is None, "see prometheus.log in the pool's folder"
            sockets = psutil.Process(process.pid).net_connections()
            return next((each.laddr.port for each in sockets if each.status == "LISTEN"), None)

        self._port = soon(port)
        soon(lambda: self._get("/-/ready")[0] == 200)

    def _get(self, path):
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=60)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()

    def api(self, path, **parameters):
        status, body = self._get(f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, (parameters, body)
        return json.loads(body)["data"]

    def numbers(self, query):
        values = (row["value"][1] for row in self.api("query", query=query)["result"])
        return [float(value) for value in values if value != "NaN"]

    def rules(self):
        return [rule for group in self.api("rules")["groups"] for rule in group["rules"]]


@pytest.fixture(scope="module")
def pool(start_module_pool):
    pool = start_module_pool("NETWORK_INTERFACE = 127.0.0.1\nMASTER_BACKOFF_CONSTANT = 600")
    add_site(pool, "local --cpus 1 --nodes 1 --max-nodes 1 --keep")
    shutil.copy(FILES / "alerts.yml", pool.dir)
    (pool.dir / "personal.yml").write_text(
        (FILES / "personal.yml").read_text().replace("15s", "2s")
    )
    return pool


@pytest.fixture(scope="module")
def prometheus(pool):
    command = [
        "prometheus",
        f"--config.file={pool.dir}/personal.yml",
        f"--storage.tsdb.path={pool.dir}/tsdb",
        "--web.listen-address=127.0.0.1:0",
    ]
    with (
        (pool.dir / "prometheus.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            yield Prometheus(process)
        finally:
            process.kill()


def promtool(*arguments, text=""):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_promtool_accepts_the_files_and_a_scrape(pool):
    promtool("check", "config", FILES / "prometheus.yml", pool.dir / "personal.yml")
    promtool("check", "rules", FILES / "alerts.yml")
    promtool("check", "metrics", text=get(pool)[1])


def test_a_personal_pool_with_pilots_still_asks_for_its_token(pool):
    assert get(pool, "")[0] == 401


def test_every_query_has_data_and_every_metric_is_scraped(pool, prometheus):
    until(lambda: prometheus.numbers("kuntur_job_start_seconds_count"))
    pool.submit("echo done > output").succeeds()
    pool.submit("wait_for go").reaches(RUNNING)
    panels = json.loads((FILES / "grafana-dashboard.json").read_text())["panels"]
    queries = [t["expr"].replace("$__rate_interval", "5m") for p in panels for t in p["targets"]]
    rules = prometheus.rules()
    assert len(rules) == (FILES / "alerts.yml").read_text().count("- alert:")
    # A healthy pool fires no alert, so each must have data for its threshold to judge.
    queries += [re.fullmatch(r"(?s)(.*) (>|==) [\d.]+", rule["query"])[1] for rule in rules]
    queries += [f"{name}_count" if m.kind == "histogram" else name for name, m in METRICS.items()]
    until(lambda: [query for query in queries if not prometheus.numbers(query)], lambda q: not q)
    until(lambda: {rule["health"] for rule in prometheus.rules()} == {"ok"})
    until(lambda: prometheus.numbers('kuntur_pilot_blocks{state="running"}') == [1])
    assert prometheus.numbers("kuntur_pilot_workers") == [1]
    [down] = [p["targets"][0]["expr"] for p in panels if p["title"] == "Daemons down"]
    assert prometheus.numbers(down.replace("kuntur_daemon_up", "gone_with_the_master")) == [0]


def test_a_dead_daemon_raises_its_alert(pool, prometheus):
    pool.kill("negotiator")

    def summaries():
        return [alert["annotations"]["summary"] for alert in prometheus.api("alerts")["alerts"]]

    until(summaries, lambda texts: any(text.startswith("The negotiator at 127") for text in texts))
