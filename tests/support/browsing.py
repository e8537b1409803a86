"""A running `kuntur dashboard`, and the system's Chromium to look at it."""

import http.client
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

# Without these, Chromium calls its maker's servers.
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
]


@dataclass
class Dashboard:
    process: subprocess.Popen
    url: str

    @property
    def token(self):
        return self.url.partition("#token=")[2]

    @property
    def port(self):
        return urlsplit(self.url).port

    def request(self, path, headers=None, method="GET"):
        """The response and its body. By default it shows the token."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            own = {"Authorization": f"Bearer {self.token}"}
            connection.request(method, path, headers=own if headers is None else headers)
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    def get(self, path="/api/overview"):
        response, body = self.request(path)
        assert response.status == 200, body
        return json.loads(body)


@contextmanager
def dashboard(pool_folder):
    environment = os.environ | {"CONDOR_CONFIG": f"{pool_folder}/condor_config"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(["kuntur", "dashboard"], env=environment, **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            yield (running := Dashboard(process, url))
        finally:
            process.terminate()
            said = "".join(process.communicate())
        assert process.returncode == 0 and "Traceback" not in said, said
        assert running.token not in said


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        try:
            yield browser
        finally:
            browser.close()
