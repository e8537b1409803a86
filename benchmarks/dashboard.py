"""Measures the dashboard on a large pool: its answers' speed, and its share of the daemons' time.

    python benchmarks/dashboard.py [--jobs 100000] [--slots 5000] [--seconds 60]

The jobs wait, in 100 batches, and a tenth are held. The slots are ads with no machine behind them.
A page asks five times a second, ten times as often as a real one.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))

from browsing import dashboard

DRIVER = Path(__file__).with_name("peer") / "kuntur-pool"
SETTINGS = "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD\n"
BATCHES = 100
BATCH = """\
executable = /bin/true
transfer_executable = false
arguments = $(Process)
batch_name = batch{n}
request_memory = {n}01MB
hold = {hold}
queue {count}
"""
SLOT = """\
Name = "slot{slot}@node{node}"
Machine = "node{node}"
State = "Owner"
Activity = "Idle"
Start = false
Requirements = false
Cpus = 1
Memory = 2048
"""
ROLES = ("schedd", "collector")


def drive(*words: object) -> None:
    subprocess.run([DRIVER, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def fill(folder: Path, jobs: int, slots: int) -> None:
    batches = (BATCH.format(n=n, hold=n % 10 == 0, count=jobs // BATCHES) for n in range(BATCHES))
    (folder / "jobs.sub").write_text("".join(batches))
    drive("run", folder, "condor_submit", "-terse", folder / "jobs.sub")
    ads = (SLOT.format(slot=n % 8 + 1, node=n // 8) for n in range(slots))
    (folder / "slots").write_text("\n".join(ads))
    drive("run", folder, "condor_advertise", "-multiple", "UPDATE_STARTD_AD", folder / "slots")


def measure(folder: Path, seconds: float) -> None:
    master = psutil.Process(int((folder / "master.pid").read_text()))
    daemons = {p.cmdline()[3]: p for p in master.children() if len(p.cmdline()) > 3}
    began = time.monotonic()
    with dashboard(folder) as page:
        while not ((data := page.get())["jobs"] and data["capacity"]):
            if time.monotonic() > began + 120:
                sys.exit(f"The dashboard has no data: {data['daemons']}")
            time.sleep(0.05)
        jobs, slots = data["jobs"]["idle"] + data["jobs"]["held"], data["capacity"]["slots"]
        print(f"{jobs:,} jobs and {slots:,} slots, shown after {time.monotonic() - began:.1f} s")
        processes = {role: daemons[role] for role in ROLES}
        processes["dashboard"] = psutil.Process(page.process.pid)
        before = {role: sum(each.cpu_times()[:2]) for role, each in processes.items()}
        began, waits, readings = time.monotonic(), [], set()
        while (asked_at := time.monotonic()) < began + seconds:
            data = page.get()
            waits.append(time.monotonic() - asked_at)
            readings |= {each["read_at"] for each in data["daemons"] if each["role"] == "schedd"}
            time.sleep(0.2)
        for role, each in processes.items():
            share = (sum(each.cpu_times()[:2]) - before[role]) / (time.monotonic() - began)
            print(f"{role}: {share:.1%} of a core, {each.memory_info().rss >> 20} MiB")
        size = len(page.request("/api/overview")[1])
    print(f"The queue was read {len(readings) - 1} more times in {seconds:g} s")
    median, worst = 1000 * statistics.median(waits), 1000 * max(waits)
    print(f"An answer has {size >> 10} KiB, and takes {median:.0f} ms, at worst {worst:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--slots", type=int, default=5000)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="dashboard-") as name:
        folder = Path(name)
        (folder / "settings").write_text(SETTINGS)
        drive("start", folder, folder / "settings")
        try:
            fill(folder, options.jobs, options.slots)
            measure(folder, options.seconds)
        finally:
            drive("stop", folder)


if __name__ == "__main__":
    main()
