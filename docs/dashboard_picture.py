"""Makes docs/dashboard.png from a real, temporary pool, whose jobs only sleep.

    .venv/bin/python docs/dashboard_picture.py [--seconds 240] [--views FOLDER]

It needs Chromium, and root to give the pilot workers a host name that is not this machine's.
With --views, it also saves the dark and narrow pages and a job's dialog.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests/support"))

from browsing import chromium, dashboard  # noqa: E402

MACHINE = "NUM_CPUS = 16\nMEMORY = 65536\nDOCKER =\nSINGULARITY =\n"
POOL = MACHINE + "NETWORK_HOSTNAME = hub.example.org\nUID_DOMAIN = example.org\n"
RENAMING_PYTHON = f"""#!/bin/sh
exec unshare --uts sh -c 'hostname n$$ && exec "$@"' sh {shlex.quote(sys.executable)} "$@"
"""
JOB = """\
executable = /bin/sleep
transfer_executable = false
seconds = $RANDOM_INTEGER({seconds})
arguments = $(seconds)
accounting_group_user = {account}
request_cpus = {cpus}
request_memory = {memory}
{more}
queue {count}
"""


def job(account, count, seconds="8,30", cpus=2, memory="6G", more=""):
    return JOB.format(**locals())


def workload(work):
    """Yields between its steps."""

    def submit(name, text):
        (work / f"{name}.sub").write_text(text)
        run("condor_submit", "-batch-name", name, f"{name}.sub")

    submit("calibration", job("optics", 6, "10,50"))
    yield
    submit("ray-tracing", job("optics", 160, "15,45"))
    yield
    (work / "node.sub").write_text(job("genomics", 1, memory="8G"))
    nodes = [f"JOB n{n} node.sub" for n in range(90)]
    links = [f"PARENT n{n - 6} CHILD n{n}" for n in range(6, 90)]
    (work / "assembly.dag").write_text("\n".join(nodes + links))
    run("condor_submit_dag", "-batch-name", "assembly", "assembly.dag")
    yield
    (work / "spare").write_text(MACHINE)
    (work / "python").write_text(RENAMING_PYTHON)
    (work / "python").chmod(0o755)
    site = ["--name", "spare", "--nodes", "2", "--cpus", "16", "--memory", "64G"]
    run(
        "kuntur",
        "pilots",
        "add",
        "local",
        *site,
        "--settings",
        "spare",
        "--python",
        work / "python",
    )
    yield
    submit("lattice-scan", job("theory", 120, "15,45", memory="3G"))
    submit("full-model", job("theory", 4, memory="512G"))
    submit("survey-2", job("optics", 12, more="hold = true"))
    yield


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def photograph(url, views):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1240, "height": 800})
        page.goto(url)
        page.get_by_role("button", name="5 min").click()
        page.get_by_text("lattice-scan").wait_for()
        page.wait_for_timeout(3000)
        page.screenshot(path=DOCS / "dashboard.png", full_page=True)
        if views:
            page.emulate_media(color_scheme="dark")
            page.screenshot(path=views / "dark.png", full_page=True)
            page.get_by_role("link", name="calibration").click()
            page.get_by_text("Timeline").wait_for()
            page.screenshot(path=views / "job.png")
            page.keyboard.press("Escape")
            page.set_viewport_size({"width": 380, "height": 800})
            page.screenshot(path=views / "narrow.png", full_page=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=240)
    parser.add_argument("--views", type=lambda text: Path(text).resolve())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.chdir(work := Path(name))
        os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        os.environ["CONDOR_CONFIG"] = f"{work}/pool/condor_config"
        (work / "settings").write_text(POOL)
        run("kuntur", "up", "--dir", "pool", "--config", "settings")
        try:
            # This makes the pool a shared one, which it must be before jobs run.
            run("kuntur", "pilots", "add", "local", "--name", "first", "--max-nodes", "1")
            run("kuntur", "pilots", "remove", "first")
            with dashboard(work / "pool") as running:
                for _ in workload(work):
                    for _ in range(round(options.seconds / 5)):
                        running.get()  # As an open page does.
                        time.sleep(1)
                photograph(running.url, options.views)
        finally:
            run("kuntur", "down", "--dir", "pool", "--fast")


if __name__ == "__main__":
    main()
